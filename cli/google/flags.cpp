#include "cli/google/flags.hpp"

#include <algorithm>
#include <cstdlib>

#include "cli/text/terminal.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/run/run_options.hpp"

namespace kernelproof {
namespace {

// One of the run's own options, under another name.
Option run_option(RunOptions& options, const std::string& name, const std::string& other_name) {
  const std::vector<RunOption> rows = run_options(options);
  Option option = std::ranges::find(rows, name, [](auto& row) { return row.option.name; })->option;
  option.name = other_name;
  return option;
}

// "0.5", "0.5s" or "100x".
void set_min_time(RunOptions& options, const std::string& text) {
  options.batch = 0;
  options.min_time_s = 0;
  const std::string number =
      text.substr(0, text.size() - (text.ends_with('s') || text.ends_with('x') ? 1 : 0));
  if (text.ends_with('x')) return run_option(options, "--batch", "").set(number);
  Option{.target = &options.min_time_s}.set(number);
  options.min_time_s = std::max(options.min_time_s, 1e-6);
}

// A switch has no name for its value.
std::vector<Option> google_options(GoogleFlags& flags) {
  const Option::Values formats = one_of({"console", "json", "csv"});
  const auto ignored = [&](const char* name, const char* value_name) {
    return Option{name, value_name, "", [&flags, name](const std::string&) {
                    flags.ignored.push_back(fmt::format("--benchmark_{}", name));
                  }};
  };
  const auto any_text = [](std::string& target) -> Setter {
    return [&target](const std::string& text) { target = text; };
  };
  Option repetitions = run_option(flags.request.options, "--rounds", "repetitions");
  repetitions.target = &flags.request.repetitions;
  return {{"filter", "REGEX", "", any_text(flags.request.filter)},
          {"list_tests", "", "", &flags.list_tests},
          repetitions,
          {"min_time", "TIME", "",
           [&](const std::string& text) { set_min_time(flags.request.options, text); }},
          {"format", "FORMAT", "", &flags.display.format, formats},
          {"out", "FILE", "", any_text(flags.out)},
          {"out_format", "FORMAT", "", &flags.file.format, formats},
          {"report_aggregates_only", "", "", &flags.file.aggregates_only},
          {"display_aggregates_only", "", "", &flags.display.aggregates_only},
          {"counters_tabular", "", "", &flags.display.tabular},
          {"time_unit", "UNIT", "", &flags.display.time_unit, one_of({"ns", "us", "ms", "s"})},
          {"color", "WHEN", "",
           [&](const std::string& text) {
             Option{.target = &flags.display.colour}.set(text == "auto" && !shows_colour() ? "no"
                                                                                           : text);
           }},
          {"context", "PAIRS", "",
           [&](const std::string& text) {
             for (const std::string& pair : split(text, ','))
               Option{.target = &flags.context}.set(pair);
           }},
          ignored("enable_random_interleaving", ""),
          ignored("min_warmup_time", "TIME"),
          ignored("perf_counters", "NAMES"),
          ignored("dry_run", "")};
}

}  // namespace

GoogleFlags parse_google_flags(const std::vector<std::string>& arguments) {
  GoogleFlags flags;
  flags.display.colour = shows_colour();
  std::vector<Option> options = google_options(flags);
  std::vector<std::string> names;
  for (Option& option : options) {
    std::string variable = "benchmark_" + option.name;
    option.name = names.emplace_back("--" + variable);
    std::ranges::transform(variable, variable.begin(),
                           [](char letter) { return std::toupper(letter); });
    if (const char* value = std::getenv(variable.c_str()))
      with_context(variable, [&] { option.set(value); });
  }
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    const Option* option = find_named(options, argument.substr(0, equals));
    with_context(printable(argument), [&] {
      if (option == nullptr)
        throw InputError("without a command, the flags are " + list_text(names));
      if (equals == std::string::npos && !option->value_name.empty())
        throw InputError("it needs a value, after a =");
      option->set(equals == std::string::npos ? "true" : argument.substr(equals + 1));
    });
  }
  flags.display.aggregates_only |= flags.file.aggregates_only;
  flags.file.time_unit = flags.display.time_unit;
  return flags;
}

}  // namespace kernelproof
