#include "driver/round_budget.hpp"

#include <algorithm>

#include "core/statistics.hpp"
#include "store/run/run_options.hpp"

namespace kernelproof {
namespace {

// A precision that the machine cannot give must not keep a run going for ever.
constexpr double unasked_limit_s = 60;
constexpr int unasked_limit_rounds = 2000;

}  // namespace

RoundBudget::RoundBudget(Settings settings, const message::Prepared& prepared, double prepared_s)
    : settings_(std::move(settings)),
      prepared_(prepared),
      prepared_s_(prepared_s),
      now_s_(prepared_s) {}

void RoundBudget::add(const std::vector<RoundTimes>& round, double now_s) {
  ++rounds_;
  now_s_ = now_s;
  prepared_.can_go_on = !round.empty();
  std::erase_if(twins_, [&](const auto& twin) { return find_named(round, twin.first) == nullptr; });
  for (const RoundTimes& times : round) {
    twins_[times.name].host_us.push_back(times.host_single_us);
    twins_[times.name].device_us.push_back(times.device_single_us);
  }
}

// No number of rounds makes an interval narrower than the clock's tick.
bool RoundBudget::is_precise(const std::vector<double>& times_us, double tick_ns) const {
  const std::optional<Interval> interval = median_interval(times_us);
  const double median = quantiles(times_us).median;
  const double allowed = std::max(median * settings_.precision_percent / 100, tick_ns / 1e3);
  return interval && median - interval->low <= allowed && interval->high - median <= allowed;
}

std::optional<Stop> RoundBudget::stop() const {
  if (!prepared_.can_go_on) return Stop::rounds;
  const bool has_limit = settings_.max_time_s > 0;
  const double least_s = settings_.min_time_s * static_cast<double>(twins_.size());
  if (rounds_ >= settings_.rounds && (now_s_ - prepared_s_ >= least_s || rounds_ >= max_rounds)) {
    if (settings_.precision_percent == 0) return Stop::rounds;
    const bool precise = std::ranges::all_of(twins_, [&](const auto& twin) {
      return is_precise(twin.second.host_us, prepared_.host_tick_ns) &&
             is_precise(twin.second.device_us, prepared_.device_tick_ns);
    });
    if (precise) return Stop::precision;
    const bool too_long = now_s_ >= unasked_limit_s || rounds_ >= unasked_limit_rounds;
    if (rounds_ >= max_rounds || (!has_limit && too_long && rounds_ >= least_rounds))
      return Stop::limit;
  }
  if (!has_limit || rounds_ < least_rounds) return std::nullopt;
  const double round_s = (now_s_ - prepared_s_) / rounds_;
  return now_s_ + round_s > settings_.max_time_s ? std::optional(Stop::max_time) : std::nullopt;
}

double RoundBudget::progress() const {
  const double by_rounds = (rounds_ + 1.0) / (settings_.rounds + 2);
  const double by_time = settings_.max_time_s > 0 ? now_s_ / settings_.max_time_s : 0;
  return std::min(std::max(by_rounds, by_time), 0.95);
}

}  // namespace kernelproof
