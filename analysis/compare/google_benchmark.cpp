// Google Benchmark's JSON, of any age.
#include <algorithm>
#include <charconv>
#include <set>

#include "analysis/compare/timings.hpp"
#include "core/text/json_scanner.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

using Fields = std::map<std::string, std::string>;

// Values stay text, so that NaN, or anything else in a field that is not used, is harmless.
Fields read_fields(JsonScanner& json) {
  Fields fields;
  json.members([&](std::string_view key) {
    std::string& value = fields[lower_case(trim(key))];
    json.scalar(value);
    value = trim(value);
  });
  return fields;
}

bool is_true(const std::string& text) { return lower_case(text) == "true" || text == "1"; }

class Reader {
 public:
  Reader(const Path& path, const std::string& metric) : json_(path) {
    timings_.metric = metric.empty() ? "real_time" : metric;
    if (!in_time_unit() && !timings_.metric.ends_with("_us")) {
      throw InputError(
          fmt::format("it has no time called {}; choose real_time or cpu_time", metric));
    }
  }

  Timings read() {
    json_.members([&](std::string_view key) {
      if (key == "context" && json_.peek() == '{') return read_context();
      if (key != "benchmarks") return json_.skip();
      json_.items([&] { read_entry(); });
    });
    json_.finish();
    if (timings_.benchmarks.empty()) {
      throw InputError(
          "it lists no benchmarks; expected Google Benchmark's JSON, or the folder of a run");
    }
    drop_old_aggregates();
    if (std::ranges::all_of(timings_.benchmarks, [](const Timing& timing) {
          return timing.status == Status::pass && timing.samples_us.empty();
        })) {
      throw InputError(
          "it holds aggregates only, which are no samples; write it without "
          "--benchmark_report_aggregates_only");
    }
    return std::move(timings_);
  }

 private:
  bool in_time_unit() const {
    return timings_.metric == "real_time" || timings_.metric == "cpu_time";
  }

  // Not the host's name or clock rate, which differ between the equal machines of a CI pool.
  void read_context() {
    Fields context = read_fields(json_);
    timings_.started = context["date"];
    timings_.commit = context["commit"];
    timings_.simulated = is_true(context["simulated"]);
    for (const char* key :
         {"device", "backend", "threads", "cache", "num_cpus", "library_build_type"}) {
      if (!context[key].empty() && context[key] != "0") timings_.conditions[key] = context[key];
    }
  }

  void read_entry() {
    Fields entry = read_fields(json_);
    const std::string& name = entry["name"];
    if (name.empty()) json_.fail("a benchmark has no name");
    if (entry.contains("big_o") || entry.contains("rms")) return;
    const bool aggregate =
        lower_case(entry["run_type"]) == "aggregate" || !entry["aggregate_name"].empty();
    const std::string own_name = !aggregate                  ? name
                                 : entry["run_name"].empty() ? name.substr(0, name.rfind('_'))
                                                             : entry["run_name"];
    const auto [place, is_new] = places_.try_emplace(own_name, timings_.benchmarks.size());
    if (is_new) timings_.benchmarks.push_back({own_name});
    if (entry["run_type"].empty()) untyped_.insert(name);
    Timing& timing = timings_.benchmarks[place->second];
    if (aggregate || timing.status == Status::fail) return;
    if (is_true(entry["error_occurred"])) {
      timing = {name, Status::fail, entry["error_message"]};
    } else if (is_true(entry["skipped"])) {
      timing = {name, Status::unavailable, entry["skip_message"]};
    } else if (timing.status == Status::pass) {
      timing.samples_us.push_back(microseconds(entry));
    }
  }

  double microseconds(Fields& entry) const {
    static const std::map<std::string, double> units_ns = {
        {"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    const std::string& text = entry[timings_.metric];
    const std::string unit = in_time_unit() ? lower_case(entry["time_unit"]) : "us";
    double value = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
    const auto refuse = [&](const std::string& cause) {
      json_.fail(printable(fmt::format("the benchmark {:.100} {}", entry["name"], cause)));
    };
    if (text.empty()) refuse("has no " + timings_.metric);
    if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) {
      refuse(fmt::format("has \"{:.40}\" for {}, which is no number", text, timings_.metric));
    }
    if (!units_ns.contains(unit)) refuse(fmt::format("has the unknown time_unit \"{:.40}\"", unit));
    return unit == "ns" || unit.empty() ? value / 1e3 : value * (units_ns.at(unit) / 1e3);
  }

  // Before `run_type`, only a suffix marked an aggregate. A benchmark's own name may end so too,
  // but then no `_stddev` stands beside it.
  void drop_old_aggregates() {
    std::vector<Timing> kept;
    for (Timing& timing : timings_.benchmarks) {
      const std::size_t cut = std::min(timing.name.rfind('_'), timing.name.size());
      const std::string base = timing.name.substr(0, cut);
      const std::string suffix = timing.name.substr(cut);
      const bool aggregate =
          untyped_.contains(timing.name) &&
          (suffix == "_mean" || suffix == "_median" || suffix == "_stddev" || suffix == "_cv") &&
          (places_.contains(base) || places_.contains(base + "_stddev"));
      if (!aggregate) {
        kept.push_back(std::move(timing));
      } else if (places_.try_emplace(base, 0).second) {
        kept.push_back({base});
      }
    }
    timings_.benchmarks = std::move(kept);
  }

  JsonScanner json_;
  Timings timings_;
  std::map<std::string, std::size_t> places_;
  std::set<std::string> untyped_;
};

}  // namespace

Timings read_google_benchmark(const Path& path, const std::string& metric) {
  return Reader(path, metric).read();
}

}  // namespace kernelproof
