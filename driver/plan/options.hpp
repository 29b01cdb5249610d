// What a run may be asked for.
#pragma once

#include <kernelproof/run.hpp>

#include "store/run/records.hpp"

namespace kernelproof {

inline constexpr int max_rounds = 100'000;
inline constexpr int max_batch = 100'000;
inline constexpr int max_threads = 1024;
inline constexpr int max_shards = 100'000;

/// Throws InputError for a value out of range, or options that contradict each other.
void check_options(const RunOptions& options);
/// Without the description of the input, which takes reading it.
Settings settings_of(const RunOptions& options);

}  // namespace kernelproof
