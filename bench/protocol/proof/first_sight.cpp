// A kernel that remembers is fast on the timed input, and slow or wrong on one that it has never
// seen. A slow first call proves nothing by itself, since time may depend on the data and caches
// remember too. So a suspect's new inputs are each held against their own repeat, from empty
// caches.
#include <algorithm>

#include <kernelproof/random.hpp>

#include "bench/protocol/proof/checks.hpp"
#include "bench/protocol/proof/inspection.hpp"
#include "core/system/clock.hpp"
#include "core/system/sha256.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

constexpr const char* sight_gate = "first_sight";
constexpr const char* sight_activity = "on a new input";
constexpr int seeds_tried = 3;
constexpr int least_repeats = 64;
constexpr double longest_repeating_us = 500'000;
constexpr double short_call_us = 1000;  // Its code must be warm for its time to mean anything.

std::string hash_inputs(const Case& spec, const Tensors& inputs) {
  std::string hashes;
  for (const Buffer& buffer : spec.buffers) {
    if (buffer.role == Role::input || buffer.role == Role::inout)
      hashes += sha256_of(inputs.at(buffer.name).bytes());
  }
  return sha256_of(std::as_bytes(std::span(hashes)));
}

class SightTest {
 public:
  SightTest(CaseRun& run, Twin& twin) : run_(run), twin_(twin), subject_(run.subject_of(twin)) {
    subject_.check = [](int) {};
  }

  void run() {
    const Samples& samples = *find_named(run_.record.samples, name());
    const Series* timed = find_named(samples.series, metric::device_single);
    // The fastest, or a few disturbed rounds would lift all suspicion.
    const double usual_us = timed != nullptr ? resolved(std::ranges::min(timed->values)) : INFINITY;
    for (std::size_t input = 0; input < FirstSight::inputs; ++input) {
      const std::optional<double> first_us = first_call(false);
      if (!first_us || *first_us < FirstSight::weak_ratio * usual_us) return;
      const auto [repeats, fastest_us] = repeat_until(*first_us / FirstSight::weak_ratio);
      if (*first_us >= FirstSight::weak_ratio * fastest_us) return try_from_empty_caches(repeats);
      // A user's own data may well be unlike the seeded ones.
      if (fastest_us < FirstSight::failing_ratio * usual_us || !run_.settings.input.empty()) return;
    }
    weaken(Weakness::unlike_new, twin_.record->variant,
           fmt::format("{} is over {:g} times as fast on the timed input as on each of {} new ones",
                       twin_.record->variant, FirstSight::failing_ratio, FirstSight::inputs));
  }

 private:
  const std::string& name() const { return twin_.record->name; }
  double resolved(double time_us) const {
    return std::max(time_us, 2 * run_.record.device_tick_ns / 1e3);
  }
  void weaken(Weakness kind, const std::string& variant, const std::string& reason) {
    run_.record.proof.add_weak(weak_point(kind, variant, "", reason));
  }

  std::optional<Tensors> new_inputs() {
    const Workspace& workspace = run_.workspace;
    workspace.observer.doing("", "making a new input");
    for (int tries = 0; tries < seeds_tried; ++tries) {
      const auto seed =
          static_cast<std::int64_t>(Random(run_.settings.seed, name(), seeds_++).next() >> 1);
      Tensors inputs = make_fixture(run_.problem, workspace.spec, workspace.constants, seed, 0);
      const std::string hash = hash_inputs(workspace.spec, inputs);
      if (!run_.seen_inputs.insert(hash).second) continue;
      run_.record.proof.new_input_sha256[fmt::format("{} {}", name(), inputs_++)] = hash;
      return inputs;
    }
    weaken(Weakness::no_new_inputs, "",
           "the inputs do not change with the seed, so a kernel that remembers its results would "
           "pass");
    return std::nullopt;
  }

  double timed_call(bool evicted) {
    Subject subject = subject_;
    if (evicted) {
      subject.cold = false;
      subject.poison = [this] {
        subject_.poison();
        run_.device.evict_history();
      };
    }
    return resolved(time_on_device(run_.device, subject).total_us);
  }

