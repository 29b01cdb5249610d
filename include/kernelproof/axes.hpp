// Named axes: the values that a sweep goes through, and the one of each that is in effect.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <kernelproof/error.hpp>
#include <kernelproof/tensor.hpp>

namespace kernelproof {

using Parameter = std::variant<std::int64_t, double, std::string>;

/// Integers, floats, strings or element types: `{32, 4096}`, `{DType::f32, DType::bf16}`.
struct AxisValues {
  enum class Kind { integer, number, text, type };

  AxisValues() = default;
  // NOLINTBEGIN(google-explicit-constructor): values are written as lists
  template <class T>
  AxisValues(std::initializer_list<T> all) : AxisValues(std::vector<T>(all)) {}
  template <class T>
  AxisValues(const std::vector<T>& all) {
    for (const T& value : all) {
      if constexpr (std::is_same_v<T, DType>) {
        add(Kind::type, std::string(dtype_name(value)));
      } else if constexpr (std::is_integral_v<T>) {
        add(Kind::integer, static_cast<std::int64_t>(value));
      } else if constexpr (std::is_floating_point_v<T>) {
        add(Kind::number, static_cast<double>(value));
      } else {
        add(Kind::text, std::string(value));
      }
    }
  }
  // NOLINTEND(google-explicit-constructor)
  void add(Kind of_kind, Parameter value);

  Kind kind = Kind::integer;
  std::vector<Parameter> values;  ///< An element type is held as its name.
};

/// Those from `least` to `most`: `powers_of_two(256, 1024)` is 256, 512 and 1024.
AxisValues powers_of_two(std::int64_t least, std::int64_t most);
/// `in_steps(2, 8, 3)` is 2, 5 and 8, and `in_steps(0.0, 1.0, 0.25)` is five floats.
AxisValues in_steps(const Parameter& first, const Parameter& last, const Parameter& step = 1);

struct Axis : AxisValues {
  std::string name;
};

/// The value that each axis has in one case or configuration. Looking one up takes a few
/// instructions, so a timed call may do it. A wrong name or kind throws InputError.
class AxisPoint {
 public:
  AxisPoint() = default;
  explicit AxisPoint(const std::map<std::string, Parameter>& values) { add_axes(values); }

  std::int64_t integer(std::string_view axis) const { return get(axis, &Entry::integer); }
  double number(std::string_view axis) const { return get(axis, &Entry::number); }
  const std::string& text(std::string_view axis) const { return get(axis, &Entry::text); }
  DType type(std::string_view axis) const { return get(axis, &Entry::type); }

 protected:
  void add_axes(const std::map<std::string, Parameter>& values);

 private:
  struct Entry {
    std::string name;
    std::optional<std::int64_t> integer;
    std::optional<double> number;
    std::optional<std::string> text;
    std::optional<DType> type;
  };

  template <class T>
  [[gnu::always_inline]] const T& get(std::string_view axis,
                                      std::optional<T> Entry::*member) const {
    for (const Entry& entry : entries_) {
      if (is_name(entry.name, axis) && entry.*member) return *(entry.*member);
    }
    throw_no_axis(axis);
  }
  [[noreturn]] void throw_no_axis(std::string_view axis) const;

  std::vector<Entry> entries_;

 protected:
  /// Unlike ==, this compiles to a comparison or two where `wanted` is a literal.
  [[gnu::always_inline]] static bool is_name(const std::string& name, std::string_view wanted) {
    return name.size() == wanted.size() &&
           __builtin_memcmp(name.data(), wanted.data(), wanted.size()) == 0;
  }
};

/// Calls `function` with a zero of whichever of the types is `dtype`, and throws Unavailable if
/// none is: `dispatch_type<float, __half>(buffers.type("type"), [&]<class T>(T) { ... })`.
template <class... Types, class Function>
void dispatch_type(DType dtype, Function&& function) {
  if (((dtype == dtype_of<Types> && (function(Types{}), true)) || ...)) return;
  throw Unavailable("it has no code for " + std::string(dtype_name(dtype)));
}

}  // namespace kernelproof
