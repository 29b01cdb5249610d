// Where in a tensor its wrong elements lie.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/tensor.hpp>

namespace kernelproof {

class ErrorPlaces {
 public:
  explicit ErrorPlaces(Shape shape);

  void add(std::int64_t index);
  /// "in rows 4 to 5 of 6 (the last)", "along the edge, ..." or "all over the tensor"; empty if
  /// none was added.
  std::string text() const;

 private:
  std::string axis_text(std::size_t axis) const;

  Shape shape_;
  Shape steps_;  // How many places of each axis share a counter; more than 1 only if it is huge.
  std::vector<std::vector<std::int64_t>> counts_;
  std::int64_t total_ = 0;
  std::int64_t depth_ = 0;  // The greatest distance from the edges of the last two axes.
};

}  // namespace kernelproof
