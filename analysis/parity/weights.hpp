// `gate quant`: our dequantizers against ggml's, on the rows of a GGUF file.
#pragma once

#include <string>
#include <vector>

#include "reference/quant/ggml_library.hpp"

namespace kernelproof {

struct WeightSelection {
  GgufTensor tensor;
  const GgmlType* asserted = nullptr;
  std::vector<std::int64_t> experts;  ///< As named; empty if none is.
};

/// `names` are each NAME or NAME:TYPE; none means all. Throws InputError for a tensor or an expert
/// that the file lacks.
std::vector<WeightSelection> select_weights(const Path& gguf, const std::vector<std::string>& names,
                                            const std::vector<std::int64_t>& experts);

/// A tensor of float32, float64 or integers is `plain`.
enum class WeightVerdict { pass, fail, unsupported, plain };
constexpr auto enum_names(WeightVerdict /*any*/) {
  return std::array{"pass", "fail", "unsupported", "plain"};
}

struct WeightResult {
  WeightVerdict verdict = WeightVerdict::pass;
  std::string message;
  std::vector<std::int64_t> experts;
  std::int64_t rows = 0;
  std::int64_t differing = 0;
  GgufTensor tensor;
};

/// Of the first, a middle and the last expert, unless some are named. It reads every row of a small
/// matrix, and of a large one rows that are evenly spread, from its first to its last.
WeightResult check_weights(const WeightSelection& selection, const quant::GgmlLibrary& ggml);
/// Writes little-endian float32, and returns the number of values.
std::int64_t dump_weights(const WeightSelection& selection, const Path& out);

struct WeightRequest {
  std::string file;
  std::string ggml;
  std::vector<std::string> tensors;
  std::vector<std::int64_t> experts;
  std::string dump;
};

struct WeightReport {
  std::vector<WeightResult> results;  ///< Empty for a dump without a ggml to check against.
  std::optional<std::int64_t> dumped_values;
};
/// A tensor that fails is not dumped. Throws InputError or OutputError.
WeightReport gate_weights(const WeightRequest& request);

}  // namespace kernelproof
