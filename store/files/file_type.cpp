#include "store/files/file_type.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/text/json_scanner.hpp"
#include "core/text/text.hpp"
#include "store/files/signs.hpp"
#include "store/sqlite/database.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t start_bytes = 512;
// A program may print this much before its results.
constexpr std::int64_t searched_bytes = 16 << 20;

constexpr FileType empty_file{.name = "empty"};
constexpr FileType other_database{.name = "an SQLite database of no profiler that is known"};
constexpr FileType other_json{.name = "JSON of no kind that is known"};
constexpr FileType other_text{.name = "text of no kind that is known"};
constexpr FileType other_bytes{.name = "a binary file of no kind that is known"};
constexpr FileType other_gzip{.name = "compressed with gzip, and no JSON", .way_out = "unpack it"};
constexpr FileType damaged_json{.format = FileFormat::broken_json, .name = "damaged JSON"};

template <class Fits>
bool any_part(std::string_view text, char separator, const Fits& fits) {
  for (std::size_t end = 0;; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    if (fits(text.substr(0, end))) return true;
    if (end == std::string_view::npos) return false;
  }
}

// Null if none has a mark that `fits(place, mark)`.
template <class Fits>
const Sign* first_sign(std::span<const Sign> signs, const Fits& fits) {
  const auto found = std::ranges::find_if(signs, [&](const Sign& sign) {
    return any_part(sign.marks, '|', [&](auto mark) { return fits(sign.place, mark); });
  });
  return found != signs.end() ? &*found : nullptr;
}

const FileType& type_of_format(FileFormat format, std::span<const Sign> signs) {
  return std::ranges::find(signs, format, [](auto& sign) { return sign.type.format; })->type;
}

bool has_control_bytes(std::string_view start) {
  return std::ranges::any_of(start, [](unsigned char byte) { return byte < '\b'; });
}

// Each packet is the byte 10, its length in groups of seven bits, and its contents.
bool is_series_of_packets(std::string_view start) {
  for (std::size_t at = 0; at < start.size();) {
    if (start[at++] != '\n') return false;
    std::size_t length = 0;
    for (int shift = 0; at < start.size() && shift < 35; shift += 7) {
      length |= std::size_t{static_cast<unsigned char>(start[at]) & 0x7FU} << shift;
      if ((start[at++] & 0x80) == 0) break;
    }
    at += length;
  }
  return has_control_bytes(start);
}

const Sign* outer_sign(const Path& path, std::string_view start) {
  const std::string name = lower_case(path.filename().string());
  return first_sign(outer_signs(), [&](Sign::Place place, std::string_view mark) {
    switch (place) {
      case Sign::ending: return name.ends_with(mark);
      case Sign::zip_member: return start.starts_with("PK") && start.find(mark) != start.npos;
      case Sign::packets: return is_series_of_packets(start);
      default:
        return std::ranges::equal(mark, start.substr(0, mark.size()),
                                  [](char a, char b) { return a == '?' || a == b; });
    }
  });
}

const FileType& database_type(const Path& path) {
  const Database database(path);
  const Sign* sign = first_sign(database_signs(), [&](auto, std::string_view mark) {
    return !database.tables_starting(std::string(mark)).empty();
  });
  return sign != nullptr ? sign->type : other_database;
}

// It reads no further than the key that tells. Null for other text, such as "[info] starting".
const FileType* json_type(JsonScanner& json) {
  if (json.peek() != '{' && json.peek() != '[') return nullptr;
  bool has_object = false;
  struct Found {
    const Sign* sign;
  };
  const auto look_at_keys = [&](Sign::Place wanted) {
    if (json.peek() != '{') return json.skip();
    has_object = true;
    json.members([&](std::string_view key) {
      const Sign* sign = first_sign(
          json_signs(), [&](auto place, auto mark) { return place == wanted && mark == key; });
      if (sign != nullptr) throw Found{sign};
      json.skip();
    });
  };
  try {
    bool is_empty_list = json.peek() == '[';
    is_empty_list ? json.items([&] {
      is_empty_list = false;
      look_at_keys(Sign::item_key);
    })
                  : look_at_keys(Sign::key);
    json.finish();
    return is_empty_list ? &type_of_format(FileFormat::trace_events, json_signs()) : &other_json;
  } catch (const Found& found) {
    return &found.sign->type;
  } catch (const InputError&) {
    return has_object ? &damaged_json : nullptr;
  }
}

// A table of tasks may have no header.
bool is_row_of_task(std::string_view line) {
  constexpr int least_separators = 8;
  return line.find_first_not_of("0123456789_,;|\t\".\xEF\xBB\xBF") == line.npos &&
         line.find_first_of("0123456789") != line.npos &&
         std::ranges::count_if(line, [](char c) {
           return c == ',' || c == ';' || c == '|' || c == '\t';
         }) >= least_separators;
}

bool has_cell(std::string_view line, std::string_view word) {
  const bool is_prefix = word.ends_with('*');
  word.remove_suffix(is_prefix ? 1 : 0);
  const auto is_border = [&](std::size_t at) {
    return at == line.npos || std::string_view(",;|\t\xBF").find(line[at]) != line.npos;
  };
  for (std::size_t at = 0; (at = line.find(word, at)) != line.npos; ++at) {
    if ((at == 0 || is_border(line.find_last_not_of("_\"", at - 1))) &&
        (is_prefix || is_border(line.find_first_not_of("_\"", at + word.size()))))
      return true;
  }
  return false;
}

