// What produced a run. It holds no host name, user name, path or environment.
#pragma once

#include <string>

#include "store/run/records.hpp"

namespace kernelproof {

std::string kernelproof_version();

/// A program in an interpreter, whose executable says nothing about it.
struct HostedProgram {
  std::string file;  ///< What is hashed as its binary; empty in any other program.
  std::string interpreter;
  std::string commit;
  bool dirty = false;
};
HostedProgram& hosted_program();

/// A record with the time, the libraries, the compiler, the binary's hash and the commit of the
/// git checkout that holds the binary, or else the current folder.
RunRecord collect_provenance();

}  // namespace kernelproof
