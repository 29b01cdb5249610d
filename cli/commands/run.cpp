#include <csignal>
#include <memory>

#include "analysis/views/views.hpp"
#include "cli/command.hpp"
#include "cli/text/terminal.hpp"
#include "core/system/subprocess.hpp"
#include "core/text/text.hpp"
#include "driver/plan/plan.hpp"
#include "driver/run.hpp"

namespace kernelproof {
namespace {

// Prints a run as it goes. The run matters more than its text, so it outlives its reader.
class RunPrinter {
 public:
  explicit RunPrinter(const Program& program) : program_(program) { std::signal(SIGPIPE, SIG_IGN); }

  FinishedRun perform(RunOptions options) {
    options.child = this_program();
    options.on_progress = [&](const std::string& name, double fraction) {
      bar_.update(name, fraction);
    };
    const auto on_start = [&](const StoredRun& planned, const Path& folder,
                              const std::vector<Retry>& retries) {
      advice_ = fmt::format(
          "; finished cases are kept, and the same command with `--out {} --resume` "
          "completes the run",
          folder.string());
      for (const Retry& retry : retries)
        complain(program_, fmt::format("measuring {} again, since {}", retry.name, retry.cause));
      overview_.emplace(planned.cases, planned.record.settings);
      show(header_view(planned.record, planned.cases).add(overview_->head()));
    };
    const auto on_case = [&](const CaseRecord& record, const RunRecord& run) {
      const CaseSummary summary = summarize_case(record, run.settings);
      show(overview_->rows(summary));
      details_.add(case_view(summary, run.device));
      if (!overview_->is_needed()) show(std::exchange(details_, {}));
    };
    try {
      return perform_run(program_.workloads, options, {on_start, on_case});
    } catch (const Interrupted&) {
      bar_.clear();
      complain(program_, "interrupted" + advice_);
      throw;
    } catch (const OutputError& error) {
      throw OutputError(error.what() + advice_);
    } catch (const ResourceError& error) {
      throw ResourceError(error.what() + advice_);
    }
  }

  /// Throws OutputError if any of the text was lost.
  void finish(const FinishedRun& run) {
    show(details_.gap().add(proof_view(run.stored)).add(footer_view(run.stored, run.folder)));
    if (program_.json) try_print(run.findings.added_to(run_json(run.stored, run.folder)).dump());
    if (!lost_.empty())
      throw OutputError(
          fmt::format("{}; the run itself is finished, in {}", lost_, run.folder.string()));
  }

 private:
  void show(const Document& text) {
    bar_.clear();
    if (!program_.json) try_print(text);
  }
  void try_print(const auto& text) {
    try {
      if (lost_.empty()) print(text);
    } catch (const OutputError& error) {
      lost_ = error.what();
    }
  }

  const Program& program_;
  ProgressBar bar_;

  std::optional<Overview> overview_;
  Document details_;  // They wait until the overview is whole.
  std::string advice_;
  std::string lost_;
};

Severity run(const Program& program, const RunOptions& options) {
  RunPrinter printer(program);
  const FinishedRun finished = printer.perform(options);
  printer.finish(finished);
  return conclude(program, finished.findings);
}

Severity run_once(const Program& program, RunOptions options) {
  options.child = this_program();
  const FinishedRun run = call_once(program.workloads, options);
  using Row = std::pair<std::string, TwinRecord>;
  std::vector<Row> rows;
  Json cases = Json::Object{};
  for (const CaseRecord& record : run.stored.cases) {
    for (const TwinRecord& twin : record.twins) {
      rows.emplace_back(record.name(), twin);
      cases[record.name()]["twins"][twin.name] =
          Json::Object{{"status", status_name(twin.status)}, {"reason", twin.reason}};
    }
  }
  const auto gates = [](const Row& row) {
    return status_name(row.second.status) +
           (row.second.reason.empty() ? "" : ": " + row.second.reason);
  };
  Document text;
  text.table(table_of(rows, {{"case", &Row::first, Align::left},
                             {"twin", [](const Row& row) { return row.second.name; }, Align::left},
                             {"gates", gates, Align::left}}))
      .paragraph(
          "Each twin that passed was called once more, in the NVTX range \"once\" and "
          "between cudaProfilerStart and cudaProfilerStop. Nothing was timed or stored.");
  for (const CaseRecord& record : run.stored.cases) {
    if (record.status == Status::error)
      text.paragraph(record.name() + ": " + record.reason, Style::bad);
  }
  return deliver(program, run.findings, text, Json::Object{{"cases", cases}});
}

// With the program's own cases and variants.
std::vector<std::string> run_examples(const std::vector<Workload>& workloads) {
  std::vector<std::string> examples = {"run", "run --suite full --cache cold --out results/cold"};
  if (workloads.empty()) return examples;
  const std::vector<std::string> cases = suite_cases(workloads[0].problem, "quick");
  if (!cases.empty() && !holds_functions(workloads[0])) {
    examples.push_back(
        fmt::format("run --case {} --variant {}", cases.back(), workloads[0].variants[0].name));
  }
  if (workloads[0].problem.adopt_input) examples.emplace_back("run --input logits.npy");
  return examples;
}

}  // namespace

Command run_command(const std::vector<Workload>& workloads) {
  const auto options = std::make_shared<RunOptions>();
  const auto once = std::make_shared<bool>();
  std::vector<Option> all;
  for (const RunOption& row : run_options(*options)) all.push_back(row.option);
  all.push_back({"--once", "",
                 "Make one marked call of each twin for ncu or nsys, and time nothing",
                 once.get()});
  return {"run", "Gate, time and store a suite of cases", run_examples(workloads), all,
          [options, once](const Program& program) {
            return *once ? run_once(program, *options) : run(program, *options);
          }};
}

}  // namespace kernelproof
