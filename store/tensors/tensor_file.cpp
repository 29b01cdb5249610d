#include "store/tensors/tensor_file.hpp"

#include <algorithm>
#include <map>

#include "core/context.hpp"
#include "core/dtype.hpp"
#include "core/system/host_limits.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"
#include "store/tensors/element_codes.hpp"
#include "store/tensors/tensor_headers.hpp"
#include "store/tensors/tensor_reader.hpp"

namespace kernelproof {
namespace {

double claimed_bytes(const TensorEntry& entry) {
  auto bytes = static_cast<double>(dtype_bytes(entry.dtype));
  for (const std::int64_t extent : entry.shape) bytes *= static_cast<double>(extent);
  return entry.is_packed ? bytes / 2 : bytes;
}

TensorListing list_hdf5(const Path& path) {
  hdf5::Survey found = hdf5::survey(path);
  TensorListing listing{{}, found.order.size() == 1 ? split_order(found.order[0]) : found.order};
  for (const hdf5::Member& member : found.members) {
    TensorEntry& entry = listing.entries.emplace_back(TensorEntry{.name = member.name,
                                                                  .dtype = member.info.dtype,
                                                                  .shape = member.info.shape,
                                                                  .is_complex = member.is_complex,
                                                                  .in_hdf5 = true,
                                                                  .obstacle = member.obstacle});
    if (entry.is_complex) entry.shape.push_back(2);
  }
  return listing;
}

TensorListing list_format(const Path& path, const FileType& type) {
  const auto lone = [&](TensorEntry entry) {
    entry.name = path.stem().string();
    return TensorListing{{entry}};
  };
  switch (type.format) {
    case FileFormat::safetensors: return read_safetensors_header(InputFile(path));
    case FileFormat::npz: return {read_npz_headers(path)};
    case FileFormat::hdf5: return list_hdf5(path);
    case FileFormat::npy: return lone(read_npy_header(InputFile(path)));
    case FileFormat::raw_tensor: return lone(describe_raw_file(path));
    case FileFormat::torch:
      if (torch_file_lister() != nullptr) return torch_file_lister()(path);
      return lone({.obstacle = "it is a file of torch.save, which only the kernelproof that pip "
                               "installs reads; use that, or safetensors.torch.save_file"});
    case FileFormat::checkpoint_index: throw InputError("it is an index, and no shard");
    default: break;
  }
  if (type.content != Content::tensors && type.content != Content::weights)
    throw InputError(type.refusal(Content::tensors));
  return lone({.obstacle = type.refusal(Content::tensors)});
}

TensorListing list_own_tensors(const Path& path, const FileType& type) {
  TensorListing listing = list_format(path, type);
  for (TensorEntry& entry : listing.entries) entry.file = path;
  return listing;
}

}  // namespace

TensorListing list_shard(const Path& path) { return list_own_tensors(path, identify(path)); }

TorchFileLister& torch_file_lister() {
  static TorchFileLister lister = nullptr;
  return lister;
}

void set_element_type(TensorEntry& entry, const std::string& name) {
  static const std::map<std::string, DType> parts = {{"complex32", DType::f16},
                                                     {"complex64", DType::f32},
                                                     {"complex128", DType::f64},
                                                     {"C64", DType::f32}};
  if (const std::optional<DType> dtype = parse_dtype(name)) {
    entry.dtype = *dtype;
  } else if (parts.contains(name)) {
    entry.dtype = parts.at(name);
    entry.is_complex = true;
    entry.shape.push_back(2);
  } else if (name == "F4") {
    entry.code = find_element_code(name);
    entry.dtype = entry.code->read_as;
    entry.is_packed = true;
  } else {
    entry.obstacle = printable(fmt::format(
        "the element type {:.40} is not supported; save it as float32, or view it as uint8", name));
  }
}

TensorEntry with_byte_type(TensorEntry entry, const std::string& name) {
  entry.code = find_element_code(name);
  const std::optional<DType> dtype = entry.code ? entry.code->read_as : parse_dtype(name);
  if (!dtype || dtype_bytes(*dtype) != 1) {
    throw InputError(
        fmt::format("{} is no type of one byte that is known; name float8_e4m3fn, float8_e4m3fnuz, "
                    "float8_e5m2fnuz, float8_e8m0fnu, float6_e2m3fn, float6_e3m2fn, float4_e2m1fn, "
                    "int4, uint4, "
                    "int2, uint2, int8 or uint8",
                    printable(name)));
  }
  entry.dtype = *dtype;
  entry.is_untyped = false;
  entry.obstacle.clear();
  return entry;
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
    throw InputError(fmt::format(
        "the shape {} of {} takes {:.16g} bytes, but the data has {}{}", shape_text(entry.shape),
        entry.code ? entry.code->name : dtype_name(entry.dtype), claimed, bytes,
        claimed > static_cast<double>(bytes) ? "; the file is truncated or its header is wrong"
                                             : ""));
  }
}

TensorListing list_tensors(const Path& path) {
  return with_context(path.string(), [&] {
    const FileType type = identify(path);
    return type.format == FileFormat::checkpoint_index ? read_checkpoint_index(path)
                                                       : list_own_tensors(path, type);
  });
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

Tensor read_tensor(const TensorEntry& entry) {
  if (entry.is_complex) {
    throw InputError(fmt::format("{}: {} is complex, and real values are needed",
                                 entry.file.string(), printable(entry.name)));
  }
  if (claimed_bytes(entry) > 1e7)
    require_host_memory(claimed_bytes(entry), "reading " + entry.file.string());
  Tensor tensor(entry.dtype, entry.shape);
  TensorReader(entry).read(0, tensor.bytes());
  return tensor;
}

}  // namespace kernelproof
