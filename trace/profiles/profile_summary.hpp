// Where an application's GPU time went, and where graphs would help.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/statistics.hpp"
#include "core/text/json.hpp"
#include "trace/profiles/profile.hpp"

namespace kernelproof {

/// Of a device, or of one of its streams, from its first work to its last. Time between two
/// instances of a chosen range is neither busy nor idle.
struct Utilization {
  std::int64_t device = 0;
  std::optional<std::int64_t> stream;
  std::int64_t kernels = 0;
  double busy_us = 0;
  double idle_us = 0;
  double host_wait_us = 0;  ///< The part of the idle time before the next work had been launched.
};

struct KernelSummary {
  std::string name;
  std::int64_t count = 0;
  double total_us = 0;
  Quantiles duration_us;
};

/// The launches of graphs with the same kernels.
struct GraphSummary {
  std::int64_t launches = 0;
  std::int64_t kernels = 0;  ///< In one launch; 0 if the profile shows whole graphs only.
  std::vector<std::string> first_kernels;
  Quantiles span_us;
};

/// A repeated sequence of launches during which the GPU waits for the host.
struct CaptureCandidate {
  std::int64_t count = 0;
  std::int64_t launches = 0;  ///< In one repetition.
  std::vector<std::string> first_kernels;
  double busy_us = 0;  ///< This and the rest are over all repetitions.
  double host_wait_us = 0;
  double max_saving_us = 0;  ///< All the time that the device idles within them.
  std::map<std::string, std::int64_t> obstacles;  ///< Calls within them that cannot be captured.
};

enum class Activity { compute, communication, copies };
inline constexpr std::array activity_names = {"compute", "communication", "copies"};
using ByActivity = std::array<double, activity_names.size()>;

/// The kernels that were launched within an operator or an annotation.
struct ScopeSummary {
  std::string name;
  std::int64_t kernels = 0;
  double kernel_time_us = 0;
  std::vector<ScopeSummary> shapes;  ///< The largest few, named by the operator's input shapes.
};

/// What the devices did while a step was open on the host, summed over them.
struct StepSummary {
  std::string name;
  double start_us = 0;  ///< From the first work.
  double length_us = 0;
  double busy_us = 0;
  double idle_us = 0;
  ByActivity activity_us{};
};

/// One stream over the profile's span, as the share of each column that each activity takes.
struct TimelineRow {
  static constexpr std::size_t columns = 600;
  Lane lane;
  std::vector<ByActivity> shares;
};

struct ProfileSummary {
  std::string format;
  std::int64_t kernels = 0;
  std::int64_t memcpys = 0;
  std::int64_t memsets = 0;
  std::int64_t kernel_streams = 0;
  double kernel_time_us = 0;
  double busy_us = 0;
  double span_us = 0;
  std::int64_t graph_launches = 0;
  std::int64_t graph_kernels = 0;
  std::int64_t kernels_without_launch = 0;

  std::vector<Utilization> devices;
  std::vector<Utilization> streams;
  Quantiles launch_delay_us;  ///< From the start of a kernel's own call to its start.
  // The largest few of each, by time.
  std::vector<KernelSummary> top_kernels;
  std::vector<GraphSummary> graphs;
  std::vector<CaptureCandidate> candidates;
  std::vector<std::string> warnings;

  std::string file;  ///< Its name.
  std::optional<std::int64_t> rank;
  Damage damage;
  ByActivity activity_us{};  ///< The time in which any of it ran, summed over the devices.
  double overlapped_us = 0;  ///< Communication that lies under other kernels.
  std::vector<ScopeSummary> operators;  ///< All of them, the largest first, like the next.
  std::vector<ScopeSummary> annotations;
  std::vector<StepSummary> steps;
  std::vector<TimelineRow> timeline;  ///< Of the busiest streams.

  double time_us(Activity activity) const {
    return activity_us.at(static_cast<std::size_t>(activity));
  }
  double idle_us() const;
  double host_wait_us() const;
  bool has_launches() const { return kernels == 0 || kernels > kernels_without_launch; }
};

inline constexpr std::size_t max_listed = 20;
inline constexpr std::size_t max_first_kernels = 8;

/// How long a device had been idle when some work began.
struct Wait {
  float idle_ns = 0;
  float for_host_ns = 0;
};

/// `waits` has an entry for each of the profile's work.
std::vector<CaptureCandidate> find_capture_candidates(const Profile& profile,
                                                      const std::vector<Wait>& waits);

/// Adds the activities, steps, timeline and scopes, once the span and the streams are known.
void add_breakdown(const Profile& profile, const std::vector<std::string>& communication_patterns,
                   ProfileSummary& summary);

/// Kernels that fit a pattern count as communication, beside those that are known to be.
ProfileSummary summarize_profile(const Profile& profile,
                                 const std::vector<std::string>& communication_patterns = {});
Json profile_json(const ProfileSummary& summary);

}  // namespace kernelproof
