// How figures are written for people, in the terminal and in the report.
#pragma once

#include <cmath>
#include <map>
#include <string>

#include "core/statistics.hpp"
#include "core/text/json.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

/// At least three significant digits, or "-" if it is not finite.
inline std::string figure(double value) {
  if (!std::isfinite(value)) return "-";
  const double size = std::abs(value);
  if (size < 0.01) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value,
                     size >= 99.95    ? 0
                     : size >= 9.995  ? 1
                     : size >= 0.9995 ? 2
                                      : 3);
}

struct TimeUnit {
  const char* name;
  double us;
};
/// The one in which this time has one to three digits before its point.
inline TimeUnit unit_for(double time_us) {
  const double size = std::abs(time_us);
  return size >= 999'500 ? TimeUnit{"s", 1e6}
         : size >= 999.5 ? TimeUnit{"ms", 1e3}
                         : TimeUnit{"\u00b5s", 1};
}

/// "158 ms".
inline std::string time_text(double time_us) {
  const TimeUnit unit = unit_for(time_us);
  return std::isfinite(time_us) ? figure(time_us / unit.us) + " " + unit.name : "-";
}

inline std::string percent_text(double share) {
  return std::isnan(share) ? "-" : fmt::format("{:.0f}%", 100 * share);
}

/// "p10/median/p90".
inline std::string spread_text(const Quantiles& value) {
  if (std::isnan(value.median)) return "-";
  if (std::isnan(value.p10))  // That is all that a file gave.
    return (value.is_mean ? "mean " : "median ") + figure(value.median);
  return fmt::format("{}/{}/{}", figure(value.p10), figure(value.median), figure(value.p90));
}

/// The same in the median's unit, and with it.
inline std::string time_spread_text(const Quantiles& time_us) {
  if (std::isnan(time_us.median)) return "-";
  const auto [name, us] = unit_for(time_us.median);
  return spread_text({time_us.p10 / us, time_us.median / us, time_us.p90 / us}) + " " + name;
}

/// "1.25x (1.22-1.27)". A `?` marks a ratio of too few rounds for an interval.
inline std::string speed_up_text(double ratio, const std::optional<Interval>& interval) {
  if (std::isnan(ratio)) return "-";
  const auto text = [](double value) {
    return value < 0.1 ? fmt::format("{:.2g}", value) : fmt::format("{:.2f}", value);
  };
  if (!interval) return fmt::format("?{}x", text(ratio));
  return fmt::format("{}x ({}-{})", text(ratio), text(interval->low), text(interval->high));
}

/// Its two ends, or null.
inline Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json(Json::Array{interval->low, interval->high}) : Json();
}

/// "key=value, key=value".
inline std::string labels_text(const std::map<std::string, std::string>& labels) {
  std::string text;
  for (const auto& [key, value] : labels)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", key, value);
  return text;
}

}  // namespace kernelproof
