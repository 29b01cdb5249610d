#include <memory>

#include "analysis/verify/verify.hpp"
#include "analysis/views/views.hpp"
#include "cli/command.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

namespace {

struct VerifyOptions {
  std::string path;
  std::string expect;
  bool strict = false;
};

Setter set_digest(std::string& target) {
  return [&target](const std::string& text) {
    target = lower_case(trim(text));
    if (target.size() == 64 && target.find_first_not_of("0123456789abcdef") == std::string::npos)
      return;
    throw InputError("expected a digest of 64 hexadecimal digits");
  };
}

Severity verify_path(const Program& program, const VerifyOptions& options) {
  const Verification found =
      verify(options.path, program.workloads, options.expect, options.strict);
  return deliver(program, found.findings, verification_view(found), verification_json(found));
}

}  // namespace

Command verify_command() {
  const auto options = std::make_shared<VerifyOptions>();
  return {
      "verify",
      "Recheck stored evidence: hashes, rounds, summaries, traces and outputs",
      {"verify results/cold", "verify cold-review --expect DIGEST"},
      {required({"PATH", "DIR", "A run, a review bundle, or a flat bundle or case folder",
                 &options->path}),
       {"--expect", "DIGEST", "The digest that its author gave you", set_digest(options->expect)},
       {"--strict", "", "Also fail on anything unchecked, a recorded failure or a weak proof",
        &options->strict}},
      [options](const Program& program) { return verify_path(program, *options); }};
}

}  // namespace kernelproof
