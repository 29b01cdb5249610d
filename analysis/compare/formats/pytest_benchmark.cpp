// pytest-benchmark's JSON, whose times are in seconds.
#include "analysis/compare/formats/result_file.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Null if any key on the way is missing.
const Json* find_path(const Json& json, std::initializer_list<const char*> keys) {
  const Json* found = &json;
  for (const char* key : keys)
    found = found != nullptr && found->is<Json::Object>() ? found->find(key) : nullptr;
  return found;
}

std::string text_at(const Json& json, std::initializer_list<const char*> keys) {
  const Json* found = find_path(json, keys);
  return found != nullptr && found->is<std::string>() ? found->text() : "";
}

}  // namespace

Timings read_pytest_benchmark(const Json& head, const Json::Array& benchmarks,
                              const std::string& metric) {
  if (!metric.empty() && metric != "real_time")
    throw InputError(fmt::format("it has no time called {}, but only real_time", metric));
  Timings timings{.metric = "real_time",
                  .started = text_at(head, {"datetime"}),
                  .commit = text_at(head, {"commit_info", "id"}).substr(0, 12)};
  if (const Json* dirty = find_path(head, {"commit_info", "dirty"});
      dirty != nullptr && *dirty == Json(true))
    timings.commit += "-dirty";
  if (const std::string cpu = text_at(head, {"machine_info", "cpu", "brand_raw"}); !cpu.empty())
    timings.conditions["device"] = cpu;
  for (const Json& benchmark : benchmarks) {
    Timing& timing = timings.benchmarks.emplace_back(Timing{benchmark.at("name").text()});
    with_context("benchmark " + printable(timing.name), [&] {
      const Json& stats = benchmark.at("stats");
      if (const Json* data = stats.find("data"); data != nullptr && data->is<Json::Array>()) {
        for (const Json& seconds : data->array())
          timing.samples_us.push_back(1e6 * number_in(seconds));
      }
      if (!timing.samples_us.empty()) return;
      const auto stated_us = [&](const char* key) {
        return stats.find(key) != nullptr ? 1e6 * number_in(stats.at(key)) : NAN;
      };
      timing.moments = {1e6 * number_in(stats.at("mean")), 1e6 * number_in(stats.at("stddev")),
                        stats.at("rounds").integer(), stated_us("median"), stated_us("iqr")};
    });
  }
  return timings;
}

}  // namespace kernelproof