  // Gates with no reference need the other twins' outputs on this input too.
  void add_witnesses(Evidence& evidence) {
    for (Twin* other : run_.passing_twins()) {
      if (other == &twin_) continue;
      run_.attempt(*other, sight_activity, [&] {
        Inspection found = inspect_call(run_.device, *other->prepared, [&] {
          untimed_call(run_.device, run_.subject_of(*other));
        });
        if (const GateRecord* failed = first_failure(found.gates))
          throw WrongCall(sight_gate, failed->finding.message);
        share_equal_outputs(found.outputs, evidence.twins);
        evidence.twins.push_back(other->with_outputs(std::move(found.outputs)));
      });
    }
  }

  // Empty if there is no new input, or if the twin fails on it.
  std::optional<double> first_call(bool evicted) {
    const std::optional<Tensors> inputs = twin_.passing() ? new_inputs() : std::nullopt;
    double time_us = 0;
    Inspection found;
    const auto call = [&] {
      if (twin_.call_us < short_call_us) untimed_call(run_.device, subject_);
      run_.workspace.set_inputs(*inputs);
      found = inspect_call(run_.device, *twin_.prepared, [&] { time_us = timed_call(evicted); });
      if (const GateRecord* failed = first_failure(found.gates))
        throw WrongCall(sight_gate, failed->finding.message);
    };
    if (!inputs || !run_.attempt(twin_, sight_activity, call)) return std::nullopt;
    Evidence evidence{run_.workspace.spec, *inputs, {twin_.with_outputs(std::move(found.outputs))}};
    if (!run_.problem.has_reference) add_witnesses(evidence);
    const GateResults results = run_gates(run_.problem, evidence);
    if (const GateRecord* failed = first_failure(results[0])) {
      run_.fail_variant(twin_, sight_activity,
                        WrongCall(sight_gate,
                                  "it was wrong, though it was right on the timed one, as a kernel "
                                  "is that keeps a result by its address: " +
                                      failed->finding.message));
    }
    return twin_.passing() ? std::optional(time_us) : std::nullopt;
  }

  // A kernel may remember only what it has seen several times. Gives the repeats and the least
  // time.
  std::pair<int, double> repeat_until(double wanted_us) {
    int repeats = 0;
    double fastest_us = INFINITY;
    const int most = std::max(least_repeats, twin_.record->warmups);
    run_.attempt(twin_, sight_activity, [&] {
      const std::int64_t start_ns = now_ns();
      do {
        fastest_us = std::min(fastest_us, timed_call(false));
      } while (++repeats < most && fastest_us > wanted_us &&
               elapsed_us(start_ns) < longest_repeating_us);
    });
    return {repeats, fastest_us};
  }

  void try_from_empty_caches(int repeats) {
    try {
      run_.device
          .evict_history();  // This takes memory the first time, and the twin is not to blame.
    } catch (const ResourceError& error) {
      return weaken(
          Weakness::may_remember, twin_.record->variant,
          fmt::format(
              "{} was slow on a new input, and the cache could not be evicted to tell why: {}",
              name(), error.what()));
    }
    FirstSight& sight = find_or_add(run_.record.proof.first_sight, name());
    while (sight.first_us.size() < FirstSight::inputs) {
      const std::optional<double> first_us = first_call(true);
      const auto repeat = [&] {
        for (int i = 0; i < repeats; ++i) timed_call(false);
        const auto again = [&] {
          twin_.prepared->reset();
          return timed_call(true);
        };
        sight.repeat_us.push_back(std::min(again(), again()));  // One may have been disturbed.
      };
      if (!first_us || !run_.attempt(twin_, sight_activity, repeat)) return;
      sight.first_us.push_back(*first_us);
      if (*first_us < FirstSight::weak_ratio * sight.repeat_us.back()) return;
    }
    if (sight.ratio() < FirstSight::failing_ratio) return;
    run_.fail_variant(
        twin_, sight_activity,
        WrongCall(sight_gate,
                  fmt::format("it remembers its results: on each of {} new inputs, the first call "
                              "took at least {:.0f} times as long as its repeat",
                              FirstSight::inputs, std::floor(sight.ratio()))));
  }

  CaseRun& run_;
  Twin& twin_;

  Subject subject_;
  int seeds_ = 0;
  int inputs_ = 0;
};

}  // namespace

bool check_first_sight(CaseRun& run, Twin& twin) {
  const NamedRange range(run.device, "first sight");
  if (run.seen_inputs.empty())
    run.seen_inputs = {hash_inputs(run.workspace.spec, run.workspace.inputs)};
  SightTest(run, twin).run();
  return run.record.proof.new_input_sha256.contains(twin.record->name + " 0");
}

}  // namespace kernelproof
