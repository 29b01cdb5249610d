#include "analysis/parity/dump.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include "core/dtype.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"

namespace kernelproof {
namespace {

struct FolderWalk {
  std::vector<Path> tensor_files;
  std::vector<Path> other_files;
  std::vector<Path> ancestors;  // With their links resolved.

  void enter(const Path& folder) {
    std::error_code error;
    const Path real = canonical(folder, error);
    if (std::ranges::count(ancestors, real) > 0) return;  // All that it holds is listed anyway.
    std::vector<Path> entries;
    for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end;
         at.increment(error))
      entries.push_back(at->path());
    if (error)
      throw InputError(fmt::format("{}: cannot read: {}", folder.string(), error.message()));
    std::ranges::sort(entries);
    ancestors.push_back(real);
    for (const Path& entry : entries) visit(entry);
    ancestors.pop_back();
  }

  // Hidden folders hold copies, as .ipynb_checkpoints does, and macOS puts a `._` file beside each.
  void visit(const Path& entry) {
    const std::string name = entry.filename();
    std::error_code error;
    const std::filesystem::file_status found = status(entry, error);
    if (!exists(found) && !name.starts_with('.'))
      throw InputError(
          fmt::format("{}: its link leads nowhere: {}", entry.string(), error.message()));
    if (is_directory(found) && !name.starts_with('.')) return enter(entry);
    const bool holds_tensors =
        !is_directory(found) && !name.starts_with("._") && is_meant_for_tensors(entry);
    (holds_tensors ? tensor_files : other_files).push_back(entry);
  }
};

// Without an index, only their names show that one of a checkpoint's shards is lost.
void require_all_shards(const std::vector<Path>& files) {
  static const std::regex numbered(R"((.*)-\d{1,9}-of-(\d{1,9})(\.\w+))");
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> counts;
  for (const Path& file : files) {
    const std::string name = file.filename();
    std::smatch parts;
    if (name.find("-of-") == std::string::npos || !std::regex_match(name, parts, numbered))
      continue;
    ++counts[{file.parent_path() / parts.format("$1-*-of-$2$3"), std::stoll(parts[2])}];
  }
  for (const auto& [series, count] : counts) {
    if (count < series.second)
      throw InputError(fmt::format("{}: only {} of the {} shards are there", series.first, count,
                                   series.second));
  }
}

// An index speaks for its shards, and for all other files of their format beside it.
std::map<Path, TensorListing> list_files(const std::vector<Path>& files,
                                         std::vector<std::string>& left_out) {
  std::map<Path, TensorListing> listings;
  std::set<Path> shards;
  std::map<std::pair<Path, Path>, Path> indices;  // By folder and extension.
  for (const Path& file : files) {
    if (lower_case(file.extension().string()) != ".json") continue;
    for (const Path& shard : (listings[file] = list_tensors(file)).shards) {
      shards.insert(shard);
      indices[{file.parent_path(), shard.extension()}] = file;
    }
  }
  std::vector<Path> rest;
  for (const Path& file : files) {
    if (listings.contains(file) || (!shards.empty() && shards.contains(file.lexically_normal())))
      continue;
    if (const auto index = indices.find({file.parent_path(), file.extension()});
        index != indices.end()) {
      left_out.push_back(
          fmt::format("{} is not in {}", file.string(), index->second.filename().string()));
    } else {
      listings[rest.emplace_back(file)] = list_tensors(file);
    }
  }
  require_all_shards(rest);
  return listings;
}

}  // namespace

std::string name_key(std::string name) {
  std::ranges::replace(name, '/', '.');
  return name;
}

const NamedTensor* Dump::find(const std::string& name) const {
  const auto found = tensors.find(name_key(name));
  return found != tensors.end() ? &found->second : nullptr;
}

// In a folder, a name that several files use is qualified by each file's own.
Dump list_dump(const Path& path) {
  std::error_code ignored;
  Dump dump{path, is_directory(path, ignored)};
  FolderWalk walk;
  if (dump.is_folder) walk.enter(path);
  const std::map<Path, TensorListing> listings =
      dump.is_folder ? list_files(walk.tensor_files, dump.left_out)
                     : std::map<Path, TensorListing>{{path, list_tensors(path)}};
  std::set<Path> descriptions;
  std::multimap<std::string, std::pair<const Path*, NamedTensor>> all;
  for (const auto& [file, listing] : listings) {
    const std::string folder = dump.is_folder ? file.lexically_relative(path).parent_path() : "";
    const std::string prefix = folder.empty() ? "" : folder + "/";
    for (const TensorEntry& entry : listing.entries)
      all.insert({name_key(prefix + entry.name), {&file, {prefix + entry.name, entry}}});
    for (const std::string& name : listing.order) dump.order.push_back(prefix + name);
    std::ranges::copy(listing.left_out, std::back_inserter(dump.left_out));
    if (!parse_dtype(file.extension().string().erase(0, 1))) continue;
    for (const Path& description : description_files(file)) descriptions.insert(description);
  }
  for (const Path& file : walk.other_files) {
    if (!descriptions.contains(file)) dump.left_out.push_back(file.string() + " is no tensor file");
  }
  for (auto& [key, found] : all) {
    auto& [file, each] = found;
    if (all.count(key) > 1)
      each.name = (file->lexically_relative(path).parent_path() / file->stem()).string() + "/" +
                  each.tensor.name;
    const auto [place, is_new] = dump.tensors.emplace(name_key(each.name), each);
    if (!is_new) {
      throw InputError(fmt::format("{} and {} both hold {}", place->second.tensor.file.string(),
                                   file->string(), each.tensor.name));
    }
  }
  if (dump.tensors.empty())
    throw InputError(
        fmt::format("{}: it holds no tensor, so there is nothing to compare", path.string()));
  return dump;
}

}  // namespace kernelproof
