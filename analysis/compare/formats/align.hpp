// Makes other tools' files alike in what they differ in by chance.
#pragma once

#include "analysis/compare/timings.hpp"

namespace kernelproof {

/// A benchmark keeps its first name when its device's index changes.
class FirstNames {
 public:
  void give_to(Timings& source);

 private:
  std::map<std::string, std::string> names_;  // By identity.
};

/// Gives both sides their first names, and holds no median against another file's mean.
void align_sides(std::vector<Timings>& base, std::vector<Timings>& now);
/// Whether that could change anything in it.
bool may_need_aligning(const Timings& source);

}  // namespace kernelproof
