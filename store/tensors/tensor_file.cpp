#include "store/tensors/tensor_file.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/dtype.hpp"
#include "core/system/host_limits.hpp"
#include "core/text/fields.hpp"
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

// What to do about a format that holds tensors but is not read; empty for any other.
std::string way_out(const Path& path) {
  const std::string extension = extension_of(path);
  const auto is_among = [&](std::initializer_list<const char*> all) {
    return std::ranges::count(all, extension) > 0;
  };
  if (is_among({".pt", ".pth", ".ckpt", ".pkl", ".pickle"}))
    return "it is a Python pickle, which cannot be read without running it; save it with "
           "safetensors.torch.save_file or numpy.save";
  if (is_among({".bin", ".raw"}))
    return "its name does not give the element type; if it is a raw array, name it .f32, .f16, "
           ".bf16 or the like";
  if (extension == ".gguf")
    return "it is a GGUF file; `gate quant --dump` writes one of its tensors as .f32";
  return is_among({".mat", ".pb", ".msgpack"})
             ? "this format is not read; save it as .npz or .safetensors"
             : "";
}

TensorListing list_hdf5(const Path& path) {
  hdf5::Survey found = hdf5::survey(path);
  TensorListing listing{{}, found.order.size() == 1 ? split_order(found.order[0]) : found.order};
  for (const hdf5::Member& member : found.members)
    listing.entries.push_back({.name = member.name,
                               .dtype = member.info.dtype,
                               .shape = member.info.shape,
                               .obstacle = member.obstacle});
  return listing;
}

TensorListing read_entries(const Path& path) {
  const InputFile file(path);
  const std::string extension = extension_of(path);
  if (extension == ".safetensors") return read_safetensors_header(file);
  if (extension == ".npz") return {read_npz_headers(path), {}};
  if (is_hdf5(path)) return list_hdf5(path);
  if (!is_tensor_format(path)) {
    throw InputError(
        "unknown tensor format; use .npy, .npz, .safetensors, .h5, or a raw file named .f32, .f16, "
        ".bf16, .f64, .i32 or .i64");
  }
  TensorEntry entry = extension == ".npy" ? read_npy_header(file)
                      : raw_type(path)    ? describe_raw_file(path, *raw_type(path))
                                          : TensorEntry{.obstacle = way_out(path)};
  entry.name = path.stem().string();
  return {{entry}, {}};
}

}  // namespace

bool is_hdf5(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".h5" || extension == ".hdf5" || extension == ".hdf";
}

bool is_tensor_format(const Path& path) {
  return is_hdf5(path) || raw_type(path) || extension_of(path) == ".npy" ||
         extension_of(path) == ".npz" || extension_of(path) == ".safetensors" ||
         !way_out(path).empty();
}

std::vector<Path> description_files(const Path& path) {
  if (!raw_type(path)) return {};
  return {Path(path) += ".json", Path(path).replace_extension(".json")};
}

std::vector<std::string> split_order(const std::string& text) {
  if (trim(text).starts_with('['))
    return with_context("order",
                        [&] { return from_json<std::vector<std::string>>(Json::parse(text)); });
  std::vector<std::string> names;
  for (const std::string& line : split(text, '\n')) {
    for (const std::string& name : split(line, ',')) {
      if (!trim(name).empty()) names.emplace_back(trim(name));
    }
  }
  return names;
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

TensorListing list_tensors(const Path& path) {
  return with_context(path.string(), [&] { return read_entries(path); });
}

TensorEntry find_tensor(const Path& path, const std::string& name) {
  std::vector<TensorEntry> entries = list_tensors(path).entries;
  const auto is_named = [&](const TensorEntry& entry) {
    return !name.empty() && (entry.name == name || "/" + entry.name == name);
  };
  const auto is_unread = [](const TensorEntry& entry) { return !entry.obstacle.empty(); };
  if (entries.empty()) throw InputError(path.string() + ": it holds no tensor");
  const auto named = std::ranges::find_if(entries, is_named);
  if (named != entries.end() ? is_unread(*named) : std::ranges::all_of(entries, is_unread)) {
    const TensorEntry& entry = named != entries.end() ? *named : entries[0];
    throw InputError(
        fmt::format("{}: {}: {}", path.string(), printable(entry.name), entry.obstacle));
  }
  if (named != entries.end()) return *named;
  std::erase_if(entries, is_unread);
  if (name.empty() && entries.size() == 1) return entries[0];
  std::vector<std::string> names;
  for (const TensorEntry& entry : entries) {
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
  TensorReader(path, entry).read(0, tensor.bytes());
  return tensor;
}

}  // namespace kernelproof
