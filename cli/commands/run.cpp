#include <algorithm>
#include <csignal>
#include <memory>

#include "cli/text/overview_text.hpp"
#include "cli/text/run_text.hpp"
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
    const auto on_start = [&](const RunRecord& record, const Path& folder,
                              const std::vector<Retry>& retries) {
      advice_ = fmt::format(
          "; finished cases are kept, and the same command with `--out {} --resume` "
          "completes the run",
          folder.string());
      for (const Retry& retry : retries)
        complain(program_, fmt::format("measuring {} again, since {}", retry.name, retry.cause));
      show(header_text(record));
      settings_ = record.settings;
    };
    const auto on_plan = [&](const std::vector<CaseRecord>& cases) {
      overview_.emplace(cases, settings_);
      show(overview_head(*overview_));
    };
    const auto on_case = [&](const CaseRecord& record, const RunRecord& run) {
      if (!program_.json && !overview_->columns().empty()) {
        show(overview_rows(*overview_, summarize_case(record, run.settings)));
        details_ += case_text(record, run);
      } else {
        show(case_text(record, run));
      }
    };
    try {
      return perform_run(program_.workloads, options, {on_start, on_case, on_plan});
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
  void conclude(const FinishedRun& run) {
    bar_.clear();
    try_print(program_.json
                  ? run_document(run.stored, run.folder).dump()
                  : details_ + "\n" + proof_text(run.stored) + footer_text(run.stored, run.folder));
    if (!lost_.empty())
      throw OutputError(
          fmt::format("{}; the run itself is finished, in {}", lost_, run.folder.string()));
  }

 private:
  void show(const std::string& text) {
    bar_.clear();
    if (!program_.json) try_print(text);
  }
  void try_print(const std::string& text) {
    try {
      if (lost_.empty()) print(text);
    } catch (const OutputError& error) {
      lost_ = error.what();
    }
  }

  const Program& program_;
  ProgressBar bar_;
  Settings settings_;
  std::optional<Overview> overview_;
  std::string details_;  // They wait until the overview is whole.
  std::string advice_;
  std::string lost_;
};

int run(const Program& program, const RunOptions& options) {
  RunPrinter printer(program);
  const FinishedRun finished = printer.perform(options);
  printer.conclude(finished);
  if (std::ranges::count(finished.stored.cases, Fault::mistake, &CaseRecord::fault) > 0)
    return exit_code::usage;
  if (options.strict && has_weak_proof(finished.stored)) {
    complain(program, "a proof is weak, which --strict does not allow");
    return exit_code::failed;
  }
  return run_exit_code(finished.stored);
}

int run_once(const Program& program, RunOptions options) {
  options.child = this_program();
  Table rows = {{{"case"}, {"twin"}, {"gates"}}};
  Json cases = Json::Object{};
  bool failed = false;
  for (const auto& [name, twins] : call_once(program.workloads, options)) {
    for (const TwinRecord& twin : twins) {
      failed |= twin.status == Status::fail;
      rows.push_back(
          {{name},
           {twin.name},
           {status_name(twin.status) + (twin.reason.empty() ? "" : ": " + twin.reason)}});
      cases[name]["twins"][twin.name] =
          Json::Object{{"status", status_name(twin.status)}, {"reason", twin.reason}};
    }
  }
  print(
      program.json
          ? Json(Json::Object{{"cases", cases}}).dump()
          : table_text(rows, "lll") +
                wrapped(
                    "Each twin that passed was called once more, in the NVTX range \"once\" and "
                    "between cudaProfilerStart and cudaProfilerStop. Nothing was timed or stored.",
                    0, 0));
  return failed ? exit_code::failed : exit_code::ok;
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