// The first line that shows a format with a reader decides. Null if no line shows anything.
const FileType* text_type(std::string text) {
  text = lower_case(text);
  for (char& c : text) c = c == ' ' || c == '-' ? '_' : c == '\r' ? '\n' : c;
  const Sign* best = nullptr;
  std::int64_t lead_of_tasks = 0;  // Over the other lines.
  any_part(text, '\n', [&](std::string_view line) {
    if (line.find_first_not_of("_,;\t") == line.npos || line.starts_with("#_")) return false;
    lead_of_tasks += is_row_of_task(line) ? 1 : -1;
    const Sign* sign = first_sign(text_signs(), [&](Sign::Place place, std::string_view mark) {
      return !any_part(mark, ' ', [&](std::string_view word) {
        return place == Sign::cells ? !has_cell(line, word) : line.find(word) == line.npos;
      });
    });
    const bool decides = sign != nullptr && sign->type.format != FileFormat::none;
    if (sign != nullptr && (decides || best == nullptr || sign < best)) best = sign;
    return decides;
  });
  if (best != nullptr) return &best->type;
  return lead_of_tasks > 0 ? &type_of_format(FileFormat::task_table, text_signs()) : nullptr;
}

const FileType* searched_type(const InputFile& file) {
  const FileType* found = nullptr;
  for (const std::int64_t bytes : {searched_bytes / 256, searched_bytes}) {
    found = text_type(file.read_text(0, std::min(file.size(), bytes)));
    if (file.size() <= bytes || (found != nullptr && found->format != FileFormat::none)) break;
  }
  return found;
}

std::string start_of(const InputFile& file) {
  return file.read_text(0, std::min(file.size(), start_bytes));
}

std::string_view what_is_read(Content wanted) {
  switch (wanted) {
    case Content::run: return "name the folder of a run or a bundle";
    case Content::results:
      return "name a run's folder, or the results of Google Benchmark, nvbench or pytest-benchmark";
    case Content::tensors:
      return "name a .npy, .npz, .safetensors, .pt or .h5 file, or a raw one named .f32, .f16, "
             ".bf16 or the like";
    case Content::weights: return "name a GGUF file";
    case Content::profile:
      return "name a profile of PyTorch, JAX, ONNX Runtime, Nsight or rocprofv3";
    default:
      return "name a run's folder, a profile of PyTorch, JAX, ONNX Runtime, Nsight Systems or "
             "rocprofv3, or a CSV of tasks with the columns id, sm, worker, start_ns and end_ns";
  }
}

}  // namespace

std::string FileType::refusal(Content wanted) const {
  // How to convert a file helps only if this command would then read it.
  const bool is_for_others = format == FileFormat::none && content != Content::unknown &&
                             (wanted == Content::run || wanted == Content::weights ||
                              (content == Content::tensors) != (wanted == Content::tensors));
  return fmt::format("it is {}; {}", name,
                     way_out.empty() || is_for_others ? what_is_read(wanted) : way_out);
}

FileType identify(const Path& path) {
  const InputFile file(path);
  const std::string start = start_of(file);
  const Sign* sign = outer_sign(path, start);
  if (sign != nullptr && (!start.empty() || sign->type.format == FileFormat::raw_tensor))
    return sign->type;
  if (start.starts_with("SQLite format")) return database_type(path);
  const bool is_gzip = start.starts_with("\x1F\x8B");
  // Text may be damaged further on, and then its reader says so.
  if (!is_gzip && has_control_bytes(std::string_view(start).substr(0, 16))) return other_bytes;

  JsonScanner json(path);
  if (json.peek() == 0) return empty_file;
  const FileType* as_json = json_type(json);
  if (as_json != nullptr && (as_json != &damaged_json || is_gzip)) return *as_json;
  if (is_gzip) return other_gzip;
  if (const FileType* found = searched_type(file);
      found != nullptr && (as_json == nullptr || found->format != FileFormat::none))
    return *found;
  return as_json != nullptr ? *as_json : has_control_bytes(start) ? other_bytes : other_text;
}

bool is_meant_for_tensors(const Path& path) {
  const auto says_so = [&](std::string_view start) {
    const Sign* sign = outer_sign(path, start);
    return sign != nullptr &&
           (sign->type.content == Content::tensors || sign->type.content == Content::weights);
  };
  std::error_code ignored;
  return says_so("") || (is_regular_file(path, ignored) && with_context(path.string(), [&] {
                           const std::string name = lower_case(path.filename().string());
                           if (name.ends_with(".json") && name.find("index") != name.npos)
                             return identify(path).format == FileFormat::checkpoint_index;
                           return says_so(start_of(InputFile(path)));
                         }));
}

void refuse_file_as_run(const Path& path) {
  std::error_code ignored;
  if (!is_there(path) || is_directory(path, ignored)) return;
  with_context(path.string(), [&] { throw InputError(identify(path).refusal(Content::run)); });
}

}  // namespace kernelproof
