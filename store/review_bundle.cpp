#include "store/review_bundle.hpp"

#include "core/text.hpp"
#include "store/manifest.hpp"

namespace kernelproof {
namespace {

void write_bundle(const Path& run, const Path& out, const std::vector<ManifestEntry>& kept,
                  const std::vector<ManifestEntry>& omitted) {
  for (const ManifestEntry& entry : kept) {
    create_folder((out / entry.path).parent_path());
    copy_file_durably(run / entry.path, out / entry.path);
  }
  write_file(out / "review-selection.json",
             Json(Json::Object{{"omitted", manifest_json(omitted)}}).dump());
  copy_file_durably(run / manifest_name, out / manifest_name);
}

}  // namespace

ReviewBundle export_review_bundle(const RunFolder& run, const Path& out) {
  run.read_record();
  if (!run.is_finished()) {
    throw InputError(fmt::format("{}: the run is unfinished; complete it with `run --resume` first",
                                 run.root().string()));
  }
  std::error_code ignored;
  const bool existed = exists(out, ignored);
  if (existed && !(is_directory(out, ignored) && is_empty(out, ignored))) {
    throw OutputError(
        fmt::format("{} exists and is not an empty folder; name a new one", out.string()));
  }
  ReviewBundle bundle;
  std::vector<ManifestEntry> kept;
  std::vector<ManifestEntry> omitted;
  for (const ManifestEntry& entry : read_manifest(run.root())) {
    const bool omit = entry.path.starts_with("tensors/");
    (omit ? omitted : kept).push_back(entry);
    (omit ? bundle.omitted_bytes : bundle.bytes) += entry.bytes;
    const std::string mismatch = omit ? "" : manifest_mismatch(run.root(), entry);
    if (!mismatch.empty()) bundle.damage.push_back(entry.path + " " + mismatch);
  }
  bundle.files = static_cast<int>(kept.size());
  bundle.omitted_files = static_cast<int>(omitted.size());
  if (!bundle.damage.empty()) return bundle;
  try {
    create_folder(out);
    write_bundle(run.root(), out, kept, omitted);
  } catch (const OutputError&) {
    for (const auto& entry : std::filesystem::directory_iterator(out, ignored)) {
      remove_all(entry.path(), ignored);
    }
    if (!existed) remove(out, ignored);
    throw;
  }
  return bundle;
}

}  // namespace kernelproof
