// The flat layout: softmax evidence as plain little-endian files, from any producer. Errors are
// InputError, and name the file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/system/files.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

enum class FolderKind { run, flat_bundle, flat_case };
FolderKind classify_folder(const Path& folder);

/// A folder's entries in order, without dotfiles. Empty if there is no such folder.
std::vector<Path> folder_entries(const Path& folder);

/// The folder itself if it is a case's; else those under bench/, and then those under trace/.
std::vector<Path> flat_case_folders(const Path& folder);

/// Whether the file at this absolute path exists, and is one that a reader of the layout opens.
bool is_file_of_flat_layout(const Path& file);

/// What samples.jsonl holds of each twin.
inline constexpr std::array flat_metrics = {metric::host_single, metric::host_enqueue,
                                            metric::host_batch, metric::event_interval};

struct FlatMetadata {
  std::string operation;  ///< "row" or "dag"; empty if no line gives it.
  std::int64_t rows = -1;
  std::int64_t cols = -1;
  std::string pattern;
  DeviceInfo device;
  std::string cache;  ///< These three are empty unless the producer states them.
  int rounds = 0;
  std::vector<std::string> non_deterministic;
  int active_blocks_per_sm = 0;
  std::map<std::string, int> workers_per_sm;  ///< By variant.

  /// 0 if unknown.
  int tasks_per_sm(const std::string& variant) const;
};
FlatMetadata read_flat_metadata(const Path& case_folder);

/// offsets.i32 or tile_offsets.i32, which must rise from 0.
std::vector<std::int64_t> read_flat_offsets(const Path& path);

/// The parts of `<variant>_<mode>_<fixture>[_<what>].<extension>`.
struct FlatName {
  std::string twin;
  std::string variant;
  Mode mode = Mode::stream;
  std::string fixture;
  std::string what;  ///< "output" if the name gives none.
};
std::optional<FlatName> parse_flat_name(const Path& file);
std::string flat_tensor_name(const std::string& twin, const std::string& fixture,
                             const std::string& buffer, DType dtype);
/// The same for a twin's name alone.
std::optional<FlatName> parse_twin_name(const std::string& twin);

/// Calls `on_object` for each line that is not blank.
void read_json_lines(const Path& path, const std::function<void(const Json&)>& on_object);

}  // namespace kernelproof
