// nvbench's JSON. It has times in seconds, numbers as strings, and null for an empty list.
#include <set>

#include "analysis/compare/formats/result_file.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

const Json::Array& list_at(const Json& json, const char* key) {
  static const Json::Array none;
  const Json* found = json.find(key);
  return found == nullptr || found->is<std::nullptr_t>() ? none : found->array();
}

class NvbenchState {
 public:
  explicit NvbenchState(const Json& state) {
    for (const Json& summary : list_at(state, "summaries")) {
      for (const Json& datum : list_at(summary, "data"))
        values_[summary.at("tag").text() + " " + datum.at("name").text()] = datum.at("value");
    }
  }

  double number(const std::string& tag) const {
    const auto found = values_.find(tag + " value");
    return found == values_.end() ? NAN
                                  : with_context(tag, [&] { return number_in(found->second); });
  }

  // The recorded path is the one that the program was given, so the file may since have moved.
  // Samples whose mean is not the recorded one are another run's.
  std::optional<std::vector<double>> samples_us(const Path& document, const std::string& group,
                                                const Moments& moments) const {
    const auto named = values_.find(fmt::format("nv/json/bin:{}/sample_times filename", group));
    if (named == values_.end()) return std::vector<double>{};
    const Path recorded = named->second.text();
    for (const Path& path :
         {(Path(document) += "-bin") / recorded.filename(),
          document.parent_path() / recorded.parent_path().filename() / recorded.filename()}) {
      std::error_code ignored;
      if (!is_regular_file(path, ignored) ||
          std::cmp_not_equal(file_size(path, ignored), 4 * moments.count))
        continue;
      std::vector<float> seconds(moments.count);
      with_context(path.string(),
                   [&] { InputFile(path).read(0, std::as_writable_bytes(std::span(seconds))); });
      std::vector<double> samples(seconds.begin(), seconds.end());
      for (double& sample : samples) sample *= 1e6;
      if (std::abs(mean_of(samples) - moments.mean_us) <= 1e-3 * moments.mean_us) return samples;
    }
    return std::nullopt;
  }

 private:
  std::map<std::string, Json> values_;
};

void read_times(Timing& timing, Timings& timings, const Path& path, const NvbenchState& state) {
  const bool on_gpu = !std::isnan(state.number("nv/cold/sample_size"));
  const std::string group = timings.metric == "batch_time" ? "nv/batch"
                            : on_gpu                       ? "nv/cold"
                                                           : "nv/cpu_only";
  const bool by_host = timings.metric == "cpu_time" || group == "nv/cpu_only";
  const std::string prefix = group + (by_host ? "/time/cpu/" : "/time/gpu/");
  const double mean_us = 1e6 * state.number(prefix + "mean");
  const double count = state.number(group + "/sample_size");
  if (std::isnan(mean_us) || !(count >= 1 && count < 1e12)) {
    timing = {timing.name, Status::unavailable, "it has no " + timings.metric};
    return;
  }
  timing.moments = {mean_us, mean_us * state.number(prefix + "stdev/relative"),
                    static_cast<std::int64_t>(count), 1e6 * state.number(prefix + "median"),
                    1e6 * (state.number(prefix + "q3") - state.number(prefix + "q1"))};
  if (by_host && on_gpu) return;  // Only the GPU's samples are kept.
  const auto samples = state.samples_us(path, group, *timing.moments);
  if (!samples && timings.warnings.empty())
    timings.warnings.emplace_back(
        "Sample files that it names are missing or are another run's, so its summaries are used "
        "there");
  if (!samples || samples->empty()) return;
  timing.samples_us = *samples;
  timing.moments.reset();
}

}  // namespace

Timings read_nvbench(const Path& path, const Json& head, const Json::Array& benchmarks,
                     const std::string& metric) {
  Timings timings{.metric = metric.empty() ? "gpu_time" : metric};
  if (timings.metric != "gpu_time" && timings.metric != "cpu_time" &&
      timings.metric != "batch_time")
    throw InputError(
        fmt::format("it has no time called {}; choose gpu_time, cpu_time or batch_time", metric));
  std::map<std::string, std::string> models;  // By index.
  for (const Json& device : list_at(head, "devices"))
    models[device.at("id").brief()] = device.at("name").text();
  std::set<std::string> used;
  for (const Json& benchmark : benchmarks) {
    with_context("benchmark " + printable(benchmark.at("name").text()), [&] {
      for (const Json& state : list_at(benchmark, "states")) {
        Timing& timing = timings.benchmarks.emplace_back(
            Timing{benchmark.at("name").text() + "/" + state.at("name").text()});
        if (const Json* skipped = state.find("is_skipped");
            skipped != nullptr && skipped->boolean()) {
          const Json* reason = state.find("skip_reason");
          timing = {timing.name, Status::unavailable,
                    reason != nullptr ? reason->text() : "skipped"};
        } else {
          read_times(timing, timings, path, NvbenchState(state));
        }
        const Json* id = state.find("device");
        if (id == nullptr || !models.contains(id->brief())) continue;
        const std::string& model = timing.conditions["device"] = models.at(id->brief());
        used.insert(model);
        const std::string index = "Device=" + id->brief();
        if (!(state.at("name").text() + " ").starts_with(index + " ")) continue;
        timing.identity = fmt::format("{}/Device={}{}", benchmark.at("name").text(), model,
                                      state.at("name").text().substr(index.size()));
      }
    });
  }
  if (used.size() == 1) timings.conditions["device"] = *used.begin();
  return timings;
}

}  // namespace kernelproof
