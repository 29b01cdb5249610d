// One variant on given tensors, outside the protocol of a run: what `gate layers` needs.
#pragma once

#include "bench/protocol/case_run.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

struct Trial {
  Status status =
      Status::pass;  ///< Fails for an error, a crash or a stray write, not for its values.
  std::string reason;
  Tensors outputs;
  std::vector<Series> steps_us;  ///< A value for each timed call.
};

// A trial passes between two processes through a run's folder.

void write_trial_request(const RunFolder& folder, const Case& spec, const Tensors& inputs);
/// Runs the stream twin once for its outputs, and then `timed_calls` more times.
void serve_trial(const RunFolder& folder, const Variant& variant, Device& device,
                 Observer& observer, int timed_calls);
Trial read_trial_result(const RunFolder& folder);

}  // namespace kernelproof
