#include "store/tensors/tensor_file.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/dtype.hpp"
#include "core/system/host_limits.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_headers.hpp"
#include "store/tensors/tensor_reader.hpp"

namespace kernelproof {
namespace {

std::string extension_of(const Path& path) { return lower_case(path.extension().string()); }

std::optional<DType> raw_type(const Path& path) {
  for (const DType dtype : all_dtypes) {
    if (extension_of(path) == fmt::format(".{}", dtype_name(dtype))) return dtype;
  }
  return std::nullopt;
}

double claimed_bytes(const TensorEntry& entry) {
  auto bytes = static_cast<double>(dtype_bytes(entry.dtype));
  for (const std::int64_t extent : entry.shape) bytes *= static_cast<double>(extent);
  return bytes;
}

std::vector<TensorEntry> read_entries(const Path& path, std::vector<std::string>* skipped) {
  const InputFile file(path);
  const std::string extension = extension_of(path);
  if (extension == ".safetensors") return read_safetensors_header(file, skipped);
  std::vector<TensorEntry> entries;
  if (is_hdf5(path)) {
    const hdf5::Reader reader(path);
    for (const std::string& name : reader.numeric_datasets(skipped)) {
      const hdf5::DatasetInfo info = reader.info(name);
      entries.push_back({.name = name, .dtype = info.dtype, .shape = info.shape});
    }
    return entries;
  }
  if (extension == ".npy") entries.push_back(read_npy_header(file));
  if (const auto dtype = raw_type(path)) entries.push_back(describe_raw_file(path, *dtype));
  if (entries.empty()) {
    throw InputError(
        "unknown tensor format; use .npy, .safetensors, .h5, or a raw file named "
        ".f32, .f16, .bf16, .f64, .i32 or .i64");
  }
  entries[0].name = path.stem().string();
  return entries;
}

}  // namespace

bool is_hdf5(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".h5" || extension == ".hdf5" || extension == ".hdf";
}

bool is_tensor_format(const Path& path) {
  return is_hdf5(path) || raw_type(path) || extension_of(path) == ".npy" ||
         extension_of(path) == ".safetensors";
}

void require_exact_size(const TensorEntry& entry, std::int64_t bytes) {
  if (entry.shape.size() > max_tensor_rank) {
    throw InputError(
        fmt::format("{} axes are past the limit of {}", entry.shape.size(), max_tensor_rank));
  }
  if (std::ranges::any_of(entry.shape, [](std::int64_t extent) { return extent < 0; })) {
    throw InputError(fmt::format("the shape {} has a negative extent", shape_text(entry.shape)));
  }
  const double claimed = claimed_bytes(entry);
  if (claimed != static_cast<double>(bytes)) {
    throw InputError(fmt::format("the shape {} of {} takes {:.0f} bytes, but the data has {}{}",
                                 shape_text(entry.shape), dtype_name(entry.dtype), claimed, bytes,
                                 claimed > static_cast<double>(bytes)
                                     ? "; the file is truncated or its header is wrong"
                                     : ""));
  }
}

std::vector<TensorEntry> list_tensors(const Path& path, std::vector<std::string>* skipped) {
  return with_context(path.string(), [&] { return read_entries(path, skipped); });
}

TensorEntry find_tensor(const Path& path, const std::string& name) {
  const std::vector<TensorEntry> entries = list_tensors(path);
  if (entries.empty()) throw InputError(path.string() + ": it holds no tensor of a supported type");
  if (name.empty() && entries.size() == 1) return entries[0];
  std::vector<std::string> names;
  for (const TensorEntry& entry : entries) {
    if (!name.empty() && (entry.name == name || "/" + entry.name == name)) return entry;
    if (names.size() < 8) names.push_back(printable(entry.name));
  }
  if (entries.size() > names.size()) names.emplace_back("...");
  throw InputError(name.empty()
                       ? fmt::format("{}: it holds {} tensors ({}); choose one with --tensor",
                                     path.string(), entries.size(), list_text(names))
                       : fmt::format("{}: no tensor is called {}; it holds {}", path.string(), name,
                                     list_text(names)));
}

Tensor read_tensor(const Path& path, const TensorEntry& entry) {
  if (claimed_bytes(entry) > 1e7)
    require_host_memory(claimed_bytes(entry), "reading " + path.string());
  Tensor tensor(entry.dtype, entry.shape);
  const TensorReader reader(path, entry);
  for_each_box(entry.shape, tensor.size(),
               [&](const Box& box) { reader.read(box, tensor.bytes().data()); });
  return tensor;
}

}  // namespace kernelproof
