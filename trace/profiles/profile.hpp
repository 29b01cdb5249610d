// An application's profile, reduced to its GPU work and the API calls around it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/intervals.hpp"
#include "core/system/files.hpp"

namespace kernelproof {

/// Keeps each distinct string once.
class Names {
 public:
  Names() = default;
  Names(Names&&) = default;  // A copy would point into the original.

  std::uint32_t add(const std::string& name);
  const std::string& operator[](std::uint32_t id) const { return *names_[id]; }
  std::size_t size() const { return names_.size(); }

 private:
  std::unordered_map<std::string, std::uint32_t> ids_;
  std::vector<const std::string*> names_;
};

enum class WorkKind : std::uint8_t { kernel, memcpy, memset, whole_graph };

inline constexpr std::uint64_t no_correlation = UINT64_MAX;
inline constexpr std::uint32_t no_call = UINT32_MAX;
inline constexpr std::uint32_t no_scope = UINT32_MAX;

struct GpuWork : Span {
  std::uint64_t correlation = no_correlation;
  std::uint32_t name = 0;
  std::uint32_t lane = 0;
  std::uint32_t launch = no_call;  ///< Its call's index.
  WorkKind kind = WorkKind::kernel;
  bool in_graph = false;
  bool pageable = false;  ///< A copy to or from pageable memory, which blocks the host.
  std::uint32_t operation = no_scope;  ///< These two are among the profile's `scopes`.
  std::uint32_t annotation = no_scope;
};

struct ApiCall : Span {
  std::uint64_t correlation = no_correlation;
  std::uint32_t name = 0;
  std::uint32_t thread = 0;
};

struct Step : Span {
  std::string name;
};

/// What is wrong with a recording, as counts.
struct Damage {
  std::int64_t untimed = 0;        ///< Work whose times are 0. It is left out.
  std::int64_t lost_launches = 0;  ///< Of kernels or graphs, with no work on record.
  std::int64_t hollow_graphs = 0;  ///< Launches during which the device seems to stand still.
  std::int64_t early = 0;          ///< Work that starts before its call.
  std::int64_t unowned = 0;        ///< Work whose call could be any of several processes'.

  bool lost_work() const { return untimed + lost_launches + hollow_graphs > 0; }
  /// If so, nothing tells how long the device waited for the host.
  bool any() const { return lost_work() || early + unowned > 0; }
};

struct Lane {
  std::int64_t device = 0;
  std::int64_t stream = 0;

  auto operator<=>(const Lane&) const = default;
};

/// Times stay within this, so that neither a start plus a duration nor a span overflows.
inline constexpr std::int64_t max_profile_time_ns = INT64_MAX / 3;

/// Profilers write most events in order, and then this is one pass.
template <class Items, class Key>
void sort_by(Items& items, Key key) {
  if (!std::ranges::is_sorted(items, {}, key)) std::ranges::sort(items, {}, key);
}

/// Deques, so that growing takes no second copy.
struct Profile {
  std::string file;  ///< Its name.
  std::string format;
  /// False if each launch was timed on its own. The work then stands end to end.
  bool has_timeline = true;
  Names names;
  Names threads;  ///< "<process>/<thread>".
  Names scopes;   ///< Operators and annotations. An operator's input shapes follow a zero byte.
  std::map<std::string, std::string> conditions;  ///< What the file says of the device.
  std::optional<std::int64_t> rank;
  std::vector<Step> steps;  ///< By start.
  Damage damage;
  std::vector<Lane> lanes;
  std::deque<GpuWork> work;   ///< By start.
  std::deque<ApiCall> calls;  ///< By correlation.
  std::vector<Span> ranges;   ///< Where the range that was asked for is open; disjoint, in order.
  std::vector<std::string> warnings;

  bool is_graph_launch(const ApiCall& call) const;
  /// When the host asked for this work; its own start if no call is on record.
  std::int64_t issued_ns(const GpuWork& item) const;
  /// Which of `ranges` holds this time; -1 for none.
  std::ptrdiff_t range_at(std::int64_t time_ns) const;
};

/// With a `range`, keeps only what was launched while an annotation of that name was open. Throws
/// InputError, naming the file and the place.
Profile read_profile(const Path& path, const std::string& range);

}  // namespace kernelproof
