#include "driver/google/google.hpp"

#include <regex>
#include <set>

#include "core/text/text.hpp"
#include "driver/run.hpp"

namespace kernelproof {
namespace {

std::function<bool(const std::string&)> filter_test(const std::string& filter) {
  const bool negated = filter.starts_with('-');
  try {
    const std::regex regex(filter.empty() || filter == "all" ? "." : filter.substr(negated ? 1 : 0),
                           std::regex::extended);
    return [=](const std::string& name) { return std::regex_search(name, regex) != negated; };
  } catch (const std::regex_error& error) {
    throw InputError(fmt::format("--benchmark_filter {}: it is no regular expression: {}", filter,
                                 error.what()));
  }
}

// Each repetition is the median of as many rounds as any other.
RunOptions timing_options(const GoogleRequest& request) {
  RunOptions options = request.options;
  options.child = this_program();
  options.rounds =
      (options.rounds + request.repetitions - 1) / request.repetitions * request.repetitions;
  options.repetitions = request.repetitions;
  options.min_time_s *= request.repetitions;
  return options;
}

}  // namespace

GoogleSelection select_benchmarks(const std::vector<Workload>& workloads,
                                  const GoogleRequest& request) {
  const auto is_wanted = filter_test(request.filter);
  std::vector<std::string> known;
  for (const char* suite : {"quick", "full"}) {
    GoogleSelection selection{timing_options(request), {}};
    RunOptions whole = selection.options;
    whole.suite = suite;
    std::set<std::string> variants;
    bool is_partial = false;
    for (const CaseRecord& record : cases_to_run(workloads, whole)) {
      if (selection.options.device == "auto")
        selection.options.device = device_label(record.device);
      const std::size_t before = selection.names.size();
      for (const TwinRecord& twin : record.twins) {
        if (twin.status != Status::pass) continue;
        const std::string name = record.full_name(twin.name);
        if (whole.suite == "quick") known.push_back(name);
        is_partial |= !is_wanted(name);
        if (!is_wanted(name)) continue;
        selection.names.push_back(name);
        variants.insert(twin.variant);
      }
      if (selection.names.size() > before) selection.options.cases.push_back(record.name());
    }
    if (is_partial) selection.options.variants = {variants.begin(), variants.end()};
    if (!selection.names.empty()) return selection;
  }
  throw InputError(fmt::format("--benchmark_filter {}: it matches none of {}", request.filter,
                               short_list_text(known)));
}

}  // namespace kernelproof
