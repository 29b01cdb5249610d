#include "reference/judge/outputs.hpp"

#include <cmath>

#include "core/sites.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

double plain_tolerance(DType dtype) {
  switch (dtype) {
    case DType::f8e4m3fnuz:
    case DType::f8e4m3: return 0.125;
    case DType::f8e5m2fnuz:
    case DType::f8e5m2: return 0.25;
    case DType::f16: return 2e-3;
    case DType::bf16: return 1.6e-2;
    case DType::f32: return 2e-5;
    case DType::f64: return 1e-12;
    default: return 0;
  }
}

// The reference's results may lie elsewhere than the values. A fixture's values are judged once,
// and go to them. Those that are offered to `admits` are many, so the results come to these.
OutputJudge output_judge(MakeJudge make, const Standard& standard) {
  const std::string& name = standard.buffer.name;
  std::shared_ptr<Judge> judge = make(standard);
  const auto judge_for = [=, second = std::make_shared<std::shared_ptr<Judge>>()](Site site) {
    if (site == on_host || site_of(standard.expectation->exact().at(name)) != on_host) return judge;
    if (!*second) {
      Standard moved = standard;
      moved.expectation = std::make_shared<Expectation>(standard.expectation->moved(name, site));
      *second = make(moved);
    }
    return *second;
  };
  return [=](const Tensor& values, const std::string& computes_in) {
    Finding finding = judge->finding(values, computes_in);
    for (AppliedTolerance& tolerance : finding.tolerances) {
      tolerance.admits = [=](const Tensor& other) {
        return judge_for(site_of(other))->admits(other, computes_in);
      };
    }
    return finding;
  };
}

std::string times_text(double ratio) {
  return ratio >= 100 && ratio < 1e6 ? fmt::format("{:.0f}", ratio) : fmt::format("{:.3g}", ratio);
}

std::string share_text(std::int64_t part, std::int64_t whole, const char* noun) {
  if (whole == 1) return fmt::format("its one {}", noun);
  return fmt::format("{} {}", part == whole ? "all" : fmt::format("{} of", part),
                     count_of(whole, noun));
}

}  // namespace kernelproof
