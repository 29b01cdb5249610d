// The loops that all sites share. It is included within a namespace that has the names of
// core/vectors/doubles.hpp, once for each instruction set and once for CUDA, so it has no guard.

#include "reference/loops/floats.hpp"
#include "reference/loops/inputs.hpp"
#include "reference/loops/integers.hpp"
#include "reference/loops/tolerances.hpp"

/// `Run<loop>::call` is what makes a loop run at the site.
template <template <auto> class Run>
constexpr Loops loops_by(const OwnLoops& own) {
  return {.magnitude = Run<&magnitude>::call,
          .range = Run<&range>::call,
          .count_fractions = Run<&count_fractions>::call,
          .nudge = Run<&nudge>::call,
          .change = Run<&change>::call,
          .add_squares = Run<&add_squares>::call,
          .find_errors = Run<&find_errors>::call,
          .by_tolerance = Run<&by_tolerance>::call,
          .by_rounding = Run<&by_rounding>::call,
          .norms = Run<&norms>::call,
          .tally = Run<&tally>::call,
          .count_apart = Run<&count_apart>::call,
          .count_unequal = Run<&count_unequal>::call,
          .count_unsure = Run<&count_unsure>::call,
          .subtract = Run<&subtract>::call,
          .keep_misses = Run<&keep_misses>::call,
          .forgive = Run<&forgive>::call,
          .own = own};
}
