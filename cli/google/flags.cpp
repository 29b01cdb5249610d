#include "cli/google/flags.hpp"

#include <algorithm>
#include <cstdlib>

#include "cli/command.hpp"
#include "cli/text/terminal.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"
#include "driver/plan/options.hpp"

namespace kernelproof {
namespace {

bool is_truthy(const std::string& text) {
  const std::vector<std::string> falsehoods = {"0", "f", "n", "false", "no", "off"};
  return std::ranges::count(falsehoods, lower_case(text)) == 0;
}

Setter set_truth(bool& target) {
  return [&target](const std::string& text) { target = is_truthy(text); };
}

// "0.5", "0.5s" or "100x".
Setter set_min_time(GoogleRequest& request) {
  return [&request](const std::string& text) {
    request.iterations = 0;
    request.min_time_s = 0;
    const std::string number =
        text.substr(0, text.size() - (text.ends_with('s') || text.ends_with('x') ? 1 : 0));
    if (text.ends_with('x')) return set_integer(request.iterations, 1, max_batch)(number);
    set_non_negative(request.min_time_s)(number);
    request.min_time_s = std::max(request.min_time_s, 1e-6);
  };
}

std::map<std::string, Setter> google_setters(GoogleFlags& flags) {
  const std::vector<std::string> formats = {"console", "json", "csv"};
  std::map<std::string, Setter> setters = {
      {"filter", [&](const std::string& text) { flags.request.filter = text; }},
      {"list_tests", set_truth(flags.list_tests)},
      {"repetitions", set_integer(flags.request.repetitions, 1, max_rounds)},
      {"min_time", set_min_time(flags.request)},
      {"format", set_choice(flags.display.format, formats)},
      {"out", [&](const std::string& text) { flags.out = text; }},
      {"out_format", set_choice(flags.file.format, formats)},
      {"report_aggregates_only", set_truth(flags.file.aggregates_only)},
      {"display_aggregates_only", set_truth(flags.display.aggregates_only)},
      {"counters_tabular", set_truth(flags.display.tabular)},
      {"time_unit", set_choice(flags.display.time_unit, {"ns", "us", "ms", "s"})},
      {"color",
       [&](const std::string& text) {
         flags.display.colour = text == "auto" ? shows_colour() : is_truthy(text);
       }},
      {"context", [&](const std::string& text) {
         for (const std::string& pair : split(text, ',')) add_pair(flags.context)(pair);
       }}};
  for (const char* name :
       {"enable_random_interleaving", "min_warmup_time", "perf_counters", "dry_run"})
    setters[name] = [&flags, name](const std::string&) {
      flags.ignored.push_back(fmt::format("--benchmark_{}", name));
    };
  return setters;
}

}  // namespace

GoogleFlags parse_google_flags(const std::vector<std::string>& arguments) {
  GoogleFlags flags;
  flags.display.colour = shows_colour();
  std::map<std::string, Setter> setters;
  std::vector<std::string> names;
  for (const auto& [name, setter] : google_setters(flags)) {
    setters[names.emplace_back("--benchmark_" + name)] = setter;
    std::string variable = "benchmark_" + name;
    std::ranges::transform(variable, variable.begin(),
                           [](char letter) { return std::toupper(letter); });
    if (const char* value = std::getenv(variable.c_str()))
      with_context(variable, [&, &set = setter] { set(value); });
  }
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    const auto setter = setters.find(argument.substr(0, equals));
    with_context(printable(argument), [&] {
      if (setter == setters.end())
        throw InputError("without a command, the flags are " + list_text(names));
      const bool is_switch = argument.ends_with("_only") || argument.ends_with("_tests") ||
                             argument.ends_with("_tabular") ||
                             argument.ends_with("_interleaving") || argument.ends_with("_run");
      if (equals == std::string::npos && !is_switch)
        throw InputError("it needs a value, after a =");
      setter->second(equals == std::string::npos ? "true" : argument.substr(equals + 1));
    });
  }
  flags.display.aggregates_only |= flags.file.aggregates_only;
  flags.file.time_unit = flags.display.time_unit;
  return flags;
}

}  // namespace kernelproof
