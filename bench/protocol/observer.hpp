// What a measurement tells whoever watches it, so that a crash or a hang can be blamed.
#pragma once

#include <string>

#include "store/run/records.hpp"

namespace kernelproof {

class Observer {
 public:
  virtual ~Observer() = default;
  /// `twin` is empty while no variant's code runs.
  virtual void doing(const std::string& twin, const std::string& activity) = 0;
  /// A call or a batch is about to begin, and should take about this long; 0 if that is unknown.
  virtual void calling(double expected_us) = 0;
  virtual void twin_failed(const TwinRecord& twin) = 0;
};

}  // namespace kernelproof
