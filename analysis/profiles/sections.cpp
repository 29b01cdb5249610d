#include "analysis/profiles/sections.hpp"

#include <span>

#include "analysis/summary/figures.hpp"
#include "core/text/short_names.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t shown_rows = 10;
constexpr std::size_t shown_groups = 5;

template <class Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(items.size(), count));
}

std::string share_text(double part, double whole) {
  return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : "-";
}

// A table's last column, which holds names.
Table with_short_names(Table table, std::size_t width) {
  std::vector<std::string> names;
  for (const auto& row : table.rows) names.push_back(row.back().text);
  names = short_names(names, width);
  for (std::size_t i = 0; i < names.size(); ++i) table.rows[i].back() = names[i];
  return table;
}

template <class Row>
Column<Row> time_column(const char* title, double Row::*time_us) {
  return {title, [=](const Row& row) { return time_text(row.*time_us); }};
}

template <class Row>
Column<Row> count_column(const char* title, std::int64_t Row::*count) {
  return {title, [=](const Row& row) { return std::to_string(row.*count); }};
}

Document titled(const std::string& title) { return Document().gap().heading({title}); }

Document opening(const ProfileSummary& summary) {
  Document section;
  section.paragraph(main_finding(summary), Style::bold)
      .paragraph(fmt::format("{} is a profile from {}, with {}, {} {}, {} and {} graph {}{}.",
                             summary.file, summary.format, count_of(summary.kernels, "kernel"),
                             summary.memcpys, summary.memcpys == 1 ? "copy" : "copies",
                             count_of(summary.memsets, "memset"), summary.graph_launches,
                             summary.graph_launches == 1 ? "launch" : "launches",
                             summary.devices.empty() ? "" : " in " + time_text(summary.span_us)));
  if (!summary.devices.empty() && !std::isnan(summary.launch_delay_us.median)) {
    section.paragraph(
        fmt::format("From launch to start, p10/med/p90: {}; {} kernels have no launch on record.",
                    time_spread_text(summary.launch_delay_us), summary.kernels_without_launch));
  }
  for (const std::string& warning : summary.warnings) section.note(warning);
  return section;
}

Document activity_section(const ProfileSummary& summary) {
  using Row = std::pair<std::string, double>;
  const double whole_us = summary.busy_us + summary.idle_us();
  std::vector<Row> rows;
  double sum_us = 0;
  for (std::size_t kind = 0; kind < activity_names.size(); ++kind) {
    sum_us += summary.activity_us.at(kind);
    if (summary.activity_us.at(kind) > 0)
      rows.emplace_back(activity_names.at(kind), summary.activity_us.at(kind));
  }
  rows.emplace_back(summary.damage.lost_work() ? "idle, or not recorded" : "idle",
                    summary.idle_us());
  Document section =
      titled("Where the time goes")
          .table(table_of(
              rows, {{"", &Row::first, Align::left},
                     time_column("time", &Row::second),
                     {"share", [&](const Row& row) { return share_text(row.second, whole_us); }}}));
  if (sum_us - summary.busy_us > 0.001 * whole_us)
    section.remark("The kinds overlap, so the shares add up to over 100%.");
  if (const double communication_us = summary.time_us(Activity::communication);
      communication_us > 0) {
    section.remark(
        fmt::format("Of the communication, {} lies under other kernels, and {} is exposed.",
                    share_text(summary.overlapped_us, communication_us),
                    time_text(communication_us - summary.overlapped_us)));
    if (summary.damage.lost_work())
      section.note("work is missing from the recording, so more of it may be hidden");
  }
  return section;
}

Document step_section(const ProfileSummary& summary) {
  std::vector<Column<StepSummary>> columns = {{"step", &StepSummary::name, Align::left},
                                              time_column("length", &StepSummary::length_us)};
  for (std::size_t kind = 0; const char* title : {"compute", "communication", "copies"}) {
    columns.push_back({title, [at = kind++](auto& step) {
                         return share_text(step.activity_us.at(at), step.busy_us + step.idle_us);
                       }});
  }
  columns.push_back(
      {"idle", [](auto& step) { return share_text(step.idle_us, step.busy_us + step.idle_us); }});
  return titled("By step")
      .table(table_of(first_of(summary.steps, shown_rows), columns))
      .remark(summary.steps.size() > shown_rows
                  ? fmt::format("--json has all {} steps.", summary.steps.size())
                  : "");
}

