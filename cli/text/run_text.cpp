#include "cli/text/run_text.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/summary/case_table.hpp"
#include "analysis/summary/figures.hpp"
#include "cli/text/overview_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "driver/devices.hpp"
#include "store/flat/flat_layout.hpp"

namespace kernelproof {
namespace {

using Row = std::vector<Cell>;

std::string metric_text(const TimingSummary* timing, std::string_view metric) {
  const MetricSummary* found = timing != nullptr ? find_named(timing->metrics, metric) : nullptr;
  return found != nullptr ? spread_text(found->value) : "-";
}

Cell status_cell(Status status) {
  if (status == Status::pass) return {"pass", Style::good};
  if (status == Status::unavailable) return {"n/a", Style::warning};
  return {status == Status::fail ? "FAIL" : "ERROR", Style::bad};
}

std::string timing_table(const CaseSummary& summary) {
  const CaseTable table = case_table(summary);
  Table rows = {{{"variant"}, {"gates"}}};
  for (const std::string& title : table.titles) rows[0].push_back({title});
  for (const CaseRow& given : table.rows) {
    Row& row =
        rows.emplace_back(Row{{given.name}, given.status ? status_cell(*given.status) : Cell{}});
    for (const std::string& cell : given.cells) row.push_back({cell});
    if (given.cells.empty()) row.push_back({"not timed"});
  }
  if (summary.twins.empty()) rows.erase(rows.begin());
  return table_text(rows, "ll" + std::string(table.titles.size(), 'r'));
}

std::string functions_text(const CaseSummary& summary) {
  const CaseTable table = function_table(summary);
  Table rows = {{{"benchmark"}}};
  for (const std::string& title : table.titles) rows[0].push_back({title});
  for (const CaseRow& given : table.rows) {
    Row& row = rows.emplace_back(Row{{given.name}});
    for (const std::string& cell : given.cells) row.push_back({cell});
    if (given.cells.empty()) row.push_back({"not timed"});
  }
  return table_text(rows, "lrrl") + wrapped(table.footnote, 2, 4);
}

std::string ways_text(const CaseSummary& summary) {
  const CaseTable table = ways_table(summary);
  if (table.rows.empty()) return "";
  Table rows = {{{"on the device"}}};
  for (const std::string& title : table.titles) rows[0].push_back({title});
  for (const CaseRow& given : table.rows) {
    Row& row = rows.emplace_back(Row{{given.name}});
    for (const std::string& cell : given.cells) row.push_back({cell});
  }
  return table_text(rows, "l" + std::string(table.titles.size(), 'r')) +
         (table.footnote.empty() ? "" : wrapped(table.footnote, 2, 4));
}

std::string steps_table(const CaseSummary& summary) {
  Table rows;
  for (const TimingSummary& twin : summary.steps) {
    rows.push_back({{"steps of " + twin.name}, {"device p10/med/p90"}});
    double total_us = 0;
    for (const MetricSummary& step : twin.metrics) {
      rows.push_back({{"  " + step.name}, {spread_text(step.value)}});
      total_us += step.value.median;
    }
    rows.push_back({{"  sum of medians"}, {figure(total_us)}});
  }
  return table_text(rows, "lr");
}

bool lack_graphs_alike(const CaseRecord& record) {
  return record.twins.size() > 2 && record.has_gates() &&
         std::ranges::all_of(record.twins, [&](const TwinRecord& twin) {
           return twin.mode == Mode::stream
                      ? twin.status == Status::pass
                      : twin.status == Status::unavailable && twin.reason == record.twins[1].reason;
         });
}

// Why twins have no time. A reason that both twins share is given once, for the variant.
std::string reasons_text(const CaseRecord& record) {
  std::string text;
  if (record.status == Status::error) text += styled(wrapped(record.reason, 2, 4), Style::bad);
  const bool lacks_graphs = lack_graphs_alike(record);
  if (lacks_graphs)
    text += wrapped("There are no graph twins: " + record.twins[1].reason + ".", 2, 4);
  for (const TwinRecord& twin : record.twins) {
    if (twin.status == Status::pass) continue;
    if (record.status == Status::error &&
        (twin.status == Status::unavailable || twin.name == record.culprit)) {
      continue;
    }
    const Mode other = twin.mode == Mode::stream ? Mode::graph : Mode::stream;
    const TwinRecord* sibling = find_named(record.twins, twin_name(twin.variant, other));
    const bool shared = sibling != nullptr && sibling->reason == twin.reason;
    if (shared && twin.mode == Mode::graph) continue;
    if (lacks_graphs && twin.mode == Mode::graph) continue;
    const FunctionRecord* function = find_named(record.functions, twin.name);
    const bool failed = twin.status == Status::fail;
    const char* outcome = failed                ? "failed"
                          : function == nullptr ? "is unavailable"
                          : function->is_error  ? "reported an error"
                                                : "was skipped";
    text += styled(
        wrapped(fmt::format("{} {}: {}", shared ? twin.variant : twin.name, outcome, twin.reason),
                2, 4),
        failed ? Style::bad : Style::plain);
  }
  return text;
}

// What the gates found in fixture 0. A report that several twins share is given once.
std::string reports_text(const CaseRecord& record) {
  std::string text;
  std::vector<std::string> shown = {""};
  for (const TwinRecord& twin : record.twins) {
    for (const GateRecord& gate : record.gates_of(twin.name, 0)) {
      if (std::ranges::count(shown, gate.finding.report) > 0) continue;
      Table rows;
      std::size_t columns = 1;
      for (const std::string& line : split(shown.emplace_back(gate.finding.report), '\n')) {
        Row& row = rows.emplace_back();
        for (const std::string& cell : split(line, '\t')) row.push_back({cell});
        columns = std::max(columns, row.size());
      }
      text += wrapped(fmt::format("gate {}, of {}:", gate.name, twin.variant), 2, 4) +
              table_text(rows, std::string(columns, 'l'));
    }
  }
  return text;
}

std::string case_title(const CaseSummary& summary) {
  const CaseRecord& record = *summary.record;
  std::vector<std::string> remarks;
  if (record.device.simulated) remarks.emplace_back("simulated: true");
  if (record.device.software) remarks.emplace_back("software device");
  if (!weak_points(record).empty() && record.has_gates()) remarks.emplace_back("weak proof");
  if (record.fits_in_cache) remarks.emplace_back("fits in cache");
  if (record.stopped_by != Stop::rounds) remarks.push_back(count_of(summary.rounds, "round"));
  if (const TimingSummary* wait = find_named(summary.baselines, baseline::empty_sync))
    remarks.push_back(fmt::format("{} {}", wait->name, figure(wait->median(metric::host_single))));
  const Cell status =
      !record.has_gates() && record.status == Status::pass
          ? Cell{"unchecked", Style::warning}
          : status_cell(record.is_unavailable() ? Status::unavailable : record.status);
  return fmt::format("{}  {}{}\n", styled(printable(record.name()), Style::bold),
                     styled(status.text, status.style),
                     remarks.empty() ? "" : fmt::format("  ({})", list_text(remarks)));
}

std::string digest_text(const StoredRun& run) {
  if (run.changed_files.empty()) return fmt::format("digest  {}\n", run.digest);
  return styled("digest  none, since files have changed\n", Style::bad);
}

// Every metric, and the paired ratios.
std::string flat_text(const StoredRun& run) {
  std::string text =
      wrapped("device  " + device_text(run.record.device), 0, 8) +
      "times   microseconds per call, as p10/median/p90; \u2248 marks a ratio within the noise\n";
  for (const CaseRecord& record : run.cases) {
    const CaseSummary summary = summarize_case(record, run.record.settings);
    text += "\n" + styled(printable(record.name()), Style::bold) + "\n";
    if (summary.twins.empty()) text += "  It has no samples.\n";
    if (summary.twins.empty()) continue;
    Table rows = {{{"twin"}}};
    for (const char* metric : flat_metrics) rows[0].push_back({metric});
    for (const auto* timings : {&summary.twins, &summary.baselines}) {
      for (const TimingSummary& timing : *timings) {
        Row& row = rows.emplace_back(Row{{timing.name}});
        for (const char* metric : flat_metrics) row.push_back({metric_text(&timing, metric)});
      }
    }
    for (const Comparison& pair : summary.comparisons) {
      rows.push_back({{pair.candidate->variant + " stream/graph"},
                      {(pair.verdict == Verdict::same ? "\u2248" : "") + spread_text(pair.ratio)},
                      {},
                      {},
                      {}});
    }
    text += table_text(rows, "lrrrr");
    for (const std::string& sentence : verdict_sentences(summary)) text += wrapped(sentence, 2, 4);
    for (const std::string& note : case_notes(summary)) text += note_text(note);
  }
  text += "\nThe flat layout records no gate results; `verify` recomputes them.\n";
  return run.digest.empty() ? text : text + digest_text(run);
}

std::vector<std::string> missing_cases(const StoredRun& run) {
  std::set<std::string> present;
  for (const CaseRecord& record : run.cases) present.insert(record.name());
  std::vector<std::string> missing = run.record.planned_cases;
  std::erase_if(missing, [&](const std::string& name) { return present.contains(name); });
  return missing;
}

}  // namespace

std::string statement_text(const ProofStatement& statement) {
  const auto line = [](const char* label, const std::vector<std::string>& phrases) {
    return phrases.empty()
               ? ""
               : wrapped(fmt::format("{:<10} {}", label, fmt::join(phrases, "; ")), 0, 11);
  };
  return line("proved", statement.proved) + line("not proved", statement.not_proved);
}

std::string proof_text(const StoredRun& run) {
  if (!run.changed_files.empty()) {
    return styled(wrapped(changed_warning(run.changed_files), 0, 0), Style::bad) +
           statement_text({{"nothing, since files have changed"}, {}});
  }
  ProofTally tally;
  tally.add(run);
  return statement_text(tally.statement());
}

std::string header_text(const RunRecord& record) {
  const Settings& settings = record.settings;
  std::string text = wrapped(
      fmt::format("device  {}: {}", device_label(record.device), device_text(record.device)), 0, 8);
  text += wrapped("chosen  " + record.device_reason, 0, 8);
  text += wrapped(
      fmt::format(
          "rounds  {}{}{}, shuffled by seed {}, with a {} cache", settings.rounds,
          settings.precision_percent > 0
              ? fmt::format(" or more, for a precision of {:g}%", settings.precision_percent)
          : settings.min_time_s > 0 ? " or more"
                                    : "",
          settings.max_time_s > 0 ? fmt::format(", within {:g} s a case", settings.max_time_s) : "",
          settings.seed, settings.also_cold ? "warm and a cold" : settings.cache),
      0, 8);
  if (record.planned_cases != std::vector<std::string>{"google-benchmark"})
    text += wrapped(fmt::format("times   in microseconds per call; {}", case_table_legend), 0, 8);
  for (const auto& [name, reason] : record.left_out)
    text += wrapped("skipped " + printable(reason), 0, 8);
  if (record.shard.count > 1) {
    text += fmt::format("shard   {}/{}: {} of {} cases\n", record.shard.index, record.shard.count,
                        record.planned_cases.size(), record.shard.sweep_cases.size());
  }
  if (!record.labels.empty()) text += wrapped("labels  " + labels_text(record.labels), 0, 8);
  return text;
}

std::string case_text(const CaseRecord& record, const RunRecord& run) {
  const CaseSummary summary = summarize_case(record, run.settings);
  std::string text = "\n" + case_title(summary);
  if (is_other_device(record.device, run.device))
    text += note_text("this case ran on " + device_text(record.device));
  if (record.status != Status::error)
    text += !record.has_gates() ? functions_text(summary)
                                : timing_table(summary) + ways_text(summary) + steps_table(summary);
  text += reports_text(record) + reasons_text(record);
  if (const std::string weak = weak_sentence(record); !weak.empty() && record.has_gates())
    text += styled(wrapped(weak, 2, 4), Style::warning);
  for (const std::string& sentence : verdict_sentences(summary)) text += wrapped(sentence, 2, 4);
  for (const std::string& note : case_notes(summary)) text += note_text(note);
  return text;
}

std::string footer_text(const StoredRun& run, const Path& folder) {
  std::vector<std::string> failed;
  for (const CaseRecord& record : run.cases) {
    if (record.status != Status::pass) failed.push_back(record.name());
  }
  std::string text;
  if (!failed.empty()) text += styled(wrapped("failed  " + list_text(failed), 0, 8), Style::bad);
  const auto is_other = [&](const CaseRecord& record) {
    return is_other_device(record.device, run.record.device);
  };
  if (std::ranges::any_of(run.cases, is_other))
    text += styled("devices are mixed: compare times only within a case\n", Style::warning);
  text += fmt::format("run     {}\n", printable(folder.string()));
  if (!run.digest.empty()) return text + digest_text(run);
  return text +
         styled(wrapped(fmt::format("The run is unfinished (cases missing: {}). Repeat its command "
                                    "with --resume and this folder as --out.",
                                    list_text(missing_cases(run))),
                        0, 0),
                Style::warning);
}

Json run_document(const StoredRun& run, const Path& folder) {
  Json document = summary_json(run);
  document["folder"] = folder.string();
  document["digest"] = run.digest.empty() || !run.changed_files.empty() ? Json() : Json(run.digest);
  document["changed_cases"] = to_json(run.changed);
  document["changed_files"] = to_json(run.changed_files);
  document["missing_cases"] = to_json(missing_cases(run));
  return document;
}

int run_exit_code(const StoredRun& run) {
  return run.all_pass() ? exit_code::ok : exit_code::failed;
}

std::string run_text(const StoredRun& run, const Path& folder) {
  if (run.flat) return proof_text(run) + "\n" + flat_text(run);
  const Overview overview(run.cases, run.record.settings);
  std::string text = proof_text(run) + "\n" + header_text(run.record) + overview_head(overview);
  for (const CaseRecord& record : run.cases)
    text += overview_rows(overview, summarize_case(record, run.record.settings));
  for (const CaseRecord& record : run.cases) text += case_text(record, run.record);
  return text + "\n" + footer_text(run, folder);
}

int print_run(const Program& program, const StoredRun& run, const Path& folder) {
  print(program.json ? run_document(run, folder).dump() : run_text(run, folder));
  return run_exit_code(run);
}

}  // namespace kernelproof
