// Google Benchmark's JSON and CSV, of any age.
#include <algorithm>
#include <regex>
#include <set>

#include "analysis/compare/formats/result_file.hpp"
#include "core/text/csv.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

bool is_true(const std::string& text) { return lower_case(text) == "true" || text == "1"; }
bool is_in_time_unit(const std::string& metric) {
  return metric == "real_time" || metric == "cpu_time";
}

// "BM_copy" and "mean".
std::pair<std::string, std::string> split_suffix(const std::string& name) {
  const std::size_t cut = name.rfind('_');
  return cut == std::string::npos ? std::pair{name, std::string()}
                                  : std::pair{name.substr(0, cut), name.substr(cut + 1)};
}

}  // namespace

GoogleBenchmarkReader::GoogleBenchmarkReader(const std::string& metric) {
  timings_.metric = metric.empty() ? "real_time" : metric;
  if (!is_in_time_unit(timings_.metric) && !timings_.metric.ends_with("_us"))
    throw InputError(fmt::format("it has no time called {}; choose real_time or cpu_time", metric));
}

// Not the host's name or clock rate, which differ between the equal machines of a CI pool.
void GoogleBenchmarkReader::add_context(TextFields context) {
  timings_.started = context["date"];
  timings_.commit = context["commit"];
  timings_.simulated = is_true(context["simulated"]);
  for (const char* key :
       {"device", "backend", "threads", "cache", "num_cpus", "caches", "library_build_type"}) {
    if (!context[key].empty() && context[key] != "0") timings_.conditions[key] = context[key];
  }
}