// A time that rests on the launch calls.
std::string wait_text(const ProfileSummary& summary, double time_us) {
  return summary.has_launches() ? (summary.damage.any() ? "?" : "") + time_text(time_us) : "-";
}

Document utilization_section(const ProfileSummary& summary) {
  std::vector<Utilization> rows;
  for (const Utilization& device : summary.devices) {
    rows.push_back(device);
    for (const Utilization& stream : summary.streams) {
      if (stream.device == device.device) rows.push_back(stream);
    }
  }
  const auto label = [](const Utilization& use) {
    return use.stream ? fmt::format("  stream {}", *use.stream)
                      : fmt::format("device {}", use.device);
  };
  return titled("Busy and idle time")
      .table(table_of(
          rows,
          {{"", label, Align::left},
           count_column("kernels", &Utilization::kernels),
           time_column("busy", &Utilization::busy_us),
           time_column("idle", &Utilization::idle_us),
           {"waiting for host", [&](auto& use) { return wait_text(summary, use.host_wait_us); }},
           {"other idle",
            [&](auto& use) { return wait_text(summary, use.idle_us - use.host_wait_us); }}}))
      .remark(summary.damage.any() ? "? marks a figure that this recording does not bear out."
                                   : "");
}

Document kernel_section(const ProfileSummary& summary) {
  const Table table = table_of(
      first_of(summary.top_kernels, shown_rows),
      {count_column("count", &KernelSummary::count),
       time_column("total", &KernelSummary::total_us),
       {"share", [&](auto& kernel) { return share_text(kernel.total_us, summary.kernel_time_us); }},
       {"p10/med/p90", [](auto& kernel) { return time_spread_text(kernel.duration_us); }},
       {"name", &KernelSummary::name, Align::left}});
  return titled("Top kernels").table(with_short_names(table, 56));
}

Document scope_section(const ProfileSummary& summary, const std::string& kind,
                       const std::vector<ScopeSummary>& scopes) {
  constexpr std::size_t shown_shapes = 2;
  double rest_us = summary.kernel_time_us;
  for (const ScopeSummary& scope : scopes) rest_us -= scope.kernel_time_us;
  std::vector<ScopeSummary> rows;
  for (std::size_t place = 0; const ScopeSummary& scope : first_of(scopes, shown_rows)) {
    rows.push_back(scope);
    for (const ScopeSummary& shapes :
         first_of(scope.shapes, place++ < shown_groups ? shown_shapes : 0))
      rows.emplace_back(shapes).name.insert(0, "  on ");
  }
  const Table table = table_of(
      rows,
      {count_column("kernels", &ScopeSummary::kernels),
       time_column("total", &ScopeSummary::kernel_time_us),
       {"share",
        [&](auto& scope) { return share_text(scope.kernel_time_us, summary.kernel_time_us); }},
       {kind, &ScopeSummary::name, Align::left}});
  Document section = titled("By " + kind).table(with_short_names(table, 72));
  if (rest_us > 0.001 * summary.kernel_time_us)
    section.remark(fmt::format("{} of the kernels' time has no {} on record.",
                               share_text(rest_us, summary.kernel_time_us), kind));
  return section;
}

Document graph_section(const ProfileSummary& summary) {
  const auto first_kernel = [](const GraphSummary& graph) {
    return graph.first_kernels.empty() ? "none on record" : graph.first_kernels[0];
  };
  const Table table =
      table_of(first_of(summary.graphs, shown_groups),
               {count_column("launches", &GraphSummary::launches),
                count_column("kernels", &GraphSummary::kernels),
                {"span p10/med/p90", [](auto& graph) { return time_spread_text(graph.span_us); }},
                {"first kernel", first_kernel, Align::left}});
  return titled("Graphs").table(with_short_names(table, 55));
}

std::string why_no_candidate(const ProfileSummary& summary) {
  constexpr double notable_share = 0.25;
  if (summary.damage.any())
    return "None is given, since the recording is damaged: see the notes above. --range may find a "
           "part that is whole.";
  if (!summary.has_launches()) return "Unknown: the profile has no launch calls.";
  const double whole_us = summary.busy_us + summary.idle_us();
  if (!(summary.host_wait_us() > notable_share * whole_us))
    return "None: no repeated sequence of launches keeps the GPU waiting for the host.";
  return fmt::format(
      "The GPU waits for the host {} of the time, but not within a sequence of launches that "
      "repeats. If the profile is of one step, profile more.",
      percent_text(summary.host_wait_us() / whole_us));
}

