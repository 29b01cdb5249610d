// An option as data: its name, its help, where its value goes, and what values it may have.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace kernelproof {

/// Takes an option's text, and throws InputError if it is bad.
using Setter = std::function<void(const std::string&)>;

struct Option {
  /// A flag; a value; a value, a KEY=VALUE or a NAME=V1,V2 each time that it is given; or anything.
  using Target = std::variant<Setter, bool*, int*, std::int64_t*, double*, std::string*,
                              std::vector<std::int64_t>*, std::vector<std::string>*,
                              std::map<std::string, std::string>*,
                              std::map<std::string, std::vector<std::string>>*>;
  /// For a float, a `least` of 1 stands for any positive number.
  struct Values {
    std::int64_t least = 0;
    std::int64_t most = INT64_MAX;
    std::vector<std::string> choices;
  };

  std::string name;        ///< "--rounds", or "RUN" for a positional argument.
  std::string value_name;  ///< "N"; empty for a flag, or where there are choices.
  std::string help;
  Target target;
  Values values;
  bool is_required = false;
  bool is_list = false;  ///< It takes several values at once, as a positional list always does.

  bool may_be_repeated() const;
  /// Throws InputError, which does not name the option.
  void set(const std::string& text) const;
  /// Throws likewise if the target holds what `set` would refuse.
  void check() const;
  /// What the target holds, if that is a text or a number other than 0; else empty.
  std::string value_text() const;
};

/// Calls `function` with the value that the target points to, unless it is a Setter.
template <class Function>
void visit_target(const Option::Target& target, Function&& function) {
  std::visit(
      [&]<class T>(const T& place) {
        if constexpr (std::is_pointer_v<T>) function(*place);
      },
      target);
}

inline const Option::Values positive = {1};
inline Option::Values one_of(std::vector<std::string> choices) {
  return {.choices = std::move(choices)};
}

inline Option::Values from_one_to(std::int64_t most) { return {1, most}; }

inline Option required(Option option) {
  option.is_required = true;
  return option;
}
inline Option as_list(Option option) {
  option.is_list = true;
  return option;
}

}  // namespace kernelproof
