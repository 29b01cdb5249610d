// What the author of a declared workload says is right, in whichever language.
#pragma once

#include <functional>
#include <set>
#include <string>

#include <kernelproof/problem.hpp>

namespace kernelproof {

/// Whether the inputs are the author's, or were changed by us and so may be refused.
enum class Origin { given, changed };

struct Oracle {
  /// The outputs that it computes, in float64 or as exact integers. The float inputs may come in
  /// any float type. May be empty, like the next two.
  std::function<Tensors(const Case&, const Tensors& inputs, Origin)> reference;
  /// The same computation in the inputs' own types. It throws if it cannot run so. An author who
  /// has one has not declared the outputs' types, so those say nothing of the precision.
  std::function<Tensors(const Case&, const Tensors& inputs)> control;
  /// Returns what is wrong, or an empty string, and adds the outputs that it read.
  std::function<std::string(const Evidence&, const TwinOutputs&, std::set<std::string>& read)>
      check;
  std::string as_given = ".as_given()";  ///< How the author's language spells it.
};

}  // namespace kernelproof
