#include "reference/judge/float_errors.hpp"

#include <atomic>
#include <cmath>

#include "core/stretch.hpp"
#include "reference/judge/expectation.hpp"

namespace kernelproof {

FloatErrors::FloatErrors(const Buffer& buffer, const Tensor& exact, const Tensor* control,
                         bool is_stress)
    : dtype_(buffer.dtype),
      format_(float_format(dtype_)),
      row_(row_length(buffer.shape)),
      exact_(exact),
      control_(control),
      is_stress_(is_stress) {}

FloatFormat FloatErrors::declared_for(const Attempt& attempt) const {
  return coarser(format_, declared_format(attempt.computes_in).value_or(format_));
}

ErrorRule FloatErrors::rule_up_to(double largest_judged) const {
  return {format_.largest, dtype_bytes(dtype_) == 1 && dtype_ != DType::f8e5m2, largest_judged,
          is_stress_};
}

Spread FloatErrors::tally(Site site, const Attempt& attempt, Limits limits,
                          const Units& units) const {
  const ErrorRule rule = rule_up_to(declared_for(attempt).largest);
  const bool by_rows = attempt.detail == Detail::places;
  if (by_rows) site = on_host;
  std::atomic<bool> is_settled = false;
  const auto tally_run = [&](std::int64_t first, std::int64_t end) {
    Spread own{limits};
    for (Stretch at(site, first, end); !is_settled && at.next();) {
      const std::span<double> errors = at.room();
      const Elements of{at.read(exact_), errors.data(),
                        control_ != nullptr ? at.read(*control_).data() : nullptr};
      const Count left_out =
          loops_at(site).find_errors(of, at.read(attempt.values).data(), rule, errors.data());
      own.count += std::ssize(errors) - static_cast<std::int64_t>(left_out.count);
      const Multiples each{at.room().data(), at.room().data()};
      const Magnitude sums = units(at, of, each);
      for (std::int64_t i = 0; by_rows && i < std::ssize(errors); ++i)
        own.place(at.first() + i, each.of_mean[i], each.of_worst[i]);
      own.squares += sums.squares;
      own.worst = std::max(own.worst, sums.largest);
      if (attempt.detail == Detail::verdict && own.worst > limits.worst) is_settled = true;
    }
    return own;
  };
  const auto tally_rows = [&](std::int64_t row, std::int64_t end) {
    Spread own{limits};
    for (; row < end; ++row) own.add_row(tally_run(row * row_, (row + 1) * row_));
    return own;
  };
  const std::int64_t size = exact_.size();
  Spread all{limits};
  for (const Spread& part :
       by_rows ? Parts(size / row_, row_).map(tally_rows) : parts_at(site, size).map(tally_run))
    all.add(part);
  return all;
}

Spread FloatErrors::by_tolerance(const Attempt& attempt, const Tolerance& stated) const {
  return tally(site_of(exact_), attempt, {}, [&](Stretch& at, Elements of, Multiples into) {
    return loops_at(at.site()).by_tolerance(of, stated, format_.largest, into);
  });
}

Spread FloatErrors::by_rounding(const Attempt& attempt, RoundingRule rule, Scales* scales) const {
  const Site site = scales != nullptr ? scales->site() : site_of(exact_);
  return tally(site, attempt, rule.limits, [&](Stretch& at, Elements of, Multiples into) {
    RoundingRule own = rule;
    if (scales != nullptr) scales->add_to(at, of, own);
    return loops_at(at.site()).by_rounding(of, own, into);
  });
}

FloatErrors::Size FloatErrors::size_of(const Tensor& values, double least_mask) const {
  const Norms whole = total_of(site_of(exact_), exact_.size(), [&](Stretch& at) {
    const Loops& loops = loops_at(at.site());
    double* const errors = at.room().data();
    const Elements of{at.read(exact_), errors};
    loops.find_errors(of, at.read(values).data(), rule_up_to(format_.largest), errors);
    return loops.norms(of, std::min(least_mask, format_.largest));
  });
  const Magnitude& errors = whole.errors;
  return {errors.squares > 0 ? std::sqrt(errors.squares / whole.sizes) : 0, errors.largest};
}

}  // namespace kernelproof
