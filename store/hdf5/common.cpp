#include "store/hdf5/common.hpp"

#include <bit>
#include <cerrno>
#include <system_error>

#include "core/dtype.hpp"
#include "core/text/text.hpp"

namespace kernelproof::hdf5 {

static_assert(std::is_same_v<hid_t, std::int64_t>, "HDF5 1.10 or later is needed");
static_assert(std::endian::native == std::endian::little);

namespace {

Handle narrow_float_type(DType dtype) {
  Handle type(H5Tcopy(H5T_IEEE_F32LE));
  const auto [fraction_bits, least_exponent, largest] = float_format(dtype);
  const std::size_t sign = 8 * dtype_bytes(dtype) - 1;
  H5Tset_fields(type.get(), sign, fraction_bits, sign - fraction_bits, 0, fraction_bits);
  H5Tset_size(type.get(), dtype_bytes(dtype));
  H5Tset_ebias(type.get(), 1 - least_exponent);
  return type;
}

// A float of HDF5's must have a sign and a fraction.
Handle scale_type() {
  Handle type(H5Tcreate(H5T_OPAQUE, 1));
  H5Tset_tag(type.get(), "f8e8m0");
  return type;
}

}  // namespace

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

std::string library_version() {
  return fmt::format("{}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

Error last_error() {
  Error found{"HDF5 gave no reason", errno};
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* result) -> herr_t {
    if (depth > 0) return 0;
    Error& into = *static_cast<Error*>(result);
    const bool system_call = error->maj_num == H5E_IO || error->min_num == H5E_CANTOPENFILE;
    const bool allocation = error->min_num == H5E_NOSPACE || error->min_num == H5E_CANTALLOC;
    if (!system_call && !(allocation && into.system_error == ENOMEM)) into.system_error = 0;
    if (error->desc != nullptr) into.cause = printable(error->desc);
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &found);
  if (found.system_error != 0) found.cause = std::generic_category().message(found.system_error);
  return found;
}

hid_t check(hid_t result) {
  if (result >= 0) return result;
  const Error error = last_error();
  errno = error.system_error;
  if (errno != 0) fail_to_read("unreadable HDF5");
  throw InputError("unreadable HDF5: " + error.cause);
}

Shape shape_of(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(check(H5Sget_simple_extent_ndims(space)));
  check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

void initialize() {
  [[maybe_unused]] static const herr_t configured = [] {
    H5dont_atexit();  // Its exit handler crashes on a file whose closing failed, as on a full disk.
    return H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }();
}

std::string link_name(const std::string& key) {
  std::string link;
  for (const char c : key) {
    const bool is_escaped = c == '/' || c == '%' || (c == '.' && link.empty());
    link += is_escaped ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string{c};
  }
  return link.empty() ? "%" : link;
}

std::string tree_key(const std::string& link) {
  std::string key;
  for (std::size_t i = 0; i < link.size() && link != "%"; ++i) {
    const std::string code = link[i] == '%' ? link.substr(i + 1, 2) : "";
    const char meant = code == "2F" ? '/' : code == "2E" ? '.' : link[i];
    if (code == "2F" || code == "2E" || code == "25") i += 2;
    key += meant;
  }
  return key;
}

Handle file_access() {
  initialize();
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
  // No file is read while it is written, and many cluster file systems have no locks.
  H5Pset_file_locking(access.get(), false, true);
#endif
  errno = 0;
  return access;
}

Handle element_type(DType dtype) {
  switch (dtype) {
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::f8e4m3fnuz:
    case DType::f8e5m2fnuz:
    case DType::f16:
    case DType::bf16: return narrow_float_type(dtype);
    case DType::f8e8m0: return scale_type();
    case DType::boolean: return bool_type();
    case DType::f32: return Handle(H5Tcopy(H5T_IEEE_F32LE));
    case DType::f64: return Handle(H5Tcopy(H5T_IEEE_F64LE));
    case DType::i8: return Handle(H5Tcopy(H5T_STD_I8LE));
    case DType::u8: return Handle(H5Tcopy(H5T_STD_U8LE));
    case DType::i16: return Handle(H5Tcopy(H5T_STD_I16LE));
    case DType::u16: return Handle(H5Tcopy(H5T_STD_U16LE));
    case DType::i32: return Handle(H5Tcopy(H5T_STD_I32LE));
    case DType::u32: return Handle(H5Tcopy(H5T_STD_U32LE));
    case DType::i64: return Handle(H5Tcopy(H5T_STD_I64LE));
    case DType::u64: break;
  }
  return Handle(H5Tcopy(H5T_STD_U64LE));
}

std::optional<DType> dtype_for(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ENUM && H5Tequal(type, bool_type().get()) > 0) return DType::boolean;
  if (kind == H5T_OPAQUE && H5Tequal(type, scale_type().get()) > 0) return DType::f8e8m0;
  if (kind != H5T_FLOAT && kind != H5T_INTEGER) return std::nullopt;
  const Handle little(H5Tcopy(type));
  H5Tset_order(little.get(), H5T_ORDER_LE);
  const std::size_t bytes = H5Tget_size(type);
  for (const DType dtype : all_dtypes) {
    if (dtype_bytes(dtype) == bytes && is_float(dtype) == (kind == H5T_FLOAT) &&
        H5Tequal(little.get(), element_type(dtype).get()) > 0)
      return dtype;
  }
  return std::nullopt;
}

Handle bool_type() {
  Handle type(H5Tenum_create(H5T_STD_I8LE));
  for (const std::int8_t value : {0, 1}) {
    H5Tenum_insert(type.get(), value != 0 ? "TRUE" : "FALSE", &value);
  }
  return type;
}

Handle string_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.get(), H5T_VARIABLE);
  H5Tset_cset(type.get(), H5T_CSET_UTF8);
  return type;
}

}  // namespace kernelproof::hdf5
