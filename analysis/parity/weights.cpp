#include "analysis/parity/weights.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/quant/dequantize.hpp"
#include "store/run/output_guard.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t values_per_matrix = 1 << 18;
constexpr std::int64_t least_rows = 16;
constexpr std::int64_t piece_values = 1 << 16;  // A multiple of every block.

// Dequantizes a run of a tensor's values, a piece at a time.
class Pieces {
 public:
  explicit Pieces(const GgufTensor& tensor) : tensor_(tensor), file_(tensor.file) {}

  template <class OnPiece>
  void read(std::int64_t first, std::int64_t count, OnPiece&& on_piece) {
    const GgmlType& type = *tensor_.type;
    for (const std::int64_t end = first + count; first < end; first += piece_values) {
      values_.resize(std::min(piece_values, end - first));
      bytes_.resize(type.bytes_for(std::ssize(values_)));
      with_context(tensor_.file, [&] {
        file_.read(tensor_.offset + type.bytes_for(first),
                   std::as_writable_bytes(std::span(bytes_)));
      });
      quant::find_format(&type)->dequantize(bytes_.data(), values_.data(), std::ssize(values_));
      on_piece(first, bytes_, std::span<const float>(values_));
    }
  }

 private:
  const GgufTensor& tensor_;
  InputFile file_;
  std::vector<std::uint8_t> bytes_;
  std::vector<float> values_;
};

WeightSelection select_one(const std::vector<GgufTensor>& tensors, const Path& gguf,
                           const std::string& given) {
  const auto named = [&](const std::string& name) {
    return std::ranges::find(tensors, name, &GgufTensor::name);
  };
  if (named(given) != tensors.end()) return {*named(given)};
  const std::size_t colon = given.rfind(':');
  const auto found = named(given.substr(0, colon));
  if (found == tensors.end())
    throw InputError(fmt::format("{}: it has no tensor {}", gguf.string(), given.substr(0, colon)));
  const GgmlType* type = find_ggml_type(given.substr(colon + 1));
  if (type == nullptr)
    throw InputError(
        fmt::format("--tensor {}: {} is none of ggml's types", given, given.substr(colon + 1)));
  return {*found, type};
}

std::string type_mismatch(const WeightSelection& selection) {
  if (selection.asserted == nullptr || selection.asserted == selection.tensor.type) return "";
  return fmt::format("its type is {}, not {}", selection.tensor.type_name,
                     selection.asserted->name);
}

void check_dump_request(const WeightRequest& options, const std::vector<WeightSelection>& chosen) {
  if (chosen.size() != 1)
    throw InputError(fmt::format(
        "--dump writes one tensor, but {} are chosen; name one with --tensor", chosen.size()));
  const std::string extension = lower_case(Path(options.dump).extension().string());
  if (extension == ".gguf" || extension == ".npy" || extension == ".safetensors" ||
      extension == ".h5") {
    throw InputError(
        fmt::format("--dump {}: it writes raw float32, so name a .f32 file", options.dump));
  }
  require_free_output("--dump", options.dump, {options.file, options.ggml});
}

}  // namespace

std::vector<WeightSelection> select_weights(const Path& gguf, const std::vector<std::string>& names,
                                            const std::vector<std::int64_t>& experts) {
  const std::vector<GgufTensor> tensors = read_gguf(gguf);
  std::vector<WeightSelection> chosen;
  chosen.reserve(names.empty() ? tensors.size() : names.size());
  for (const std::string& name : names) chosen.push_back(select_one(tensors, gguf, name));
  for (std::size_t i = 0; names.empty() && i < tensors.size(); ++i) chosen.push_back({tensors[i]});
  bool has_experts = false;
  for (WeightSelection& selection : chosen) {
    if (experts.empty() || selection.tensor.shape.size() < 3) continue;
    has_experts = true;
    selection.experts = experts;
    if (std::ranges::max(experts) < selection.tensor.experts()) continue;
    throw InputError(fmt::format("--expert {}: {} has the experts 0 to {}",
                                 std::ranges::max(experts), printable(selection.tensor.name),
                                 selection.tensor.experts() - 1));
  }
  if (!experts.empty() && !has_experts)
    throw InputError("--expert: none of these tensors has experts");
  return chosen;
}

