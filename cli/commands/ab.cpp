#include <array>
#include <memory>

#include "cli/text/comparing.hpp"
#include "cli/text/terminal.hpp"
#include "core/system/subprocess.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr int max_pairs = 10'000;

struct AbOptions {
  std::array<std::string, 2> binaries;
  std::vector<std::string> run_options;
  int pairs = 10;
  std::string out;
  Judging judging;
};

Timings run_once(const AbOptions& options, const std::string& binary, const Path& folder,
                 const std::function<void()>& on_tick) {
  std::error_code ignored;
  const bool is_here =
      binary.find('/') == std::string::npos && is_regular_file(Path(binary), ignored);
  const std::vector<std::string> words = {is_here ? "./" + binary : binary, "run", "--out", folder};
  const Ending ending = run_program({.words = words + options.run_options, .on_tick = on_tick});
  // A run with a wrong variant exits 1, and is compared like any other.
  if (ending.signal == 0 && ending.status <= exit_code::failed && RunFolder(folder).is_finished()) {
    return read_timings(folder, options.judging.metric);
  }
  const std::string message =
      fmt::format("`{} run` {}\n{}", binary,
                  ending.ok() ? "left no run; is it a kernelproof program?" : ending.text() + ":",
                  ending.last_errors());
  if (ending.status == exit_code::resources) throw ResourceError(message);
  throw InputError(std::string(trim(message)));
}

int ab(const Program& program, AbOptions& options) {
  check_judging(program, options.judging);
  for (const std::string& word : options.run_options) {
    const std::string flag = word.substr(0, word.find('='));
    if (flag == "--out" || flag == "--resume")
      throw InputError(flag + " cannot follow `--`: ab names each run's folder itself");
  }
  if (!options.out.empty()) fill_new_folder(options.out, [] {});
  options.judging.options.paired = true;
  std::array<std::vector<Timings>, 2> sides;
  const ProgressBar bar;
  for (int turn = 0; turn < 2 * options.pairs; ++turn) {
    const int side = (turn + 1) / 2 % 2;  // Old, new, new, old: a steady drift favours neither.
    const std::string name = fmt::format("{}-{}", side == 0 ? "old" : "new", turn / 2);
    const TemporaryFolder scratch;
    const Path folder = (options.out.empty() ? scratch.root() : Path(options.out)) / name;
    sides.at(side).push_back(run_once(options, options.binaries.at(side), folder,
                                      [&] { bar.update(name, 0.5 * turn / options.pairs); }));
    if (turn == 1)
      compare_timings(sides[0], sides[1], options.judging.options);  // To refuse early.
  }
  bar.clear();
  return report_changes(program, options.judging,
                        compare_timings(sides[0], sides[1], options.judging.options));
}

}  // namespace

Command ab_command() {
  const auto options = std::make_shared<AbOptions>();
  constexpr auto required = Option::Use::required;
  const std::vector<Option> own = {
      {"OLD_BINARY", "FILE", "A kernelproof program, built from the base",
       set_text(options->binaries[0]), required},
      {"NEW_BINARY", "FILE", "The same, built from the new code", set_text(options->binaries[1]),
       required},
      {"RUN_OPTIONS", "WORD", "After `--`: options for each `run`", append_to(options->run_options),
       Option::Use::list},
      {"--pairs", "N", "Pairs of runs (default: 10)", set_integer(options->pairs, 1, max_pairs)},
      {"--out", "DIR", "Keep the runs in this new folder", set_text(options->out)}};
  return {"ab",
          "Run two binaries in turns, and judge the pairs",
          {"ab old/kernelproof new/kernelproof",
           "ab old/mine new/mine --pairs 20 --markdown -- --case axpy-4096"},
          own + judging_options(options->judging),
          [options](const Program& program) { return ab(program, *options); }};
}

}  // namespace kernelproof
