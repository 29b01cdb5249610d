#include "reference/dense/dense.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <kernelproof/random.hpp>

namespace kernelproof::dense {

Matrix::Matrix(const Tensor& tensor)
    : Matrix(tensor.size() / tensor.shape().back(), tensor.shape().back()) {
  std::ranges::copy(tensor.converted(DType::f64).values<double>(), values.begin());
}

Matrix& Matrix::operator+=(const Matrix& other) {
  if (rows != other.rows || cols != other.cols)
    throw InputError("two tensors that are added differ in shape");
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
  return *this;
}

Tensor Matrix::tensor(Shape shape) const { return Tensor::of(values).reshaped(std::move(shape)); }

Matrix multiply(const Matrix& x, const Matrix& weight) {
  if (x.cols != weight.cols) throw InputError("a weight does not fit its input");
  Matrix y(x.rows, weight.rows);
  for (std::int64_t row = 0; row < x.rows; ++row) {
    for (std::int64_t out = 0; out < y.cols; ++out) {
      const double* a = x[row];
      const double* b = weight[out];
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::int64_t i = 0; i < x.cols; ++i) sum += a[i] * b[i];
      y[row][out] = sum;
    }
  }
  return y;
}

Matrix linear(const Matrix& x, const Tensors& weights, const std::string& name) {
  const Tensor& weight = weights.at(name + ".weight");
  Matrix y =
      multiply(x, Matrix(weight.reshaped({weight.shape()[0], weight.size() / weight.shape()[0]})));
  if (!weights.contains(name + ".bias")) return y;
  const Matrix bias(weights.at(name + ".bias"));
  for (std::size_t i = 0; i < y.values.size(); ++i) y.values[i] += bias.values.at(i % y.cols);
  return y;
}

Matrix scaled(Matrix x, const Tensor& gains) {
  const Matrix factors(gains);
  for (std::size_t i = 0; i < x.values.size(); ++i) x.values[i] *= factors.values.at(i % x.cols);
  return x;
}

Matrix normalized(Matrix x) {
  for (std::int64_t row = 0; row < x.rows; ++row) {
    const std::span values(x[row], x.cols);
    double squares = 0;
    for (const double value : values) squares += value * value;
    for (double& value : values) value /= std::sqrt(squares / static_cast<double>(x.cols) + 1e-6);
  }
  return x;
}

Matrix relu(Matrix x) {
  for (double& value : x.values) value = std::max(value, 0.0);
  return x;
}

Matrix gelu(Matrix x) {
  for (double& v : x.values)
    v = 0.5 * v * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (v + 0.044715 * v * v * v)));
  return x;
}

void softmax_in_place(std::span<double> scores) {
  const double top = std::ranges::max(scores);
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - top);
  for (double& score : scores) score /= sum;
}

Tensor uniform(const Buffer& buffer, double low, double high, std::uint64_t seed, int fixture) {
  Random random(seed, buffer.name, fixture);
  Tensor values(DType::f32, buffer.shape);
  for (float& value : values.values<float>())
    value = random.uniform(static_cast<float>(low), static_cast<float>(high));
  return values.converted(buffer.dtype);
}

Tensor uniform_weights(const Buffer& buffer, double gain, std::int64_t fan_in, std::uint64_t seed) {
  const double bound = gain * std::sqrt(3 / static_cast<double>(fan_in));
  return uniform(buffer, -bound, bound, seed);
}

const Tensors& Remembered::operator()(const Tensors& arguments) {
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && same_bits(a.second, b.second);
  };
  if (!std::ranges::equal(arguments, arguments_, same)) {
    result_ = function_(arguments);
    arguments_ = arguments;
  }
  return result_;
}

}  // namespace kernelproof::dense
