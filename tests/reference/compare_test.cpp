#include "reference/gates/compare.hpp"

#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

TensorFigures compare(const std::vector<double>& reference, const std::vector<double>& actual,
                      const Criterion& criterion = {}, DType dtype = DType::f32) {
  return compare_tensors("t", Tensor::of(reference).converted(dtype),
                         Tensor::of(actual).converted(dtype), criterion);
}

}  // namespace

TEST_CASE("ULP errors follow the type and stop shrinking at its floor") {
  CHECK(compare({1.5}, {1.5 + 0x1p-8}, {}, DType::f16).max_ulp == 4);
  CHECK(compare({0}, {0x1p-20}, {}, DType::f16).max_ulp == 1);
  CHECK(compare({-4}, {-4.0625}, {}, DType::bf16).max_ulp == 2);
  const TensorFigures figures = compare({1, 1, 1, 1, 1}, {1, 1, 1 + 0x1p-23, 1 + 0x1p-21, 2});
  CHECK(figures.first_differing == 2);
  CHECK(std::lround(figures.exact_pct) == 40);
  CHECK(std::lround(figures.within_1ulp_pct) == 60);
  CHECK(std::lround(figures.within_4ulp_pct) == 80);
  CHECK_CONTAINS(figures.message, "element 4 is 2, but the reference has 1");
}

TEST_CASE("a NaN never passes and an infinity only where the reference has it") {
  const Criterion criterion =
      GENERATE(Criterion{}, Criterion{.exact = true}, Criterion{.min_psnr_db = 10},
               Criterion{.tolerance = Tolerance{1e30, 1}});
  CHECK_FALSE(compare({1, NAN}, {1, NAN}, criterion).passed);
  CHECK_FALSE(compare({1, NAN}, {1, 2}, criterion).passed);
  CHECK_FALSE(compare({1, 2}, {1, INFINITY}, criterion).passed);
  CHECK_FALSE(compare({1, INFINITY}, {1, -INFINITY}, criterion).passed);
  CHECK(compare({1, INFINITY, -INFINITY}, {1, INFINITY, -INFINITY}, criterion).passed);
}

TEST_CASE("masks must be on both sides and count for neither peak nor error") {
  const TensorFigures masked = compare({10, -INFINITY}, {11, -65504}, {.min_psnr_db = 19});
  CHECK(masked.passed);
  CHECK(std::abs(masked.psnr_db - 20) < 1e-12);
  CHECK_FALSE(compare({10, -65504}, {10, -6e4}, {.min_psnr_db = 1}).passed);
  CHECK_FALSE(compare({-1e9}, {-2e9}, {.exact = true}).passed);
  CHECK_FALSE(compare({-1e9}, {-2e9}, {.masks = false}).passed);
  CHECK(compare({-1e9, -65504, 1}, {-65504, -1e9, 1}).masks == 2);
  CHECK(compare({-9e4}, {-9e5}).max_abs == 81e4);
}

TEST_CASE("zeros do not pass for small values unless those round to zeros") {
  CHECK_CONTAINS(compare({3e-5, 3e-5}, {0, 0}, {}, DType::f16).message, "relative L2 error is 1");
  CHECK_FALSE(compare({1e-200}, {0}, {}, DType::f64).passed);
  CHECK(compare_tensors("t", Tensor::of<float>({1e-8}), Tensor(DType::f16, {1}), {}).passed);
  const TensorFigures turned = compare({3, 4}, {4, 3});
  CHECK(std::abs(turned.cosine - 0.96) < 1e-12);
  CHECK(std::abs(turned.relative_l2 - std::sqrt(2.0) / 5) < 1e-12);
}

TEST_CASE("every 8-bit float survives a round trip and values round to the nearest even one") {
  for (const DType dtype : {DType::f8e4m3, DType::f8e5m2}) {
    Tensor all(dtype, {256});
    for (int bits = 0; bits < 256; ++bits) all.bytes()[bits] = static_cast<std::byte>(bits);
    const Tensor back = all.converted(DType::f64).converted(dtype);
    for (int bits = 0; bits < 256; ++bits)
      CHECK((std::isnan(all.get(bits)) ? std::isnan(back.get(bits))
                                       : back.bytes()[bits] == all.bytes()[bits]));
  }
  CHECK(static_cast<float>(Float8E4M3(464)) == 448);
  CHECK(std::isnan(static_cast<float>(Float8E4M3(465))));
  CHECK(static_cast<float>(Float8E4M3(1.1875)) == 1.25F);
  CHECK(static_cast<float>(Float8E4M3(0x1p-9)) == 0x1p-9F);
  CHECK(std::isinf(static_cast<float>(Float8E5M2(61440))));
}

TEST_CASE("exactness is of bits and integers are always exact") {
  CHECK(compare({0.0}, {-0.0}).passed);
  CHECK_FALSE(compare({0.0}, {-0.0}, {.exact = true}).passed);
  const auto large = [](std::int64_t more) {
    return Tensor::of<std::int64_t>({(std::int64_t{1} << 60) + more});
  };
  CHECK_FALSE(compare_tensors("t", large(0), large(1), {.tolerance = Tolerance{9, 9}}).passed);
  CHECK(compare_tensors("t", large(1), large(1), {}).passed);
}

TEST_CASE("a PSNR gate refuses an all-zero reference and one large error") {
  CHECK(compare({0, 0}, {0, 0}).zero_reference);
  CHECK_FALSE(compare({0, 0}, {0, 0}, {.min_psnr_db = 60}).passed);
  std::vector<double> actual(10000, 1);
  actual[7777] = 1.02;
  CHECK(compare(std::vector(10000, 1.0), actual, {.min_psnr_db = 60}).passed);
  CHECK_CONTAINS(
      compare(std::vector(10000, 1.0), actual, {.min_psnr_db = 60, .max_error_share = 0.01})
          .message,
      "element 7777");
}

}  // namespace kernelproof::test
