// NumPy's format: a magic string, a version, a length, and a Python dictionary as text.
#include <kernelproof/error.hpp>

#include "core/dtype.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_headers.hpp"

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
  if (rest.starts_with('[')) throw InputError("a structured array; save one plain array instead");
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
  for (const DType dtype : all_dtypes) {
    // The kinds f, i and u are also the first letters of our own names, bf16 aside.
    if (dtype != DType::bf16 && descr.substr(ordered ? 1 : 0) ==
                                    fmt::format("{}{}", dtype_name(dtype)[0], dtype_bytes(dtype))) {
      entry.dtype = dtype;
      return;
    }
  }
  throw InputError(fmt::format("the element type '{}' is not supported; save floats or integers",
                               printable(descr.substr(0, 20))));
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

}  // namespace

TensorEntry read_npy_header(const InputFile& file) {
  if (file.size() < 6 || file.read_text(0, 6) != "\x93NUMPY") {
    throw InputError(file.size() == 0 ? "the file is empty"
                                      : "not a .npy file: it does not start with \\x93NUMPY");
  }
  const int version = static_cast<unsigned char>(file.read_text(6, 2)[0]);
  if (version < 1 || version > 3) throw InputError(fmt::format("unknown .npy version {}", version));
  const int length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  file.read(8, std::as_writable_bytes(std::span(&length, 1)).first(length_bytes));
  const std::string header = file.read_text(8 + length_bytes, length);

  TensorEntry entry;
  read_descr(value_of(header, "descr"), entry);
  entry.shape = read_shape(value_of(header, "shape"));
  const std::string_view order = value_of(header, "fortran_order");
  if (order != "True" && order != "False") {
    throw InputError("the .npy header's fortran_order is neither True nor False");
  }
  entry.fortran_order = order == "True";
  entry.offset = 8 + length_bytes + std::int64_t{length};
  require_exact_size(entry, file.size() - entry.offset);
  return entry;
}

}  // namespace kernelproof
