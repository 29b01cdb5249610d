#include "analysis/profiles/findings.hpp"

#include <span>

#include "analysis/profiles/short_names.hpp"
#include "analysis/summary/figures.hpp"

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

void shorten_last_column(Section& section, std::size_t width) {
  std::vector<std::string> names;
  for (const auto& row : section.rows) names.push_back(row.back());
  names = short_names(names, width);
  for (std::size_t i = 0; i < names.size(); ++i) section.rows[i].back() = names[i];
}

Section opening(const ProfileSummary& summary) {
  Section section{.warnings = summary.warnings};
  section.sentences = {fmt::format(
      "{} profile: {} kernels, {} copies, {} memsets and {} graph launches. Times are in "
      "microseconds.",
      summary.format, summary.kernels, summary.memcpys, summary.memsets, summary.graph_launches)};
  if (summary.devices.empty()) return section;
  section.sentences.push_back(fmt::format("GPUs were busy for {} in a span of {}.",
                                          figure(summary.busy_us), figure(summary.span_us)));
  if (!std::isnan(summary.launch_delay_us.median)) {
    section.sentences.push_back(
        fmt::format("From launch to start, p10/med/p90: {}; {} kernels have no launch on record.",
                    spread_text(summary.launch_delay_us), summary.kernels_without_launch));
  }
  return section;
}

Section activity_section(const ProfileSummary& summary) {
  Section section{"Where the time goes", {{"", "time", "share"}}, "lrr"};
  const double whole_us = summary.busy_us + summary.idle_us();
  double sum_us = 0;
  for (std::size_t kind = 0; kind < activity_names.size(); ++kind) {
    const double time_us = summary.activity_us.at(kind);
    sum_us += time_us;
    if (time_us > 0)
      section.rows.push_back(
          {activity_names.at(kind), figure(time_us), share_text(time_us, whole_us)});
  }
  section.rows.push_back({summary.damage.lost_work() ? "idle, or not recorded" : "idle",
                          figure(summary.idle_us()), share_text(summary.idle_us(), whole_us)});
  if (sum_us - summary.busy_us > 0.001 * whole_us)
    section.sentences.emplace_back("The kinds overlap, so the shares add up to over 100%.");
  if (const double communication_us = summary.time_us(Activity::communication);
      communication_us > 0) {
    section.sentences.push_back(
        fmt::format("Of the communication, {} lies under other kernels, and {} is exposed.",
                    share_text(summary.overlapped_us, communication_us),
                    figure(communication_us - summary.overlapped_us)));
    if (summary.damage.lost_work())
      section.warnings.emplace_back(
          "work is missing from the recording, so more of it may be hidden");
  }
  return section;
}

Section step_section(const ProfileSummary& summary) {
  Section section{
      "By step", {{"step", "length", "compute", "communication", "copies", "idle"}}, "lrrrrr"};
  for (const StepSummary& step : first_of(summary.steps, shown_rows)) {
    auto& row = section.rows.emplace_back(std::vector{step.name, figure(step.length_us)});
    for (const double time_us : step.activity_us)
      row.push_back(share_text(time_us, step.busy_us + step.idle_us));
    row.push_back(share_text(step.idle_us, step.busy_us + step.idle_us));
  }
  if (summary.steps.size() > shown_rows)
    section.sentences = {fmt::format("--json has all {} steps.", summary.steps.size())};
  return section;
}

bool has_launches(const ProfileSummary& summary) {
  return summary.kernels == 0 || summary.kernels > summary.kernels_without_launch;
}

Section utilization_section(const ProfileSummary& summary) {
  Section section{"Busy and idle time",
                  {{"", "kernels", "busy", "idle", "waiting for host", "other idle"}},
                  "lrrrrr"};
  const char* doubt = summary.damage.any() ? "?" : "";
  const auto add = [&](const std::string& label, const Utilization& use) {
    section.rows.push_back(
        {label, std::to_string(use.kernels), figure(use.busy_us), figure(use.idle_us),
         has_launches(summary) ? doubt + figure(use.host_wait_us) : "-",
         has_launches(summary) ? doubt + figure(use.idle_us - use.host_wait_us) : "-"});
  };
  for (const Utilization& device : summary.devices) {
    add(fmt::format("device {}", device.device), device);
    for (const Utilization& stream : summary.streams) {
      if (stream.device == device.device)
        add(fmt::format("  stream {}", stream.stream.value_or(0)), stream);
    }
  }
  if (summary.damage.any())
    section.sentences = {"? marks a figure that this recording does not bear out."};
  return section;
}

Section kernel_section(const ProfileSummary& summary) {
  Section section{"Top kernels", {{"count", "total", "share", "p10/med/p90", "name"}}, "rrrrl"};
  for (const KernelSummary& kernel : first_of(summary.top_kernels, shown_rows)) {
    section.rows.push_back({std::to_string(kernel.count), figure(kernel.total_us),
                            share_text(kernel.total_us, summary.kernel_time_us),
                            spread_text(kernel.duration_us), kernel.name});
  }
  shorten_last_column(section, 56);
  return section;
}

