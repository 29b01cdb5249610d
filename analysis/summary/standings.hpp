// Which of a variant's configurations is best, and what each is fairly compared with.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.hpp"

namespace kernelproof {

/// The twins by which variants are compared: the graphs, where launch gaps weigh least, if each
/// timed variant has one.
Mode compared_mode(const CaseSummary& summary);

/// A variant without axes is its own only configuration.
struct Standing {
  const TwinRecord* best = nullptr;
  std::vector<const TwinRecord*> tied;  ///< The other configurations that cannot be told from it.
};
/// One for each timed variant, in the order of their declaration.
std::vector<Standing> standings(const CaseSummary& summary);

/// The twin of `base`, which names a variant or one configuration, to hold `candidate` against: the
/// fastest of those that have its values on the axes that they share. Null if there is none.
const TwinRecord* counterpart(const CaseSummary& summary, const std::string& base,
                              const TwinRecord& candidate);
std::optional<Comparison> compare_with_base(const CaseSummary& summary, Question question,
                                            const std::string& base, const TwinRecord& candidate);

/// The variant that the others are compared with; empty if there is none.
std::string base_variant(const CaseSummary& summary);
/// The vendor's variant; or the first, if the variants name no bases of their own.
std::string usual_base(const std::vector<TwinRecord>& twins);

}  // namespace kernelproof