double GoogleBenchmarkReader::microseconds(TextFields& entry) const {
  static const std::map<std::string, double> units_ns = {
      {"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const std::string& text = entry[lower_case(timings_.metric)];
  const std::string unit = is_in_time_unit(timings_.metric) ? lower_case(entry["time_unit"]) : "us";
  try {
    if (text.empty()) throw InputError("it is missing");
    if (!units_ns.contains(unit))
      throw InputError(fmt::format("its time_unit \"{:.40}\" is unknown", unit));
    return unit == "ns" || unit.empty() ? number_in(text) / 1e3
                                        : number_in(text) * (units_ns.at(unit) / 1e3);
  } catch (const InputError& error) {
    throw InputError(printable(fmt::format("{} of the benchmark {:.100}: {}", timings_.metric,
                                           entry["name"], error.what())));
  }
}

void GoogleBenchmarkReader::add(TextFields entry) {
  const std::string name = entry["name"];
  if (name.empty()) throw InputError("a benchmark has no name");
  const auto [stem, suffix] = split_suffix(name);
  const bool is_untyped = entry["run_type"].empty() && entry["aggregate_name"].empty();
  const bool is_aggregate = !is_untyped && lower_case(entry["run_type"]) != "iteration";
  const bool is_fit = suffix == "BigO" || suffix == "RMS";  // Of the complexity, and no time.
  if (is_fit &&
      (is_aggregate || (is_untyped && entry["iterations"].empty()) || !entry.contains("real_time")))
    return;
  if (is_untyped &&
      (suffix == "mean" || suffix == "median" || suffix == "stddev" || suffix == "cv")) {
    if (!untyped_.empty() && (split_suffix(untyped_[0]["name"]).first != stem || suffix == "mean"))
      add_untyped();
    return untyped_.push_back(std::move(entry));
  }
  if (is_untyped) add_untyped();

  const std::string own_name = !is_aggregate               ? name
                               : entry["run_name"].empty() ? stem
                                                           : entry["run_name"];
  const Key key{own_name, parse_integer(entry["family_index"]).value_or(-1),
                parse_integer(entry["per_family_instance_index"]).value_or(-1)};
  const std::string kind = entry["aggregate_name"].empty() ? suffix : entry["aggregate_name"];
  // Without a family's number, only its aggregates show that a benchmark has ended.
  const auto known = places_.find(key);
  const bool is_another = known != places_.end() && std::get<1>(key) < 0 &&
                          (!is_aggregate || kind == "mean") &&
                          series_[known->second].aggregates_us.contains("mean");
  if (known == places_.end() || is_another) {
    places_[key] = series_.size();
    series_.push_back({{own_name}});
  }
  Series& series = series_[places_.at(key)];
  if (series.timing.status == Status::fail) return;
  if (is_true(entry["error_occurred"])) {
    series.timing = {own_name, Status::fail, entry["error_message"]};
  } else if (is_true(entry["skipped"])) {
    series.timing = {own_name, Status::unavailable, entry["skip_message"]};
  } else if (!is_aggregate && series.timing.status == Status::pass) {
    series.timing.samples_us.push_back(microseconds(entry));
  } else if (is_aggregate && (kind == "mean" || kind == "median" || kind == "stddev")) {
    series.aggregates_us[kind] = microseconds(entry);
    series.repetitions =
        parse_integer(entry[entry["repetitions"].empty() ? "iterations" : "repetitions"])
            .value_or(1);
  }
}

// In CSV and in old JSON, only a suffix marks an aggregate. A benchmark's own name may end so too,
// but then neither its stem nor a `_stddev` stands beside it.
void GoogleBenchmarkReader::add_untyped() {
  std::vector<TextFields> entries = std::exchange(untyped_, {});
  if (entries.empty()) return;
  const std::string stem = split_suffix(entries[0]["name"]).first;
  const bool follows_samples = places_.contains({stem, -1, -1});
  const bool are_aggregates =
      follows_samples || std::ranges::any_of(entries, [&](TextFields& entry) {
        return entry["name"] == stem + "_stddev";
      });
  for (TextFields& entry : entries) {
    entry["run_type"] = are_aggregates ? "aggregate" : "iteration";
    add(std::move(entry));
  }
}

void GoogleBenchmarkReader::add_csv(std::string_view text) {
  // The file of --benchmark_out has the machine above its header.
  static const std::regex cache(R"(\bL\d (Data|Instruction|Unified) \d+ KiB)");
  const std::string head(text.substr(0, 4096));
  std::vector<std::string> caches;
  for (std::sregex_iterator found(head.begin(), head.end(), cache); found != std::sregex_iterator();
       ++found)
    caches.push_back(found->str());
  if (!caches.empty()) timings_.conditions["caches"] = list_text(caches);
  const std::vector<CsvColumn> columns = {{{"name"}},
                                          {{lower_case(timings_.metric)}},
                                          {{"time_unit"}},
                                          {{"iterations"}, false},
                                          {{"error_occurred"}, false},
                                          {{"error_message"}, false}};
  read_text_csv(text, columns, [&](const std::vector<std::string>& row) {
    TextFields entry;
    for (std::size_t i = 0; i < columns.size(); ++i) entry[columns[i].names[0]] = row[i];
    add(std::move(entry));
  });
}

Timings GoogleBenchmarkReader::finish() && {
  add_untyped();
  // Benchmarks of one name are numbered by their families, in whatever order they ran.
  std::map<std::string, std::vector<std::size_t>> by_family;
  for (const auto& [key, place] : places_) by_family[std::get<0>(key)].push_back(place);
  std::vector<Series> sorted = series_;
  for (const auto& [name, places] : by_family) {
    std::size_t next = 0;
    for (const std::size_t place : std::set(places.begin(), places.end()))
      sorted[place] = series_[places[next++]];
  }
  for (Series& series : sorted) {
    Timing& timing = timings_.benchmarks.emplace_back(std::move(series.timing));
    if (timing.status != Status::pass || !timing.samples_us.empty()) continue;
    const auto& known = series.aggregates_us;
    if (!known.contains("mean"))
      throw InputError(printable(
          fmt::format("the benchmark {:.100} has neither samples nor a mean", timing.name)));
    const auto stated = [&](const char* kind) {
      return known.contains(kind) ? known.at(kind) : NAN;
    };
    timing.moments = {known.at("mean"), stated("stddev"), series.repetitions, stated("median")};
  }
  if (timings_.benchmarks.empty()) throw InputError("it lists no benchmarks");
  return std::move(timings_);
}

}  // namespace kernelproof
