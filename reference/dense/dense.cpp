#include "reference/dense/dense.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <kernelproof/random.hpp>

#include "core/stretch.hpp"

namespace kernelproof::dense {

Matrix::Matrix(const Tensor& tensor)
    : Matrix(tensor.size() / tensor.shape().back(), tensor.shape().back()) {
  widen_all(tensor.dtype(), tensor.bytes().data(), values.size(), values.data());
}

Matrix& Matrix::operator+=(const Matrix& other) {
  if (rows != other.rows || cols != other.cols)
    throw InputError("two tensors that are added differ in shape");
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
  return *this;
}

Tensor Matrix::tensor(Shape shape) const { return Tensor::of(values).reshaped(std::move(shape)); }

void for_each_row(std::int64_t rows, std::int64_t weight,
                  const std::function<void(std::int64_t)>& work) {
  Parts(rows, weight).each([&](std::int64_t row, std::int64_t end) {
    for (; row < end; ++row) work(row);
  });
}

Matrix multiply(const Matrix& x, const Matrix& weight) {
  if (x.cols != weight.cols) throw InputError("a weight does not fit its input");
  Matrix y(x.rows, weight.rows);
  for_each_row(x.rows, x.cols * y.cols / 4, [&](std::int64_t row) {
    for (std::int64_t out = 0; out < y.cols; ++out) {
      const double* a = x[row];
      const double* b = weight[out];
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::int64_t i = 0; i < x.cols; ++i) sum += a[i] * b[i];
      y[row][out] = sum;
    }
  });
  return y;
}

Matrix linear(const Matrix& x, const Tensors& weights, const std::string& name) {
  const Tensor& weight = weights.at(name + ".weight");
  Matrix y =
      multiply(x, Matrix(weight.reshaped({weight.shape()[0], weight.size() / weight.shape()[0]})));
  if (!weights.contains(name + ".bias")) return y;
  const Matrix bias(weights.at(name + ".bias"));
  for_each_row(y.rows, y.cols, [&](std::int64_t row) {
    for (std::int64_t col = 0; col < y.cols; ++col) y[row][col] += bias.values.at(col);
  });
  return y;
}

Matrix scaled(Matrix x, const Tensor& gains) {
  const Matrix factors(gains);
  for_each_row(x.rows, x.cols, [&](std::int64_t row) {
    for (std::int64_t col = 0; col < x.cols; ++col) x[row][col] *= factors.values.at(col);
  });
  return x;
}

Matrix normalized(Matrix x) {
  for_each_row(x.rows, x.cols, [&](std::int64_t row) {
    const std::span values(x[row], x.cols);
    double squares = 0;
    for (const double value : values) squares += value * value;
    for (double& value : values) value /= std::sqrt(squares / static_cast<double>(x.cols) + 1e-6);
  });
  return x;
}

Matrix relu(Matrix x) {
  for (double& value : x.values) value = std::max(value, 0.0);
  return x;
}

Matrix gelu(Matrix x) {
  for_each_row(x.rows, 16 * x.cols, [&](std::int64_t row) {
    for (double& v : std::span(x[row], x.cols))
      v = 0.5 * v * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (v + 0.044715 * v * v * v)));
  });
  return x;
}

void softmax_in_place(std::span<double> scores) {
  const double top = std::ranges::max(scores);
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - top);
  for (double& score : scores) score /= sum;
}

Tensor uniform(const Buffer& buffer, double low, double high, std::uint64_t seed, int fixture) {
  const Random random(seed, buffer.name, fixture);
  const double least = static_cast<float>(low);
  const double width = static_cast<float>(high) - least;
  Tensor tensor(buffer.dtype, buffer.shape);
  generate(tensor, [&](Stretch& at) {
    const std::span<double> values = at.draw(random, 24);
    for (double& value : values) value = static_cast<float>(least + width * value);
    return values;
  });
  return tensor;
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
