// The exceptions that kernelproof throws, and that workloads may throw.
#pragma once

#include <stdexcept>

namespace kernelproof {

/// Wrong usage, unreadable input or a mistake in a workload's declaration. Exit code 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file could not be written. Exit code 2.
struct OutputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// No usable device, or too little memory. Exit code 3.
struct ResourceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown by a variant that cannot run this case on this machine. It is reported with the reason
/// and is no failure.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace kernelproof
