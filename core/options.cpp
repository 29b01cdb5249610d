#include "core/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

using Values = Option::Values;
using Texts = std::vector<std::string>;

void check_value(const auto& /*other*/, const Values& /*values*/) {}

template <std::signed_integral Integer>
void check_value(const Integer& value, const Values& values) {
  if (value >= values.least && value <= values.most) return;
  throw InputError(fmt::format("expected a whole number from {} to {}", values.least, values.most));
}

void check_value(double value, const Values& values) {
  if (std::isfinite(value) && (values.least > 0 ? value > 0 : value >= 0)) return;
  throw InputError(values.least > 0 ? "expected a positive number"
                                    : "expected a number that is not negative");
}

void check_value(const std::string& value, const Values& values) {
  if (value.empty()) throw InputError("it must not be empty");
  if (values.choices.empty() || std::ranges::count(values.choices, value) > 0) return;
  throw InputError(fmt::format("expected {}", fmt::join(values.choices, " or ")));
}

void check_value(const std::map<std::string, std::string>& pairs, const Values& /*values*/) {
  for (const auto& [key, value] : pairs) {
    if (key.empty()) throw InputError("expected KEY=VALUE");
    if (key != printable(key) || value != printable(value))
      throw InputError("it must be printable UTF-8");
  }
}

}  // namespace

void Option::set(const std::string& text) const {
  const std::size_t equals = text.find('=');
  const auto take = [&]<class T>(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = std::ranges::count(Texts{"0", "f", "n", "false", "no", "off"}, lower_case(text)) == 0;
    } else if constexpr (std::is_arithmetic_v<T>) {
      const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
      if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) value = -1;
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = text;
    } else if constexpr (requires { value.emplace_back(); }) {
      Option{.target = &value.emplace_back(), .values = values}.set(text);
    } else if constexpr (std::is_same_v<typename T::mapped_type, Texts>) {
      if (equals == 0 || equals == std::string::npos) throw InputError("expected NAME=V1,V2");
      for (const std::string& each : split(text.substr(equals + 1), ','))
        value[text.substr(0, equals)].emplace_back(trim(each));
    } else {
      if (equals == std::string::npos) throw InputError("expected KEY=VALUE");
      if (!value.emplace(text.substr(0, equals), text.substr(equals + 1)).second)
        throw InputError("that key is given twice");
    }
  };
  if (const Setter* setter = std::get_if<Setter>(&target)) return (*setter)(text);
  visit_target(target, take);
  check();
}

bool Option::may_be_repeated() const {
  bool is_container = false;
  visit_target(target, [&]<class T>(const T&) {
    is_container = std::is_class_v<T> && !std::is_same_v<T, std::string>;
  });
  return is_container;
}

void Option::check() const {
  visit_target(target, [&](const auto& value) { check_value(value, values); });
}

std::string Option::value_text() const {
  std::string text;
  visit_target(target, [&]<class T>(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>)
      text = value == T{} ? "" : fmt::format("{}", value);
  });
  return text;
}

}  // namespace kernelproof
