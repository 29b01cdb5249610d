// Decides how many rounds a case gets.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/steps/messages.hpp"

namespace kernelproof {

class RoundBudget {
 public:
  /// Times are seconds since the case began, and `prepared_s` is the end of its first step.
  RoundBudget(Settings settings, const message::Prepared& prepared, double prepared_s);

  void add(const std::vector<RoundTimes>& round, double now_s);
  /// Empty while another round is due.
  std::optional<Stop> stop() const;
  /// Roughly, the share of the case that is done.
  double progress() const;

 private:
  struct Times {
    std::vector<double> host_us;
    std::vector<double> device_us;
  };
  bool is_precise(const std::vector<double>& times_us, double tick_ns) const;

  Settings settings_;
  message::Prepared prepared_;
  double prepared_s_;
  double now_s_;
  int rounds_ = 0;
  std::map<std::string, Times> twins_;  // Those that still pass.
};

}  // namespace kernelproof
