#include <algorithm>
#include <regex>

#include "analysis/export/export.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// A spreadsheet reads even a quoted cell as a formula, a number, a date or a truth value, unless an
// apostrophe comes first.
std::string text_cell(const std::string& given) {
  static const std::regex not_text(
      "^[-+=@#'.$( "
      "0-9]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[-. "
      "/]?[0-9]+([-. /][0-9]+)?$",
      std::regex::icase);
  const std::string text = printable(given);
  std::string cell = std::regex_search(text.substr(0, 32), not_text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of("\",; ") == std::string::npos ? cell : '"' + cell + '"';
}

std::vector<std::string> metric_columns(const StoredRun& run) {
  std::vector<std::string> metrics(metric::usual.begin(), metric::usual.end());
  for (const CaseRecord& record : run.cases) {
    for (const Samples& samples : record.samples) {
      for (const Series& series : samples.series) {
        if (std::ranges::count(metrics, series.name) == 0) metrics.push_back(series.name);
      }
    }
  }
  return metrics;
}

template <class T>
std::string number_cell(const std::vector<T>& values, std::size_t round) {
  return round < values.size() ? fmt::format("{}", values[round]) : "";
}

}  // namespace

std::string samples_csv(const StoredRun& run) {
  const std::vector<std::string> metrics = metric_columns(run);
  std::string csv = "case,kind,name,round,order";
  for (const std::string& metric : metrics) csv += "," + text_cell(metric);
  csv += ",device,simulated,software";
  std::string labels;
  for (const auto& [key, value] : run.record.labels) {
    csv += "," + text_cell("label:" + key);
    labels += "," + text_cell(value);
  }
  csv += "\n";
  for (const CaseRecord& record : run.cases) {
    const std::string end = fmt::format(",{},{},{}{}\n", text_cell(record.device.name),
                                        record.device.simulated, record.device.software, labels);
    const auto add_rows = [&](const char* kind, const Samples& samples) {
      const std::string start =
          fmt::format("{},{},{}", text_cell(record.name()), kind, text_cell(samples.name));
      for (std::size_t round = 0;
           !samples.series.empty() && round < samples.series[0].values.size(); ++round) {
        csv += fmt::format("{},{},{}", start, round, number_cell(samples.order, round));
        for (const std::string& metric : metrics) {
          const Series* series = find_named(samples.series, metric);
          csv += "," + (series != nullptr ? number_cell(series->values, round) : "");
        }
        csv += end;
      }
    };
    for (const Samples& samples : record.samples) {
      if (record.passes(samples.name)) add_rows("twin", samples);
    }
    for (const Samples& samples : record.baselines) add_rows("baseline", samples);
    for (const Samples& samples : record.steps) {
      if (!record.passes(samples.name)) continue;
      for (const Series& step : samples.series) {
        add_rows("step",
                 {samples.name + "/" + step.name, {{metric::device_single, step.values}}, {}});
      }
    }
  }
  return csv;
}

}  // namespace kernelproof
