// Where an application's GPU time went, and where graphs would help.
#pragma once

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

ProfileSummary summarize_profile(const Profile& profile);
Json profile_json(const ProfileSummary& summary);

}  // namespace kernelproof
