// RMSNorm: y = x / sqrt(mean(x^2) + epsilon) * gain. The workers take blocks of rows in turn, so
// each row has one owner.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include <kernelproof/kernelproof.hpp>
#include <numeric>

constexpr double epsilon = 1e-6;

template <class T>
struct Rows {
  explicit Rows(const kernelproof::Buffers& buffers)
      : x(buffers.data<T>("x")),
        gain(buffers.data<T>("gain")),
        y(buffers.data<T>("y")),
        scales(buffers.data<float>("scales")),
        rows(buffers.integer("rows")),
        cols(buffers.integer("cols")),
        block(buffers.integer("block")) {}

  float scale_of(std::int64_t row) const {
    std::array<float, 16> squares{};
    for (std::int64_t i = 0; i < cols; i += 16) {
      for (int lane = 0; lane < 16; ++lane) {
        const auto value = static_cast<float>(x[row * cols + i + lane]);
        squares[lane] += value * value;
      }
    }
    return static_cast<float>(
        1 / std::sqrt(std::reduce(squares.begin(), squares.end()) / cols + epsilon));
  }
  void apply(std::int64_t row, float scale) const {
    for (std::int64_t i = 0; i < cols; ++i)
      y[row * cols + i] =
          T(static_cast<float>(x[row * cols + i]) * scale * static_cast<float>(gain[i]));
  }
  template <class Work>
  void launch(kernelproof::CpuStream& stream, Work work) const {
    stream.launch([*this, work](const kernelproof::Worker& worker) {
      for (auto first = worker.index() * block; first < rows; first += worker.count() * block) {
        for (auto row = first; row < std::min(first + block, rows); ++row) work(*this, row);
      }
    });
  }

  const T* x;
  const T* gain;
  T* y;
  float* scales;
  std::int64_t rows, cols, block;
};

template <class T>
void unfused(kernelproof::CpuStream& stream, const Rows<T>& all) {
  all.launch(stream, [](auto& rows, auto row) { rows.scales[row] = rows.scale_of(row); });
  all.launch(stream, [](auto& rows, auto row) { rows.apply(row, rows.scales[row]); });
}

template <class T>
void fused(kernelproof::CpuStream& stream, const Rows<T>& all) {
  all.launch(stream, [](auto& rows, auto row) { rows.apply(row, rows.scale_of(row)); });
}
