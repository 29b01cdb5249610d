// Plain float64 matrices for the networks' references, and seeded weights.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <kernelproof/problem.hpp>

namespace kernelproof::dense {

struct Matrix {
  Matrix() = default;
  Matrix(std::int64_t row_count, std::int64_t col_count)
      : rows(row_count), cols(col_count), values(rows * cols) {}
  /// The last axis gives the columns.
  explicit Matrix(const Tensor& tensor);

  double* operator[](std::int64_t row) { return values.data() + row * cols; }
  const double* operator[](std::int64_t row) const { return values.data() + row * cols; }
  Matrix& operator+=(const Matrix& other);
  Tensor tensor(Shape shape) const;

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<double> values;
};

/// On all cores. `weight` is a row's cost, as Parts counts it.
void for_each_row(std::int64_t rows, std::int64_t weight,
                  const std::function<void(std::int64_t)>& work);

/// x times the transpose of `weight`, which is [outputs][inputs].
Matrix multiply(const Matrix& x, const Matrix& weight);
/// The same with `<name>.weight`, plus `<name>.bias` if there is one.
Matrix linear(const Matrix& x, const Tensors& weights, const std::string& name);
/// Each column times its gain.
Matrix scaled(Matrix x, const Tensor& gains);
/// Each row over the root of its mean square plus 1e-6.
Matrix normalized(Matrix x);
Matrix relu(Matrix x);
/// In its tanh form.
Matrix gelu(Matrix x);
void softmax_in_place(std::span<double> scores);

/// Uniform in [low, high], by the seed and the buffer's name.
Tensor uniform(const Buffer& buffer, double low, double high, std::uint64_t seed, int fixture = 0);
/// Uniform in +-gain * sqrt(3 / fan_in), which keeps the variance if the gain is 1.
Tensor uniform_weights(const Buffer& buffer, double gain, std::int64_t fan_in, std::uint64_t seed);

/// Keeps the last result of a costly pure function, for the several gates that need it.
class Remembered {
 public:
  explicit Remembered(std::function<Tensors(const Tensors&)> function)
      : function_(std::move(function)) {}
  const Tensors& operator()(const Tensors& arguments);

 private:
  std::function<Tensors(const Tensors&)> function_;
  Tensors arguments_;
  Tensors result_;
};

}  // namespace kernelproof::dense
