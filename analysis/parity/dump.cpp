#include "analysis/parity/dump.hpp"

#include <algorithm>
#include <set>

#include "core/text/text.hpp"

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
        !is_directory(found) && is_tensor_format(entry) && !name.starts_with("._");
    (holds_tensors ? tensor_files : other_files).push_back(entry);
  }
};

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
  dump.is_folder ? walk.enter(path) : walk.tensor_files.push_back(path);
  std::set<Path> descriptions;
  std::multimap<std::string, NamedTensor> all;
  for (const Path& file : walk.tensor_files) {
    const std::string folder = dump.is_folder ? file.lexically_relative(path).parent_path() : "";
    const std::string prefix = folder.empty() ? "" : folder + "/";
    const TensorListing listing = list_tensors(file);
    for (const TensorEntry& entry : listing.entries)
      all.emplace(name_key(prefix + entry.name), NamedTensor{prefix + entry.name, {file, entry}});
    for (const std::string& name : listing.order) dump.order.push_back(prefix + name);
    for (const Path& description : description_files(file)) descriptions.insert(description);
  }
  std::ranges::copy_if(walk.other_files, std::back_inserter(dump.other_files),
                       [&](const Path& file) { return !descriptions.contains(file); });
  for (auto [key, each] : all) {
    const Path& file = each.tensor.file;
    if (all.count(key) > 1)
      each.name = (file.lexically_relative(path).parent_path() / file.stem()).string() + "/" +
                  each.tensor.entry.name;
    const auto [place, is_new] = dump.tensors.emplace(name_key(each.name), each);
    if (!is_new) {
      throw InputError(fmt::format("{} and {} both hold {}", place->second.tensor.file.string(),
                                   file.string(), each.tensor.entry.name));
    }
  }
  if (dump.tensors.empty())
    throw InputError(
        fmt::format("{}: it holds no tensor, so there is nothing to compare", path.string()));
  return dump;
}

}  // namespace kernelproof
