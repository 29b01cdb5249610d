// The index of a sharded checkpoint: {"weight_map": {tensor: shard}}. It alone says which tensors
// there are, and where. A shard may also hold a stale copy of another's tensor.
#include <map>

#include "core/context.hpp"
#include "core/text/json.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_headers.hpp"

namespace kernelproof {

TensorListing read_checkpoint_index(const Path& path) {
  const Json index = Json::parse(read_text_file(path));
  std::map<std::string, std::vector<std::string>> names_by_shard;
  with_context("weight_map", [&] {
    for (const auto& [name, shard] : index.at("weight_map").object())
      names_by_shard[shard.text()].push_back(name);
  });
  TensorListing listing;
  for (const auto& [shard, names] : names_by_shard) {
    const Path file = (path.parent_path() / shard).lexically_normal();
    listing.shards.push_back(file);
    std::map<std::string, TensorEntry> held;
    if (is_there(file)) {
      TensorListing own = with_context(printable(shard), [&] { return list_shard(file); });
      for (TensorEntry& entry : own.entries) held.emplace(entry.name, std::move(entry));
      listing.order.insert(listing.order.end(), own.order.begin(), own.order.end());
    }
    for (const std::string& name : names) {
      if (auto found = held.extract(name)) {
        listing.entries.push_back(std::move(found.mapped()));
        continue;
      }
      listing.entries.push_back(
          {.name = name,
           .file = path,
           .obstacle = fmt::format("it should be in {}, which {}", printable(shard),
                                   is_there(file) ? "does not hold it" : "is absent")});
    }
    for (const auto& [name, entry] : held) {
      // A shard that cannot be read at all is one entry, which is named after it.
      if (held.size() == 1 && name == file.stem() && !entry.obstacle.empty()) {
        for (TensorEntry& lost : std::span(listing.entries).last(names.size()))
          lost = {.name = lost.name, .file = file, .obstacle = entry.obstacle};
      } else {
        listing.left_out.push_back(
            fmt::format("{} in {} is not where the index has it", name, file.string()));
      }
    }
  }
  return listing;
}

}  // namespace kernelproof