Section scope_section(const ProfileSummary& summary, const std::string& kind,
                      const std::vector<ScopeSummary>& scopes) {
  constexpr std::size_t shown_shapes = 2;
  Section section{"By " + kind, {{"kernels", "total", "share", kind}}, "rrrl"};
  const auto add = [&](const ScopeSummary& scope, const char* indent) {
    section.rows.push_back({std::to_string(scope.kernels), figure(scope.kernel_time_us),
                            share_text(scope.kernel_time_us, summary.kernel_time_us),
                            indent + scope.name});
  };
  double rest_us = summary.kernel_time_us;
  for (const ScopeSummary& scope : scopes) rest_us -= scope.kernel_time_us;
  for (std::size_t place = 0; const ScopeSummary& scope : first_of(scopes, shown_rows)) {
    add(scope, "");
    for (const ScopeSummary& shapes :
         first_of(scope.shapes, place++ < shown_groups ? shown_shapes : 0))
      add(shapes, "  on ");
  }
  shorten_last_column(section, 72);
  if (rest_us > 0.001 * summary.kernel_time_us)
    section.sentences = {fmt::format("{} of the kernels' time has no {} on record.",
                                     share_text(rest_us, summary.kernel_time_us), kind)};
  return section;
}

Section graph_section(const ProfileSummary& summary) {
  Section section{"Graphs", {{"launches", "kernels", "span p10/med/p90", "first kernel"}}, "rrrl"};
  for (const GraphSummary& graph : first_of(summary.graphs, shown_groups)) {
    section.rows.push_back(
        {std::to_string(graph.launches), std::to_string(graph.kernels), spread_text(graph.span_us),
         graph.first_kernels.empty() ? "none on record" : graph.first_kernels[0]});
  }
  shorten_last_column(section, 55);
  return section;
}

std::string why_no_candidate(const ProfileSummary& summary) {
  constexpr double notable_share = 0.25;
  if (summary.damage.any())
    return "None is given, since the recording is damaged: see the notes above. --range may find a "
           "part that is whole.";
  if (!has_launches(summary)) return "Unknown: the profile has no launch calls.";
  const double whole_us = summary.busy_us + summary.idle_us();
  if (!(summary.host_wait_us() > notable_share * whole_us))
    return "None: no repeated sequence of launches keeps the GPU waiting for the host.";
  return fmt::format(
      "The GPU waits for the host {} of the time, but not within a sequence of launches that "
      "repeats. "
      "If the profile is of one step, profile more.",
      percent_text(summary.host_wait_us() / whole_us));
}

Section candidate_section(const ProfileSummary& summary) {
  Section section{"Candidates for graph capture"};
  if (summary.candidates.empty()) section.sentences = {why_no_candidate(summary)};
  std::vector<std::string> names;
  for (const CaptureCandidate& candidate : first_of(summary.candidates, shown_groups))
    names.push_back(candidate.first_kernels[0]);
  for (std::size_t i = 0; const std::string& name : short_names(names, 60)) {
    const CaptureCandidate& candidate = summary.candidates[i++];
    std::vector<std::string> obstacles;
    for (const auto& [call, count] : candidate.obstacles)
      obstacles.push_back(fmt::format("{} ({})", call, count));
    section.sentences.push_back(fmt::format(
        "{} times a sequence of {}: saves at most {}, {} of the span. It starts with {}{}",
        candidate.count, candidate.launches, figure(candidate.max_saving_us),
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
          label, figure(found.lag_us));
    case Basis::busiest:
      return fmt::format(
          "No collectives show who waits for whom. The straggler by busy time is {}, with {} more "
          "than the others.",
          label, figure(found.lag_us));
    case Basis::damaged: return "No straggler is named, since work is missing from a recording.";
    case Basis::not_ranks:
      return "No straggler is named, since that takes one file for each of several ranks.";
    case Basis::level: break;
  }
  return "No rank lags by more than 5% of its busy time.";
}

}  // namespace

std::vector<Section> profile_findings(const ProfileSummary& summary) {
  std::vector<Section> sections = {opening(summary)};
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

std::vector<Section> rank_findings(const std::vector<ProfileSummary>& ranks) {
  Section section{"Ranks, in microseconds",
                  {{"", "kernels", "span", "compute", "communication", "exposed", "copies", "idle",
                    "waiting for host"}},
                  "lrrrrrrrr",
                  {straggler_sentence(ranks)}};
  for (const ProfileSummary& summary : ranks) {
    const double communication_us = summary.time_us(Activity::communication);
    section.rows.push_back(
        {rank_label(summary), std::to_string(summary.kernels), figure(summary.span_us),
         figure(summary.time_us(Activity::compute)), figure(communication_us),
         figure(communication_us - summary.overlapped_us),
         figure(summary.time_us(Activity::copies)), figure(summary.idle_us()),
         has_launches(summary) ? (summary.damage.any() ? "?" : "") + figure(summary.host_wait_us())
                               : "-"});
    for (const std::string& warning : summary.warnings)
      section.warnings.push_back(summary.file + ": " + warning);
  }
  return {section};
}

}  // namespace kernelproof
