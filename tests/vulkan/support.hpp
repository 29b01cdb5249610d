// Runs the built programs on Vulkan with the validation layer on.
#pragma once

#include "tests/support/runs.hpp"

namespace kernelproof::test {

/// More threads than cores bring lavapipe's races out.
inline const Words validated = {"KERNELPROOF_VULKAN_VALIDATE=1", "LP_NUM_THREADS=8"};

/// The layer prints to standard error, so nothing may appear there.
inline Json clean_json(const Words& command, int code = 0) {
  const Outcome outcome = execute(validated + command + Words{"--json"});
  INFO(outcome.out.substr(0, 3000));
  CHECK(outcome.err == "");  // NOLINT(readability-container-size-empty): this shows the text
  CHECK(outcome.code == code);
  return outcome.json();
}

}  // namespace kernelproof::test
