// What produced a run. It holds no host name, user name, path or environment.
#pragma once

#include <string>

#include "store/run/records.hpp"

namespace kernelproof {

std::string kernelproof_version();

/// A record with the time, the libraries, the compiler, the binary's hash and the commit of the
/// git checkout that holds the binary, or else the current folder.
RunRecord collect_provenance();

}  // namespace kernelproof
