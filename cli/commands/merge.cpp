#include <memory>

#include "analysis/views/views.hpp"
#include "cli/command.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "driver/shards.hpp"

namespace kernelproof {
namespace {

struct MergeOptions {
  std::vector<std::string> shards;
  std::string out;
};

Severity merge(const Program& program, const MergeOptions& options) {
  const std::vector<std::string> damage = merge_shards(options.shards, options.out);
  if (!damage.empty()) {
    complain(program,
             fmt::format("a shard is damaged, so nothing was merged: {}", fmt::join(damage, "; ")));
    return deliver(program, damage_findings(damage), {}, Json::Object{{"damage", to_json(damage)}});
  }
  const StoredRun run = RunFolder(options.out).read();
  return deliver(program, findings_of(run), run_view(run, options.out), run_json(run, options.out));
}

}  // namespace

Command merge_command() {
  const auto options = std::make_shared<MergeOptions>();
  return {"merge",
          "Join the shards of `run --shard` into one run",
          {"merge sweep/shard-* --out sweep/merged"},
          {required({"RUN", "DIR", "Every shard, as a run or a review bundle", &options->shards}),
           required({"--out", "DIR", "A new or empty folder", &options->out})},
          [options](const Program& program) { return merge(program, *options); }};
}

}  // namespace kernelproof
