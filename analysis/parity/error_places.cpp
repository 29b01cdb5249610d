#include "analysis/parity/error_places.hpp"

#include <algorithm>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t most_counters = 1 << 20;
constexpr std::size_t most_ranges = 4;

using Places = std::vector<std::int64_t>;

// `step` places share each of these.
std::string ranges_text(const Places& places, std::int64_t step, std::int64_t extent) {
  const auto last_of = [&](std::int64_t place) { return std::min((place + 1) * step, extent) - 1; };
  std::vector<std::string> ranges;
  for (std::size_t first = 0, end = 1; first < places.size(); first = end++) {
    while (end < places.size() && places[end] == places[end - 1] + 1) ++end;
    const std::int64_t from = places[first] * step;
    const std::int64_t to = last_of(places[end - 1]);
    ranges.push_back(from == to ? std::to_string(from) : fmt::format("{} to {}", from, to));
  }
  if (ranges.size() <= most_ranges) {
    const char* edge = ranges.size() > 1                      ? ""
                       : places[0] == 0                       ? " (the first)"
                       : last_of(places.back()) + 1 == extent ? " (the last)"
                                                              : "";
    return fmt::format("{} of {}{}", list_text(ranges), extent, edge);
  }
  const std::int64_t gap = places[1] - places[0];
  const bool even = step == 1 && std::ranges::adjacent_find(places, [&](auto a, auto b) {
                                   return b - a != gap;
                                 }) == places.end();
  return even ? fmt::format("{} to {} in steps of {}", places[0], places.back(), gap)
              : fmt::format("{}, {}, {} and {} more up to {}", ranges[0], ranges[1], ranges[2],
                            ranges.size() - 3, last_of(places.back()));
}

}  // namespace

ErrorPlaces::ErrorPlaces(Shape shape) : shape_(std::move(shape)) {
  for (const std::int64_t extent : shape_) {
    steps_.push_back(extent / most_counters + 1);
    counts_.emplace_back(extent / steps_.back() + 1);
  }
}

void ErrorPlaces::add(std::int64_t index) {
  ++total_;
  std::int64_t depth = INT64_MAX;
  for (std::size_t axis = shape_.size(); axis-- > 0; index /= shape_[axis]) {
    const std::int64_t place = index % shape_[axis];
    ++counts_[axis][place / steps_[axis]];
    if (axis + 2 >= shape_.size()) depth = std::min({depth, place, shape_[axis] - 1 - place});
  }
  depth_ = std::max(depth_, depth);
}

// Empty unless nearly all lie in a part of the axis, and more closely than chance would put them.
std::string ErrorPlaces::axis_text(std::size_t axis) const {
  const std::vector<std::int64_t>& counts = counts_[axis];
  const std::int64_t most = std::ranges::max(counts);
  Places crowded;
  std::int64_t covered = 0;
  for (std::int64_t place = 0; place < std::ssize(counts); ++place) {
    if (4 * counts[place] < most) continue;
    crowded.push_back(place);
    covered += counts[place];
  }
  const std::int64_t size = std::ssize(crowded);
  const bool is_run = crowded.back() - crowded[0] < size;
  if (10 * covered < 9 * total_ || 8 * size * steps_[axis] > 7 * shape_[axis]) return "";
  const bool may_be_chance = total_ > 4 && covered < 3 * size && shape_.size() > 1;
  if (!is_run && (may_be_chance || 2 * size * steps_[axis] > shape_[axis])) return "";
  const std::string places = ranges_text(crowded, steps_[axis], shape_[axis]);
  const std::size_t later_axes = shape_.size() - 1 - axis;
  if (later_axes > 1) return fmt::format("{} on axis {}", places, axis);
  const char* noun = shape_.size() == 1 ? "element" : later_axes == 0 ? "column" : "row";
  return fmt::format("{}{} {}", noun, size > 1 ? "s" : "", places);
}

std::string ErrorPlaces::text() const {
  if (total_ == 0 || element_count(shape_) == 1) return "";
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (std::string part = axis_text(axis); !part.empty()) parts.push_back(std::move(part));
  }
  if (!parts.empty()) return fmt::format("in {}", fmt::join(parts, ", and in "));
  const std::size_t rank = shape_.size();
  if (rank > 1 && 4 * (depth_ + 1) <= std::min(shape_[rank - 1], shape_[rank - 2]))
    return fmt::format("along the edge, at most {} deep", depth_ + 1);
  return "all over the tensor";
}

}  // namespace kernelproof
