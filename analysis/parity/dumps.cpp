#include "analysis/parity/dumps.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "analysis/parity/error_places.hpp"
#include "analysis/parity/error_sizes.hpp"
#include "analysis/parity/layer_order.hpp"
#include "core/dtype.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Leaves only what no control can excuse: unequal integers, broken masks and values that are not
// finite.
constexpr Criterion all_but_the_size{.tolerance = Tolerance{INFINITY, 0}};

struct TensorPair {
  std::size_t line = 0;
  const TensorEntry* reference = nullptr;
  const TensorEntry* actual = nullptr;
  Criterion criterion;
  double allowed_error = NAN;  // Scaled, if a control has judged it.

  bool has_floats() const { return is_float(reference->dtype) && is_float(actual->dtype); }
};

std::string first_names(const Dump& dump) {
  std::vector<std::string> names;
  for (auto at = dump.tensors.begin(); at != dump.tensors.end() && names.size() < 3; ++at)
    names.push_back(printable(at->second.name));
  return list_text(names) + (dump.tensors.size() > names.size() ? ", ..." : "");
}

std::string excess_text(const Excess& excess, std::int64_t count) {
  const std::string what = excess.rank == 1 ? "its largest error"
                           : 4 * excess.rank > count
                               ? "its median error"
                               : fmt::format("the error of its worst {} elements", excess.rank);
  return fmt::format("{} is {:.3g} times the control's, where a right run stays under {:.2g}", what,
                     excess.ratio, excess.allowed_ratio);
}

// Under a criterion for the whole tensor, the elements to show are those that carry its error.
std::string locate_errors(const TensorPair& pair, const TensorFigures& figures) {
  const TensorEntry& reference = *pair.reference;
  const bool is_exact = pair.criterion.exact || !pair.has_floats();
  Tolerance allowed = tolerance_for(reference.dtype, pair.actual->dtype, pair.criterion);
  if (std::isfinite(figures.max_abs) &&
      (std::isinf(allowed.absolute) || figures.tolerance_used <= 1))
    allowed = {std::min(figures.max_abs / 4, figures.relative_l2 * figures.reference_rms), 0};
  const std::size_t parts = reference.is_complex || pair.actual->is_complex ? 2 : 1;
  Shape shape = common_shape(reference, *pair.actual);
  shape.resize(shape.size() + 1 - parts);
  ErrorPlaces places(shape);
  std::int64_t last_place = -1;
  std::vector<double> errors;
  read_values(*pair.reference, *pair.actual, [&](std::int64_t first, auto expected, auto found) {
    scaled_errors(expected, found, errors);
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const double size = std::max(std::abs(expected[i]), std::abs(expected[i ^ (parts - 1)]));
      const bool is_off =
          is_exact ? found[i] != expected[i] || std::signbit(found[i]) != std::signbit(expected[i])
          : pair.allowed_error > 0 ? errors[i] > pair.allowed_error
                                   : errors[i] > 0 && !(std::abs(found[i] - expected[i]) <
                                                        allowed.absolute + allowed.relative * size);
      const auto place = static_cast<std::int64_t>((first + i) / parts);
      if (is_off && std::exchange(last_place, place) != place) places.add(place);
    }
  });
  return places.text();
}

class DumpJudge {
 public:
  DumpJudge(const Path& reference, const Path& actual, const Path& control, const Rules& rules)
      : reference_(list_dump(reference)), actual_(list_dump(actual)), rules_(rules) {
    if (!control.empty()) control_ = list_dump(control);
    for (const auto& [series, numbers] : reference_.numbered_shards) {
      if (const auto own = actual_.numbered_shards.find(series);
          own != actual_.numbered_shards.end() && own->second.size() > numbers.size())
        throw InputError(fmt::format("{}: it lacks a shard that {} has",
                                     (reference / series).string(), actual.string()));
    }
  }

  DumpComparison run() && {
    for (const std::string& name : names_in_order()) judge(*reference_.find(name));
    const auto has_values = [&](const TensorPair& pair) {
      return result_.lines[pair.line].elements > 0 || !result_.lines[pair.line].passed;
    };
    if (result_.unread.empty() && std::ranges::none_of(pairs_, has_values)) {
      throw InputError(
          fmt::format("there is nothing to compare: no tensor with values is in both {} ({}) and "
                      "{} ({}); --rules can map names",
                      reference_.path.string(), first_names(reference_), actual_.path.string(),
                      first_names(actual_)));
    }
    list_the_rest();
    blame();
    return std::move(result_);
  }

