#include "analysis/summary/case_table.hpp"

#include <algorithm>

#include "analysis/summary/figures.hpp"

namespace kernelproof {
namespace {

const TimingSummary* timing_of(const CaseSummary& summary, const std::string& variant, Mode mode) {
  return find_named(summary.twins, twin_name(variant, mode));
}

// The twins by which variants are compared: the graphs, where launch gaps weigh least, if each
// timed variant has one.
Mode compared_mode(const CaseSummary& summary) {
  const bool all_graphs = std::ranges::all_of(summary.twins, [&](const TimingSummary& timing) {
    return timing_of(summary, find_named(summary.record->twins, timing.name)->variant,
                     Mode::graph) != nullptr;
  });
  return all_graphs ? Mode::graph : Mode::stream;
}

// The variant that the others are compared with; empty if there is none.
std::string base_variant(const CaseSummary& summary) {
  for (const Question question : {Question::versus, Question::technique}) {
    const auto found = std::ranges::find(summary.comparisons, question, &Comparison::question);
    if (found != summary.comparisons.end()) return found->base->variant;
  }
  return "";
}

std::string ratio_cell(const std::optional<Comparison>& comparison) {
  if (!comparison) return "-";
  const char* mark = comparison->verdict == Verdict::same             ? "\u2248"
                     : comparison->verdict == Verdict::too_few_rounds ? "?"
                                                                      : "";
  return fmt::format("{}{:.2f}x", mark, comparison->ratio.median);
}

std::string spread_cell(const TimingSummary* timing) {
  const MetricSummary* found =
      timing != nullptr ? find_named(timing->metrics, metric::host_single) : nullptr;
  return found != nullptr ? spread_text(found->value) : "-";
}

class TableMaker {
 public:
  explicit TableMaker(const CaseSummary& summary)
      : summary_(summary),
        record_(*summary.record),
        mode_(compared_mode(summary)),
        base_(base_variant(summary)) {}

  std::vector<std::string> titles() const {
    std::vector<std::string> cells = {"stream", "graph", "graph speed-up", "device"};
    if (!base_.empty()) cells.push_back("vs " + base_);
    cells.insert(cells.end(), {"GB/s", "of copy"});
    if (record_.problem.spec.flops > 0) cells.emplace_back("GFLOP/s");
    return cells;
  }

  CaseRow variant_row(const TwinRecord& stream) const {
    const TwinRecord* graph = find_named(record_.twins, twin_name(stream.variant, Mode::graph));
    CaseRow row{stream.variant,
                graph != nullptr && graph->status == Status::fail ? Status::fail : stream.status};
    const TimingSummary* on_stream = timing_of(summary_, stream.variant, Mode::stream);
    const TimingSummary* on_graph = timing_of(summary_, stream.variant, Mode::graph);
    if (on_stream == nullptr && on_graph == nullptr) return row;
    const bool by_graph = mode_ == Mode::graph || on_stream == nullptr;
    const TwinRecord& shown = by_graph ? *graph : stream;
    row.cells = {spread_cell(on_stream), spread_cell(on_graph),
                 on_graph == nullptr ? "-"
                                     : ratio_cell(compare_twins(record_, Question::graph_replay,
                                                                stream.name, *graph))};
    add_device_cells(row, by_graph ? *on_graph : *on_stream,
                     stream.variant == base_
                         ? ""
                         : ratio_cell(compare_twins(record_, Question::versus,
                                                    twin_name(base_, shown.mode), shown)));
    if (record_.problem.spec.flops > 0)
      row.cells.push_back(
          figure(gigaflops_per_second(summary_, by_graph ? *on_graph : *on_stream)));
    return row;
  }

  CaseRow copy_row(const TimingSummary& copy) const {
    CaseRow row{"(copy)", std::nullopt, {"", "", ""}};
    add_device_cells(row, copy, "");
    if (record_.problem.spec.flops > 0) row.cells.emplace_back();
    return row;
  }

 private:
  void add_device_cells(CaseRow& row, const TimingSummary& timing,
                        const std::string& versus) const {
    row.cells.push_back(figure(timing.median(metric::device_single)));
    if (!base_.empty()) row.cells.push_back(versus);
    const double share = share_of_copy(summary_, timing);
    row.cells.push_back(figure(gigabytes_per_second(summary_, timing)));
    row.cells.push_back(std::isnan(share) ? "-" : fmt::format("{:.0f}%", 100 * share));
  }

