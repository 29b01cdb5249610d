#include "core/axes.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/context.hpp"
#include "core/dtype.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

using Kind = AxisValues::Kind;

std::optional<double> number_of(const Parameter& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

void check_axis(const Axis& axis) {
  if (!is_plain_name(axis.name) || axis.name.find_first_of("-.") != std::string::npos)
    throw InputError("its name may hold only letters, digits and '_'");
  if (axis.values.empty()) throw InputError("it has no values");
  std::set<Parameter> seen;
  for (const Parameter& value : axis.values) {
    const std::string text = printable(parameter_text(value));
    if (axis.kind == Kind::text && !is_plain_name(text))
      throw InputError(fmt::format("\"{}\" cannot be part of a name: {}", text, plain_name_rule));
    if (!std::isfinite(number_of(value).value_or(0))) throw InputError(text + " is not finite");
    if (!seen.insert(value).second) throw InputError(fmt::format("it has {} twice", text));
  }
}

}  // namespace

void AxisValues::add(Kind of_kind, Parameter value) {
  kind = of_kind;
  std::visit([&](auto& each) { values.emplace_back(std::move(each)); }, value);
}

// A mistake in these two leaves no values, which run_main reports: they are called outside it.
AxisValues powers_of_two(std::int64_t least, std::int64_t most) {
  AxisValues powers;
  for (int power = 0; power < 63; ++power) {
    const std::int64_t value = std::int64_t{1} << power;
    if (value >= least && value <= most) powers.add(Kind::integer, value);
  }
  return powers;
}

AxisValues in_steps(const Parameter& first, const Parameter& last, const Parameter& step) {
  const double start = number_of(first).value_or(NAN);
  const double stride = number_of(step).value_or(NAN);
  const double steps = (number_of(last).value_or(NAN) - start) / stride + 1e-9;
  AxisValues all;
  for (std::int64_t i = 0; steps <= max_combinations && static_cast<double>(i) <= steps; ++i) {
    if (first.index() == 0 && step.index() == 0) {
      all.add(Kind::integer, std::get<0>(first) + i * std::get<0>(step));
    } else {  // 0.3, and not 0.30000000000000004
      all.add(Kind::number,
              std::stod(fmt::format("{:.12g}", start + static_cast<double>(i) * stride)));
    }
  }
  return all;
}

void AxisPoint::add_axes(const std::map<std::string, Parameter>& values) {
  for (const auto& [name, value] : values) {
    Entry& entry = entries_.emplace_back(Entry{name, {}, number_of(value)});
    if (const auto* whole = std::get_if<std::int64_t>(&value)) entry.integer = *whole;
    if (const auto* word = std::get_if<std::string>(&value)) {
      entry.text = *word;
      entry.type = parse_dtype(*word);
    }
  }
}

void AxisPoint::throw_no_axis(std::string_view axis) const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    names.push_back(entry.name);
    if (entry.name != axis) continue;
    throw InputError(fmt::format("the axis {} is read with {}()", axis,
                                 entry.integer  ? "integer"
                                 : entry.number ? "number"
                                 : entry.type   ? "type"
                                                : "text"));
  }
  throw InputError(fmt::format("there is no axis \"{}\"; the axes are {}", axis, list_text(names)));
}

std::string parameter_text(const Parameter& value) {
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

std::string values_text(const Axis& axis) {
  std::vector<std::string> texts;
  for (const Parameter& value : axis.values) texts.push_back(parameter_text(value));
  return list_text(texts);
}

std::string axes_pattern(const std::vector<Axis>& axes) {
  std::vector<std::string> parts;
  for (const Axis& axis : axes) {
    std::string kind = axis.kind == Kind::integer  ? "integer"
                       : axis.kind == Kind::number ? "number"
                                                   : values_text(axis);
    std::erase(kind, ' ');
    std::ranges::replace(kind, ',', '|');
    parts.push_back(fmt::format("{}=<{}>", axis.name, kind));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

void check_axes(const std::vector<Axis>& axes) {
  std::set<std::string> names;
  double count = 1;
  for (const Axis& axis : axes) {
    with_context("axis " + printable(axis.name), [&] {
      check_axis(axis);
      if (!names.insert(axis.name).second) throw InputError("two have this name");
    });
    count *= static_cast<double>(axis.values.size());
  }
  if (count > max_combinations)
    throw InputError(fmt::format("the axes have over {} combinations", max_combinations));
}

Parameter parse_axis_value(const Axis& axis, const std::string& text) {
  const double real = parse_number(text).value_or(NAN);
  const std::optional<DType> dtype = axis.kind == Kind::type ? parse_dtype(text) : std::nullopt;
  Parameter word = dtype ? std::string(dtype_name(*dtype)) : text;
  if (axis.kind == Kind::integer && parse_integer(text)) return *parse_integer(text);
  if (axis.kind == Kind::number && std::isfinite(real)) return real;
  if (std::ranges::count(axis.values, word) > 0) return word;
  throw InputError(fmt::format("the axis {} takes {} {}, not \"{}\"", axis.name,
                               axis.kind == Kind::integer  ? "integers such as"
                               : axis.kind == Kind::number ? "numbers such as"
                                                           : "only",
                               values_text(axis), printable(text)));
}

std::vector<std::vector<Axis>> combinations(const std::vector<Axis>& axes) {
  std::vector<std::vector<Axis>> all(1);
  for (const Axis& axis : axes) {
    for (const std::vector<Axis>& start : std::exchange(all, {})) {
      for (const Parameter& value : axis.values) {
        Axis& chosen = all.emplace_back(start).emplace_back();
        chosen.name = axis.name;
        chosen.add(axis.kind, value);
      }
    }
  }
  return all;
}

std::string combination_text(const std::vector<Axis>& combination) {
  std::string text;
  for (const Axis& axis : combination)
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", axis.name, values_text(axis));
  return text;
}

std::map<std::string, Parameter> combination_values(const std::vector<Axis>& combination) {
  std::map<std::string, Parameter> values;
  for (const Axis& axis : combination) values[axis.name] = axis.values.at(0);
  return values;
}

std::vector<Axis> parse_combination(std::vector<Axis> axes, const std::string& text) {
  const std::vector<std::string> parts = split(text, ',');
  for (Axis& axis : axes) {
    const std::string start = axis.name + "=";
    const auto part = std::ranges::find_if(
        parts, [&](const std::string& each) { return each.starts_with(start); });
    if (part == parts.end()) throw InputError("it has no value for the axis " + axis.name);
    axis.values = {parse_axis_value(axis, part->substr(start.size()))};
  }
  // One case has one name, or two runs of it could not be compared.
  if (combination_text(axes) != text)
    throw InputError("its axes are written " + combination_text(axes));
  return axes;
}

bool is_name_with_axes(const std::string& name) {
  constexpr std::size_t longest = 200;
  if (name.find('=') == std::string::npos) return is_plain_name(name);
  return name.size() <= longest && is_plain_name(name.substr(0, 1)) &&
         std::ranges::all_of(name, [](char c) {
           return c == '=' || c == ',' || c == '+' || is_plain_name(std::string{'_', c});
         });
}

std::string name_without_axes(const Case& spec) {
  const std::size_t start = spec.axes.empty() ? 0 : spec.name.find(spec.axes[0] + "=");
  return start > 0 && start != std::string::npos ? spec.name.substr(0, start - 1) : spec.name;
}

}  // namespace kernelproof
