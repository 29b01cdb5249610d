// Short runs, and what they say about their twins.
#pragma once

#include <string>

#include "tests/support/process.hpp"

namespace kernelproof::test {

/// `program run` with few rounds and calls, into `<scratch>/run`.
inline Words short_run(const Scratch& scratch, const std::string& program = "kernelproof",
                       const std::string& device = "cpu") {
  return {program, "run",     "--device", device,  "--rounds",
          "2",     "--batch", "2",        "--out", scratch / "run"};
}

inline Words variants(const Words& names) {
  Words options;
  for (const std::string& name : names) options = options + Words{"--variant", name};
  return options;
}

/// "pass", or the status with its reason.
inline std::string twin_state(const Json& document, const std::string& case_name,
                              const std::string& twin) {
  const Json& record = document.at("cases").at(case_name).at("twins").at(twin);
  const std::string& reason = record.at("reason").text();
  return record.at("status").text() + (reason.empty() ? "" : ": " + reason);
}

inline bool is_timed(const Json& document, const std::string& case_name, const std::string& twin) {
  return document.at("cases").at(case_name).at("variants").find(twin) != nullptr;
}

}  // namespace kernelproof::test
