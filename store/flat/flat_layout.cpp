#include "store/flat/flat_layout.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"
#include "store/run/review_bundle.hpp"

namespace kernelproof {
namespace {

template <class T>
void read_optional(const Json& object, const char* key, T& value) {
  const Json* found = object.find(key);
  if (found == nullptr || found->is<std::nullptr_t>()) return;
  value = with_context(key, [&] { return from_json<T>(*found); });
}

void read_metadata_line(const Json& line, FlatMetadata& metadata) {
  const Json* kind = line.find("kind");
  if (kind == nullptr) return;
  if (*kind == Json("case")) {
    read_optional(line, "operation", metadata.operation);
    read_optional(line, "rows", metadata.rows);
    read_optional(line, "cols", metadata.cols);
    read_optional(line, "pattern", metadata.pattern);
    read_optional(line, "cache", metadata.cache);
    read_optional(line, "rounds", metadata.rounds);
    read_optional(line, "non_deterministic", metadata.non_deterministic);
  } else if (*kind == Json("device")) {
    read_optional(line, "backend", metadata.device.backend);
    read_optional(line, "name", metadata.device.name);
    read_optional(line, "sms", metadata.device.sms);
    read_optional(line, "threads", metadata.device.threads);
    read_optional(line, "sm_id_limit", metadata.device.sm_id_limit);
    read_optional(line, "simulated", metadata.device.simulated);
    read_optional(line, "software", metadata.device.software);
  } else if (*kind == Json("dag")) {
    read_optional(line, "active_blocks_per_sm", metadata.active_blocks_per_sm);
    read_optional(line, "workers_per_sm", metadata.workers_per_sm);
  }
}

bool is_flat_case(const Path& folder) {
  return std::ranges::any_of(
      std::array{"metadata.jsonl", "samples.jsonl", "offsets.i32", "tile_offsets.i32"},
      [&](const char* name) { return is_there(folder / name); });
}

bool has_sides(const Path& folder) {
  std::error_code ignored;
  return is_directory(folder / "bench", ignored) || is_directory(folder / "trace", ignored);
}

}  // namespace

FolderKind classify_folder(const Path& folder) {
  std::error_code ignored;
  if (is_directory(folder, ignored) && access(folder.c_str(), R_OK | X_OK) != 0)
    fail_to_read(folder.string());
  if (is_there(folder / "run.json") || is_there(folder / "cases")) return FolderKind::run;
  if (is_flat_case(folder)) return FolderKind::flat_case;
  if (has_sides(folder) || is_there(folder / "manifest.json")) return FolderKind::flat_bundle;
  refuse_file_as_run(folder);
  throw InputError(fmt::format(
      "{}: {}", folder.string(),
      is_there(folder) ? "it is no run, review bundle or flat layout" : "no such folder"));
}

std::vector<Path> folder_entries(const Path& folder) {
  std::error_code ignored;
  std::vector<Path> entries(std::filesystem::directory_iterator(folder, ignored), {});
  std::erase_if(entries,
                [](const Path& entry) { return entry.filename().string().starts_with('.'); });
  std::ranges::sort(entries);
  return entries;
}

std::vector<Path> flat_case_folders(const Path& folder) {
  if (classify_folder(folder) == FolderKind::flat_case) return {folder};
  std::vector<Path> cases;
  std::error_code ignored;
  for (const char* side : {"bench", "trace"}) {
    for (const Path& entry : folder_entries(folder / side)) {
      if (is_directory(entry, ignored)) cases.push_back(entry);
    }
  }
  return cases;
}

bool is_file_of_flat_layout(const Path& file) {
  if (!is_there(file)) return false;
  const Path folder = file.parent_path();
  const std::string name = file.filename();
  if (name == manifest_name || name == selection_name)
    return is_flat_case(folder) || has_sides(folder);
  return is_flat_case(folder) &&
         std::ranges::any_of(std::array{".jsonl", ".i32", ".f32", "_trace.csv", "analysis.json"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

int FlatMetadata::tasks_per_sm(const std::string& variant) const {
  if (workers_per_sm.contains(variant)) return workers_per_sm.at(variant);
  return variant == "phased" || variant == "dag" ? active_blocks_per_sm : 0;
}

FlatMetadata read_flat_metadata(const Path& case_folder) {
  FlatMetadata metadata;
  read_json_lines(case_folder / "metadata.jsonl",
                  [&](const Json& line) { read_metadata_line(line, metadata); });
  return metadata;
}

std::vector<std::int64_t> read_flat_offsets(const Path& path) {
  return with_context(path.string(), [&] {
    const InputFile file(path);
    if (file.size() % 4 != 0 || file.size() < 8 || file.size() > max_text_file_bytes) {
      throw InputError(fmt::format("its {} bytes are not a list of 32-bit offsets", file.size()));
    }
    std::vector<std::int32_t> offsets(file.size() / 4);
    file.read(0, std::as_writable_bytes(std::span(offsets)));
    const auto fall = std::ranges::adjacent_find(offsets, std::greater_equal{});
    if (offsets[0] == 0 && fall == offsets.end())
      return std::vector<std::int64_t>(offsets.begin(), offsets.end());
    throw InputError(fmt::format("offsets must rise from 0, but offset {} does not",
                                 offsets[0] != 0 ? 0 : fall - offsets.begin() + 1));
  });
}

std::optional<FlatName> parse_twin_name(const std::string& twin) {
  for (const Mode mode : {Mode::stream, Mode::graph}) {
    const std::string suffix = twin_name("", mode);
    if (twin.size() <= suffix.size() || !twin.ends_with(suffix)) continue;
    return FlatName{twin, twin.substr(0, twin.size() - suffix.size()), mode, "", ""};
  }
  return std::nullopt;
}

std::optional<FlatName> parse_flat_name(const Path& file) {
  const std::vector<std::string> words = split(file.stem().string(), '_');
  for (auto fixture = words.end(); fixture-- != words.begin();) {
    auto name = parse_twin_name(fmt::format("{}", fmt::join(words.begin(), fixture, "_")));
    if (!name || !parse_integer(*fixture)) continue;
    name->fixture = *fixture;
    name->what = fmt::format("{}", fmt::join(fixture + 1, words.end(), "_"));
    if (name->what.empty()) name->what = "output";
    return name;
  }
  return std::nullopt;
}

std::string flat_tensor_name(const std::string& twin, const std::string& fixture,
                             const std::string& buffer, DType dtype) {
  return fmt::format("{}_{}{}.{}", twin, fixture, buffer == "output" ? "" : "_" + buffer,
                     dtype_name(dtype));
}

void read_json_lines(const Path& path, const std::function<void(const Json&)>& on_object) {
  with_context(path.string(), [&] {
    const std::string text = read_text_file(path);
    std::int64_t number = 0;
    for (const std::string& line : split(utf8_text(text), '\n')) {
      ++number;
      if (trim(line).empty()) continue;
      with_context(fmt::format("line {}", number), [&] { on_object(Json::parse(line)); });
    }
  });
}

}  // namespace kernelproof
