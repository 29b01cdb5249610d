// Holds a derived file's JSON against what its data give now. Another version may have written it,
// so its sentences are left alone, and it may have fewer keys or more.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/text/json.hpp"

namespace kernelproof {

/// The keys from the top of a file down. An index in a list is written as "[3]".
using JsonPath = std::vector<std::string>;

enum class Keys { may_grow, exact };

struct FigureDifferences {
  std::vector<std::string> differences;
  std::set<std::string> unknown_keys;
};

/// Numbers may differ by 1e-12 of their size.
FigureDifferences compare_figures(const JsonPath& place, const Json& stored, const Json& recomputed,
                                  Keys keys);

}  // namespace kernelproof
