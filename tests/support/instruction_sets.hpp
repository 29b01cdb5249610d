// Highway dispatches to the best instruction set, so the others must be asked for.
#pragma once

#include <hwy/targets.h>

#include "tests/support/test.hpp"

namespace kernelproof::test {

inline void on_each_instruction_set(const std::function<void()>& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace kernelproof::test
