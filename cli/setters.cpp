#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/command.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::int64_t integer_within(const std::string& text, std::int64_t least, std::int64_t most) {
  const auto value = parse_integer(text);
  if (value && *value >= least && *value <= most) return *value;
  throw InputError(fmt::format("expected a whole number from {} to {}", least, most));
}

// NaN if the text is none.
double finite_number(const std::string& text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  return parsed.ec == std::errc{} && parsed.ptr == end && std::isfinite(value) ? value : NAN;
}

std::string not_empty(const std::string& text) {
  if (text.empty()) throw InputError("it must not be empty");
  return text;
}

}  // namespace

Setter set_text(std::string& target) {
  return [&target](const std::string& text) { target = not_empty(text); };
}

Setter set_choice(std::string& target, std::vector<std::string> choices) {
  return [&target, choices = std::move(choices)](const std::string& text) {
    if (std::ranges::count(choices, text) == 0) {
      throw InputError(fmt::format("expected {}", fmt::join(choices, " or ")));
    }
    target = text;
  };
}

Setter set_integer(int& target, int least, int most) {
  return [&target, least, most](const std::string& text) {
    target = static_cast<int>(integer_within(text, least, most));
  };
}

Setter set_integer(std::int64_t& target, std::int64_t least) {
  return [&target, least](const std::string& text) {
    target = integer_within(text, least, INT64_MAX);
  };
}

Setter set_positive(double& target) {
  return [&target](const std::string& text) {
    target = finite_number(text);
    if (!(target > 0)) throw InputError("expected a positive number");
  };
}

Setter set_non_negative(double& target) {
  return [&target](const std::string& text) {
    target = finite_number(text);
    if (!(target >= 0)) throw InputError("expected a number that is not negative");
  };
}

Setter append_to(std::vector<std::string>& target) {
  return [&target](const std::string& text) { target.push_back(not_empty(text)); };
}

Setter add_pair(std::map<std::string, std::string>& pairs) {
  return [&pairs](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) throw InputError("expected KEY=VALUE");
    if (text != printable(text)) throw InputError("it must be printable UTF-8");
    if (!pairs.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
      throw InputError("that key is given twice");
    }
  };
}

}  // namespace kernelproof