Document candidate_section(const ProfileSummary& summary) {
  Document section = titled("Candidates for graph capture");
  if (summary.candidates.empty()) section.remark(why_no_candidate(summary));
  std::vector<std::string> names;
  for (const CaptureCandidate& candidate : first_of(summary.candidates, shown_groups))
    names.push_back(candidate.first_kernels[0]);
  for (std::size_t i = 0; const std::string& name : short_names(names, 60)) {
    const CaptureCandidate& candidate = summary.candidates[i++];
    std::vector<std::string> obstacles;
    for (const auto& [call, count] : candidate.obstacles)
      obstacles.push_back(fmt::format("{} ({})", call, count));
    section.remark(fmt::format(
        "{} times a sequence of {}: saves at most {}, {} of the span. It starts with {}{}",
        candidate.count, candidate.launches, time_text(candidate.max_saving_us),
        share_text(candidate.max_saving_us, summary.span_us), name,
        obstacles.empty() ? "" : ". Capture is prevented by " + list_text(obstacles)));
  }
  return section;
}

std::string straggler_sentence(const std::vector<ProfileSummary>& ranks) {
  using Basis = Straggler::Basis;
  const Straggler found = find_straggler(ranks);
  const std::string label = rank_label(ranks[found.index]);
  switch (found.basis) {
    case Basis::waited_for:
      return fmt::format(
          "The straggler is {}. The others spend {} longer in collectives, where they wait for it.",
          label, time_text(found.lag_us));
    case Basis::busiest:
      return fmt::format(
          "No collectives show who waits for whom. The straggler by busy time is {}, with {} more "
          "than the others.",
          label, time_text(found.lag_us));
    case Basis::damaged: return "No straggler is named, since work is missing from a recording.";
    case Basis::not_ranks:
      return "No straggler is named, since that takes one file for each of several ranks.";
    case Basis::level: break;
  }
  return "No rank lags by more than 5% of its busy time.";
}

}  // namespace

std::vector<Document> profile_sections(const ProfileSummary& summary) {
  std::vector<Document> sections = {opening(summary)};
  if (summary.devices.empty()) return sections;
  sections.push_back(activity_section(summary));
  if (!summary.steps.empty()) sections.push_back(step_section(summary));
  sections.push_back(utilization_section(summary));
  if (summary.kernels > 0) sections.push_back(kernel_section(summary));
  if (!summary.operators.empty())
    sections.push_back(scope_section(summary, "operator", summary.operators));
  if (!summary.annotations.empty())
    sections.push_back(scope_section(summary, "annotation", summary.annotations));
  if (!summary.graphs.empty()) sections.push_back(graph_section(summary));
  sections.push_back(candidate_section(summary));
  return sections;
}

std::string rank_label(const ProfileSummary& summary) {
  return summary.rank ? fmt::format("rank {}", *summary.rank) : summary.file;
}

std::vector<std::string> profile_warnings(const std::vector<ProfileSummary>& profiles) {
  std::vector<std::string> warnings;
  for (const ProfileSummary& summary : profiles) {
    for (const std::string& warning : summary.warnings)
      warnings.push_back(profiles.size() > 1 ? summary.file + ": " + warning : warning);
  }
  return warnings;
}

Document ranks_section(const std::vector<ProfileSummary>& ranks) {
  const auto time_of = [](Activity activity) {
    return [activity](const ProfileSummary& rank) { return time_text(rank.time_us(activity)); };
  };
  Document section;
  section.paragraph(straggler_sentence(ranks), Style::bold)
      .table(table_of(
          ranks,
          {{"", rank_label, Align::left},
           count_column("kernels", &ProfileSummary::kernels),
           time_column("span", &ProfileSummary::span_us),
           {"compute", time_of(Activity::compute)},
           {"communication", time_of(Activity::communication)},
           {"exposed",
            [](auto& rank) {
              return time_text(rank.time_us(Activity::communication) - rank.overlapped_us);
            }},
           {"copies", time_of(Activity::copies)},
           {"idle", [](auto& rank) { return time_text(rank.idle_us()); }},
           {"waiting for host", [](auto& rank) { return wait_text(rank, rank.host_wait_us()); }}}));
  for (const std::string& warning : profile_warnings(ranks)) section.note(warning);
  return section;
}

}  // namespace kernelproof
