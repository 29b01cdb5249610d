// Lets two programs' runs take turns, step by step, so that the machine's drift meets both alike.
// `ab` gives each a socket. Before each step, the run says what it is about to do and waits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/system/files.hpp"

namespace kernelproof {

/// Holds the socket's descriptor.
inline constexpr const char* turns_variable = "KERNELPROOF_TURNS";

/// Two versions talk to each other here, so a letter keeps its meaning for good.
enum class Turn : char {
  plan = 'C',  ///< It names a case to come, and waits for nothing.
  crowded =
      'M',  ///< Two of its cases would not fit in memory together. It waits for nothing either.
  prepare = 'P',
  round = 'R',
  finish = 'F'
};

struct TurnRequest {
  Turn turn = Turn::plan;
  std::string case_name;
};

/// The run's end of the socket. It does nothing unless `ab` has started this process.
class TurnTaker {
 public:
  TurnTaker();

  void say(Turn turn, const std::string& case_name) const;
  /// Returns the seconds that it has waited for the other side.
  double wait_for(Turn turn, const std::string& case_name) const;

 private:
  Descriptor socket_;
};

/// The end that `ab` keeps.
class TurnGiver {
 public:
  TurnGiver();

  int descriptor() const { return own_.get(); }
  Descriptor take_other_end() { return std::move(other_); }
  /// Empty if the run has closed its end.
  std::optional<TurnRequest> receive() const;
  void grant() const;

 private:
  Descriptor own_;
  Descriptor other_;
};

}  // namespace kernelproof
