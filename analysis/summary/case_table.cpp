#include "analysis/summary/case_table.hpp"

#include <algorithm>

#include "analysis/summary/figures.hpp"
#include "analysis/summary/standings.hpp"

namespace kernelproof {
namespace {

const TimingSummary* timing_of(const CaseSummary& summary, const std::string& variant, Mode mode) {
  return find_named(summary.twins, twin_name(variant, mode));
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
                     stream.variant == base_ || stream.family() == base_
                         ? ""
                         : ratio_cell(compare_with_base(summary_, Question::versus, base_, shown)));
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
    row.cells.push_back(figure(gigabytes_per_second(summary_, timing)));
    row.cells.push_back(percent_text(share_of_copy(summary_, timing)));
  }

  const CaseSummary& summary_;
  const CaseRecord& record_;
  Mode mode_;
  std::string base_;
};

// "block=128".
std::string configuration_text(const TwinRecord& twin) {
  return twin.variant.substr(std::min(twin.variant.size(), twin.family().size() + 1));
}

std::string configuration_sentence(const Standing& standing) {
  std::vector<std::string> tied;
  for (const TwinRecord* twin : standing.tied) tied.push_back(configuration_text(*twin));
  return fmt::format(
      "{} is best with {}{}.", standing.best->family(), configuration_text(*standing.best),
      tied.empty() ? "" : fmt::format(", which cannot be told from {}", fmt::join(tied, " or ")));
}

std::string winner_sentence(const CaseSummary& summary, const std::vector<Standing>& variants) {
  std::multimap<double, const TwinRecord*> by_time;
  for (const Standing& standing : variants)
    by_time.emplace(find_named(summary.twins, standing.best->name)->median(metric::device_single),
                    standing.best);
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

std::string base_variant(const CaseSummary& summary) {
  if (std::ranges::count(summary.comparisons, Question::versus, &Comparison::question) > 0)
    return summary.versus;
  const auto found =
      std::ranges::find(summary.comparisons, Question::technique, &Comparison::question);
  return found != summary.comparisons.end() ? found->candidate->improves_on : "";
}

std::string ratio_cell(const std::optional<Comparison>& comparison) {
  if (!comparison) return "-";
  const char* mark = comparison->verdict == Verdict::same             ? "\u2248"
                     : comparison->verdict == Verdict::too_few_rounds ? "?"
                                                                      : "";
  return fmt::format("{}{:.2f}x", mark, comparison->ratio.median);
}

CaseTable case_table(const CaseSummary& summary) {
  if (!summary.record->has_gates()) return function_table(summary);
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
  const std::vector<Standing> variants = standings(summary);
  std::vector<std::string> sentences;
  for (const Standing& standing : variants) {
    const auto members = std::ranges::count(summary.record->twins, standing.best->family(),
                                            &TwinRecord::configuration_of);
    if (members > 2) sentences.push_back(configuration_sentence(standing));
  }
  sentences.push_back(winner_sentence(summary, variants));
  for (const Comparison& comparison : summary.comparisons) {
    if (comparison.question == Question::technique &&
        std::ranges::count(variants, comparison.candidate, &Standing::best) > 0)
      sentences.push_back(technique_sentence(comparison));
  }
  std::erase(sentences, "");
  return sentences;
}

}  // namespace kernelproof
