#include <algorithm>
#include <memory>

#include "cli/text/run_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/system/subprocess.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "driver/children/jobs.hpp"
#include "driver/provenance.hpp"
#include "driver/seal.hpp"
#include "store/run/case_file.hpp"

namespace kernelproof {
namespace {

constexpr int max_rounds = 100'000;
constexpr int max_batch = 100'000;
constexpr int max_threads = 1024;
constexpr int max_shards = 100'000;

struct RunOptions {
  RunRequest request;
  std::map<std::string, std::string> labels;
  std::string out;
  bool resume = false;
  std::optional<Shard> shard;
};

Setter set_shard(std::optional<Shard>& shard) {
  return [&shard](const std::string& text) {
    const auto parts = split(text, '/');
    const std::int64_t index = parse_integer(parts[0]).value_or(-1);
    const std::int64_t count = parts.size() == 2 ? parse_integer(parts[1]).value_or(0) : 0;
    if (index < 0 || index >= count || count > max_shards) {
      throw InputError(
          fmt::format("expected I/N, with I from 0 to N - 1 and N up to {}", max_shards));
    }
    shard = {static_cast<int>(index), static_cast<int>(count), {}};
  };
}

void check_combination(const RunOptions& options) {
  const InputOptions& input = options.request.input;
  if (options.resume && options.out.empty()) {
    throw InputError("--resume needs --out, to name the run's folder");
  }
  if (input.file.empty() &&
      (input.cols > 0 || !input.offsets_file.empty() || !input.tensor.empty())) {
    throw InputError("--cols, --offsets and --tensor describe an --input, but none is given");
  }
  if (input.cols > 0 && !input.offsets_file.empty()) {
    throw InputError("--cols and --offsets both say where rows end; give one of them");
  }
  if (!options.request.suite.empty() && !input.file.empty()) {
    throw InputError("--suite and --input both say what to run; give one of them");
  }
}

void check_output_folder(const RunOptions& options) {
  const RunFolder folder(options.out);
  if (!folder.holds_anything() || (options.resume && folder.is_started())) return;
  throw OutputError(fmt::format("--out {}: the folder is not empty{}", options.out,
                                folder.is_started()
                                    ? "; name a new one, or add --resume to finish its run"
                                    : " and holds no run; name a new one"));
}

// Cases measured under other conditions do not belong in one run.
void check_same_run(const RunRecord& stored, const RunRecord& wanted, const Path& folder) {
  const auto essentials = [&](const RunRecord& record) {
    Json json = encode(record.settings);
    json["cases"] = to_json(record.planned_cases);
    json["labels"] = to_json(record.labels);
    json["shard"] = fmt::format("{}/{}", record.shard.index, record.shard.count);
    json["binary's SHA-256"] = record.binary_sha256;
    json["backend"] = record.device.backend;
    if (wanted.shard.sweep_cases.empty()) {  // A requeued shard may land on any node.
      json["device"] = record.device.name;
      json["threads"] = record.device.threads;
    }
    return json;
  };
  const std::string differences = describe_differences(essentials(stored), essentials(wanted));
  if (differences.empty()) return;
  throw InputError(fmt::format("cannot resume {}: it needs the same settings and binary ({})",
                               folder.string(), differences));
}

// Keeps only the shard's own cases.
RunRecord describe_run(const RunOptions& options, std::vector<PlannedCase>& cases) {
  const Settings& settings = options.request.settings;
  const DeviceRequest request = parse_device_request(settings.device);
  const DeviceChoice device = choose_device(
      request, find_devices(request.backend, settings.threads), wanted_backends(cases, settings));
  RunRecord record = collect_provenance();
  if (options.shard) {
    record.shard = *options.shard;
    for (const PlannedCase& planned : cases) record.shard.sweep_cases.push_back(planned.spec.name);
    cases = shard_of(cases, record.shard.index, record.shard.count);
  }
  for (const PlannedCase& planned : cases) require_memory(planned, settings, device.info);
  record.settings = settings;
  record.labels = options.labels;
  record.device = device.info;
  record.device_reason = device.reason;
  for (const PlannedCase& planned : cases) record.planned_cases.push_back(planned.spec.name);
  return record;
}

int run_missing_cases(const Program& program, const RunRequest& request,
                      const std::vector<PlannedCase>& cases, const RunFolder& folder,
                      const RunRecord& record) {
  double total_cost = 0;
  for (const PlannedCase& planned : cases) {
    if (!folder.has_case(planned.spec.name)) total_cost += cost_of(planned);
  }
  int code = exit_code::ok;
  double done_cost = 0;
  const ProgressBar bar;
  for (const PlannedCase& planned : cases) {
    const std::string& name = planned.spec.name;
    if (!folder.has_case(name) && !folder.is_finished()) {
      const auto on_progress = [&](double fraction) {
        bar.update(name, (done_cost + fraction * cost_of(planned)) / total_cost);
      };
      on_progress(0);
      folder.discard_case(name);
      if (!run_case(planned, request, record.device, folder, on_progress)) code = exit_code::usage;
      done_cost += cost_of(planned);
      bar.clear();
    }
    if (!program.json) print(case_text(read_case_record(folder.case_path(name)), record));
  }
  return code;
}

Path new_results_folder(const RunRecord& record) {
  std::string stem = record.started_utc.substr(0, record.started_utc.find('.')) + "Z";
  std::erase(stem, ':');
  return create_new_folder("results", stem + "-" + record.device.backend);
}

int run(const Program& program, RunOptions& options) {
  check_combination(options);
  check_output_folder(options);
  RunRequest& request = options.request;
  std::vector<std::string>& variants = request.settings.variants;
  std::ranges::sort(variants);
  variants.erase(std::unique(variants.begin(), variants.end()), variants.end());
  std::vector<PlannedCase> cases = plan_cases(program.workloads, request);
  request.settings.input = describe_user_input(request.input);
  const RunRecord record = describe_run(options, cases);

  const RunFolder folder(options.out.empty() ? new_results_folder(record) : Path(options.out));
  const Descriptor lock = folder.lock();
  check_output_folder(options);  // Another run may have come first.
  if (folder.is_started()) check_same_run(folder.read_record(), record, folder.root());
  if (!folder.is_finished()) folder.start(record);
  if (!program.json) print(header_text(record));

  const std::string advice = fmt::format(
      "; finished cases are kept, and the same command with `--out {} "
      "--resume` completes the run",
      folder.root().string());
  int code = exit_code::ok;
  try {
    code = run_missing_cases(program, request, cases, folder, record);
    if (!folder.is_finished())
      finish_run(folder);  // A new manifest would vouch for any edit since.
  } catch (const Interrupted&) {
    print_error(fmt::format("{}: interrupted{}\n", program.name, advice));
    throw;
  } catch (const OutputError& error) {
    throw OutputError(error.what() + advice);
  } catch (const ResourceError& error) {
    throw ResourceError(error.what() + advice);
  }
  const StoredRun stored = folder.read();
  print(program.json ? run_document(stored, folder.root()).dump()
                     : footer_text(stored, folder.root()));
  return std::max(code, run_exit_code(stored));
}

// With the program's own cases and variants.
std::vector<std::string> run_examples(const std::vector<Workload>& workloads) {
  std::vector<std::string> examples = {"run", "run --suite full --cache cold --out results/cold"};
  if (workloads.empty()) return examples;
  const std::vector<std::string> cases = suite_cases(workloads[0].problem, "quick");
  if (!cases.empty()) {
    examples.push_back(
        fmt::format("run --case {} --variant {}", cases.back(), workloads[0].variants[0].name));
  }
  if (workloads[0].problem.adopt_input) examples.emplace_back("run --input logits.npy");
  return examples;
}

}  // namespace

Command run_command(const std::vector<Workload>& workloads) {
  const auto options = std::make_shared<RunOptions>();
  RunRequest& request = options->request;
  Settings& settings = request.settings;
  constexpr auto repeated = Option::Use::repeated;
  return {"run",
          "Gate, time and store a suite of cases",
          run_examples(workloads),
          {{"--device", "DEVICE", "auto (default), cpu, cuda[:N] or vulkan[:N]",
            set_text(settings.device)},
           {"--suite", "quick|full", "The cases to run (default: quick, unless --case names some)",
            set_choice(request.suite, {"quick", "full"})},
           {"--case", "NAME", "Run this case; may be repeated (see `list`)",
            append_to(request.cases), repeated},
           {"--variant", "NAME", "Run only this variant; may be repeated",
            append_to(settings.variants), repeated},
           {"--versus", "VARIANT", "Compare variants with this one instead of the vendor's",
            set_text(settings.versus)},
           {"--label", "KEY=VALUE", "Store a label with the run; may be repeated",
            add_pair(options->labels), repeated},
           {"--input", "FILE", "Your own data: .npy, .safetensors, .h5, or raw such as .f32",
            set_text(request.input.file)},
           {"--tensor", "NAME", "Which tensor of the input, if it holds several",
            set_text(request.input.tensor)},
           {"--cols", "N", "The input's row length (default: its last axis)",
            set_integer(request.input.cols, 1)},
           {"--offsets", "FILE", "For ragged input: rows + 1 integers, rising from 0",
            set_text(request.input.offsets_file)},
           {"--rounds", "N", "Shuffled rounds (default: 21)",
            set_integer(settings.rounds, 1, max_rounds)},
           {"--batch", "N", "Calls in a batch (default: 32, or fewer past 512 launches)",
            set_integer(settings.batch, 1, max_batch)},
           {"--seed", "N", "For the fixtures and the order of the rounds (default: 1)",
            set_integer(settings.seed, 0)},
           {"--threads", "N", "CPU workers (default: one per core)",
            set_integer(settings.threads, 1, max_threads)},
           {"--cache", "warm|cold", "cold evicts the cache before each single call (default: warm)",
            set_choice(settings.cache, {"warm", "cold"})},
           {"--timeout", "SECONDS", "The time limit for each case (default: 600)",
            set_positive(request.timeout_s)},
           {"--out", "DIR", "A new or empty folder for the run (default: one under results/)",
            set_text(options->out)},
           {"--shard", "I/N", "Run only share I, from 0, of N shares of the cases; see `merge`",
            set_shard(options->shard)},
           {"--resume", "", "Finish the interrupted run in --out", &options->resume}},
          [options](const Program& program) { return run(program, *options); }};
}

}  // namespace kernelproof
