#include "trace/profiles/builder.hpp"

#include <algorithm>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

using LaneNumbers = std::map<LaneName, std::int64_t>;

// Of the names that state a number, the first keeps it. The rest get the lowest free ones.
void give_numbers(LaneNumbers& numbers, const char* kind, std::vector<std::string>& changes) {
  std::set<std::int64_t> taken;
  std::vector<LaneNumbers::value_type*> rest;
  for (auto& entry : numbers) {
    entry.second = entry.first.number.value_or(0);
    if (!entry.first.number || !taken.insert(entry.second).second) rest.push_back(&entry);
  }
  std::int64_t next = 0;
  for (auto* entry : rest) {
    while (taken.contains(next)) ++next;
    entry->second = next++;
    changes.push_back(fmt::format("\"{}\" is shown as {} {}",
                                  printable(entry->first.text.substr(0, 80)), kind, entry->second));
  }
}

}  // namespace

std::uint32_t ProfileBuilder::lane(LaneName device, LaneName stream) {
  const auto next = static_cast<std::uint32_t>(lane_ids_.size());
  return lane_ids_.try_emplace({std::move(device), std::move(stream)}, next).first->second;
}

void ProfileBuilder::number_lanes() {
  LaneNumbers devices;
  LaneNumbers streams;
  for (const auto& [names, id] : lane_ids_) {
    devices.try_emplace(names.first);
    streams.try_emplace(names.second);
  }
  std::vector<std::string> changes;
  give_numbers(devices, "device", changes);
  give_numbers(streams, "stream", changes);
  if (!changes.empty())
    profile.warnings.push_back("some names have no number of their own: " +
                               short_list_text(changes));
  profile.lanes.resize(lane_ids_.size());
  for (const auto& [names, id] : lane_ids_)
    profile.lanes[id] = {devices.at(names.first), streams.at(names.second)};
}

Span ProfileBuilder::span(std::int64_t start_ns, std::int64_t end_ns) {
  if (end_ns < start_ns) ++backward_spans_;
  return {start_ns, std::max(start_ns, end_ns)};
}

void ProfileBuilder::suggest(const std::string& name) {
  constexpr std::size_t most = 12;
  if (!range_.empty() && other_ranges_.size() < most)
    other_ranges_.insert(printable(name.substr(0, 80)));
}

void ProfileBuilder::add_operator(const std::string& name, const std::string& shapes, Span span,
                                  std::uint32_t thread) {
  if (is_range(name)) profile.ranges.push_back(span);
  operators_.push_back(
      {span, profile.scopes.add(shapes.empty() ? name : name + '\0' + shapes), thread});
}

void ProfileBuilder::add_annotation(const std::string& name, Span span, std::uint32_t thread) {
  if (name.starts_with("ProfilerStep")) return add_step(name, span);
  is_range(name) ? profile.ranges.push_back(span) : suggest(name);
  annotations_.push_back({span, profile.scopes.add(name), thread});
}

// Merged ranks each have a step of this name.
void ProfileBuilder::add_step(const std::string& name, Span span) {
  is_range(name) ? profile.ranges.push_back(span) : suggest(name);
  Span& hull = steps_.try_emplace(name, span).first->second;
  hull = {std::min(hull.start_ns, span.start_ns), std::max(hull.end_ns, span.end_ns)};
}

void ProfileBuilder::restrict_to_range() {
  if (profile.ranges.empty()) {
    throw InputError(fmt::format("no range is called \"{}\"; some that it has: {}",
                                 printable(range_),
                                 list_text({other_ranges_.begin(), other_ranges_.end()})));
  }
  profile.ranges = merge_spans(std::move(profile.ranges));
  std::erase_if(profile.work,
                [&](auto& item) { return profile.range_at(profile.issued_ns(item)) < 0; });
  std::erase_if(profile.calls, [&](auto& call) { return profile.range_at(call.start_ns) < 0; });
  profile.steps.clear();  // Each would count what is left out as idle time.
  link_launches(profile);
}

Profile ProfileBuilder::finish() && {
  number_lanes();
  sort_by(profile.work, [](auto& item) { return std::pair(item.start_ns, item.correlation); });
  for (const auto& [name, span] : steps_) profile.steps.push_back({span, printable(name)});
  std::ranges::sort(profile.steps, {}, &Step::start_ns);
  separate_processes(profile);
  link_launches(profile);
  attribute_work(profile, std::move(operators_), std::move(annotations_));
  if (!range_.empty()) restrict_to_range();
  if (backward_spans_ > 0) {
    profile.warnings.push_back(
        fmt::format("{} events end before they start, and count as instants", backward_spans_));
  }
  find_damage(profile);
  return std::move(profile);
}

}  // namespace kernelproof
