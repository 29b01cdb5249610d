// A review bundle: a run without its tensors, under the run's own manifest and digest.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "store/run/manifest.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

inline constexpr const char* selection_name = "review-selection.json";

bool is_tensor_file(const ManifestEntry& entry);

/// The paths that a bundle declares to be left out; none if it has no selection. Throws InputError.
std::set<std::string> read_omissions(const Path& folder);
void write_omissions(const Path& folder, const std::vector<ManifestEntry>& omitted);

/// A sentence for each file of a finished run that no longer matches its manifest. Tensors count
/// only if `with_tensors`, and then not if they are declared omitted. Throws InputError.
std::vector<std::string> find_damage(const RunFolder& run, bool with_tensors);

/// `out` must exist.
void write_review_bundle(const RunFolder& run, const Path& out);

}  // namespace kernelproof
