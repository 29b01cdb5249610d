// What the machine, its control groups and the process's limits leave to this process.
#pragma once

#include <string>

namespace kernelproof {

/// Throws ResourceError, with both sizes, if `what` needs more memory than is available.
void require_host_memory(double bytes, const std::string& what);

/// The CPU time that control groups allow, in cores; infinity if there is no quota.
double cpu_quota();

}  // namespace kernelproof
