// Inputs that no call has seen. A kernel that remembers is wrong on them, or slower.
#pragma once

#include "bench/protocol/case_run.hpp"

namespace kernelproof {

inline constexpr const char* unseen_gate = "unseen_inputs";

/// Holds each passing twin to the gates on one such input. No timed call may follow.
void gate_new_input(CaseRun& run);

/// Times each passing twin on them, beside the gated input. One that takes ten times as long fails.
/// If another is clearly slower, each timed call from now on gets one. Returns whether that is new.
bool choose_timed_inputs(CaseRun& run);

/// These come before and after each such timed call. The second throws WrongCall.
void load_unseen_input(CaseRun& run, Twin& twin);
void check_unseen_call(CaseRun& run, Twin& twin);

/// None if the problem's inputs do not change with the seed, which makes the proof weak.
std::optional<Tensors> unseen_inputs(CaseRun& run);

}  // namespace kernelproof
