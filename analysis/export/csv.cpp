#include <algorithm>
#include <cmath>
#include <regex>
#include <set>

#include "analysis/export/export.hpp"
#include "analysis/summary/summary.hpp"
#include "core/text/text.hpp"
#include "store/run/record_fields.hpp"

namespace kernelproof {
namespace {

// A spreadsheet reads even a quoted cell as a formula, a number, a date or a truth value, unless an
// apostrophe comes first.
std::string text_cell(const std::string& given) {
  static const std::regex not_text(
      "^[-+=@#'.$( 0-9]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
      "[a-z]{0,6}[-. /]?[0-9]+([-. /][0-9]+)?$",
      std::regex::icase);
  const std::string text = printable(given);
  std::string cell = std::regex_search(text.substr(0, 32), not_text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of("\",; ") == std::string::npos ? cell : '"' + cell + '"';
}

// One round of a twin, a baseline or a step.
struct SampleRow {
  const CaseRecord* record;
  std::string kind;
  const Samples* samples;
  const TwinRecord* twin;  // Null for a baseline.
  std::size_t round;
  bool has_rates;
};
using Getter = std::function<Json(const SampleRow&)>;

Json value_in(const Samples* samples, const std::string& name, std::size_t round) {
  const Series* series = samples != nullptr ? find_named(samples->series, name) : nullptr;
  return series != nullptr && round < series->values.size() ? Json(series->values[round]) : Json();
}

Json axis_value(const SampleRow& row, const std::string& axis) {
  const Case& spec = row.record->problem.spec;
  if (row.twin != nullptr && row.twin->axes.contains(axis)) return to_json(row.twin->axes.at(axis));
  const bool has_axis = std::ranges::count(spec.axes, axis) > 0 && spec.parameters.contains(axis);
  return has_axis ? to_json(spec.parameters.at(axis)) : Json();
}

Json rate_of(std::int64_t amount, const SampleRow& row) {
  const double time_us = value_in(row.samples, metric::device_single, row.round).number();
  return amount > 0 && row.has_rates ? Json(static_cast<double>(amount) / time_us / 1e3) : Json();
}

std::vector<std::pair<std::string, Getter>> sample_columns(const StoredRun& run) {
  std::vector<std::pair<std::string, Getter>> columns = {
      {"case", [](auto& row) { return row.record->name(); }},
      {"kind", &SampleRow::kind},
      {"name", [](auto& row) { return row.samples->name; }},
      {"round", [](auto& row) { return row.samples->series.empty() ? Json() : Json(row.round); }},
      {"order", [](auto& row) {
         return row.round < row.samples->order.size() ? Json(row.samples->order[row.round])
                                                      : Json();
       }}};
  std::set<std::string> titles;
  const auto add = [&](const std::string& title, Getter getter) {
    if (titles.insert(title).second) columns.emplace_back(title, std::move(getter));
  };
  const auto add_metric = [&](const std::string& name) {
    add(name, [name](auto& row) { return value_in(row.samples, name, row.round); });
  };
  const auto add_axis = [&](const std::string& axis) {
    add("axis:" + axis, [axis](auto& row) { return axis_value(row, axis); });
  };
  for (const Metric& metric : metrics) {
    if (CaseRecord().requires_metric(metric)) add_metric(metric.name);
  }
  for (const CaseRecord& record : run.cases) {
    for (const Samples& samples : record.samples) {
      for (const Series& series : samples.series) add_metric(series.name);
    }
  }
  add("device", [](auto& row) { return row.record->device.name; });
  add("simulated", [](auto& row) { return row.record->device.simulated; });
  add("software", [](auto& row) { return row.record->device.software; });
  for (const auto& label : run.record.labels)
    add("label:" + label.first, [label](auto&) { return label.second; });
  for (const CaseRecord& record : run.cases) {
    for (const std::string& axis : record.problem.spec.axes) add_axis(axis);
    for (const TwinRecord& twin : record.twins) {
      for (const auto& axis : twin.axes) add_axis(axis.first);
      if (!twin.computes_in.empty())
        add("computes_in",
            [](auto& row) { return row.twin ? Json(row.twin->computes_in) : Json(); });
    }
  }
  add("variant", [](auto& row) { return row.twin ? Json(row.twin->family()) : Json(); });
  add("mode", [](auto& row) {
    return row.twin && row.record->has_gates() ? to_json(row.twin->mode) : Json();
  });
  add("gb_per_s", [](auto& row) {
    return rate_of(row.kind == "step" ? 0 : row.record->problem.spec.bytes, row);
  });
  add("gflop_per_s", [](auto& row) {
    return rate_of(row.kind == "twin" ? row.record->problem.spec.flops : 0, row);
  });
  for (const CaseRecord& record : run.cases) {
    for (const Samples& samples : record.counters) {
      for (const Series& series : samples.series) {
        add("counter:" + series.name, [name = series.name](auto& row) {
          return value_in(find_named(row.record->counters, row.samples->name), name, row.round);
        });
      }
    }
  }
  return columns;
}

std::pair<Status, std::string> status_of(const SampleRow& row) {
  if (row.record->status == Status::error) return {Status::error, row.record->reason};
  return row.twin ? std::pair(row.twin->status, row.twin->reason)
                  : std::pair(Status::pass, std::string());
}

// A graph twin counts only if it failed by itself.
bool lacks_time(const CaseRecord& record, const TwinRecord& twin) {
  if (twin.mode == Mode::stream)
    return record.status == Status::error || twin.status != Status::pass;
  const TwinRecord* stream = find_named(record.twins, twin_name(twin.variant, Mode::stream));
  return twin.status == Status::fail && (stream == nullptr || twin.reason != stream->reason) &&
         record.gates.contains(twin.name);
}

std::string csv_cell(const Json& value) {
  if (value.is<std::string>()) return text_cell(value.text());
  if (value.is<bool>() || value.is<std::int64_t>()) return value.brief();
  return std::isnan(value.number()) ? "" : fmt::format("{}", value.number());
}

}  // namespace

void list_samples(const StoredRun& run, bool with_status,
                  const std::function<void(const Json::Array&)>& on_row) {
  auto columns = sample_columns(run);
  if (with_status) {
    columns.emplace_back("status", [](auto& row) { return to_json(status_of(row).first); });
    columns.emplace_back("reason", [](auto& row) { return status_of(row).second; });
  }
  Json::Array cells;
  for (const auto& column : columns) cells.emplace_back(column.first);
  on_row(cells);
  const auto add_row = [&](const SampleRow& row) {
    std::ranges::transform(columns, cells.begin(),
                           [&](auto& column) { return column.second(row); });
    on_row(cells);
  };
  for (const CaseRecord& record : run.cases) {
    const CaseSummary summary = summarize_case(record, run.record.settings);
    const auto add_rows = [&](const char* kind, const Samples& samples, const std::string& twin) {
      SampleRow row{&record,  kind,
                    &samples, find_named(record.twins, twin),
                    0,        !summary.withholds_rates(twin)};
      if (!twin.empty() && !record.passes(twin)) return;
      for (; !samples.series.empty() && row.round < samples.series[0].values.size(); ++row.round)
        add_row(row);
    };
    for (const Samples& samples : record.samples) add_rows("twin", samples, samples.name);
    for (const TwinRecord& twin : record.twins) {
      const Samples none{twin.name};
      if (with_status && lacks_time(record, twin))
        add_row({&record, "twin", &none, &twin, 0, false});
    }
    for (const Samples& samples : record.baselines) add_rows("baseline", samples, "");
    for (const Samples& samples : record.steps) {
      for (const Series& step : samples.series)
        add_rows("step", {samples.name + "/" + step.name, {{metric::device_single, step.values}}},
                 samples.name);
    }
  }
}

std::string samples_csv(const StoredRun& run) {
  std::string csv;
  list_samples(run, false, [&](const Json::Array& cells) {
    for (const Json& cell : cells) csv += csv_cell(cell) + ",";
    csv.back() = '\n';
  });
  return csv;
}

}  // namespace kernelproof
