// A review bundle: a run without its tensors, under the run's own manifest and digest.
#pragma once

#include <cstdint>

#include "store/run_folder.hpp"

namespace kernelproof {

struct ReviewBundle {
  int files = 0;
  std::int64_t bytes = 0;
  int omitted_files = 0;
  std::int64_t omitted_bytes = 0;
  /// A sentence for each file that no longer matches the manifest. If any, nothing was written.
  std::vector<std::string> damage;
};

/// `out` must be absent or empty. A failure leaves it as it was.
ReviewBundle export_review_bundle(const RunFolder& run, const Path& out);

}  // namespace kernelproof
