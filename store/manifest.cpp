#include "store/manifest.hpp"

#include <algorithm>

#include "core/fields.hpp"
#include "core/sha256.hpp"
#include "core/text.hpp"

namespace kernelproof {

template <class Field>
void fields(Field&& field, ManifestEntry& r) {
  field("path", r.path);
  field("bytes", r.bytes);
  field("sha256", r.sha256);
}

Json manifest_json(const std::vector<ManifestEntry>& entries) { return to_json(entries); }

void write_manifest(const Path& folder, std::vector<std::string> paths) {
  std::ranges::sort(paths);
  std::vector<ManifestEntry> entries;
  for (const std::string& path : paths) {
    std::string sha256 = sha256_of_file(folder / path);
    entries.push_back({path, InputFile(folder / path).size(), std::move(sha256)});
  }
  write_file(folder / manifest_name, manifest_json(entries).dump());
}

std::vector<ManifestEntry> read_manifest(const Path& folder) {
  const Path path = folder / manifest_name;
  return with_context(path.string(), [&] {
    auto entries = from_json<std::vector<ManifestEntry>>(Json::parse(read_text_file(path)));
    for (const ManifestEntry& entry : entries) {
      for (const std::string& part : split(entry.path, '/')) {
        if (part.empty() || part == "." || part == ".." || part != printable(part)) {
          throw InputError(
              fmt::format("\"{}\" is not a plain path inside the folder", printable(entry.path)));
        }
      }
    }
    return entries;
  });
}

std::string run_digest(const Path& folder) { return sha256_of_file(folder / manifest_name); }

std::string manifest_mismatch(const Path& folder, const ManifestEntry& entry) {
  Path path = folder;
  std::error_code error;
  for (const Path& part : Path(entry.path)) {
    path /= part;
    if (is_symlink(path, error)) return "is reached through a symbolic link";
  }
  if (!is_regular_file(path, error)) return "is missing";
  const auto bytes = static_cast<std::int64_t>(file_size(path, error));
  if (bytes != entry.bytes) {
    return fmt::format("has {} bytes, but the manifest says {}", bytes, entry.bytes);
  }
  return sha256_of_file(path) == entry.sha256 ? "" : "does not match its SHA-256 in the manifest";
}

}  // namespace kernelproof
