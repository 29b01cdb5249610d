#include "analysis/verify/derived_figures.hpp"

#include <algorithm>
#include <cmath>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double figure_tolerance = 1e-12;

std::set<std::string> words_of(std::string_view text) {
  const std::vector<std::string> words = split(text, ' ');
  return {words.begin(), words.end()};
}

// Every version that wrote an object wrote these into it, so one that is absent was removed. A key
// that was added to an object later does not belong here.
bool is_first_key(const std::string& key) {
  static const std::set<std::string> keys = words_of(
      "format_version device settings labels status problem twins graphs gates variants baselines "
      "steps throughput paired_ratios comparisons p10 median p90 gb_per_s gflop_per_s "
      "share_of_copy question base candidate metric ratio median_interval low high verdict passed "
      "max_error tolerance_used simulated software has_reference deterministic context name "
      "real_time cpu_time time_unit timed_calls_checked tolerances weak absolute relative");
  return keys.contains(key);
}

bool is_prose(const std::string& key) {
  static const std::set<std::string> keys = words_of("reason notes warnings message report");
  return keys.contains(key);
}

// Whether the keys of the object at this place are names from the run, such as those of its twins.
bool holds_names(const JsonPath& place) {
  static const std::vector<JsonPath> patterns = [] {
    std::vector<JsonPath> all = {
        {"labels"}, {"device", "details"}, {"settings", "input"}, {"settings", "axes"}};
    for (const std::string& within_case : words_of(
             "libraries twins twins/*/own_outputs graphs gates gates/* gates/*/* variants "
             "variants/* baselines baselines/* steps steps/* throughput paired_ratios "
             "device/details problem/parameters problem/buffers proof/tolerances axes "
             "twins/*/axes best_configurations functions counters counters/* accuracy "
             "proof/stress proof/unseen_ratios memory framework_settings "
             "twins/*/changed_settings functions/*/aggregates functions/*/aggregates/*/counters")) {
      all.push_back(split("cases/*/" + within_case, '/'));
    }
    return all;
  }();
  return std::ranges::any_of(patterns, [&](const JsonPath& pattern) {
    return std::ranges::equal(
        pattern, place, [](auto& wanted, auto& key) { return wanted == "*" || wanted == key; });
  });
}

bool is_number(const Json& json) {
  return json.is<double>() || json.is<std::int64_t>() || json.is<std::nullptr_t>();
}

bool same_figure(double stored, double recomputed) {
  if (!std::isfinite(recomputed)) return !std::isfinite(stored);
  return std::abs(stored - recomputed) <= figure_tolerance * std::abs(recomputed);
}

struct FigureWalk {
  JsonPath place;
  Keys keys;
  FigureDifferences found;

  void report(const std::string& what) {
    std::string text;
    for (const std::string& key : place)
      text += text.empty() || key.starts_with('[') ? key : "." + key;
    found.differences.push_back(text + " " + what);
  }

  void objects(const Json& stored, const Json& recomputed) {
    const bool exact = keys == Keys::exact || holds_names(place);
    for (const auto& [key, value] : stored.object()) {
      place.push_back(key);
      if (const Json* expected = recomputed.find(key)) {
        if (!exact && key == "weak" && value.is<Json::Array>()) {
          if (value.array().size() != expected->array().size())
            report(fmt::format("has {} reasons, but the stored data give {}", value.array().size(),
                               expected->array().size()));
        } else if (exact || !is_prose(key)) {
          values(value, *expected);
        }
      } else if (exact) {
        report("does not follow from the stored data");
      } else {
        found.unknown_keys.insert(key);
      }
      place.pop_back();
    }
    for (const auto& [key, value] : recomputed.object()) {
      if (stored.find(key) != nullptr || !(exact || is_first_key(key))) continue;
      place.push_back(key);
      report("is missing");
      place.pop_back();
    }
  }

  void values(const Json& stored, const Json& recomputed) {
    if (stored.is<Json::Object>() && recomputed.is<Json::Object>())
      return objects(stored, recomputed);
    if (stored.is<Json::Array>() && recomputed.is<Json::Array>() &&
        stored.array().size() == recomputed.array().size()) {
      for (std::size_t i = 0; i < stored.array().size(); ++i) {
        place.push_back(fmt::format("[{}]", i));
        values(stored.array()[i], recomputed.array()[i]);
        place.pop_back();
      }
    } else if (is_number(stored) && is_number(recomputed)
                   ? !same_figure(stored.number(), recomputed.number())
                   : stored != recomputed) {
      report(fmt::format("is {:.80}, but the stored data give {:.80}", stored.brief(),
                         recomputed.brief()));
    }
  }
};

}  // namespace

FigureDifferences compare_figures(const JsonPath& place, const Json& stored, const Json& recomputed,
                                  Keys keys) {
  FigureWalk walk{place, keys, {}};
  walk.values(stored, recomputed);
  return std::move(walk.found);
}

}  // namespace kernelproof
