#include <algorithm>
#include <cstring>

#include <kernelproof/error.hpp>
#include <kernelproof/tensor.hpp>

#include "core/stretch.hpp"
#include "core/system/bytes.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Leaves room to multiply by an element size and to add a few buffers without overflow.
constexpr double max_elements = 0x1p56;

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

Tensor::Tensor(DType dtype, Shape shape) : Tensor(dtype, std::move(shape), nullptr) {
  storage_ = allocate_bytes(byte_count());
}

Tensor::Tensor(DType dtype, Shape shape, std::shared_ptr<std::byte> storage)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      storage_(std::move(storage)) {}

Tensor Tensor::over(DType dtype, Shape shape, std::shared_ptr<GpuElements> elements) {
  Tensor tensor(dtype, std::move(shape), nullptr);
  tensor.on_gpu_ = std::move(elements);
  return tensor;
}

std::byte* Tensor::fetch() const { return on_gpu_->fetch(); }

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
  return data();
}

double Tensor::get(std::int64_t index) const {
  return with_type(dtype_, [&](auto zero) { return as_double(values<decltype(zero)>()[index]); });
}

void Tensor::set(std::int64_t index, double value) {
  with_type(dtype_, [&](auto zero) {
    values<decltype(zero)>()[index] = rounded_to<decltype(zero)>(value);
  });
}

Tensor Tensor::converted(DType dtype) const {
  if (dtype == dtype_) return *this;
  Tensor result = unfilled(dtype, shape_, site_of(*this));
  convert(*this, result);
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
  const auto is_only_there = [](const Tensor& it) { return it.on_gpu() && !it.on_gpu()->fetched; };
  if (is_only_there(a) || is_only_there(b)) {
    const Site gpu = site_of(is_only_there(a) ? a : b);
    const Tensor one = moved_to(gpu, a);
    const Tensor other = moved_to(gpu, b);
    if (site_of(one) != on_host && site_of(other) != on_host)
      return gpu->same_bytes(address_of(one), address_of(other), a.byte_count());
  }
  return same_bytes(a.bytes().data(), b.bytes());
}

}  // namespace kernelproof
