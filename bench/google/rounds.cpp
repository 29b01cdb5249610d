#include "bench/google/rounds.hpp"

#include <exception>
#include <stdexcept>

#include "bench/google/library.hpp"
#include "store/run/records.hpp"

namespace kernelproof {
namespace {

// The program may have benchmarks of its own, so no registration is ever cleared. One benchmark has
// an argument for each place in a round, and is disabled between the rounds.
class Slots {
 public:
  std::vector<GoogleRun> run(const std::vector<RoundEntry>& entries) {
    static auto* const registered =
        benchmark::RegisterBenchmark(name, [this](benchmark::State& state) { fill(state); })
            ->UseManualTime()
            ->Iterations(1)
            ->Repetitions(1);
    for (; count_ < std::ssize(entries); ++count_) registered->Arg(count_);
    entries_ = &entries;
    set_google_flags();
    registered->Name(name);
    std::vector<GoogleRun> runs = run_google_benchmarks(std::string("^") + name + "/").reported;
    registered->Name(std::string("DISABLED_") + name);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return runs;
  }

 private:
  static constexpr const char* name = "kernelproof_round";

  void fill(benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      try {
        if (failure_ || state.range(0) >= std::ssize(*entries_)) continue;
        for (const auto& [metric_name, value_us] : entries_->at(state.range(0)).measure()) {
          state.counters[metric_name] = value_us;
          if (metric_name == metric::device_single) state.SetIterationTime(value_us / 1e6);
        }
      } catch (...) {
        failure_ = std::current_exception();
      }
    }
  }

  std::int64_t count_ = 0;
  const std::vector<RoundEntry>* entries_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

std::vector<Sample> run_round(const std::vector<RoundEntry>& entries) {
  static Slots slots;
  const std::vector<GoogleRun> runs = slots.run(entries);
  std::vector<Sample> samples(entries.size());
  for (std::size_t place = 0; place < entries.size(); ++place) {
    if (place >= runs.size() || runs[place].run_name.args != std::to_string(place))
      throw std::logic_error("Google Benchmark did not run the round in its order");
    for (const auto& [name, counter] : runs[place].counters) samples[place][name] = counter.value;
  }
  return samples;
}

}  // namespace kernelproof
