#include "driver/ab/pairs.hpp"

#include <algorithm>
#include <set>

#include "core/text/text.hpp"
#include "driver/ab/turns.hpp"

namespace kernelproof {
namespace {

// A run that is either waiting for a turn, or has ended.
class Player {
 public:
  Player(const PairRequest& pair, int side) : pair_(pair), side_(side) {
    const Descriptor other_end = giver_.take_other_end();
    Invocation invocation{.words = pair.command(side), .inherited_descriptors = {other_end.get()}};
    invocation.words.insert(invocation.words.end(), {"run", "--out", pair.folders.at(side)});
    invocation.words.insert(invocation.words.end(), pair.ab.run_options.begin(),
                            pair.ab.run_options.end());
    invocation.environment.push_back(fmt::format("{}={}", turns_variable, other_end.get()));
    // If it turns out to be a Google Benchmark program, this keeps it from running its whole suite.
    invocation.environment.emplace_back("BENCHMARK_LIST_TESTS=true");
    program_.emplace(invocation);
  }

  void await() {
    // Once it has been heard of, it is a run, which has time limits of its own.
    const auto on_tick = [&](double seconds) {
      pair_.on_tick();
      return is_heard_ ||
             (silent_s_ += seconds) <
                 (pair_.ab.timeout_s > 0 ? pair_.ab.timeout_s : RunOptions().timeout_s);
    };
    for (int descriptor = giver_.descriptor(); !(ending = program_->wait(descriptor, on_tick));) {
      const std::optional<TurnRequest> received = giver_.receive();
      is_heard_ |= received.has_value();
      if (!received) {
        descriptor = -1;
      } else if (received->turn == Turn::plan) {
        cases_to_come.insert(received->case_name);
      } else if (received->turn == Turn::crowded) {
        is_crowded = true;
      } else {
        request = *received;
        return;
      }
    }
  }

  void step() {
    if (request.turn == Turn::prepare) cases_to_come.erase(request.case_name);
    giver_.grant();
    await();
  }

  void run_to_end() {
    while (!ending) step();
  }

  // A run that exits 1 or 3 for what it has found is compared like any other.
  bool has_run() const {
    return ending->signal == 0 && !ending->timed_out &&
           ending->status != static_cast<int>(Severity::error) &&
           RunFolder(pair_.folders.at(side_)).is_finished();
  }
  bool ran_out_of_memory() const {
    return ending->status == static_cast<int>(Severity::unavailable) && !has_run();
  }

  Timings timings() const {
    if (has_run() && !is_heard_) {
      throw InputError(fmt::format(
          "{} took no turns; a script around it must pass on {} and the descriptor that it names",
          pair_.ab.binaries.at(side_), turns_variable));
    }
    if (has_run()) return read_timings(pair_.folders.at(side_), pair_.ab.metric);
    throw FailedRun(
        fmt::format("`{} run` {}", pair_.ab.binaries.at(side_),
                    ending->ok() ? "left no run; is it a kernelproof or a Google Benchmark program?"
                                 : ending->text()),
        *ending);
  }

  std::optional<Ending> ending;
  TurnRequest request;
  std::set<std::string> cases_to_come;
  bool is_crowded = false;

 private:
  const PairRequest& pair_;
  int side_;
  bool is_heard_ = false;
  double silent_s_ = 0;
  TurnGiver giver_;
  std::optional<RunningProgram> program_;
};

// A side that has reached a case which the other has yet to begin waits there. Within a case, the
// order is first, second, second, first, so that neither always follows the other.
void take_turns(Player& first, Player& second) {
  const auto stage = [](const Player& player) {
    return player.request.turn == Turn::prepare ? 0 : player.request.turn == Turn::round ? 1 : 2;
  };
  for (int rounds = 0; !first.ending && !second.ending;) {
    if (first.request.case_name != second.request.case_name) {
      const bool waits = first.request.turn == Turn::prepare &&
                         second.cases_to_come.contains(first.request.case_name);
      (waits ? second : first).step();
    } else if (stage(first) != stage(second)) {
      (stage(first) < stage(second) ? first : second).step();
    } else {
      const bool swapped = first.request.turn == Turn::round && rounds++ % 2 == 1;
      (swapped ? second : first).step();
      (swapped ? first : second).step();
    }
  }
}

}  // namespace

PairTimings RunPairs::measure(const PairRequest& request) {
  const auto give_up_turns = [&](const std::string& why) {
    if (why_whole_.empty()) why_whole_ = why;
  };
  const auto look_at = [&](Player& player) {
    player.await();
    if (player.ending) player.timings();  // It throws, since the program has taken no turn.
    if (player.is_crowded) give_up_turns("two cases do not fit in the device's memory together");
    if (!why_whole_.empty()) player.run_to_end();
  };
  Player first(request, request.first);
  look_at(first);
  Player second(request, 1 - request.first);
  look_at(second);
  const bool in_turns = why_whole_.empty();
  if (in_turns) take_turns(first, second);
  first.run_to_end();
  second.run_to_end();
  const auto once_more_apart = [&] {
    give_up_turns("the memory ran out while both were alive");
    for (const Path& folder : request.folders) remove_all(folder);
    return measure(request);
  };
  if (in_turns && (first.ran_out_of_memory() || second.ran_out_of_memory()))
    return once_more_apart();
  PairTimings timings{first.timings(), second.timings()};
  if (in_turns && std::ranges::any_of(timings, &Timings::lacked_memory)) return once_more_apart();
  if (request.first == 1) std::swap(timings[0], timings[1]);
  return timings;
}

}  // namespace kernelproof
