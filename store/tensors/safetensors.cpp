// safetensors: a 64-bit length, a JSON header with each tensor's byte range, and the data.
#include "core/dtype.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_headers.hpp"

namespace kernelproof {
namespace {

bool is_other_type(const std::string& name) {
  return name == "BOOL" || name == "C64" || name == "F4" || name.starts_with("F6_") ||
         name.starts_with("F8_");
}

}  // namespace

std::vector<TensorEntry> read_safetensors_header(const InputFile& file,
                                                 std::vector<std::string>* skipped) {
  std::uint64_t length = 0;
  file.read(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > static_cast<std::uint64_t>(file.size() - 8)) {
    throw InputError(
        fmt::format("the header claims {} bytes, but the whole file has {}; it is "
                    "truncated or not a .safetensors file",
                    length, file.size()));
  }
  const std::int64_t data_start = 8 + static_cast<std::int64_t>(length);
  const Json header = with_context(
      "header", [&] { return Json(Json::parse(file.read_text(8, data_start - 8)).object()); });

  std::vector<TensorEntry> entries;
  for (const auto& member : header.object()) {
    if (member.first == "__metadata__") continue;
    with_context("tensor " + printable(member.first), [&] {
      const Json& description = member.second;
      // Masks and 8-bit floats are left out, so that the file's other tensors can be read.
      const auto dtype = parse_dtype(description.at("dtype").text());
      if (!dtype && !is_other_type(description.at("dtype").text()))
        throw InputError(description.at("dtype").brief() + " is an unknown type");
      if (!dtype && skipped != nullptr) skipped->push_back(member.first);
      if (!dtype) return;
      const auto range = from_json<std::vector<std::int64_t>>(description.at("data_offsets"));
      if (range.size() != 2 || range[0] < 0 || range[0] > range[1]) {
        throw InputError("data_offsets is not a range of bytes");
      }
      if (range[1] > file.size() - data_start) {
        throw InputError(fmt::format("truncated: it ends at byte {} of the data, but there are {}",
                                     range[1], file.size() - data_start));
      }
      entries.push_back({.name = member.first,
                         .dtype = *dtype,
                         .shape = from_json<Shape>(description.at("shape")),
                         .offset = data_start + range[0]});
      require_exact_size(entries.back(), range[1] - range[0]);
    });
  }
  return entries;
}

}  // namespace kernelproof
