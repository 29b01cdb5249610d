// An application's profile, reduced to its GPU work and the API calls around it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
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

struct GpuWork : Span {
  std::uint64_t correlation = no_correlation;
  std::uint32_t name = 0;
  std::uint32_t lane = 0;
  std::uint32_t launch = no_call;  ///< Its call's index.
  WorkKind kind = WorkKind::kernel;
  bool in_graph = false;
  bool pageable = false;  ///< A copy to or from pageable memory, which blocks the host.
};

struct ApiCall : Span {
  std::uint64_t correlation = no_correlation;
  std::uint32_t name = 0;
  std::uint32_t thread = 0;
};

struct Lane {
  std::int64_t device = 0;
  std::int64_t stream = 0;

  auto operator<=>(const Lane&) const = default;
};

/// Times stay within this, so that neither a start plus a duration nor a span overflows.
inline constexpr std::int64_t max_profile_time_ns = INT64_MAX / 3;

/// Deques, so that growing takes no second copy.
struct Profile {
  std::string format;
  Names names;
  Names threads;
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

/// Whether the file is a profile of some kind, by its first bytes, and not a CSV.
bool is_profile(const Path& path);
/// With a `range`, keeps only what was launched while an annotation of that name was open. Throws
/// InputError, naming the file and the place.
Profile read_profile(const Path& path, const std::string& range);

/// What the reader of a format fills in.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(std::string range) : range_(std::move(range)) {}

  std::uint32_t lane(std::int64_t device, std::int64_t stream);
  /// An end before its start is counted, and taken as no duration.
  Span span(std::int64_t start_ns, std::int64_t end_ns);
  /// Whether annotations are wanted at all.
  bool wants_ranges() const { return !range_.empty(); }
  /// `listed` ones are suggested if the range is not found.
  void add_annotation(const std::string& name, bool listed, const std::function<Span()>& read_span);
  Profile finish() &&;

  Profile profile;

 private:
  void restrict_to_range();

  std::string range_;
  std::map<Lane, std::uint32_t> lane_ids_;
  std::set<std::string> other_ranges_;
  std::int64_t backward_spans_ = 0;
};

void read_kineto(const Path& path, ProfileBuilder& builder);
void read_nsight(const Path& path, ProfileBuilder& builder);

}  // namespace kernelproof
