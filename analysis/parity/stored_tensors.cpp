#include "analysis/parity/stored_tensors.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <future>

#include "core/dtype.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_reader.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t piece_elements = 1 << 15;  // Both sides' fit a core's cache.
constexpr std::int64_t part_elements = 128 * piece_elements;
constexpr std::size_t parts_in_flight = 8;

class ReaderPair {
 public:
  ReaderPair(const TensorEntry& reference, const TensorEntry& actual)
      : reference_(reference),
        actual_(actual),
        widths_{dtype_bytes(reference.dtype), dtype_bytes(actual.dtype)} {}

  bool is_plain() const { return reference_.is_plain() && actual_.is_plain(); }

  template <class OnPiece>
  void read(std::int64_t first, std::int64_t end, OnPiece&& on_piece) {
    const std::int64_t room = std::min(piece_elements, end - first);
    std::vector<std::byte> left(room * widths_[0]);
    std::vector<std::byte> right(room * widths_[1]);
    for (; first < end; first += room) {
      left.resize(std::min(room, end - first) * widths_[0]);
      right.resize(std::min(room, end - first) * widths_[1]);
      reference_.read(first, left);
      actual_.read(first, right);
      on_piece(first, left, right);
    }
  }

 private:
  TensorReader reference_;
  TensorReader actual_;
  std::array<std::size_t, 2> widths_;
};

// Why they cannot be compared element by element; empty if they can. Axes of length 1 do not
// count, and a raw file with no stated shape need only have the other's size.
std::string shape_mismatch(const TensorEntry& reference, const TensorEntry& actual) {
  // A real tensor may hold complex numbers as pairs.
  if (reference.is_complex != actual.is_complex &&
      element_count(reference.shape) != element_count(actual.shape))
    return actual.is_complex ? "it is complex, but the reference is real"
                             : "it is real, but the reference is complex";
  if (!(reference.shape_stated && actual.shape_stated)) {
    if (element_count(reference.shape) == element_count(actual.shape)) return "";
    return fmt::format("it has {} values, but the reference has {}", element_count(actual.shape),
                       element_count(reference.shape));
  }
  const auto squeezed = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (squeezed(reference.shape) == squeezed(actual.shape)) return "";
  const auto stated = [](const TensorEntry& entry) {
    return Shape(entry.shape.begin(), entry.shape.end() - (entry.is_complex ? 1 : 0));
  };
  return unlike_shapes("", stated(reference), stated(actual)).message;
}

}  // namespace

const Shape& common_shape(const TensorEntry& reference, const TensorEntry& actual) {
  return reference.is_complex || (reference.shape_stated && !actual.is_complex) ? reference.shape
                                                                                : actual.shape;
}

TensorFigures compare_stored(const std::string& name, const TensorEntry& reference,
                             const TensorEntry& actual, Criterion criterion) {
  criterion.is_complex = reference.is_complex || actual.is_complex;
  if (std::string mismatch = shape_mismatch(reference, actual); !mismatch.empty())
    return {.name = name, .message = std::move(mismatch)};
  const Shape& shape = common_shape(reference, actual);
  const std::int64_t count = element_count(shape);
  ReaderPair readers(reference, actual);
  const TensorComparer empty(reference.dtype, actual.dtype, shape, criterion);
  const auto compare_part = [&](std::int64_t first) {
    TensorComparer part = empty;
    readers.read(first, std::min(first + part_elements, count),
                 [&](std::int64_t, const auto& left, const auto& right) { part.add(left, right); });
    return part;
  };

  // The parts do not depend on the number of cores, so neither do the sums.
  const auto policy = readers.is_plain() && count > part_elements
                          ? std::launch::async | std::launch::deferred
                          : std::launch::deferred;
  TensorComparer comparer = empty;
  std::deque<std::future<TensorComparer>> parts;
  const auto collect_all_but = [&](std::size_t kept) {
    for (; parts.size() > kept; parts.pop_front()) comparer.append(parts.front().get());
  };
  for (std::int64_t first = 0; first < count; first += part_elements) {
    parts.push_back(std::async(policy, compare_part, first));
    collect_all_but(parts_in_flight);
  }
  collect_all_but(0);
  return comparer.figures(name);
}

void read_values(const TensorEntry& reference, const TensorEntry& actual, const OnValues& on_values,
                 std::int64_t limit) {
  std::array<double, 512> expected{};
  std::array<double, 512> found{};
  const DType left_type = reference.dtype;
  const DType right_type = actual.dtype;
  const auto on_piece = [&](std::int64_t first, const auto& left, const auto& right) {
    const std::size_t count = left.size() / dtype_bytes(left_type);
    for (std::size_t at = 0; at < count; at += expected.size()) {
      const std::size_t size = std::min(expected.size(), count - at);
      widen_all(left_type, &left[at * dtype_bytes(left_type)], size, expected.data());
      widen_all(right_type, &right[at * dtype_bytes(right_type)], size, found.data());
      on_values(first + static_cast<std::int64_t>(at), std::span(expected).first(size),
                std::span(found).first(size));
    }
  };
  ReaderPair(reference, actual).read(0, std::min(limit, element_count(reference.shape)), on_piece);
}

}  // namespace kernelproof
