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

Setter set_shard(RunOptions& options) {
  return [&options](const std::string& text) {
    const auto parts = split(text, '/');
    const std::int64_t index = parse_integer(parts[0]).value_or(-1);
    const std::int64_t count = parts.size() == 2 ? parse_integer(parts[1]).value_or(0) : 0;
    if (index < 0 || index >= count || count > max_shards) {
      throw InputError(
          fmt::format("expected I/N, with I from 0 to N - 1 and N up to {}", max_shards));
    }
    options.shard_index = static_cast<int>(index);
    options.shard_count = static_cast<int>(count);
  };
}

Setter set_axis(RunOptions& options) {
  return [&options](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) throw InputError("expected NAME=V1,V2");
    std::vector<std::string>& values = options.axes[text.substr(0, equals)];
    for (const std::string& value : split(text.substr(equals + 1), ','))
      values.emplace_back(trim(value));
  };
}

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
  constexpr auto repeated = Option::Use::repeated;
  return {
      "run",
      "Gate, time and store a suite of cases",
      run_examples(workloads),
      {{"--device", "DEVICE", "auto (default), cpu, cuda[:N] or vulkan[:N]",
        set_text(options->device)},
       {"--suite", fmt::format("{}", fmt::join(suite_names(workloads), "|")),
        "The cases to run (default: quick, unless --case names some)",
        set_choice(options->suite, suite_names(workloads))},
       {"--case", "NAME", "Run this case; takes *, and may be repeated (see `list`)",
        append_to(options->cases), repeated},
       {"--variant", "NAME", "Run only this variant; takes *, and may be repeated",
        append_to(options->variants), repeated},
       {"--axis", "NAME=V1,V2", "Other values for an axis; may be repeated", set_axis(*options),
        repeated},
       {"--versus", "VARIANT", "Compare variants with this one instead of the vendor's",
        set_text(options->versus)},
       {"--label", "KEY=VALUE", "Store a label with the run; may be repeated",
        add_pair(options->labels), repeated},
       {"--input", "FILE", "Your own data: .npy, .npz, .safetensors, .h5, or raw such as .f32",
        set_text(options->input.file)},
       {"--tensor", "NAME", "Which tensor of the input, if it holds several",
        set_text(options->input.tensor)},
       {"--cols", "N", "The input's row length (default: its last axis)",
        set_integer(options->input.cols, 1)},
       {"--offsets", "FILE", "For ragged input: rows + 1 integers, rising from 0",
        set_text(options->input.offsets_file)},
       {"--keep-type", "", "Run a 16-bit input in its own type, and not in float32",
        &options->input.keep_type},
       {"--rounds", "N", "Shuffled rounds (default: 21)",
        set_integer(options->rounds, 1, max_rounds)},
       {"--max-time", "SECONDS", "Stop adding rounds to a case after this long, though not below 6",
        set_positive(options->max_time_s)},
       {"--min-time", "SECONDS", "Add rounds until a case has taken this long for each twin",
        set_positive(options->min_time_s)},
       {"--precision", "PERCENT",
        "Add rounds until each median's 95% interval is within this of it",
        set_positive(options->precision_percent)},
       {"--batch", "N", "Calls in a batch (default: up to 32, by what a call costs)",
        set_integer(options->batch, 1, max_batch)},
       {"--seed", "N", "For the fixtures and the order of the rounds (default: 1)",
        set_integer(options->seed, 0)},
       {"--threads", "N", "CPU workers (default: one per core)",
        set_integer(options->threads, 1, max_threads)},
       {"--cache", "warm|cold|both",
        "cold evicts it before each single call (default: both on a GPU, else warm)",
        set_choice(options->cache, {"warm", "cold", "both"})},
       {"--no-cupti", "", "Leave out the rounds under CUPTI", &options->no_cupti},
       {"--once", "", "Make one marked call of each twin for ncu or nsys, and time nothing",
        once.get()},
       {"--timeout", "SECONDS", "Call it a hang if one call or step takes this long (default: 600)",
        set_positive(options->timeout_s)},
       {"--strict", "", "Also exit with 1 if a proof is weak", &options->strict},
       {"--out", "DIR", "A new or empty folder for the run (default: one under results/)",
        set_text(options->out)},
       {"--tensors", "all|hashes",
        "What to store of them (default: hashes for the suite large, else all)",
        set_choice(options->tensors, {"all", "hashes"})},
       {"--shard", "I/N", "Run only share I, from 0, of N shares of the cases; see `merge`",
        set_shard(*options)},
       {"--resume", "", "Finish the run in --out, and redo what timed out or is damaged",
        &options->resume}},
      [options, once](const Program& program) {
        return *once ? run_once(program, *options) : run(program, *options);
      }};
}

}  // namespace kernelproof
