// `gate tensors`: two files or folders of tensors, paired by name and judged in the order they ran.
#pragma once

#include <string>
#include <vector>

#include "analysis/parity/dump.hpp"
#include "analysis/parity/rules.hpp"

namespace kernelproof {

/// A tensor whose error is far larger than that of any before it.
struct ErrorJump {
  std::string name;
  double ratio = 0;
};

struct DumpComparison {
  std::vector<TensorFigures> lines;
  std::vector<std::string> unread;  ///< The lines that fail because something could not be read.
  std::vector<std::string> not_compared;  ///< Each with its reason.
  std::vector<std::string> warnings;
  bool order_is_stated = false;
  /// The first line that fails, or else the first that is unread; empty if all pass.
  std::string first_failure;
  std::string error_places;      ///< Of that one.
  std::vector<ErrorJump> jumps;  ///< Looked for if something fails and there is no control.
};

/// `control` may be empty. Throws InputError for a malformed file, and if there is nothing to
/// compare.
DumpComparison compare_dumps(const Path& reference, const Path& actual, const Path& control,
                             const Rules& rules);

}  // namespace kernelproof
