// How work ends early.
#pragma once

#include <array>
#include <string>

namespace kernelproof {

/// The caller of a run wants it to end, from within a callback. It is no std::exception, so that
/// nothing takes it for the fault of a variant or a case.
struct Cancelled {};

/// An exception as a value, which can pass from one process to another.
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

void fields(auto&& field, Failure& r) {
  field("kind", r.kind);
  field("message", r.message);
}

}  // namespace kernelproof
