#include <algorithm>
#include <cmath>
#include <regex>

#include "analysis/export/export.hpp"
#include "core/axes.hpp"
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

template <class T>
std::string number_cell(const std::vector<T>& values, std::size_t round) {
  return round < values.size() && !std::isnan(values[round]) ? fmt::format("{}", values[round])
                                                             : "";
}

std::string series_cell(const Samples* samples, const std::string& name, std::size_t round) {
  const Series* series = samples != nullptr ? find_named(samples->series, name) : nullptr;
  return series != nullptr ? number_cell(series->values, round) : "";
}

// The columns that depend on the run.
struct CsvColumns {
  explicit CsvColumns(const StoredRun& run) {
    const auto add = [](std::vector<std::string>& names, const std::string& name) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    };
    for (const Metric& metric : kernelproof::metrics) {
      if (CaseRecord().requires_metric(metric)) add(metrics, metric.name);
    }
    for (const CaseRecord& record : run.cases) {
      for (const Samples& samples : record.samples) {
        for (const Series& series : samples.series) add(metrics, series.name);
      }
      for (const std::string& axis : record.problem.spec.axes) add(axes, axis);
      for (const TwinRecord& twin : record.twins) {
        for (const auto& [axis, value] : twin.axes) add(axes, axis);
      }
      for (const Samples& samples : record.counters) {
        for (const Series& series : samples.series) add(counters, series.name);
      }
    }
  }

  std::vector<std::string> metrics;
  std::vector<std::string> axes;
  std::vector<std::string> counters;
};

// The axes, the variant and the mode. A baseline has no twin.
std::string setting_cells(const CsvColumns& columns, const CaseRecord& record,
                          const TwinRecord* twin) {
  std::map<std::string, Parameter> values = twin != nullptr ? twin->axes : decltype(values){};
  for (const auto& parameter : record.problem.spec.parameters) {
    if (std::ranges::count(record.problem.spec.axes, parameter.first) > 0) values.insert(parameter);
  }
  std::string cells;
  for (const std::string& axis : columns.axes) {
    cells += ",";
    if (!values.contains(axis)) continue;
    const std::string text = parameter_text(values.at(axis));
    cells += std::holds_alternative<std::string>(values.at(axis)) ? text_cell(text) : text;
  }
  if (twin == nullptr) return cells + ",,";
  return fmt::format("{},{},{}", cells, text_cell(twin->family()),
                     record.has_gates() ? mode_name(twin->mode) : "");
}

std::string rate_cell(std::int64_t amount, const Samples& samples, std::size_t round) {
  const Series* times = find_named(samples.series, metric::device_single);
  if (amount <= 0 || times == nullptr || round >= times->values.size()) return "";
  return fmt::format("{:.6g}", static_cast<double>(amount) / times->values[round] / 1e3);
}

std::string case_rows(const CsvColumns& columns, const CaseRecord& record,
                      const std::string& labels) {
  const Case& spec = record.problem.spec;
  const std::string device = fmt::format(",{},{},{}{}", text_cell(record.device.name),
                                         record.device.simulated, record.device.software, labels);
  std::string csv;
  const auto add_rows = [&](const std::string& kind, const Samples& samples,
                            const TwinRecord* twin) {
    const std::string start =
        fmt::format("{},{},{}", text_cell(record.name()), kind, text_cell(samples.name));
    const std::string middle = device + setting_cells(columns, record, twin);
    const Samples* counters = find_named(record.counters, samples.name);
    for (std::size_t round = 0; !samples.series.empty() && round < samples.series[0].values.size();
         ++round) {
      csv += fmt::format("{},{},{}", start, round, number_cell(samples.order, round));
      for (const std::string& metric : columns.metrics)
        csv += "," + series_cell(&samples, metric, round);
      csv += fmt::format("{},{},{}", middle,
                         rate_cell(kind == "step" ? 0 : spec.bytes, samples, round),
                         rate_cell(kind == "twin" ? spec.flops : 0, samples, round));
      for (const std::string& counter : columns.counters)
        csv += "," + series_cell(counters, counter, round);
      csv += "\n";
    }
  };
  for (const Samples& samples : record.samples) {
    if (record.passes(samples.name))
      add_rows("twin", samples, find_named(record.twins, samples.name));
  }
  for (const Samples& samples : record.baselines) add_rows("baseline", samples, nullptr);
  for (const Samples& samples : record.steps) {
    if (!record.passes(samples.name)) continue;
    for (const Series& step : samples.series) {
      add_rows("step", {samples.name + "/" + step.name, {{metric::device_single, step.values}}, {}},
               find_named(record.twins, samples.name));
    }
  }
  return csv;
}

}  // namespace

std::string samples_csv(const StoredRun& run) {
  const CsvColumns columns(run);
  std::string csv = "case,kind,name,round,order";
  for (const std::string& metric : columns.metrics) csv += "," + text_cell(metric);
  csv += ",device,simulated,software";
  std::string labels;
  for (const auto& [key, value] : run.record.labels) {
    csv += "," + text_cell("label:" + key);
    labels += "," + text_cell(value);
  }
  for (const std::string& axis : columns.axes) csv += "," + text_cell("axis:" + axis);
  csv += ",variant,mode,gb_per_s,gflop_per_s";
  for (const std::string& counter : columns.counters) csv += "," + text_cell("counter:" + counter);
  csv += "\n";
  for (const CaseRecord& record : run.cases) csv += case_rows(columns, record, labels);
  return csv;
}

}  // namespace kernelproof
