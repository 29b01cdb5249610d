// Runs workloads from a program of your own, with no command line, and gives the result as data.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof {

/// Data of your own, in place of the seeded fixture 0.
struct InputOptions {
  std::string file;  ///< Empty if the run uses seeded data only.
  std::string tensor;
  std::int64_t cols = 0;
  std::string offsets_file;
  bool keep_type = false;
};

/// How to start a process that calls `serve_if_child` with the same workloads.
struct ChildCommand {
  std::vector<std::string> words;  ///< Its arguments, beginning with its name.
  std::string file;  ///< What to execute; if empty, the first word, looked up in PATH.
};
/// This program again, with the same arguments.
ChildCommand this_program();
/// If this process was started as such a child, this does its work and exits. Else it returns.
void serve_if_child(const std::vector<Workload>& workloads);

/// Each is the option of `kernelproof run` that has its name. A 0 leaves the choice to the harness.
struct RunOptions {
  std::string device = "auto";
  std::string suite;
  std::vector<std::string> cases;
  std::vector<std::string> variants;
  std::string versus;
  std::map<std::string, std::string> labels;
  InputOptions input;
  int rounds = 21;
  double max_time_s = 0;
  double precision_percent = 0;
  int batch = 0;
  std::int64_t seed = 1;
  int threads = 0;
  std::string cache;       ///< "warm", "cold" or "both"; if empty, both on a GPU and else warm.
  double timeout_s = 600;  ///< It needs a `child`.
  std::string out;
  int shard_index = 0;
  int shard_count = 0;
  bool resume = false;

  /// With this, each case gets a process, so that a crash or a hang costs one case. Without it, all
  /// run in the calling thread, and have no CUPTI times.
  std::optional<ChildCommand> child;
  /// Called between rounds, with the share of the whole run that is done. What it throws ends the
  /// run, whose finished cases are kept.
  std::function<void(const std::string& case_name, double fraction)> on_progress;
  bool strict = false;
  bool no_cupti = false;
  /// "all", "small" or "hashes"; if empty, hashes for the suite "large" and else all.
  std::string tensors;
  std::map<std::string, std::vector<std::string>> axes;  ///< Other values, by the axis's name.
  double min_time_s = 0;
  bool no_stress = false;
  int processes = 1;  ///< More need a `child`.
  int repetitions = 1;
};

struct MetricResult {
  double p10_us = 0;
  double median_us = 0;
  double p90_us = 0;
  std::vector<double> samples_us;  ///< One for each round.
};

struct TwinResult {
  std::string variant;
  bool graph = false;
  bool passed = false;
  bool unavailable = false;  ///< It cannot run here, which is no failure.
  std::string reason;        ///< Why it did not pass.
  std::map<std::string, MetricResult>
      metrics;  ///< By names such as "device_single_us", if it passed.
};

struct CaseResult {
  std::string name;
  bool passed = false;
  std::string reason;
  std::map<std::string, TwinResult> twins;  ///< By names such as "fused_graph".
  std::vector<std::string> notes;           ///< What a reader of the times should know.
  std::vector<std::string> weak;            ///< Why its proof is weak; empty if it is not.
  std::map<std::string, Parameter> axes;
  std::map<std::string, std::string> best;  ///< The best configuration of each variant with axes.
};

/// Its number is the exit code that it leads to.
enum class Severity { warning, failure, error, unavailable };

/// An entry of `findings` in a command's JSON.
struct RunFinding {
  std::string kind;  ///< Such as "failed", "weak_proof" or "nothing_timed".
  Severity severity = Severity::warning;
  std::string subject;  ///< A case, a benchmark or a file; empty if it concerns the whole.
  std::string message;

  bool operator==(const RunFinding&) const = default;
};

struct RunResult {
  bool ok = false;  ///< Whether `exit_code` is 0.
  std::string folder;
  std::string digest;
  std::vector<CaseResult> cases;
  std::string summary_json;  ///< The text of the run's summary.json, which has every figure.
  int exit_code = 0;         ///< What `kernelproof run` would exit with.
  std::vector<RunFinding> findings;  ///< All that decided it, and the warnings.
};

/// Gates, times and stores the cases. A wrong kernel is a result. A wrong call throws InputError,
/// OutputError or ResourceError. Only one run may be under way in a process.
RunResult run_workloads(const std::vector<Workload>& workloads, const RunOptions& options = {});

}  // namespace kernelproof
