// Each benchmark over many runs, and where it moved for good.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/compare/timings.hpp"
#include "core/statistics.hpp"

namespace kernelproof {

/// A shift lasts if this many runs lie on each side of it.
inline constexpr std::size_t lasting_runs = 3;

struct Shift {
  std::size_t begins = 0;  ///< The first value at the new level.
  double ratio = 1;        ///< The new level over the old.
};

/// The lasting shifts of more than the threshold that stand out from the values' own noise.
std::vector<Shift> find_shifts(std::span<const double> medians, double threshold_percent);

struct HistoryPoint {
  std::size_t run = 0;
  Status status = Status::pass;
  Quantiles time_us;
  double shift = 0;      ///< The ratio of the shift that begins here; 0 if none does.
  bool doubted = false;  ///< That shift is to less time, but came with a weak or a weaker proof.
  std::optional<ProofTerms> proof;
  std::vector<std::string> weakened;  ///< How that proves less than the point's before it.
};

/// A benchmark has one for each device and settings that it ran under.
struct BenchmarkHistory {
  std::string name;
  Conditions conditions;
  std::string distinction;  ///< How its conditions differ from those of the first of its name.
  std::vector<HistoryPoint> points;
};

struct History {
  std::vector<Timings> runs;  ///< In time order, without their benchmarks.
  std::vector<BenchmarkHistory> benchmarks;
  std::vector<std::string> changed_files;  ///< Their runs are left out.
};

/// Reads one run at a time. If any has no date, they keep the order given. A benchmark
/// is kept if `only` is in its name. Throws InputError.
History read_history(const std::vector<std::string>& paths, const std::string& metric,
                     double threshold_percent, const std::string& only = "");

/// "32% slower".
std::string shift_text(const HistoryPoint& point);
/// The runs' own warnings, and each proof that is weak or was weakened.
std::vector<std::string> history_notes(const History& history);
Json history_json(const History& history);

}  // namespace kernelproof
