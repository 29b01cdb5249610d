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

// Without an index, only their names show that one of a checkpoint's shards is lost. Some count
// from 0.
void count_shards(const std::vector<Path>& files, Dump& dump) {
  static const std::regex numbered(R"((.*)-(\d{1,9})-of-(\d{1,9})(\.\w+))");
  std::map<std::string, std::int64_t> stated;
  for (const Path& file : files) {
    const std::string name = file.filename();
    std::smatch parts;
    if (name.find("-of-") == std::string::npos || !std::regex_match(name, parts, numbered))
      continue;
    const std::string series =
        file.lexically_relative(dump.path).parent_path() / parts.format("$1-*-of-$3$4");
    dump.numbered_shards[series].insert(std::stoll(parts[2]));
    stated[series] = std::stoll(parts[3]);
  }
  for (const auto& [series, numbers] : dump.numbered_shards) {
    const std::int64_t total = std::max(stated[series], *numbers.rbegin() - *numbers.begin() + 1);
    if (std::ssize(numbers) < total) {
      throw InputError(fmt::format("{}: only {} of the {} shards are there",
                                   (dump.path / series).string(), numbers.size(), total));
    }
  }
}

struct ListedFile {
  TensorListing listing;
  bool is_beside_index = false;
};

// An index speaks for its shards. Another file of their format beside it may be left from an
// earlier checkpoint, so the tensors that the index names are not taken from there.
std::map<Path, ListedFile> list_files(const std::vector<Path>& files, Dump& dump) {
  std::map<Path, ListedFile> listed;
  std::set<Path> shards;
  std::map<std::pair<Path, Path>, std::set<std::string>> indexed;  // By folder and extension.
  for (const Path& file : files) {
    if (lower_case(file.extension().string()) != ".json") continue;
    const TensorListing& index = listed[file].listing = list_tensors(file);
    shards.insert(index.shards.begin(), index.shards.end());
    if (index.shards.empty()) continue;
    std::set<std::string>& names = indexed[{file.parent_path(), index.shards[0].extension()}];
    for (const TensorEntry& entry : index.entries) names.insert(entry.name);
  }
  std::vector<Path> rest;
  for (const Path& file : files) {
    if (listed.contains(file) || (!shards.empty() && shards.contains(file.lexically_normal())))
      continue;
    ListedFile& own = listed[file] = {list_tensors(file)};
    const auto names = indexed.find({file.parent_path(), file.extension()});
    own.is_beside_index = names != indexed.end();
    if (!own.is_beside_index) {
      rest.push_back(file);
    } else if (const std::size_t count = std::erase_if(own.listing.entries, [&](auto& entry) {
                 return names->second.contains(entry.name) || !entry.obstacle.empty();
               })) {
      dump.left_out.push_back(fmt::format("{} in {}, which is not in the index",
                                          count_of(static_cast<std::int64_t>(count), "tensor"),
                                          file.string()));
    }
  }
  count_shards(rest, dump);
  return listed;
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
  const std::map<Path, ListedFile> files =
      dump.is_folder ? list_files(walk.tensor_files, dump)
                     : std::map<Path, ListedFile>{{path, {list_tensors(path)}}};
  std::set<Path> descriptions;
  std::multimap<std::string, std::pair<const Path*, NamedTensor>> all;
  for (const auto& [file, listed] : files) {
    const TensorListing& listing = listed.listing;
    const std::string folder = dump.is_folder ? file.lexically_relative(path).parent_path() : "";
    const std::string prefix = folder.empty() ? "" : folder + "/";
    for (const TensorEntry& entry : listing.entries)
      all.insert({name_key(prefix + entry.name),
                  {&file, {prefix + entry.name, entry, listed.is_beside_index}}});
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