  const CaseSummary& summary_;
  const CaseRecord& record_;
  Mode mode_;
  std::string base_;
};

std::string winner_sentence(const CaseSummary& summary, Mode mode) {
  std::multimap<double, const TwinRecord*> by_time;
  for (const TimingSummary& timing : summary.twins) {
    const TwinRecord* twin = find_named(summary.record->twins, timing.name);
    const double median = timing.median(metric::device_single);
    if (twin->mode == mode && !std::isnan(median)) by_time.emplace(median, twin);
  }
  if (by_time.size() < 2) return "";
  const TwinRecord& first = *by_time.begin()->second;
  std::vector<std::string> ties;
  for (const auto& [median, twin] : by_time) {
    const auto gain = compare_twins(*summary.record, Question::versus, twin->name, first);
    if (gain && gain->verdict != Verdict::faster) ties.push_back(twin->variant);
  }
  if (ties.empty()) return first.variant + " is the fastest.";
  return fmt::format("{} has the least time, but is within the noise of {}.", first.variant,
                     list_text(ties));
}

std::string technique_sentence(const Comparison& comparison) {
  const TwinRecord& candidate = *comparison.candidate;
  const double ratio = comparison.ratio.median;
  const std::string standing = comparison.verdict == Verdict::same ? "within the noise of"
                               : comparison.verdict == Verdict::faster
                                   ? fmt::format("{:.2f}x as fast as", ratio)
                                   : fmt::format("{:.2f}x as slow as", 1 / ratio);
  return fmt::format("{} {}: {} is {} {}.",
                     candidate.technique.empty() ? "The change" : candidate.technique,
                     comparison.verdict == Verdict::faster ? "paid" : "did not pay",
                     candidate.variant, standing, comparison.base->variant);
}

}  // namespace

CaseTable case_table(const CaseSummary& summary) {
  const TableMaker maker(summary);
  CaseTable table{maker.titles(), {}};
  for (const TwinRecord& twin : summary.record->twins) {
    if (twin.mode == Mode::stream) table.rows.push_back(maker.variant_row(twin));
  }
  const TimingSummary* copy = find_named(summary.baselines, baseline::copy);
  if (copy != nullptr && !summary.twins.empty()) table.rows.push_back(maker.copy_row(*copy));
  return table;
}

CaseTable ways_table(const CaseSummary& summary) {
  const auto any = [&](auto has) { return std::ranges::any_of(summary.twins, has); };
  const bool has_cold =
      any([&](const TimingSummary& twin) { return cold_metric(summary, twin) != nullptr; });
  const bool has_cupti = any([](const TimingSummary& twin) {
    return find_named(twin.metrics, metric::kernel_busy) != nullptr;
  });
  if (!has_cold && !has_cupti) return {};
  const bool is_marked = has_cold && outputs_fit_in_cache(*summary.record);
  CaseTable table{{"warm", "cold", "batched", "CUPTI", "cold GB/s"},
                  {},
                  is_marked ? "* The outputs fit in the cache, so this counts writes that may not "
                              "have reached the memory."
                            : ""};
  const auto add = [&](const std::string& name, const TimingSummary& timing) {
    const char* cold = cold_metric(summary, timing);
    table.rows.push_back(
        {name,
         std::nullopt,
         {summary.is_cold ? "-" : figure(timing.median(metric::device_single)),
          cold != nullptr ? figure(timing.median(cold)) : "-",
          figure(timing.median(metric::event_interval)), figure(timing.median(metric::kernel_busy)),
          figure(cold_gigabytes_per_second(summary, timing)) + (is_marked ? "*" : "")}});
  };
  for (const TimingSummary& twin : summary.twins) add(twin.name, twin);
  if (const TimingSummary* copy = find_named(summary.baselines, baseline::copy))
    add("(copy)", *copy);
  return table;
}

std::vector<std::string> verdict_sentences(const CaseSummary& summary) {
  if (std::ranges::count(summary.comparisons, Verdict::too_few_rounds, &Comparison::verdict) > 0) {
    return {"Too few rounds to tell a difference from the noise (?): that takes at least 6."};
  }
  const Mode mode = compared_mode(summary);
  std::vector<std::string> sentences = {winner_sentence(summary, mode)};
  for (const Comparison& comparison : summary.comparisons) {
    if (comparison.question == Question::technique && comparison.candidate->mode == mode)
      sentences.push_back(technique_sentence(comparison));
  }
  std::erase(sentences, "");
  return sentences;
}

}  // namespace kernelproof
