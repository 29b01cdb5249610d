// A raw little-endian array, which `<name>.json` may describe by "shape" and "dtype".
#include <cmath>

#include "core/context.hpp"
#include "core/dtype.hpp"
#include "core/text/json.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_headers.hpp"

namespace kernelproof {
namespace {

// People write an extent as 128, 128.0 or "128".
std::int64_t read_extent(const Json& json) {
  if (json.is<double>() && std::abs(json.number()) < 0x1p53 && std::fmod(json.number(), 1) == 0) {
    return static_cast<std::int64_t>(json.number());
  }
  const auto spelled = json.is<std::string>() ? parse_integer(trim(json.text())) : std::nullopt;
  return spelled ? *spelled : json.integer();
}

void apply_description(const Json& description, TensorEntry& entry) {
  bool understood = false;
  for (const auto& member : description.object()) {
    const std::string key = lower_case(trim(member.first));
    const Json& value = member.second;
    with_context(key, [&] {
      if (key == "dtype" && !value.is<std::nullptr_t>() &&
          parse_dtype(value.text()) != entry.dtype) {
        throw InputError(fmt::format("{} contradicts the file's extension, .{}", value.brief(),
                                     dtype_name(entry.dtype)));
      }
      if (key != "shape") return;
      Shape shape;
      for (const Json& extent : value.array()) shape.push_back(read_extent(extent));
      if (entry.shape_stated && shape != entry.shape) throw InputError("given twice, differently");
      entry.shape = shape;
      entry.shape_stated = true;
    });
    understood = understood || key == "shape" || key == "dtype";
  }
  if (!understood) throw InputError(R"(it gives neither "shape" nor "dtype")");
}

}  // namespace

std::vector<Path> description_files(const Path& path) {
  return {Path(path) += ".json", Path(path).replace_extension(".json")};
}

TensorEntry describe_raw_file(const Path& path) {
  const std::string name = path.filename();
  const DType dtype = parse_dtype(name.substr(name.rfind('.') + 1)).value_or(DType::u8);
  const std::int64_t bytes = InputFile(path).size();
  const auto element_bytes = static_cast<std::int64_t>(dtype_bytes(dtype));
  if (bytes % element_bytes != 0) {
    throw InputError(fmt::format("truncated: {} bytes are not a whole number of {} values", bytes,
                                 dtype_name(dtype)));
  }
  TensorEntry entry{
      .name = "", .dtype = dtype, .shape = {bytes / element_bytes}, .shape_stated = false};
  for (const Path& beside : description_files(path)) {
    if (!is_there(beside)) continue;
    with_context(beside.filename().string(), [&] {
      apply_description(Json::parse(read_text_file(beside)), entry);
      require_exact_size(entry, bytes);
    });
    break;
  }
  return entry;
}

}  // namespace kernelproof
