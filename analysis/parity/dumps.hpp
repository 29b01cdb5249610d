// `gate tensors`: two files or folders of tensors, paired by name and compared as streams.
#pragma once

#include <string>
#include <vector>

#include "analysis/parity/rules.hpp"
#include "store/tensors/tensor_file.hpp"

namespace kernelproof {

struct StoredTensor {
  Path file;
  TensorEntry entry;
};

/// Another shape fails; a raw file with no stated shape need only have the other's size.
TensorFigures compare_stored(const std::string& name, StoredTensor reference, StoredTensor actual,
                             const Criterion& criterion);

/// Runs of digits compare as numbers, so that layer2 comes before layer10.
bool in_layer_order(std::string_view a, std::string_view b);

struct DumpComparison {
  std::vector<TensorFigures> lines;
  std::vector<std::string> not_compared;  ///< Each with its reason.
};

/// Throws InputError for unreadable input, and if there is nothing to compare.
DumpComparison compare_dumps(const Path& reference, const Path& actual, const Rules& rules);

}  // namespace kernelproof
