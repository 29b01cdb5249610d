#include "driver/plan/user_input.hpp"

#include "core/context.hpp"
#include "core/system/sha256.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_file.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_stem_bytes = 120;

Tensor load_offsets(const InputOptions& options, std::int64_t values) {
  // Values and offsets may share one file.
  const std::vector<TensorEntry> entries = list_tensors(options.offsets_file).entries;
  const TensorEntry entry = find_tensor(options.offsets_file, entries.size() > 1 ? "offsets" : "");
  const Tensor given = read_tensor(entry);
  return with_context(options.offsets_file, [&] {
    if (is_float(given.dtype()) || given.shape().size() != 1) {
      throw InputError(fmt::format("offsets must be a list of integers, not {} {}",
                                   shape_text(given.shape()), dtype_name(given.dtype())));
    }
    if (given.size() < 2) throw InputError("it bounds no rows; n rows need n + 1 offsets");
    Tensor offsets = given.converted(DType::i64);
    const auto bounds = offsets.values<std::int64_t>();
    if (bounds[0] != 0) throw InputError(fmt::format("the first offset is {}, not 0", bounds[0]));
    for (std::size_t row = 0; row + 1 < bounds.size(); ++row) {
      if (bounds[row + 1] > bounds[row]) continue;
      throw InputError(
          fmt::format("row {} {}: it runs from {} to {}, but offsets must rise", row,
                      bounds[row + 1] == bounds[row] ? "is empty" : "ends before it starts",
                      bounds[row], bounds[row + 1]));
    }
    if (bounds.back() != values) {
      throw InputError(fmt::format("the last offset is {}, but {} holds {} values", bounds.back(),
                                   options.file, values));
    }
    return offsets;
  });
}

Shape shape_for(const InputOptions& options, const TensorEntry& entry) {
  const std::int64_t values = element_count(entry.shape);
  if (options.cols == 0) {
    if (entry.shape_stated || !options.offsets_file.empty() || values == 0) return entry.shape;
    throw InputError(
        fmt::format("a raw file states no shape; give --cols N or --offsets FILE, or put "
                    "{{\"shape\": [rows, cols]}} in {}.json",
                    Path(options.file).stem().string()));
  }
  if (values % options.cols != 0) {
    throw InputError(
        fmt::format("its {} values do not fill rows of --cols {}", values, options.cols));
  }
  return {values / options.cols, options.cols};
}

}  // namespace

UserInput load_user_input(const InputOptions& options) {
  const TensorEntry entry = find_tensor(options.file, options.tensor);
  const Shape shape = with_context(options.file, [&] { return shape_for(options, entry); });
  UserInput input{read_tensor(entry).reshaped(shape), std::nullopt, options.keep_type};
  if (!options.offsets_file.empty()) input.offsets = load_offsets(options, input.values.size());
  return input;
}

std::map<std::string, std::string> describe_user_input(const InputOptions& options) {
  std::map<std::string, std::string> description;
  if (options.file.empty()) return description;
  const TensorEntry entry = find_tensor(options.file, options.tensor);
  description = {{"file", printable(Path(options.file).filename().string())},
                 {"sha256", sha256_of_file(entry.file)},
                 {"tensor", printable(entry.name)},
                 {"dtype", std::string(dtype_name(entry.dtype))},
                 {"shape", shape_text(shape_for(options, entry))}};
  if (options.keep_type) description["keep_type"] = "true";
  if (!options.offsets_file.empty()) {
    description["offsets_file"] = printable(Path(options.offsets_file).filename().string());
    description["offsets_sha256"] = sha256_of_file(options.offsets_file);
  }
  return description;
}

std::string input_stem(const InputOptions& options) {
  return printable(Path(options.file).stem().string().substr(0, max_stem_bytes));
}

}  // namespace kernelproof
