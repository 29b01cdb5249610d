// Axes as text, and their combinations.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <kernelproof/problem.hpp>

namespace kernelproof {

inline constexpr std::size_t max_combinations = 100'000;

std::string parameter_text(const Parameter& value);
/// "32, 4096".
std::string values_text(const Axis& axis);
/// "rows=<integer>,type=<f32|f16>".
std::string axes_pattern(const std::vector<Axis>& axes);

/// Throws InputError for a bad name or value, one that is there twice, or an axis without values.
void check_axes(const std::vector<Axis>& axes);
/// Any integer or float will do, but a string or a type must be one of the axis's own, since no
/// code was written for another. Throws InputError, which says what it takes.
Parameter parse_axis_value(const Axis& axis, const std::string& text);

/// In each of them every axis has one value. The last axis changes fastest.
std::vector<std::vector<Axis>> combinations(const std::vector<Axis>& axes);
/// Of one combination: "rows=32,type=f16", and the same as a map.
std::string combination_text(const std::vector<Axis>& combination);
std::map<std::string, Parameter> combination_values(const std::vector<Axis>& combination);
/// The reverse of combination_text. Throws InputError.
std::vector<Axis> parse_combination(std::vector<Axis> axes, const std::string& text);

/// A plain name that may end in a combination.
bool is_name_with_axes(const std::string& name);

/// The case's name without its axes: "norm-4096" for "norm-4096,type=f16".
std::string name_without_axes(const Case& spec);

}  // namespace kernelproof
