// For tests that prepare a variant by themselves.
#pragma once

#include "bench/protocol/measurement.hpp"

namespace kernelproof::test {

struct Unwatched final : Observer {
  void doing(const std::string& /*twin*/, const std::string& /*activity*/) override {}
  void calling(double /*expected_us*/) override {}
  void twin_failed(const TwinRecord& /*twin*/) override {}
};

}  // namespace kernelproof::test
