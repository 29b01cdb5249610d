#include "bench/protocol/timing.hpp"

#include <kernelproof/random.hpp>
#include "bench/protocol/proof/checks.hpp"
#include "core/round_order.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

constexpr double rehearsal_us = 30'000;
constexpr int most_rehearsals = 16;
constexpr double lead_in_us = 1000;
constexpr double longest_lead_in_us = 5000;
constexpr double far_longer = 8;

double turn_us(const Twin& twin) { return (3 + twin.record->batch) * twin.call_us; }

}  // namespace

void append_sample(Samples& samples, const Sample& sample) {
  std::size_t taken = 0;
  for (const Metric& metric : metrics) {
    if (!sample.contains(metric.name)) continue;
    find_or_add(samples.series, metric.name).values.push_back(sample.at(metric.name));
    ++taken;
  }
  if (taken < sample.size()) throw std::logic_error("a sample has a metric that is not listed");
}

std::vector<RoundEntry> shuffled_entries(CaseRun& run, const std::vector<Twin*>& twins, int round,
                                         const std::string& activity,
                                         const std::function<Sample(Twin&)>& measure_twin) {
  std::vector<RoundEntry> entries;
  for (const int index :
       round_order(run.settings.seed, run.record.name(), round, static_cast<int>(twins.size()))) {
    Twin& twin = *twins[index];
    entries.push_back({twin.record->name, [&run, &twin, activity, measure_twin] {
                         Sample sample;
                         run.attempt(twin, activity, [&] { sample = measure_twin(twin); });
                         return sample;
                       }});
  }
  return entries;
}

TimedRounds::TimedRounds(CaseRun& run)
    : run_(run), twins_(run.passing_twins()), copy_(run.workspace, run.settings) {
  const bool cold = copy_.subject().cold;
  run.record.fits_in_cache =
      !cold && traffic_bytes(run.workspace.spec) <= run.device.info().cache_bytes;
  double round_us = 0;
  for (const Twin* twin : twins_) {
    find_or_add(run.record.samples, twin->record->name);
    round_us += turn_us(*twin);
  }
  const std::int64_t start_ns = now_ns();
  for (int i = 1; i <= most_rehearsals && elapsed_us(start_ns) + round_us < rehearsal_us; ++i)
    run_round(entries(-i, "warming up", false));
  run.record.proof.checks.clear();
  for (Twin& twin : run.twins) {
    twin.record->checked_calls = 0;
    twin.record->unblocked_rounds = -1;
  }
}

std::vector<RoundEntry> TimedRounds::entries(int round, const std::string& activity,
                                             bool with_steps) {
  auto all = shuffled_entries(run_, twins_, round, activity, [=, this](Twin& twin) {
    if (round >= 0) lead_in(twin);
    const Subject subject = run_.subject_of(twin);
    // So that a fault with a period cannot stay in step with the calls that are not checked.
    const bool are_all_checked = stands_alone(subject) && subject.batch <= 1;
    if (!are_all_checked && Random(run_.settings.seed, twin.record->name, round).below(4) == 0)
      untimed_call(run_.device, subject);
    Sample sample = measure(run_.device, subject);
    if (twin.has_steps && with_steps) {
      append_steps(find_or_add(run_.record.steps, twin.record->name),
                   time_on_device(run_.device, subject, true), round);
    }
    make_checks(run_, twin, Moment::turn);
    return sample;
  });
  all.push_back({baseline::empty_sync, [this] { return measure_empty_sync(run_.device); }});
  all.push_back({baseline::copy, [this] { return measure(run_.device, copy_.subject()); }});
  return all;
}

// Cores that have rested are slow at first. That would be charged to the round's first twin, and to
// one that follows far longer calls, in which some cores may have had nothing to do.
void TimedRounds::lead_in(Twin& twin) {
  const double length_us = last_ == nullptr ? lead_in_us
                           : last_->call_us > far_longer * twin.call_us
                               ? std::min(turn_us(*last_), longest_lead_in_us)
                               : 0;
  last_ = &twin;
  if (twin.call_us > lead_in_us || length_us == 0) return;  // Its own call may be long enough.
  const Subject subject = run_.subject_of(twin);
  const std::int64_t start_ns = now_ns();
  while (elapsed_us(start_ns) < length_us) untimed_call(run_.device, subject);
  make_checks(run_, twin, Moment::turn);
}

void TimedRounds::add() {
  CaseRecord& record = run_.record;
  const std::string activity = fmt::format("round {}", record.rounds);
  const NamedRange range(run_.device, activity);
  last_ = nullptr;
  const std::vector<RoundEntry> round = entries(record.rounds++, activity, true);
  const std::vector<Sample> samples = run_round(round);
  for (std::size_t place = 0; place < round.size(); ++place) {
    if (samples[place].empty()) continue;
    const bool is_twin = place < twins_.size();
    Samples& stored = find_or_add(is_twin ? record.samples : record.baselines, round[place].name);
    append_sample(stored, samples[place]);
    if (is_twin) stored.order.push_back(static_cast<int>(place));
  }
  for (const auto& [name, value] : run_.device.conditions()) {
    find_or_add(record.conditions, name).values.push_back(value);
  }
}

}  // namespace kernelproof
