// Runs of a program that is built for the host model.
#pragma once

#include "tests/support/runs.hpp"

namespace kernelproof::test {

inline const std::string model = "kernelproof-cuda-model";

// The sanitizers of GCC 12 cannot start under the address randomisation of newer kernels.
inline Words sanitized(const std::string& program) {
  const Words fixed = {"/usr/bin/setarch", "-R"};
  const bool allowed = execute(fixed + Words{"true"}).code == 0;
  return (allowed ? fixed : Words{}) + Words{program_path(program)};
}

inline Outcome run_model(const Scratch& scratch, const Words& environment, const Words& options,
                         const Words& program = {model}) {
  Words command = short_run(scratch, "", "cuda");
  command.erase(command.begin());
  return execute(Words{"KERNELPROOF_MODEL_PLANTED=1"} + environment + program + command + options);
}

inline Words with_fault(const std::string& name) { return {"KERNELPROOF_MODEL_FAULTS=" + name}; }

}  // namespace kernelproof::test
