// Taking up a run that was begun before.
#pragma once

#include <string>
#include <vector>

#include "store/run/run_folder.hpp"

namespace kernelproof {

/// A case that is measured again.
struct Retry {
  std::string name;
  std::string cause;
};

/// Removes each case that timed out, was killed or is damaged, and leaves the run unfinished unless
/// it is whole. Throws InputError, and changes nothing, if `wanted` is another run.
std::vector<Retry> reopen_run(const RunFolder& folder, const RunRecord& wanted);

}  // namespace kernelproof
