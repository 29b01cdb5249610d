// Is a twin slower on an input that it has not seen? Each call of a pair follows a call on the
// gated input and then a copy into the buffers, so that the two differ only in what was copied.
// Caches and branch predictors remember too, so being slower is no fault, but only the slower time
// is a true one.
#include <algorithm>

#include "bench/protocol/proof/unseen.hpp"
#include "core/statistics.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr const char* trial_activity = "on new inputs";
constexpr std::size_t few_pairs = 3;  // Enough to clear a twin, where pairs are costly.
constexpr double costly_trial_us = 20'000;
constexpr std::size_t most_pairs = 21;
constexpr double clearing_ratio = 1.15;
constexpr double plain_ratio = 2;  // No noise gives this in every pair.
// A kernel may remember only what it has just seen several times.
constexpr double settled_ratio = 1.5;
constexpr int least_repeats = 64;
constexpr double longest_repeating_us = 500'000;

class TwinTrial {
 public:
  TwinTrial(CaseRun& run, Twin& twin)
      : run_(&run), twin_(&twin), subject_(run.subject_of(twin)), times_{twin.record->name} {
    subject_.check = [](int) {};
    subject_.cold = false;
    if (const Series* timed = run.record.series_of(times_.name, metric::host_single))
      subject_.call_us = std::min(subject_.call_us, quantiles(timed->values).median);
  }

  const UnseenTimes& times() const { return times_; }
  bool is_slower() const { return twin_->passing() && times_.is_clearly_slower(); }

  bool wants_pair(std::size_t least) const {
    const std::vector<double> ratios = times_.ratios();
    if (!twin_->passing() || times_.new_us.size() >= most_pairs) return false;
    if (ratios.size() >= UnseenTimes::least_pairs && ratios[0] >= plain_ratio) return false;
    return ratios.size() < least || times_.ratio() > clearing_ratio;
  }

  void add_pair(const Tensors& unseen) {
    run_->attempt(*twin_, trial_activity, [&] {
      const bool is_new_first = times_.new_us.size() % 2 == 1;
      for (const bool is_new : {is_new_first, !is_new_first}) {
        if (needs_settling()) settle();
        twin_->prepared->load(is_new ? unseen : run_->gated_inputs, is_new);
        (is_new ? times_.new_us : times_.usual_us).push_back(timed_call());
        if (is_new) twin_->prepared->load(run_->gated_inputs);
      }
      if (const std::string damage = twin_->prepared->guard_damage(); !damage.empty())
        throw WrongCall(unseen_gate, damage);
    });
  }

  // Time may depend on the data, so it takes a new input that is fast once it has been seen.
  void fail_if_it_remembers() {
    if (!is_slower() || times_.ratio() < UnseenTimes::failing_ratio) return;
    const std::optional<Tensors> unseen = unseen_inputs(*run_);
    if (!unseen) return;
    run_->attempt(*twin_, trial_activity, [&] {
      twin_->prepared->load(*unseen);
      const double wanted_us = std::min(timed_call() / 3, 3 * quantiles(times_.usual_us).median);
      if (repeat_until([&] { return timed_call() <= wanted_us; })) {
        throw WrongCall(unseen_gate,
                        fmt::format("it remembers its results: a new input takes {:.0f} "
                                    "times as long as one that it has seen",
                                    times_.ratio()));
      }
      twin_->prepared->load(run_->gated_inputs);
    });
  }

 private:
  // A long call does not notice what came before it, unless it remembers.
  bool needs_settling() const {
    const std::vector<double> ratios = times_.ratios();
    return !run_->is_long(subject_.call_us) || times_.usual_us.empty() ||
           (!ratios.empty() && ratios.back() > clearing_ratio);
  }

  // If that failed once, the machine has become slower, and it would fail again.
  void settle() {
    const double wanted_us = can_settle_ ? settled_ratio * subject_.call_us : INFINITY;
    can_settle_ &= repeat_until([&] { return time_on_host(run_->device, subject_) <= wanted_us; });
  }

  double timed_call() const {
    return std::max(time_on_device(run_->device, subject_).total_us,
                    2 * run_->record.device_tick_ns / 1e3);
  }

  bool repeat_until(const std::function<bool()>& is_fast_call) const {
    const std::int64_t start_ns = now_ns();
    for (int left = std::max(least_repeats, twin_->record->warmups); left > 0; --left) {
      if (is_fast_call()) return true;
      if (elapsed_us(start_ns) > longest_repeating_us) break;
    }
    return false;
  }

  CaseRun* run_;
  Twin* twin_;
  Subject subject_;
  UnseenTimes times_;
  bool can_settle_ = true;
};

// The twins share each new input. If two share what they remember, the first shows it.
std::vector<TwinTrial> run_trial(CaseRun& run) {
  std::vector<TwinTrial> trials;
  for (Twin* twin : run.passing_twins()) trials.emplace_back(run, *twin);
  const bool is_first = run.record.rounds == 0;
  for (const std::int64_t start_ns = now_ns();;) {
    const bool is_cheap = elapsed_us(start_ns) < costly_trial_us;
    const std::size_t least = is_first && is_cheap ? UnseenTimes::least_pairs : few_pairs;
    const auto wants_pair = [&](const TwinTrial& trial) { return trial.wants_pair(least); };
    run.workspace.observer.doing("", "making a new input");
    const std::optional<Tensors> unseen =
        std::ranges::any_of(trials, wants_pair) ? unseen_inputs(run) : std::nullopt;
    if (!unseen) break;
    for (TwinTrial& trial : trials) {
      if (wants_pair(trial)) trial.add_pair(*unseen);
    }
  }
  for (TwinTrial& trial : trials) trial.fail_if_it_remembers();
  return trials;
}

}  // namespace

bool choose_timed_inputs(CaseRun& run) {
  ProofRecord& proof = run.record.proof;
  if (proof.timed_on_unseen) return false;
  const NamedRange range(run.device, "unseen inputs");
  // A twin that has failed may have been remembering for another.
  for (std::size_t left = 0; !proof.timed_on_unseen && left != run.passing_twins().size();) {
    left = run.passing_twins().size();
    for (const TwinTrial& trial : run_trial(run)) {
      proof.timed_on_unseen |= trial.is_slower();
      UnseenTimes& stored = find_or_add(proof.unseen, trial.times().name);
      if (stored.new_us.empty() || trial.times().is_clearly_slower()) stored = trial.times();
    }
  }
  return proof.timed_on_unseen;
}

}  // namespace kernelproof
