#include "driver/ab/ab.hpp"

#include <algorithm>

#include "analysis/compare/significance.hpp"
#include "analysis/outcome/findings.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"
#include "driver/ab/pairs.hpp"

namespace kernelproof {
namespace {

// Without a limit of the user's, it stops when both of these are reached.
constexpr double usual_time_s = 27;
constexpr int usual_pairs = 8;

// Each look at the data is a chance of a false alarm, so the looks share an error rate: 1 in 50 for
// each direction, which is four times a single comparison's. The last look, whose time the data do
// not decide, gets three of those four shares. The earlier ones get a half, a quarter and so on.
class Looks {
 public:
  static constexpr double last_share = 3;

  // 0 if no look is due.
  double share_at(int pairs) {
    if (pairs < next_) return 0;
    next_ = (3 * pairs + 1) / 2;
    return share_ /= 2;
  }

 private:
  int next_ = least_pairs;
  double share_ = 1;
};

class AbTrial {
 public:
  AbTrial(const AbRequest& request,
          const std::function<void(const std::string&, double)>& on_progress)
      : request_(request), on_progress_(on_progress) {}

  Changes run() {
    for (Looks looks;;) {
      add_pair();
      // What cannot be compared is refused at once.
      if (pairs() == 1 && findings_of(judge(1)).has(finding::nothing_compared)) return judge(1);
      if (pairs() == request_.pairs) return judge(1);
      if (request_.pairs > 0) continue;
      if (is_out_of_time()) {
        Changes changes = judge(Looks::last_share);
        if (std::ranges::any_of(changes.results, &BenchmarkChange::wants_samples))
          changes.notes.push_back(fmt::format("the time was up after {}; --max-time allows more",
                                              count_of(pairs(), "pair")));
        return changes;
      }
      const double share = looks.share_at(pairs());
      if (share == 0) continue;
      Changes changes = judge(share);
      if (std::ranges::none_of(changes.results, &BenchmarkChange::wants_samples)) return changes;
      settle(changes);
    }
  }

 private:
  int pairs() const { return static_cast<int>(sides_[0].size()); }
  double seconds() const { return elapsed_us(start_ns_) / 1e6; }
  double limit_s() const { return request_.max_time_s > 0 ? request_.max_time_s : usual_time_s; }

  bool is_out_of_time() const {
    const int least = request_.max_time_s > 0 ? static_cast<int>(least_pairs) : usual_pairs;
    return pairs() >= least && seconds() * (pairs() + 1) / pairs() > limit_s();
  }

  double progress() const {
    if (request_.pairs > 0) return static_cast<double>(pairs()) / request_.pairs;
    return std::min({seconds() / limit_s(), (pairs() + 1.0) / least_pairs, 0.99});
  }

  void settle(const Changes& changes) {
    settled_.clear();
    for (const BenchmarkChange& result : changes.results) {
      if (!result.wants_samples) settled_.insert(result.name);
    }
  }

  void add_pair() {
    const TemporaryFolder scratch;
    const Path root = request_.out.empty() ? scratch.root() : Path(request_.out);
    const PairRequest pair{
        request_,    {root / fmt::format("old-{}", pairs()), root / fmt::format("new-{}", pairs())},
        pairs() % 2, [&] { on_progress_(fmt::format("pair {}", pairs() + 1), progress()); },
        pairs(),     settled_};
    PairTimings timings = measure(pair);
    for (const int side : {0, 1}) {
      if (request_.out.empty()) timings.at(side).path = request_.binaries.at(side);
      sides_.at(side).push_back(std::move(timings.at(side)));
    }
  }

  PairTimings measure(const PairRequest& pair) {
    try {
      if (!google_) return runs_.measure(pair);
    } catch (const FailedRun& failure) {
      if (pairs() == 0 && !failure.ending.timed_out)
        google_ = GoogleBenchmarkPairs::recognize(pair);
      if (!google_) throw;
    }
    return google_->measure(pair);
  }

  Changes judge(double level_share) const {
    CompareOptions options = request_.judging;
    options.paired = true;
    options.in_turns = !google_ && runs_.why_whole().empty();
    options.level_share = level_share;
    Changes changes = compare_timings(sides_[0], sides_[1], options);
    if (google_) {
      changes.notes.emplace_back(
          "these are Google Benchmark programs, which alternated benchmark by benchmark; their "
          "results are not checked");
    } else if (!options.in_turns) {
      changes.notes.push_back(
          runs_.why_whole() +
          ", so whole runs alternated, which is less sensitive than turns by round");
    }
    return changes;
  }

  const AbRequest& request_;
  const std::function<void(const std::string&, double)>& on_progress_;
  std::int64_t start_ns_ = now_ns();
  std::set<std::string> settled_;
  RunPairs runs_;
  std::optional<GoogleBenchmarkPairs> google_;
  std::array<std::vector<Timings>, 2> sides_;
};

}  // namespace

std::vector<std::string> PairRequest::command(int side) const {
  const std::string& binary = ab.binaries.at(side);
  const char* python = std::getenv("KERNELPROOF_PYTHON");
  if (binary.ends_with(".py")) return {python != nullptr ? python : "python3", binary};
  std::error_code ignored;
  return {binary.find('/') == std::string::npos && is_regular_file(Path(binary), ignored)
              ? "./" + binary
              : binary};
}

Changes run_ab(const AbRequest& request,
               const std::function<void(const std::string&, double)>& on_progress) {
  for (const std::string& word : request.run_options) {
    const std::string flag = word.substr(0, word.find('='));
    if (flag == "--out" || flag == "--resume")
      throw InputError(flag + " cannot follow `--`: ab names each run's folder itself");
  }
  if (request.pairs > 0 && request.max_time_s > 0)
    throw InputError("--pairs and --max-time both say when to stop; give one of them");
  if (!request.out.empty()) fill_new_folder(request.out, [](const Path&) {});
  return AbTrial(request, on_progress).run();
}

}  // namespace kernelproof