 private:
  std::vector<std::string> names_in_order() {
    std::vector<std::string> names;
    for (const auto& entry : reference_.tensors) names.push_back(entry.second.name);
    sort_by_layer(names);
    for (const auto* stated :
         {&rules_.order(), &std::as_const(reference_.order), &std::as_const(actual_.order),
          &(control_ ? std::as_const(*control_) : actual_).order}) {
      const std::size_t placed = sort_as_stated(names, *stated);
      if (placed == 0) continue;
      result_.order_is_stated = true;
      if (placed < names.size())
        warn(fmt::format("the stated order leaves out {}, from {} on, so they come last",
                         count_of(std::ssize(names) - static_cast<std::int64_t>(placed), "tensor"),
                         names[placed]));
      return names;
    }
    if (!rules_.order().empty()) warn("the order in the rules matches no tensor");
    return names;
  }

  void warn(const std::string& warning) {
    if (std::ranges::count(result_.warnings, warning) == 0) result_.warnings.push_back(warning);
  }

  void add_unread(const std::string& name, const std::string& cause) {
    result_.lines.push_back({.name = name, .message = cause});
    result_.unread.push_back(name);
  }

  // Adds a line if it is not.
  bool is_readable(const std::string& name, const TensorEntry& tensor) {
    if (!tensor.obstacle.empty())
      add_unread(name, fmt::format("it cannot be read from {}: {}", tensor.file.string(),
                                   tensor.obstacle));
    return tensor.obstacle.empty();
  }

  const NamedTensor* partner_in(const Dump& dump, const std::string& name) const {
    return reference_.is_lone() && dump.is_lone() ? &dump.tensors.begin()->second : dump.find(name);
  }

  void judge(const NamedTensor& expected) {
    const std::string& name = expected.name;
    const std::string wanted = rules_.actual_name(name);
    const NamedTensor* partner = partner_in(actual_, wanted);
    if (partner != nullptr && partner->is_beside_index && !expected.is_beside_index)
      partner = nullptr;
    if (partner == nullptr && expected.is_beside_index)
      return result_.not_compared.push_back(
          fmt::format("{} in {} is not in the index", name, expected.tensor.file.string()));
    paired_.insert(partner);
    const std::optional<Criterion> criterion = rules_.criterion(name);
    if (!criterion) return result_.not_compared.push_back(name + " is skipped by a rule");
    const TensorEntry& reference = typed(name, expected.tensor);
    const TensorEntry* actual = partner != nullptr ? &typed(name, partner->tensor) : nullptr;
    if (reference.is_untyped && actual != nullptr && actual->is_untyped)
      return judge_bytes(name, reference, *actual, criterion->exact);
    if (!is_readable(name, reference) || (actual != nullptr && !is_readable(name, *actual))) return;
    if (partner == nullptr) {
      return result_.lines.push_back(
          {.name = name,
           .message = fmt::format("{} is missing from {}", wanted == name ? "it" : wanted,
                                  actual_.path.string())});
    }
    TensorPair pair{result_.lines.size(), &reference, actual, *criterion};
    if (control_ && criterion->is_default() && pair.has_floats()) {
      const NamedTensor* known = control_->find(name);
      return judge_by_control(name, pair, known != nullptr ? known : partner_in(*control_, wanted));
    }
    const TensorFigures& line =
        result_.lines.emplace_back(compare_stored(name, *pair.reference, *pair.actual, *criterion));
    if (line.passed && line.hopeless)
      warn(fmt::format("{} passes, but its relative L2 error is {:.2g}, so zeros might pass too",
                       name, line.relative_l2));
    pairs_.push_back(pair);
  }

  // With the type that the user has named, if its file has none.
  const TensorEntry& typed(const std::string& name, const TensorEntry& tensor) {
    const std::string type = tensor.is_untyped ? rules_.byte_type(name) : "";
    return type.empty() ? tensor : retyped_.emplace_back(with_byte_type(tensor, type));
  }

  // Equal bytes are equal whatever their type. How far apart others are depends on it.
  void judge_bytes(const std::string& name, const TensorEntry& reference, const TensorEntry& actual,
                   bool is_exact) {
    const TensorPair pair{result_.lines.size(),
                          &retyped_.emplace_back(with_byte_type(reference, "uint8")),
                          &retyped_.emplace_back(with_byte_type(actual, "uint8")),
                          {.exact = true}};
    TensorFigures line = compare_stored(name, *pair.reference, *pair.actual, pair.criterion);
    if (line.differing > 0 && !is_exact) {
      return add_unread(name, fmt::format("{} of its {} bytes differ, and {}", line.differing,
                                          line.elements, reference.obstacle));
    }
    if (line.differing > 0) line.message = "as a byte, " + line.message;
    result_.lines.push_back(line);
    pairs_.push_back(pair);
  }

