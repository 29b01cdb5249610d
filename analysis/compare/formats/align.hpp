// Makes other tools' files alike in what they differ in by chance.
#pragma once

#include "analysis/compare/timings.hpp"

namespace kernelproof {

/// A benchmark keeps its first name when its device's index changes. Several devices of one model
/// are matched by their indices where those agree, and the rest in their order.
class FirstNames {
 public:
  void give_to(Timings& source);

 private:
  std::map<std::string, std::vector<std::string>> names_;  // By identity.
};

/// Leaves it only its mean, to be held against a file that has no more.
void reduce_to_mean(Timing& timing);

/// Gives both sides their first names, and holds no median against another file's mean.
void align_sides(std::vector<Timings>& base, std::vector<Timings>& now);
/// Whether that could change anything in it.
bool may_need_aligning(const Timings& source);

}  // namespace kernelproof
