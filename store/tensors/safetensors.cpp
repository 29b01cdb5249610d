// safetensors: a 64-bit length, a JSON header with each tensor's byte range, and the data.
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_headers.hpp"

namespace kernelproof {

TensorListing read_safetensors_header(const InputFile& file) {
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

  TensorListing listing;
  std::vector<TensorEntry>& entries = listing.entries;
  for (const auto& member : header.object()) {
    if (member.first == "__metadata__") {
      const Json* order = member.second.is<Json::Object>() ? member.second.find("order") : nullptr;
      if (order != nullptr)
        listing.order = split_order(order->is<std::string>() ? order->text() : order->brief());
      continue;
    }
    with_context("tensor " + printable(member.first), [&] {
      const Json& description = member.second;
      TensorEntry& entry = entries.emplace_back(
          TensorEntry{.name = member.first, .shape = from_json<Shape>(description.at("shape"))});
      set_element_type(entry, description.at("dtype").text());
      if (!entry.obstacle.empty()) return;
      const auto range = from_json<std::vector<std::int64_t>>(description.at("data_offsets"));
      if (range.size() != 2 || range[0] < 0 || range[0] > range[1]) {
        throw InputError("data_offsets is not a range of bytes");
      }
      if (range[1] > file.size() - data_start) {
        throw InputError(fmt::format("truncated: it ends at byte {} of the data, but there are {}",
                                     range[1], file.size() - data_start));
      }
      entry.offset = data_start + range[0];
      require_exact_size(entry, range[1] - range[0]);
    });
  }
  return listing;
}

}  // namespace kernelproof
