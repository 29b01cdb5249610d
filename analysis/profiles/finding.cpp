// The one thing to know about a profile: what takes most of the time that is not computing.
#include <algorithm>

#include "analysis/profiles/sections.hpp"
#include "analysis/summary/figures.hpp"
#include "core/text/short_names.hpp"
#include "trace/profiles/communication.hpp"

namespace kernelproof {
namespace {

constexpr double notable_loss = 0.1;

std::string graph_advice(const ProfileSummary& summary) {
  if (summary.candidates.empty()) return "";
  return fmt::format(" Capturing one repeated sequence of launches in a graph saves at most {}.",
                     time_text(summary.candidates[0].max_saving_us));
}

}  // namespace

std::string main_finding(const ProfileSummary& summary) {
  if (summary.devices.empty()) return "The profile has no GPU work.";
  const double whole_us = summary.busy_us + summary.idle_us();
  const auto part = [&](double time_us) {
    return fmt::format("{} of {} ({})", time_text(time_us), time_text(whole_us),
                       percent_text(time_us / whole_us));
  };
  const std::string gpu = summary.devices.size() == 1
                              ? "The GPU is"
                              : fmt::format("The {} GPUs together are", summary.devices.size());
  if (summary.damage.lost_work()) {
    return fmt::format("{} busy for at least {}. The recording lacks some work.", gpu,
                       part(summary.busy_us));
  }
  const double exposed_us = summary.time_us(Activity::communication) - summary.overlapped_us;
  const double computing_us = summary.time_us(Activity::compute);
  const double copying_us = summary.busy_us - computing_us - exposed_us;
  const double most_us = std::max({summary.idle_us(), exposed_us, copying_us});
  if (!(most_us > notable_loss * whole_us)) {
    const auto top =
        std::ranges::find_if_not(summary.top_kernels, is_communication, &KernelSummary::name);
    if (top == summary.top_kernels.end() || !(top->total_us > 0))
      return fmt::format("{} busy for {}.", gpu, part(summary.busy_us));
    return fmt::format("{} computing for {}. The largest part, {}, goes to {}", gpu,
                       part(computing_us), time_text(top->total_us),
                       short_names({top->name}, 60)[0]);
  }
  if (most_us == exposed_us)
    return fmt::format("{} only communicating, with no kernel beside it, for {}.", gpu,
                       part(most_us));
  if (most_us == copying_us)
    return fmt::format("{} only copying, with no kernel beside it, for {}.", gpu, part(most_us));
  const std::string idle = fmt::format("{} idle for {}", gpu, part(most_us));
  if (summary.damage.any() || !summary.has_launches())
    return idle + ". The recording does not show why.";
  return fmt::format("{}, and {} of that is a wait for the host.{}", idle,
                     percent_text(summary.host_wait_us() / most_us), graph_advice(summary));
}

}  // namespace kernelproof
