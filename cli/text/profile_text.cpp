#include "cli/text/profile_text.hpp"

#include "analysis/summary/figures.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t shown_kernels = 10;
constexpr std::size_t shown_groups = 5;

// Drops what the names of C++ kernels have in common, so that what tells them apart fits.
std::string short_name(std::string name, std::size_t width) {
  for (const std::string_view noise :
       {"void ", "at::native::", "(anonymous namespace)::", "at::", "c10::"}) {
    for (std::size_t at = 0; (at = name.find(noise, at)) != std::string::npos;)
      name.erase(at, noise.size());
  }
  return name.size() <= width ? name : name.substr(0, width - 3) + "...";
}

template <class Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(items.size(), count));
}

std::string heading(const char* text) { return "\n" + styled(text, Style::bold) + "\n"; }

std::string utilization_table(const ProfileSummary& summary) {
  Table rows = {{{""}, {"kernels"}, {"busy"}, {"idle"}, {"waiting for host"}, {"other idle"}}};
  const auto add = [&](const std::string& label, const Utilization& use) {
    rows.push_back({{label},
                    {std::to_string(use.kernels)},
                    {figure(use.busy_us)},
                    {figure(use.idle_us)},
                    {figure(use.host_wait_us)},
                    {figure(use.idle_us - use.host_wait_us)}});
  };
  for (const Utilization& device : summary.devices) {
    add(fmt::format("device {}", device.device), device);
    for (const Utilization& stream : summary.streams) {
      if (stream.device == device.device)
        add(fmt::format("  stream {}", stream.stream.value_or(0)), stream);
    }
  }
  return table_text(rows, "lrrrrr");
}

std::string kernel_table(const ProfileSummary& summary) {
  Table rows = {{{"count"}, {"total"}, {"p10/med/p90"}, {"name"}}};
  for (const KernelSummary& kernel : first_of(summary.top_kernels, shown_kernels)) {
    rows.push_back({{std::to_string(kernel.count)},
                    {figure(kernel.total_us)},
                    {spread_text(kernel.duration_us)},
                    {short_name(kernel.name, 60)}});
  }
  return table_text(rows, "rrrl");
}

std::string graph_table(const ProfileSummary& summary) {
  Table rows = {{{"launches"}, {"kernels"}, {"span p10/med/p90"}, {"first kernel"}}};
  for (const GraphSummary& graph : first_of(summary.graphs, shown_groups)) {
    rows.push_back({{std::to_string(graph.launches)},
                    {std::to_string(graph.kernels)},
                    {spread_text(graph.span_us)},
                    {graph.first_kernels.empty() ? "none on record"
                                                 : short_name(graph.first_kernels[0], 55)}});
  }
  return table_text(rows, "rrrl");
}

std::string candidates_text(const ProfileSummary& summary) {
  if (summary.candidates.empty()) {
    return wrapped(
        summary.kernels > 0 && summary.kernels == summary.kernels_without_launch
            ? "Unknown: the profile has no launch calls."
            : "None: no repeated sequence of launches keeps the GPU waiting for the host.",
        2, 2);
  }
  std::string text;
  for (const CaptureCandidate& candidate : first_of(summary.candidates, shown_groups)) {
    text += wrapped(
        fmt::format(
            "{} times a sequence of {}: saves at most {}, {:.1f}% of the span. It starts with {}",
            candidate.count, candidate.launches, figure(candidate.max_saving_us),
            100 * candidate.max_saving_us / summary.span_us,
            short_name(candidate.first_kernels[0], 60)),
        2, 4);
    std::vector<std::string> obstacles;
    for (const auto& [call, count] : candidate.obstacles)
      obstacles.push_back(fmt::format("{} ({})", call, count));
    if (obstacles.empty()) continue;
    text +=
        styled(wrapped("Capture is prevented by " + list_text(obstacles), 4, 4), Style::warning);
  }
  return text;
}

}  // namespace

std::string profile_text(const ProfileSummary& summary) {
  std::string text = wrapped(fmt::format("{} profile: {} kernels, {} copies, {} memsets and {} "
                                         "graph launches. Times are in microseconds.",
                                         summary.format, summary.kernels, summary.memcpys,
                                         summary.memsets, summary.graph_launches),
                             0, 0);
  for (const std::string& warning : summary.warnings) text += note_text(warning);
  if (summary.devices.empty()) return text;
  text += wrapped(fmt::format("GPUs were busy for {} in a span of {}.", figure(summary.busy_us),
                              figure(summary.span_us)),
                  0, 0);
  if (summary.kernels > summary.graph_kernels) {
    text += wrapped(
        fmt::format("From launch to start, p10/med/p90: {}; {} kernels have no launch on record.",
                    spread_text(summary.launch_delay_us), summary.kernels_without_launch),
        0, 0);
  }
  text += heading("Busy and idle time") + utilization_table(summary);
  if (summary.kernels > 0) text += heading("Top kernels") + kernel_table(summary);
  if (!summary.graphs.empty()) text += heading("Graphs") + graph_table(summary);
  return text + heading("Candidates for graph capture") + candidates_text(summary);
}

}  // namespace kernelproof
