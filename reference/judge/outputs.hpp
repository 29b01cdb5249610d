// The verdict on one output of one twin.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "reference/judge/expectation.hpp"

namespace kernelproof {

/// What an output is held to.
struct Standard {
  std::shared_ptr<Expectation> expectation;
  Buffer buffer;
  std::optional<Tolerance> stated;
  /// On a stress input, by how much a stated tolerance's absolute part grows.
  std::function<double()> growth = [] { return 1.0; };
};

/// It works at the site of the reference's results.
class Judge {
 public:
  virtual ~Judge() = default;
  virtual Finding finding(const Tensor& values, const std::string& computes_in) = 0;
  /// Only whether they would pass.
  virtual bool admits(const Tensor& values, const std::string& computes_in) = 0;
};
using MakeJudge = std::unique_ptr<Judge> (*)(Standard);
std::unique_ptr<Judge> float_judge(Standard standard);
std::unique_ptr<Judge> integer_judge(Standard standard);

/// Each finding has the output's one tolerance, whose `admits` judges other values alike.
using OutputJudge = std::function<Finding(const Tensor& values, const std::string& computes_in)>;
OutputJudge output_judge(MakeJudge make, const Standard& standard);

/// What an element of this type may be off by, as a share of its size, where nothing is known of
/// its arithmetic. It is 0 for integers.
double plain_tolerance(DType dtype);

/// "84.2" or "1250".
std::string times_text(double ratio);
/// "all 64 rows" or "3 of 64 rows".
std::string share_text(std::int64_t part, std::int64_t whole, const char* noun);

}  // namespace kernelproof
