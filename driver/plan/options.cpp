#include "driver/plan/options.hpp"

#include <cmath>
#include <set>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

void check_ranges(const RunOptions& options) {
  const auto require = [](bool holds, const char* name, const auto& value,
                          const std::string& rule) {
    if (!holds)
      throw InputError(fmt::format("the option {} is {}, but must be {}", name, value, rule));
  };
  const auto within = [&](const char* name, std::int64_t value, std::int64_t least,
                          std::int64_t most) {
    require(value >= least && value <= most, name, value,
            fmt::format("from {} to {}", least, most));
  };
  within("rounds", options.rounds, 1, max_rounds);
  within("batch", options.batch, 0, max_batch);
  within("threads", options.threads, 0, max_threads);
  within("seed", options.seed, 0, INT64_MAX);
  within("input.cols", options.input.cols, 0, INT64_MAX);
  within("shard_count", options.shard_count, 0, max_shards);
  within("shard_index", options.shard_index, 0, std::max(options.shard_count - 1, 0));
  for (const auto& [name, value] : {std::pair{"max_time_s", options.max_time_s},
                                    std::pair{"precision_percent", options.precision_percent},
                                    std::pair{"min_time_s", options.min_time_s}}) {
    require(std::isfinite(value) && value >= 0, name, value, "finite and not negative");
  }
  require(options.timeout_s > 0, "timeout_s", options.timeout_s, "positive");
  require(options.cache.empty() || options.cache == "warm" || options.cache == "cold" ||
              options.cache == "both",
          "cache", options.cache, "warm, cold or both");
  require(options.tensors.empty() || options.tensors == "all" || options.tensors == "hashes",
          "tensors", options.tensors, "all or hashes");
  for (const auto& [key, value] : options.labels) {
    const std::string label = fmt::format("{}={}", key, value);
    require(!key.empty() && label == printable(label), "labels", printable(label),
            "a key and a value in printable UTF-8");
  }
  if (options.child && options.child->words.empty())
    throw InputError("the option child has no words, but needs at least the program's name");
}

}  // namespace

void check_options(const RunOptions& options) {
  check_ranges(options);
  const InputOptions& input = options.input;
  if (options.resume && options.out.empty()) {
    throw InputError("--resume needs --out, to name the run's folder");
  }
  if (input.file.empty() &&
      (input.cols > 0 || !input.offsets_file.empty() || !input.tensor.empty())) {
    throw InputError("--cols, --offsets and --tensor describe an --input, but none is given");
  }
  if (input.file.empty() && input.keep_type)
    throw InputError("--keep-type describes an --input, but none is given");
  if (input.cols > 0 && !input.offsets_file.empty()) {
    throw InputError("--cols and --offsets both say where rows end; give one of them");
  }
  if (!options.suite.empty() && !input.file.empty()) {
    throw InputError("--suite and --input both say what to run; give one of them");
  }
}

Settings settings_of(const RunOptions& options) {
  const std::set<std::string> variants(options.variants.begin(), options.variants.end());
  return {.device = options.device,
          .variants = {variants.begin(), variants.end()},
          .versus = options.versus,
          .rounds = options.rounds,
          .batch = options.batch,
          .threads = options.threads,
          .seed = options.seed,
          .cache = options.cache == "cold" ? "cold" : "warm",
          .max_time_s = options.max_time_s,
          .precision_percent = options.precision_percent,
          .also_cold = options.cache == "both",
          .cupti = !options.no_cupti,
          .hashes_only =
              options.tensors.empty() ? options.suite == "large" : options.tensors == "hashes",
          .axes = options.axes,
          .min_time_s = options.min_time_s};
}

}  // namespace kernelproof
