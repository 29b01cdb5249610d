#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

#include <kernelproof/error.hpp>
#include <kernelproof/tensor.hpp>

#include "core/dtype.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Leaves room to multiply by an element size and to add a few buffers without overflow.
constexpr double max_elements = 0x1p56;

template <class T>
double widen(T value) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return static_cast<double>(value);
  }
}

template <class T>
T narrow(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    value = std::nearbyint(value);
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<T>(value);
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; })) {
    throw InputError(fmt::format("the shape {} has a negative extent", shape_text(shape)));
  }
  if (std::ranges::count(shape, 0) > 0) return 0;
  double estimate = 1;
  for (const std::int64_t extent : shape) estimate *= static_cast<double>(extent);
  if (estimate > max_elements) {
    throw ResourceError(fmt::format("the shape {} needs more than {} of memory", shape_text(shape),
                                    bytes_text(estimate)));
  }
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), size_(element_count(shape_)) {
  // calloc, so that a large tensor's pages are touched once, by whoever fills it.
  storage_.reset(static_cast<std::byte*>(std::calloc(byte_count() + 1, 1)), &std::free);
  if (!storage_) {
    throw ResourceError(fmt::format("out of memory for a tensor of {}", bytes_text(byte_count())));
  }
}

Tensor Tensor::copy_of(DType dtype, std::int64_t size, const void* values) {
  Tensor tensor(dtype, {size});
  if (size > 0) std::memcpy(tensor.storage_.get(), values, tensor.byte_count());
  return tensor;
}

void* Tensor::data_as(DType wanted) const {
  if (wanted != dtype_) {
    throw InputError(
        fmt::format("a tensor of {} was read as {}", dtype_name(dtype_), dtype_name(wanted)));
  }
  return storage_.get();
}

double Tensor::get(std::int64_t index) const {
  return with_type(dtype_, [&](auto zero) { return widen(values<decltype(zero)>()[index]); });
}

void Tensor::set(std::int64_t index, double value) {
  with_type(dtype_,
            [&](auto zero) { values<decltype(zero)>()[index] = narrow<decltype(zero)>(value); });
}

Tensor Tensor::converted(DType dtype) const {
  if (dtype == dtype_) return *this;
  Tensor result(dtype, shape_);
  with_type(dtype, [&]<class T>(T /*zero*/) {
    for_each_widened(*this, [to = result.values<T>()](std::int64_t i, double value) {
      to[i] = narrow<T>(value);
    });
  });
  return result;
}

Tensor Tensor::reshaped(Shape shape) const {
  if (element_count(shape) != size_) {
    throw InputError(fmt::format("{} elements do not fill the shape {}", size_, shape_text(shape)));
  }
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

bool same_bits(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  const auto left = a.bytes();
  const auto right = b.bytes();
  return left.empty() || left.data() == right.data() ||
         std::memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace kernelproof
