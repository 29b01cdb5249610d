#include "driver/ab.hpp"

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

Timings run_once(const AbRequest& request, const std::string& binary, const Path& folder,
                 const std::function<void()>& on_tick) {
  std::error_code ignored;
  const bool is_here =
      binary.find('/') == std::string::npos && is_regular_file(Path(binary), ignored);
  std::vector<std::string> words = {is_here ? "./" + binary : binary, "run", "--out", folder};
  words.insert(words.end(), request.run_options.begin(), request.run_options.end());
  const Ending ending = run_program({.words = words}, INFINITY, on_tick);
  // A run with a wrong variant exits 1, and is compared like any other.
  if (ending.signal == 0 && ending.status <= 1 && RunFolder(folder).is_finished()) {
    return read_timings(folder, request.metric);
  }
  throw FailedRun(
      fmt::format("`{} run` {}", binary,
                  ending.ok() ? "left no run; is it a kernelproof program?" : ending.text()),
      ending);
}

}  // namespace

Changes run_ab(AbRequest request,
               const std::function<void(const std::string&, double)>& on_progress) {
  for (const std::string& word : request.run_options) {
    const std::string flag = word.substr(0, word.find('='));
    if (flag == "--out" || flag == "--resume")
      throw InputError(flag + " cannot follow `--`: ab names each run's folder itself");
  }
  if (!request.out.empty()) fill_new_folder(request.out, [](const Path&) {});
  request.judging.paired = true;
  std::array<std::vector<Timings>, 2> sides;
  for (int turn = 0; turn < 2 * request.pairs; ++turn) {
    const int side = (turn + 1) / 2 % 2;  // Old, new, new, old: a steady drift favours neither.
    const std::string name = fmt::format("{}-{}", side == 0 ? "old" : "new", turn / 2);
    const TemporaryFolder scratch;
    const Path folder = (request.out.empty() ? scratch.root() : Path(request.out)) / name;
    sides.at(side).push_back(run_once(request, request.binaries.at(side), folder,
                                      [&] { on_progress(name, 0.5 * turn / request.pairs); }));
    if (turn == 1) compare_timings(sides[0], sides[1], request.judging);  // To refuse early.
  }
  return compare_timings(sides[0], sides[1], request.judging);
}

}  // namespace kernelproof