WeightResult check_weights(const WeightSelection& selection, const quant::GgmlLibrary& ggml) {
  const GgufTensor& tensor = selection.tensor;
  if (!type_mismatch(selection).empty()) return {WeightVerdict::fail, type_mismatch(selection)};
  const bool is_known = quant::find_format(tensor.type) != nullptr;
  const bool is_unquantized =
      is_known ? tensor.type == find_ggml_type("F32")
               : find_ggml_type(tensor.type_name) != nullptr && tensor.type->block_values == 1;
  if (is_unquantized || element_count(tensor.shape) == 0) return {WeightVerdict::plain};
  if (!is_known) return {WeightVerdict::unsupported};
  if (!ggml.knows(*tensor.type))
    return {WeightVerdict::unsupported, "your ggml is older than this type"};
  const quant::ToFloat to_float = ggml.to_float(*tensor.type);
  WeightResult result{WeightVerdict::pass, "", selection.experts};
  if (result.experts.empty()) result.experts = {0, tensor.experts() / 2, tensor.experts() - 1};
  result.experts.erase(std::unique(result.experts.begin(), result.experts.end()),
                       result.experts.end());

  std::vector<float> theirs;
  const auto compare = [&](std::int64_t first, const std::vector<std::uint8_t>& bytes,
                           std::span<const float> ours) {
    theirs.assign(ours.size(), NAN);
    to_float(bytes.data(), theirs.data(), std::ssize(ours));
    TensorComparer comparer(DType::f32, DType::f32, {std::ssize(ours)}, {.exact = true});
    comparer.add(std::as_bytes(std::span(theirs)), std::as_bytes(ours));
    const TensorFigures figures =
        comparer.figures("");  // Equal NaNs are the file's own, and no difference.
    result.differing += figures.differing;
    if (figures.differing == 0 ||
        std::exchange(result.verdict, WeightVerdict::fail) == WeightVerdict::fail)
      return;
    const std::int64_t at = figures.first_differing;
    result.message = fmt::format("element {} is {}, but ggml gives {}",
                                 index_text(first + at, tensor.shape), ours[at], theirs[at]);
  };
  const std::int64_t rows =
      std::min(tensor.rows(), std::max(least_rows, values_per_matrix / tensor.columns()));
  Pieces pieces(tensor);
  for (const std::int64_t expert : result.experts) {
    for (std::int64_t i = 0; i < rows; ++i, ++result.rows) {
      const std::int64_t row =
          std::llround(static_cast<double>(i) * static_cast<double>(tensor.rows() - 1) /
                       static_cast<double>(std::max<std::int64_t>(rows - 1, 1)));
      pieces.read((expert * tensor.rows() + row) * tensor.columns(), tensor.columns(), compare);
    }
  }
  if (tensor.shape.size() < 3) result.experts.clear();
  return result;
}

std::int64_t dump_weights(const WeightSelection& selection, const Path& out) {
  const GgufTensor& tensor = selection.tensor;
  if (quant::find_format(tensor.type) == nullptr) {
    throw InputError(fmt::format("{} has the type {}, which is unsupported", printable(tensor.name),
                                 tensor.type_name));
  }
  const std::int64_t run =
      selection.experts.empty() ? element_count(tensor.shape) : tensor.rows() * tensor.columns();
  const std::vector<std::int64_t> runs =
      selection.experts.empty() ? std::vector<std::int64_t>{0} : selection.experts;
  Pieces pieces(tensor);
  write_file_in_pieces(out, [&](const Append& append) {
    for (const std::int64_t index : runs) {
      pieces.read(index * run, run, [&](std::int64_t, const auto&, std::span<const float> values) {
        append(std::as_bytes(values));
      });
    }
  });
  return run * std::ssize(runs);
}

WeightReport gate_weights(const WeightRequest& request) {
  const std::vector<WeightSelection> chosen =
      select_weights(request.file, request.tensors, request.experts);
  const bool dumps = !request.dump.empty();
  if (dumps) check_dump_request(request, chosen);
  WeightReport report;
  try {
    if (!dumps || !request.ggml.empty()) {
      const quant::GgmlLibrary ggml(request.ggml);
      for (const WeightSelection& selection : chosen)
        report.results.emplace_back(check_weights(selection, ggml)).tensor = selection.tensor;
    } else if (const std::string mismatch = type_mismatch(chosen[0]); !mismatch.empty()) {
      report.results = {
          {.verdict = WeightVerdict::fail, .message = mismatch, .tensor = chosen[0].tensor}};
    }
  } catch (const Unavailable& error) {
    throw InputError(fmt::format(
        "there is nothing to check against: {}; name your libggml-base with --ggml", error.what()));
  }
  if (dumps && std::ranges::count(report.results, WeightVerdict::fail, &WeightResult::verdict) == 0)
    report.dumped_values = dump_weights(chosen[0], request.dump);
  return report;
}

}  // namespace kernelproof
