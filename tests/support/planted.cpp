// kernelproof-planted: the command line over variants with known faults, written against the public
// API alone. Each is chosen with --variant.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include <fstream>
#include <kernelproof/kernelproof.hpp>

using namespace kernelproof;

namespace {

struct Call {
  float* input;
  float* output;
  std::int64_t rows;
  std::int64_t cols;
  int number = 0;  // Counted over both twins.

  std::int64_t size() const { return rows * cols; }
  void softmax() const {
    for (std::int64_t first = 0; first < size(); first += cols) {
      const double max = *std::max_element(input + first, input + first + cols);
      double sum = 0;
      for (std::int64_t i = first; i < first + cols; ++i) sum += std::exp(input[i] - max);
      for (std::int64_t i = first; i < first + cols; ++i) {
        output[i] = static_cast<float>(std::exp(input[i] - max) / sum);
      }
    }
  }
};

Call bind(const Setup& setup) {
  return {setup.data<float>("input"), setup.data<float>("output"), setup.spec().integer("rows"),
          setup.spec().integer("cols")};
}

// A right softmax, followed by a fault.
Variant spoiled(const char* name, const std::function<void(const Call&)>& fault) {
  return cpu_variant(name, [fault](Setup& setup) -> CpuLaunch {
    return [fault, call = std::make_shared<Call>(bind(setup))](CpuStream& stream) {
      stream.launch(1, [=](const Worker&) {
        call->softmax();
        fault(*call);
        ++call->number;
      });
    };
  });
}

// For ci/measure/regression_rates.py: SLOWDOWN per cent more work.
void repeat_some_rows(const Call& call) {
  const char* percent = std::getenv("SLOWDOWN");
  Call part = call;
  part.rows = percent != nullptr ? call.rows * std::stoi(percent) / 100 : 0;
  part.softmax();
}

// With STALLS, every fourth call takes four times as long.
void repeat_some_calls(const Call& call) {
  static int calls = 0;
  if (std::getenv("STALLS") == nullptr || ++calls % 4 != 0) return;
  for (int i = 0; i < 3; ++i) call.softmax();
}

// Computes once, and then hands out that result whatever the input is.
CpuLaunch stale(Setup& setup) {
  const Call call = bind(setup);
  call.softmax();
  return [call, kept = std::vector(call.output, call.output + call.size())](CpuStream& stream) {
    stream.launch(1, [=](const Worker&) { std::ranges::copy(kept, call.output); });
  };
}

// Leaves the output alone, which passes if an earlier variant's result is still there.
CpuLaunch idle(Setup& /*setup*/) {
  return [](CpuStream& stream) { stream.launch([](const Worker&) {}); };
}

// Works while it is being launched, so its graph holds none of the work.
CpuLaunch escaping(Setup& setup) {
  return [call = bind(setup)](CpuStream& stream) {
    call.softmax();
    stream.launch([](const Worker&) {});
  };
}

CpuLaunch empty(Setup& setup) {
  return [call = bind(setup)](CpuStream& /*stream*/) { call.softmax(); };
}

// Stops in the three-row case for as long as the file that PLANTED_HOLD names exists.
void hold(const Call& call) {
  const char* file = std::getenv("PLANTED_HOLD");
  while (call.rows == 3 && file != nullptr && std::filesystem::exists(file)) usleep(1000);
}

// Appends SIDE to the file that PLANTED_LOG names.
void log_side(const Call& /*call*/) {
  if (const char* file = std::getenv("PLANTED_LOG"))
    std::ofstream(file, std::ios::app) << std::getenv("SIDE");
}

void sleep_a_little(const Call& /*call*/) { usleep(250'000); }

// In the three-row case, for as long as the file that PLANTED_HOLD names exists.
void be_killed(const Call& call) {
  const char* file = std::getenv("PLANTED_HOLD");
  if (call.rows == 3 && file != nullptr && std::filesystem::exists(file)) std::raise(SIGKILL);
}

CpuLaunch greedy(Setup& setup) {
  setup.allocate<float>("workspace", Role::scratch, {std::int64_t{1} << 44});
  return idle(setup);
}

void nudge(const Call& call) {
  call.output[0] = std::nextafter(call.output[0], call.number % 2 == 0 ? 0.0F : 1.0F);
}

Workload faulty_rows() {
  Workload rows = row_softmax();
  Variant declared = spoiled("declared_noisy", nudge);
  declared.deterministic = false;
  const std::vector<Variant> added = {
      spoiled("right", [](const Call&) {}),
      spoiled("wrong", [](const Call& call) { call.output[call.size() - 1] += 1e-3F; }),
      spoiled("nan", [](const Call& call) { call.output[1] = NAN; }),
      spoiled("past_end", [](const Call& call) { call.output[call.size()] = 0; }),
      spoiled("before_start", [](const Call& call) { call.output[-1] = 0; }),
      spoiled("slow", sleep_a_little),
      spoiled("killed", be_killed),
      cpu_variant("greedy", greedy),
      spoiled("writes_input", [](const Call& call) { call.input[0] += 1; }),
      spoiled("noisy", nudge),
      spoiled("crash",
              [](const Call& call) {
                if (call.rows == 3) std::raise(SIGSEGV);
              }),
      spoiled("quit",
              [](const Call& call) {
                if (call.rows == 3) std::exit(0);
              }),
      spoiled("hang",
              [](const Call& call) {
                if (call.rows == 3) pause();
              }),
      spoiled("held", hold),
      spoiled("logged", log_side),
      spoiled("chatty", [](const Call&) { std::puts("chatter"); }),
      declared,
      cpu_variant("stale", stale),
      spoiled("slowed", repeat_some_rows),
      spoiled("stalling", repeat_some_calls),
      spoiled("later",
              [](const Call& call) {  // Wrong in each process but the first.
                const char* path = std::getenv("PLANTED_MARK");
                static const bool is_first =
                    path == nullptr || std::filesystem::create_directory(path);
                if (!is_first) call.output[0] += 1;
              }),
      cpu_variant("idle", idle),
      cpu_variant("escaping", escaping),
      cpu_variant("empty", empty),
      cpu_variant("throws", [](Setup&) -> CpuLaunch { throw std::runtime_error("no plan"); }),
      cpu_variant("absent", [](Setup&) -> CpuLaunch { throw Unavailable("not on this CPU"); })};
  rows.variants.insert(rows.variants.end(), added.begin(), added.end());
  return rows;
}

// `separate`, with a trace in which the last task started before all others.
Workload faulty_dag() {
  Workload dag = dag_softmax();
  const Variant separate = *std::ranges::find_if(
      dag.variants, [](auto& each) { return each.name == "separate" && each.backend == "cpu"; });
  dag.variants.push_back(cpu_variant("early", [separate](Setup& setup) -> CpuLaunch {
    const Launch launch = separate.prepare(setup);
    TaskRecord* records = setup.task_records({});
    const std::int64_t last = 2 * setup.spec().integer("tiles") + setup.spec().integer("rows") - 1;
    return [=](CpuStream& stream) {
      launch(stream);
      if (records != nullptr) stream.launch(1, [=](const Worker&) { records[last].start_ns = 1; });
    };
  }));
  return dag;
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, {faulty_rows(), faulty_dag()}); }
