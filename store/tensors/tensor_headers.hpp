// The headers of the tensor formats that hold plain arrays. See tensor_file.hpp.
#pragma once

#include "store/tensors/tensor_file.hpp"

namespace kernelproof {

inline constexpr std::size_t max_tensor_rank = 32;

TensorEntry read_npy_header(const InputFile& file);
std::vector<TensorEntry> read_npz_headers(const Path& path);
TensorListing read_safetensors_header(const InputFile& file);
TensorListing read_checkpoint_index(const Path& path);
/// As list_tensors, for any file but an index. The caller adds its name to an error.
TensorListing list_shard(const Path& path);
/// A list of names that a file's metadata holds as one text: JSON, or separated by commas or lines.
std::vector<std::string> split_order(const std::string& text);
/// From the extension's type, the file's size and the JSON beside it.
TensorEntry describe_raw_file(const Path& path);

/// Throws InputError unless the entry's shape is sound and takes exactly `bytes`.
void require_exact_size(const TensorEntry& entry, std::int64_t bytes);

}  // namespace kernelproof