  void judge_by_control(const std::string& name, TensorPair pair, const NamedTensor* known) {
    if (known == nullptr)
      return add_unread(name, fmt::format("the control, {}, lacks it", control_->path.string()));
    const TensorEntry& control = typed(name, known->tensor);
    if (!is_readable(name, control)) return;
    const TensorFigures of_control =
        compare_stored(name, *pair.reference, control, all_but_the_size);
    if (!of_control.passed || of_control.hopeless) {
      return add_unread(
          name, "the control is no right run: " +
                    (of_control.passed
                         ? fmt::format("its relative L2 error is {:.2g}", of_control.relative_l2)
                         : of_control.message));
    }
    const DType own_type = pair.actual->dtype;
    const DType control_type = control.dtype;
    if (float_format(control_type).roundoff() > float_format(own_type).roundoff()) {
      warn(
          fmt::format("the control is saved as {} and your side as {}; unless both were computed "
                      "at one precision, the control is too lenient",
                      dtype_name(control_type), dtype_name(own_type)));
    }
    pair.criterion = all_but_the_size;
    TensorFigures& line = result_.lines.emplace_back(
        compare_stored(name, *pair.reference, *pair.actual, pair.criterion));
    if (line.passed && line.elements > 0) {
      const ErrorSizes own(*pair.reference, *pair.actual);
      const ErrorSizes usual(*pair.reference, control);
      const Excess excess = largest_excess(own, usual);
      line.over_control = own.median() / usual.median();
      if (excess.ratio > excess.allowed_ratio) {
        line.message = excess_text(excess, own.count());
        pair.allowed_error = excess.allowed_error;
      } else if (line.hopeless) {
        line.message = fmt::format("its relative L2 error is {:.2g}, where zeros would have 1",
                                   line.relative_l2);
      }
      line.passed = line.message.empty();
    }
    pairs_.push_back(pair);
  }

  void list_the_rest() {
    for (const Dump* dump : {&reference_, &actual_}) {
      std::ranges::copy(dump->left_out, std::back_inserter(result_.not_compared));
    }
    for (const auto& [key, each] : actual_.tensors) {
      if (!paired_.contains(&each))
        result_.not_compared.push_back(each.name + (each.is_beside_index
                                                        ? " is not in the index"
                                                        : " is not in the reference"));
    }
    for (const std::string& pattern : rules_.unused())
      result_.not_compared.push_back(fmt::format("the pattern {} matches no tensor", pattern));
  }

  void blame() {
    const auto failed = std::ranges::find_if(result_.lines, [&](const TensorFigures& line) {
      return !line.passed && std::ranges::count(result_.unread, line.name) == 0;
    });
    if (failed == result_.lines.end()) {
      if (!result_.unread.empty()) result_.first_failure = result_.unread[0];
      return;
    }
    result_.first_failure = failed->name;
    const auto pair = std::ranges::find(pairs_, failed - result_.lines.begin(), [](auto& each) {
      return static_cast<std::ptrdiff_t>(each.line);
    });
    if (pair != pairs_.end() && failed->elements > 0)
      result_.error_places = locate_errors(*pair, *failed);
    if (!control_ && pairs_.size() > 1) find_jumps();
  }

  // The median finds a fault that is everywhere. The L2 error finds one in a few elements, but
  // needs more room, since a few huge activations move it in a right run too.
  void find_jumps() {
    constexpr std::int64_t sample_elements = 1 << 18;
    constexpr double median_jump = 4;
    constexpr double l2_jump = 12;
    double median_so_far = 0;
    double l2_so_far = 0;
    for (const TensorPair& pair : pairs_) {
      const TensorFigures& line = result_.lines[pair.line];
      if (!pair.has_floats() || !std::isfinite(line.relative_l2)) continue;
      const double median = ErrorSizes(*pair.reference, *pair.actual, sample_elements).median();
      const double l2 = std::max(line.relative_l2, median);
      if (!line.passed && median_so_far > 0 &&
          (median > median_jump * median_so_far || l2 > l2_jump * l2_so_far))
        result_.jumps.push_back({line.name, std::max(median / median_so_far, l2 / l2_so_far)});
      // The first tensor may have been rounded only once, and the next is rounded many times.
      const double room = median_so_far == 0 ? 3 : 1;
      median_so_far = std::max(median_so_far, room * median);
      l2_so_far = std::max(l2_so_far, room * l2);
    }
  }

  Dump reference_;
  Dump actual_;
  std::optional<Dump> control_;
  const Rules& rules_;
  std::deque<TensorEntry> retyped_;
  std::vector<TensorPair> pairs_;
  std::set<const NamedTensor*> paired_;
  DumpComparison result_;
};

}  // namespace

DumpComparison compare_dumps(const Path& reference, const Path& actual, const Path& control,
                             const Rules& rules) {
  return DumpJudge(reference, actual, control, rules).run();
}

}  // namespace kernelproof
