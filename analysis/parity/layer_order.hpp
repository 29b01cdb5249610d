// The order in which a model computed its tensors.
#pragma once

#include <string>
#include <vector>

namespace kernelproof {

/// By the names alone: a layer's parts come before the layer, numbers count as numbers, and the
/// usual names of a transformer's parts have their usual places.
void sort_by_layer(std::vector<std::string>& names);

/// Puts the names that `stated` has first, in its order, and returns how many they are. Patterns
/// that follow each other and agree up to their first `*` are gone through once for each layer.
std::size_t sort_as_stated(std::vector<std::string>& names, const std::vector<std::string>& stated);

}  // namespace kernelproof
