// Element types and host tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <kernelproof/float16.hpp>

namespace kernelproof {

enum class DType {
  f16,
  bf16,
  f32,
  f64,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f8e4m3,
  f8e5m2,
  boolean,
  f8e4m3fnuz,
  f8e5m2fnuz,
  f8e8m0
};

std::string_view dtype_name(DType dtype);
std::size_t dtype_bytes(DType dtype);
bool is_float(DType dtype);

/// The 8-bit float that PyTorch calls float8_e4m3fn. It has no infinity: past 448 comes NaN.
struct Float8E4M3 {
  Float8E4M3() = default;
  explicit Float8E4M3(double value);
  explicit operator float() const;
  std::uint8_t bits = 0;
};

/// The upper half of a Float16.
struct Float8E5M2 {
  Float8E5M2() = default;
  explicit Float8E5M2(double value);
  explicit operator float() const;
  std::uint8_t bits = 0;
};

/// AMD's two 8-bit floats, which have no infinity and one zero, and the scales of the MX formats,
/// which are powers of two.
template <DType D>
struct Float8 {
  Float8() = default;
  explicit Float8(double value);
  explicit operator float() const;
  std::uint8_t bits = 0;
};

/// A `bool` as it is stored. Unlike one, it may hold any byte, such as that of a poisoned buffer.
struct Boolean {
  Boolean() = default;
  explicit Boolean(double value) : bits(value != 0 ? 1 : 0) {}
  explicit operator float() const { return bits; }
  std::uint8_t bits = 0;
};

/// Maps a C++ type to its DType. Specialise it for a type of your own with the same bits.
template <class T>
struct DTypeOf;
template <DType D>
using DTypeConstant = std::integral_constant<DType, D>;
// clang-format off
template <> struct DTypeOf<Float16> : DTypeConstant<DType::f16> {};
template <> struct DTypeOf<BFloat16> : DTypeConstant<DType::bf16> {};
template <> struct DTypeOf<Float8E4M3> : DTypeConstant<DType::f8e4m3> {};
template <> struct DTypeOf<Float8E5M2> : DTypeConstant<DType::f8e5m2> {};
template <DType D> struct DTypeOf<Float8<D>> : DTypeConstant<D> {};
template <> struct DTypeOf<Boolean> : DTypeConstant<DType::boolean> {};
template <> struct DTypeOf<bool> : DTypeConstant<DType::boolean> {};
template <> struct DTypeOf<float> : DTypeConstant<DType::f32> {};
template <> struct DTypeOf<double> : DTypeConstant<DType::f64> {};
template <> struct DTypeOf<std::int8_t> : DTypeConstant<DType::i8> {};
template <> struct DTypeOf<std::uint8_t> : DTypeConstant<DType::u8> {};
template <> struct DTypeOf<std::int16_t> : DTypeConstant<DType::i16> {};
template <> struct DTypeOf<std::uint16_t> : DTypeConstant<DType::u16> {};
template <> struct DTypeOf<std::int32_t> : DTypeConstant<DType::i32> {};
template <> struct DTypeOf<std::uint32_t> : DTypeConstant<DType::u32> {};
template <> struct DTypeOf<std::int64_t> : DTypeConstant<DType::i64> {};
template <> struct DTypeOf<std::uint64_t> : DTypeConstant<DType::u64> {};
// clang-format on
template <class T>
inline constexpr DType dtype_of = DTypeOf<std::remove_cv_t<T>>::value;

/// Extents, slowest first (C order).
using Shape = std::vector<std::int64_t>;

/// Throws InputError for a negative extent, and ResourceError for a size that no machine holds.
std::int64_t element_count(const Shape& shape);
/// "4096x128", or "scalar".
std::string shape_text(const Shape& shape);

struct GpuElements;

/// A dense array in host memory. Copies share their elements, as NumPy views do.
class Tensor {
 public:
  Tensor() = default;
  /// Filled with zeros.
  Tensor(DType dtype, Shape shape);
  /// Over elements that are already there.
  Tensor(DType dtype, Shape shape, std::shared_ptr<std::byte> storage);

  /// The harness's own, for elements that stay on a GPU until they are asked for.
  static Tensor over(DType dtype, Shape shape, std::shared_ptr<GpuElements> elements);
  GpuElements* on_gpu() const { return on_gpu_.get(); }

  /// A one-dimensional copy of `values`.
  template <class T>
  static Tensor of(const std::vector<T>& values) {
    return copy_of(dtype_of<T>, static_cast<std::int64_t>(values.size()), values.data());
  }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return size_; }

  std::size_t byte_count() const { return static_cast<std::size_t>(size_) * dtype_bytes(dtype_); }
  std::span<std::byte> bytes() { return {data(), byte_count()}; }
  std::span<const std::byte> bytes() const { return {data(), byte_count()}; }

  /// The elements. Throws InputError if T is not the tensor's type.
  template <class T>
  std::span<T> values() {
    return {static_cast<T*>(data_as(dtype_of<T>)), static_cast<std::size_t>(size_)};
  }
  template <class T>
  std::span<const T> values() const {
    return {static_cast<const T*>(data_as(dtype_of<T>)), static_cast<std::size_t>(size_)};
  }

  /// One element of any type, by flat index. `set` rounds; integers saturate.
  double get(std::int64_t index) const;
  void set(std::int64_t index, double value);

  /// The values in another type; shares the elements if that is the type they have.
  Tensor converted(DType dtype) const;
  /// The same elements under another shape of equal size.
  Tensor reshaped(Shape shape) const;

 private:
  static Tensor copy_of(DType dtype, std::int64_t size, const void* values);
  std::byte* data() const { return on_gpu_ ? fetch() : storage_.get(); }
  std::byte* fetch() const;
  void* data_as(DType wanted) const;

  DType dtype_ = DType::f32;
  Shape shape_ = {0};
  std::int64_t size_ = 0;
  std::shared_ptr<std::byte> storage_;
  std::shared_ptr<GpuElements> on_gpu_;
};

/// Equal in type, shape and every bit.
bool same_bits(const Tensor& a, const Tensor& b);

/// Tensors by buffer name.
using Tensors = std::map<std::string, Tensor>;

}  // namespace kernelproof
