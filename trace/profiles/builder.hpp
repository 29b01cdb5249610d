// What the reader of a format fills in, and how that becomes a profile.
#pragma once

#include <map>
#include <set>

#include "trace/profiles/profile.hpp"

namespace kernelproof {

/// An operator or an annotation that was open on a host thread.
struct Scope : Span {
  std::uint32_t name = 0;
  std::uint32_t thread = 0;
};

/// What a file calls a device or a stream. Those that differ get different numbers in the profile.
struct LaneName {
  LaneName(std::optional<std::int64_t> stated, std::string whole = "")
      : number(stated), text(std::move(whole)) {}
  LaneName(std::int64_t stated) : number(stated) {}

  std::optional<std::int64_t> number;  ///< It keeps this one, unless another name has it too.
  std::string text;                    ///< Empty if the number says all.

  auto operator<=>(const LaneName&) const = default;
};

class ProfileBuilder {
 public:
  explicit ProfileBuilder(std::string range) : range_(std::move(range)) {}

  std::uint32_t lane(LaneName device, LaneName stream);
  /// An end before its start is counted, and taken as no duration.
  Span span(std::int64_t start_ns, std::int64_t end_ns);
  bool is_range(const std::string& name) const { return !range_.empty() && name == range_; }
  void add_operator(const std::string& name, const std::string& shapes, Span span,
                    std::uint32_t thread);
  /// One that is named as PyTorch names its steps is a step.
  void add_annotation(const std::string& name, Span span, std::uint32_t thread);
  void add_step(const std::string& name, Span span);
  Profile finish() &&;

  Profile profile;

 private:
  void suggest(const std::string& name);
  void number_lanes();
  void restrict_to_range();

  std::string range_;
  std::map<std::pair<LaneName, LaneName>, std::uint32_t> lane_ids_;
  std::set<std::string> other_ranges_;
  std::int64_t backward_spans_ = 0;
  std::deque<Scope> operators_;
  std::deque<Scope> annotations_;
  std::map<std::string, Span> steps_;
};

// The parts of `finish`, in their order.

/// Gives the calls of several processes, where their correlation ids collide, to their devices.
void separate_processes(Profile& profile);
void link_launches(Profile& profile);
/// Gives each piece of work the innermost operator and annotation around its launch.
void attribute_work(Profile& profile, std::deque<Scope> operators, std::deque<Scope> annotations);
/// Fills in `damage`, adds its warnings, and removes the work without times.
void find_damage(Profile& profile);

}  // namespace kernelproof
