#include "driver/ab/pairs.hpp"

#include <algorithm>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Short, since the two sides must be timed close together, and since it takes many processes to
// even out how they differ. Ten repetitions are the fewest that have a p90. The user's options
// follow.
const std::vector<std::string> brief_timing = {"--benchmark_min_time=0.0005",
                                               "--benchmark_repetitions=10"};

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

Ending run_google(const PairRequest& request, int side,
                  const std::vector<std::string>& last_words) {
  // Two cores of a shared machine can differ by more than two builds do.
  Invocation invocation{.words = request.command(side),
                        .kept_bytes = max_text_file_bytes,
                        .first_core = request.number / 2};
  for (const auto* words : {&brief_timing, &request.ab.run_options, &last_words})
    invocation.words.insert(invocation.words.end(), words->begin(), words->end());
  return run_program(invocation, limit_s(request), request.on_tick);
}

}  // namespace

// What a program prints even when nothing matches is its own text, and no benchmark.
std::optional<GoogleBenchmarkPairs> GoogleBenchmarkPairs::recognize(const PairRequest& request) {
  GoogleBenchmarkPairs pairs;
  for (const int side : {0, 1}) {
    const Ending listing = run_google(request, side, {"--benchmark_list_tests=true"});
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

PairTimings GoogleBenchmarkPairs::measure(const PairRequest& request) {
  PairTimings pair;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    if (request.settled.contains(names_[index])) continue;
    for (const int side : {request.first, 1 - request.first}) {
      if (!listed_.at(side).contains(names_[index])) continue;
      create_folder(request.folders.at(side));
      const Path file = request.folders.at(side) / fmt::format("{}.json", index);
      auto& hangs = hangs_.at(side);
      const Ending ending =
          hangs.contains(names_[index])
              ? hangs.at(names_[index])
              : run_google(request, side,
                           {filter_for(names_[index]), "--benchmark_out=" + file.string(),
                            "--benchmark_out_format=json"});
      if (ending.timed_out) hangs[names_[index]] = ending;
      std::error_code ignored;
      if (ending.ok() && (!is_there(file) || is_empty(file, ignored)))
        continue;  // It was the program's own text.
      std::vector<Timing> all = std::move(pair.at(side).benchmarks);
      if (ending.ok()) pair.at(side) = read_timings(file, request.ab.metric);
      if (!ending.ok())
        pair.at(side).benchmarks = {
            {names_[index], Status::fail, "the program " + fault_text(request, ending)}};
      std::ranges::move(pair.at(side).benchmarks, std::back_inserter(all));
      pair.at(side).benchmarks = std::move(all);
    }
  }
  return pair;
}

}  // namespace kernelproof
