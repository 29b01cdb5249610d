// A file or a folder of tensors, by name.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/parity/stored_tensors.hpp"

namespace kernelproof {

struct NamedTensor {
  std::string name;
  TensorEntry tensor;  ///< It may have an obstacle.
  /// It is no part of the checkpoint in its folder, and is compared only with another like it.
  bool is_beside_index = false;
};

struct Dump {
  Path path;
  bool is_folder = false;
  std::map<std::string, NamedTensor> tensors;  ///< By name_key.
  std::vector<std::string> order;              ///< What its files state.
  std::vector<std::string> left_out;           ///< A sentence for each other thing that it holds.
  /// The numbers of the files named like "model-00001-of-00003.safetensors" that no index names.
  std::map<std::string, std::set<std::int64_t>> numbered_shards;

  /// Null if there is none.
  const NamedTensor* find(const std::string& name) const;
  bool is_lone() const { return !is_folder && tensors.size() == 1; }
};

/// HDF5's groups and a folder's subfolders count as dots.
std::string name_key(std::string name);

/// Throws InputError if it is unreadable or holds no tensor.
Dump list_dump(const Path& path);

}  // namespace kernelproof
