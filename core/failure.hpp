// An exception as a value, which can pass from one process to another.
#pragma once

#include <array>
#include <string>

namespace kernelproof {

struct Failure {
  enum class Kind { input, access, output, resource, other };

  /// Of the std::exception that is being handled.
  static Failure current();
  [[noreturn]] void raise() const;

  Kind kind = Kind::other;
  std::string message;
};

constexpr auto enum_names(Failure::Kind /*any*/) {
  return std::array{"input", "access", "output", "resource", "other"};
}

template <class Field>
void fields(Field&& field, Failure& r) {
  field("kind", r.kind);
  field("message", r.message);
}

}  // namespace kernelproof
