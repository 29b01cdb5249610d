// Reads a run's HDF5 files where they may be damaged, which can make that library crash or spin. So
// a child process goes first, and works while its parent does something else.
#pragma once

#include <memory>

#include "core/system/fork.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

/// The waits throw InputError, which names the file, or ResourceError if no child could be run.
class GuardedRead {
 public:
  /// Reads the record, and tries the traces.
  static GuardedRead of_case(const Path& path);
  /// Tries every dataset's description.
  static GuardedRead of_tensors(const Path& path);

  /// If this returns, the file is safe to read in this process.
  Json wait();
  /// The same, for a case's file.
  CaseRecord record();

 private:
  GuardedRead(const Path& path, const std::function<Json()>& action);

  Path path_;
  std::unique_ptr<RiskyTask> task_;
};

}  // namespace kernelproof
