// Highway compiles this file once per instruction set.
#include "kernels/common/cpu/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/product.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, product_column_multiple>;
using Vector = hn::Vec<Floats>;

// Up to four rows by one or two vectors, kept in registers. Vectors may have no size, and so cannot
// form an array.
template <int Rows, bool Wide>
HWY_INLINE void add_tile(Strided<const float> a, Strided<const float> b, Strided<float> c,
                         std::int64_t depth) {
  const Floats d;
  const std::size_t second = Wide ? hn::Lanes(d) : 0;
  Vector left0, left1, left2, left3, right0, right1, right2, right3;
#define KERNELPROOF_EACH_ROW(step) step(0) step(1) step(2) step(3)
#define KERNELPROOF_LOAD(i) \
  left##i = hn::LoadU(d, c[(i) % Rows]), right##i = hn::LoadU(d, c[(i) % Rows] + second);
#define KERNELPROOF_ADD(i)                                    \
  if constexpr ((i) < Rows) {                                 \
    const Vector factor = hn::Set(d, a[i][k]);                \
    left##i = hn::MulAdd(factor, left, left##i);              \
    if (Wide) right##i = hn::MulAdd(factor, right, right##i); \
  }
#define KERNELPROOF_STORE(i)                    \
  if ((i) < Rows) hn::StoreU(left##i, d, c[i]); \
  if ((i) < Rows && Wide) hn::StoreU(right##i, d, c[i] + second);
  KERNELPROOF_EACH_ROW(KERNELPROOF_LOAD)
  for (std::int64_t k = 0; k < depth; ++k) {
    const Vector left = hn::LoadU(d, b[k]);
    const Vector right = hn::LoadU(d, b[k] + second);
    KERNELPROOF_EACH_ROW(KERNELPROOF_ADD)
  }
  KERNELPROOF_EACH_ROW(KERNELPROOF_STORE)
}

template <bool Wide>
void add_columns(Strided<const float> a, Strided<const float> b, Strided<float> c,
                 ProductSize size) {
  std::int64_t row = 0;
  for (; row + 4 <= size.rows; row += 4) add_tile<4, Wide>(a.from(row), b, c.from(row), size.depth);
  for (; row < size.rows; ++row) add_tile<1, Wide>(a.from(row), b, c.from(row), size.depth);
}

}  // namespace

void product(Strided<const float> a, Strided<const float> b, Strided<float> c, ProductSize size) {
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(Floats()));
  std::int64_t column = 0;
  for (; column + 2 * lanes <= size.columns; column += 2 * lanes)
    add_columns<true>(a, b.from(0, column), c.from(0, column), size);
  if (column < size.columns) add_columns<false>(a, b.from(0, column), c.from(0, column), size);
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(product);

void add_product(Strided<const float> a, Strided<const float> b, Strided<float> c,
                 ProductSize size) {
  HWY_DYNAMIC_DISPATCH(product)(a, b, c, size);
}

}  // namespace kernelproof
#endif
