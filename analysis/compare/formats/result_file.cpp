#include "analysis/compare/formats/result_file.hpp"

#include "core/text/json_scanner.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"

namespace kernelproof {
namespace {

// The entries of the three formats tell them apart, whatever the order of the document's keys.
class JsonResults {
 public:
  JsonResults(const Path& path, std::string metric)
      : path_(path), metric_(std::move(metric)), json_(path) {}

  // A program may print before and after its document, and several programs into one file.
  Timings read() {
    while (json_.members_of_next_object(
        [&](std::string_view key) { read_member(std::string(key)); })) {
    }
    if (!nvbench_.empty()) return read_nvbench(path_, head_, nvbench_, metric_);
    if (!pytest_.empty()) return read_pytest_benchmark(head_, pytest_, metric_);
    if (google_) {
      google_->add_context(context_);
      return std::move(*google_).finish();
    }
    throw InputError(
        "it lists no benchmarks; expected the results of Google Benchmark, nvbench or "
        "pytest-benchmark, or the folder of a run");
  }

 private:
  void read_member(const std::string& key) {
    if (key == "benchmarks" && json_.peek() == '[') return json_.items([&] { read_entry(); });
    if (key == "context" && json_.peek() == '{') {
      Json nested;
      context_ = read_fields(nested);
    } else if (key == "devices" || key == "machine_info" || key == "commit_info" ||
               key == "datetime") {
      head_[key] = json_.value();
    } else {
      json_.skip();
    }
  }

  // A counter follows the standard keys, so one that differs from them only in case replaces none.
  TextFields read_fields(Json& nested) {
    TextFields fields;
    std::string value;
    json_.members([&](std::string_view given) {
      std::string key = lower_case(trim(given));
      if ((key == "states" && (json_.peek() == '[' || json_.peek() == 'n')) ||
          (key == "stats" && json_.peek() == '{')) {
        nested[key] = json_.value();
        return;
      }
      if (key == "caches" && json_.peek() == '[')
        return json_.items([&] { add_cache(fields[key]); });
      json_.scalar(value);
      fields.try_emplace(std::move(key), trim(value));
    });
    return fields;
  }

  // As Google Benchmark prints it.
  void add_cache(std::string& caches) {
    Json nested;
    TextFields cache = read_fields(nested);
    caches += fmt::format("{}L{} {} {} KiB", caches.empty() ? "" : ", ", cache["level"],
                          cache["type"], parse_integer(cache["size"]).value_or(0) / 1024);
  }

  void read_entry() {
    Json nested = Json::Object{};
    TextFields fields = read_fields(nested);
    if (!nested.object().empty()) {
      Json::Array& entries = nested.find("states") != nullptr ? nvbench_ : pytest_;
      nested["name"] = fields[fields.contains("fullname") ? "fullname" : "name"];
      return entries.push_back(std::move(nested));
    }
    if (!google_) google_.emplace(metric_);
    try {
      google_->add(std::move(fields));
    } catch (const InputError& error) {
      json_.fail(error.what());
    }
  }

  Path path_;
  std::string metric_;
  JsonScanner json_;
  Json head_ = Json::Object{};
  TextFields context_;
  Json::Array nvbench_;
  Json::Array pytest_;
  std::optional<GoogleBenchmarkReader> google_;
};

Timings read_csv_results(const Path& path, const std::string& metric) {
  GoogleBenchmarkReader reader(metric);
  reader.add_csv(read_text_file(path));
  return std::move(reader).finish();
}

}  // namespace

double number_in(const Json& json) {
  if (!json.is<std::string>()) return json.number();
  const std::string_view text = trim(json.text());
  if (const auto value = parse_number(text)) return *value;
  throw InputError(printable(fmt::format("\"{:.40}\" is no number{}", text,
                                         text.find(',') != std::string_view::npos
                                             ? "; write it with a point, and with no comma"
                                             : "")));
}

Timings read_result_file(const Path& path, const std::string& metric) {
  const FileType type = identify(path);
  const bool is_csv = type.format == FileFormat::google_benchmark_csv;
  if (!is_csv && type.format != FileFormat::results_json && type.format != FileFormat::broken_json)
    throw InputError(type.refusal(Content::results));
  Timings timings = is_csv ? read_csv_results(path, metric) : JsonResults(path, metric).read();
  std::map<std::string, int> uses;
  for (Timing& timing : timings.benchmarks) {
    if (const int use = ++uses[timing.name]; use > 1) timing.name += fmt::format(" #{}", use);
  }
  return timings;
}

}  // namespace kernelproof
