// A team's standing decisions: thresholds, renamed benchmarks, and changes that it has accepted.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/system/files.hpp"

namespace kernelproof {

/// In a pattern, each `*` stands for any text. It may match a benchmark's old or new name.
struct Policy {
  struct Threshold {
    std::string place;  ///< "policy.toml:3".
    std::string match;
    double percent = 0;
  };
  struct Rename {
    std::string place;
    std::string from;
    std::string to;
  };
  struct Accept {
    std::string place;
    std::string match;
    std::string commit;  ///< If empty, any.
    std::string why;
  };

  /// That of its exact name, or else of the longest pattern that matches.
  double threshold_for(const std::string& name, double otherwise) const;
  /// For each benchmark of a run, its latest name that is among `known`. No two get the same.
  std::map<std::string, std::string> renamed(const std::set<std::string>& names,
                                             const std::set<std::string>& known) const;
  /// The entry that accepts a change between these two commits, or null. Its own commit must be the
  /// second or, by the repository that holds the policy, lie between them.
  const Accept* acceptance(const std::string& name, const std::string& commit_before,
                           const std::string& commit_after,
                           const std::set<const Accept*>& used = {}) const;
  /// On each entry that matches none of these names, or that holds for ever.
  std::vector<std::string> warnings(const std::set<std::string>& names) const;

  Path folder;
  std::vector<Threshold> thresholds;
  std::vector<Rename> renames;
  std::vector<Accept> accepts;
  mutable std::map<std::pair<std::string, std::string>, int> git_answers;
};

/// Throws InputError, which names the line.
Policy read_policy(const Path& path);

}  // namespace kernelproof
