// NumPy's format: a magic string, a version, a length, and a Python dictionary as text.
#include <cstring>
#include <functional>
#include <kernelproof/error.hpp>
#include <map>

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_headers.hpp"
#include "store/tensors/zip_archive.hpp"

namespace kernelproof {
namespace {

// The value after `key`: the inside of quotes or brackets, or a bare word.
std::string_view value_of(std::string_view header, std::string_view key) {
  std::size_t at = header.find(fmt::format("'{}'", key));
  if (at == std::string_view::npos) at = header.find(fmt::format("\"{}\"", key));
  std::string_view rest = at == std::string_view::npos ? "" : header.substr(at + key.size() + 2);
  rest = trim(rest);
  if (!rest.starts_with(':')) throw InputError(fmt::format("the .npy header has no '{}'", key));
  rest = trim(rest.substr(1));
  if (rest.starts_with('[')) return "a structure";
  const bool enclosed = rest.starts_with('(') || rest.starts_with('\'') || rest.starts_with('"');
  const std::size_t end =
      enclosed ? rest.find(rest[0] == '(' ? ')' : rest[0], 1) : rest.find_first_of(",}");
  if (end == std::string_view::npos) {
    throw InputError(fmt::format("the .npy header ends inside '{}'", key));
  }
  return trim(enclosed ? rest.substr(1, end - 1) : rest.substr(0, end));
}

void read_descr(std::string_view descr, TensorEntry& entry) {
  entry.big_endian = descr.starts_with('>');
  const bool ordered = descr.find_first_of("<>|=") == 0;
  // NumPy saves the types of ml_dtypes as plain bytes. Only bfloat16 has two, and only E5M2 says
  // that it is a float.
  static const std::map<std::string_view, std::string> types = {
      {"f2", "f16"},       {"f4", "f32"},       {"f8", "f64"},         {"i1", "i8"},
      {"i2", "i16"},       {"i4", "i32"},       {"i8", "i64"},         {"u1", "u8"},
      {"u2", "u16"},       {"u4", "u32"},       {"u8", "u64"},         {"b1", "bool"},
      {"c4", "complex32"}, {"c8", "complex64"}, {"c16", "complex128"}, {"V2", "bf16"},
      {"V1", "u8"},        {"f1", "f8e5m2"}};
  const auto found = types.find(descr.substr(ordered ? 1 : 0));
  if (found == types.end()) {
    entry.obstacle = fmt::format(
        "the element type '{}' is not supported; save plain floats, integers or booleans",
        printable(descr.substr(0, 20)));
    return;
  }
  set_element_type(entry, found->second);
  entry.is_untyped = found->first == "V1";
}

Shape read_shape(std::string_view text) {
  std::vector<std::string> parts = split(text, ',');
  if (trim(parts.back()).empty()) parts.pop_back();
  Shape shape;
  for (const std::string& part : parts) {
    std::string_view digits = trim(part);
    if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2
    const auto extent = parse_integer(digits);
    if (!extent) {
      throw InputError(fmt::format("the .npy header's shape holds '{}', which is not a size",
                                   printable(digits.substr(0, 30))));
    }
    shape.push_back(*extent);
  }
  return shape;
}

// `next` gives the bytes in their order, of which there are `size`.
TensorEntry read_header(
    std::int64_t size,
    const std::function<std::string(std::int64_t from, std::int64_t bytes)>& next) {
  if (size < 6 || next(0, 6) != "\x93NUMPY")
    throw InputError("not a .npy file: it does not start with \\x93NUMPY");
  const int version = static_cast<unsigned char>(next(6, 2)[0]);
  if (version < 1 || version > 3) throw InputError(fmt::format("unknown .npy version {}", version));
  const int length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, next(8, length_bytes).data(), length_bytes);
  const std::string header = next(8 + length_bytes, length);

  TensorEntry entry{.shape = read_shape(value_of(header, "shape"))};
  read_descr(value_of(header, "descr"), entry);
  if (!entry.obstacle.empty()) return entry;
  const std::string_view order = value_of(header, "fortran_order");
  if (order != "True" && order != "False") {
    throw InputError("the .npy header's fortran_order is neither True nor False");
  }
  entry.fortran_order = order == "True";
  entry.offset = 8 + length_bytes + std::int64_t{length};
  require_exact_size(entry, size - entry.offset);
  if (entry.is_untyped) {
    entry.obstacle =
        "NumPy does not record which type of one byte it has; save it as float32, or name the type "
        "with `gate tensors --dtype`";
  }
  return entry;
}

TensorEntry read_member_header(const ZipArchive& archive, std::int64_t index) {
  ZipMember member(archive, index);
  return read_header(member.size(), [&](std::int64_t from, std::int64_t bytes) {
    if (bytes > std::min(member.size() - from, max_text_file_bytes))
      throw InputError("its header is truncated");
    std::string text(bytes, 0);
    member.read(from, std::as_writable_bytes(std::span(text)));
    return text;
  });
}

}  // namespace

TensorEntry read_npy_header(const InputFile& file) {
  return read_header(file.size(), [&](std::int64_t from, std::int64_t bytes) {
    return file.read_text(from, bytes);
  });
}

std::vector<TensorEntry> read_npz_headers(const Path& path) {
  constexpr std::size_t many_members = 64;
  const auto archive = std::make_shared<const ZipArchive>(path);
  const std::vector<std::string> names = archive->names();
  std::vector<TensorEntry> entries;
  for (std::int64_t index = 0; index < std::ssize(names); ++index) {
    const std::string& name = names[index];
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;
    if (!name.ends_with(".npy")) {
      entries.push_back(
          {.name = name, .obstacle = "it is no .npy array; save the file with numpy.savez"});
      continue;
    }
    TensorEntry& entry = entries.emplace_back(
        with_context(printable(name), [&] { return read_member_header(*archive, index); }));
    entry.name = name.substr(0, name.size() - 4);
    entry.zip_index = index;
    if (names.size() > many_members) entry.archive = archive;
  }
  return entries;
}

}  // namespace kernelproof
