#include "driver/ab/pairs.hpp"

#include <algorithm>

#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Short, since the two sides must be timed close together, and since it takes many processes to
// even out how they differ. The user's options follow.
constexpr const char* brief_time = "--benchmark_min_time=0.0005";
// A benchmark that gets through the few in this time gets enough for a p90.
constexpr int few_repetitions = 3;
constexpr double quick_us = 150'000;

double limit_s(const PairRequest& request) {
  return request.ab.timeout_s > 0 ? request.ab.timeout_s : 60;
}

std::string fault_text(const PairRequest& request, const Ending& ending) {
  return ending.timed_out
             ? fmt::format("hung, or took over {:g} s (ab --timeout)", limit_s(request))
             : ending.text();
}

std::string filter_for(const std::string& name) {
  return "--benchmark_filter=" + exact_regex(name);
}

Ending run_google(const PairRequest& request, int side, const std::vector<std::string>& last_words,
                  int repetitions = few_repetitions) {
  // Two cores of a shared machine can differ by more than two builds do.
  Invocation invocation{.words = request.command(side),
                        .kept_bytes = max_text_file_bytes,
                        .first_core = request.number / 2};
  const std::vector<std::string> timing = {brief_time,
                                           fmt::format("--benchmark_repetitions={}", repetitions)};
  for (const auto* words : {&timing, &request.ab.run_options, &last_words})
    invocation.words.insert(invocation.words.end(), words->begin(), words->end());
  return run_program(invocation, limit_s(request), request.on_tick);
}

}  // namespace

// What a program prints even when nothing matches is its own text, and no benchmark.
std::optional<GoogleBenchmarkPairs> GoogleBenchmarkPairs::recognize(const PairRequest& request) {
  GoogleBenchmarkPairs pairs;
  for (const int side : {0, 1}) {
    const std::int64_t start_ns = now_ns();
    const Ending listing = run_google(request, side, {"--benchmark_list_tests=true"});
    pairs.starting_us_ = std::max(pairs.starting_us_, elapsed_us(start_ns));
    if (listing.timed_out)
      throw FailedRun(request.ab.binaries.at(side) + " " + fault_text(request, listing), listing);
    if (!listing.ok()) return std::nullopt;
    const std::vector<std::string> own_text =
        split(run_google(request, side, {"--benchmark_list_tests=true", filter_for("")}).out, '\n');
    for (const std::string& name : split(listing.out, '\n')) {
      if (name.empty() || std::ranges::count(own_text, name) > 0) continue;
      if (!pairs.listed_[0].contains(name) && !pairs.listed_[1].contains(name))
        pairs.names_.push_back(name);
      pairs.listed_.at(side).insert(name);
    }
    if (pairs.listed_.at(side).empty()) return std::nullopt;
  }
  return pairs;
}

void GoogleBenchmarkPairs::add_benchmark(const PairRequest& request, std::size_t index, int side,
                                         Timings& timings) {
  const std::string& name = names_[index];
  if (!listed_.at(side).contains(name)) return;
  create_folder(request.folders.at(side));
  const Path file = request.folders.at(side) / fmt::format("{}.json", index);
  auto& hangs = hangs_.at(side);
  const Ending ending =
      hangs.contains(name)
          ? hangs.at(name)
          : run_google(request, side,
                       {filter_for(name), "--benchmark_out=" + file.string(),
                        "--benchmark_out_format=json"},
                       quick_.contains(name) ? least_calls_for_ends : few_repetitions);
  if (ending.timed_out) hangs[name] = ending;
  std::error_code ignored;
  if (ending.ok() && (!is_there(file) || is_empty(file, ignored)))
    return;  // It was the program's own text.
  std::vector<Timing> all = std::move(timings.benchmarks);
  if (ending.ok()) timings = read_timings(file, request.ab.metric);
  if (!ending.ok())
    timings.benchmarks = {{name, Status::fail, "the program " + fault_text(request, ending)}};
  std::ranges::move(timings.benchmarks, std::back_inserter(all));
  timings.benchmarks = std::move(all);
}

PairTimings GoogleBenchmarkPairs::measure(const PairRequest& request) {
  PairTimings pair;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    if (request.settled.contains(names_[index])) continue;
    const std::int64_t start_ns = now_ns();
    for (const int side : {request.first, 1 - request.first})
      add_benchmark(request, index, side, pair.at(side));
    if (elapsed_us(start_ns) / 2 < starting_us_ + quick_us) quick_.insert(names_[index]);
  }
  return pair;
}

}  // namespace kernelproof
