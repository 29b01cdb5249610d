// A dataset's elements, and whether they can be read.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/text/text.hpp"
#include "store/hdf5/common.hpp"

namespace kernelproof::hdf5 {
namespace {

void require_filters(hid_t properties) {
  for (int i = 0; i < check(H5Pget_nfilters(properties)); ++i) {
    std::array<char, 64> name{};
    unsigned flags = 0;
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, i, &flags, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    throw InputError(fmt::format(
        "it is compressed with the HDF5 filter {} ({}), which is not installed; save it with "
        "compression=\"gzip\" or with none, or name the filter's folder in HDF5_PLUGIN_PATH",
        filter, printable(name.data())));
  }
}

// Empty unless the dataset is chunked.
Shape chunk_of(hid_t properties, std::size_t rank) {
  if (H5Pget_layout(properties) != H5D_CHUNKED) return {};
  std::vector<hsize_t> chunk(rank);
  check(H5Pget_chunk(properties, static_cast<int>(rank), chunk.data()));
  return {chunk.begin(), chunk.end()};
}

}  // namespace

// A header may claim any shape; what was never written must not be read as zeros.
Shape checked_shape(hid_t dataset, hid_t type) {
  const Handle space(check(H5Dget_space(dataset)));
  Shape shape = shape_of(space.get());
  double elements = 1;
  for (const std::int64_t extent : shape) elements *= static_cast<double>(extent);
  const double claimed = elements * static_cast<double>(H5Tget_size(type));
  hsize_t file_bytes = 0;
  check(H5Fget_filesize(Handle(check(H5Iget_file_id(dataset))).get(), &file_bytes));
  const auto stored = static_cast<double>(std::min(H5Dget_storage_size(dataset), file_bytes));
  bool whole = stored >= claimed;
  // Only data that lies in one piece in this file has an offset. The properties are slow to get.
  if (whole && H5Dget_offset(dataset) != HADDR_UNDEF) return shape;

  const Handle properties(check(H5Dget_create_plist(dataset)));
  if (H5Pget_layout(properties.get()) == H5D_VIRTUAL ||
      H5Pget_external_count(properties.get()) > 0) {
    throw InputError("its data lie in other files; save it as a plain dataset");
  }
  if (const Shape chunk = chunk_of(properties.get(), shape.size()); !chunk.empty() && claimed > 0) {
    require_filters(properties.get());
    double needed = 1;
    auto unpacked = static_cast<double>(H5Tget_size(type));
    for (std::size_t i = 0; i < shape.size(); ++i) {
      needed *= std::ceil(static_cast<double>(shape[i]) / static_cast<double>(chunk[i]));
      unpacked *= static_cast<double>(chunk[i]);
    }
    hsize_t chunks = 0;
    check(H5Dget_num_chunks(dataset, space.get(), &chunks));
    whole = static_cast<double>(chunks) >= needed;
    if (whole) require_plausible_expansion(stored, needed * unpacked);
  }
  if (!whole) {
    throw InputError(fmt::format("the shape {} needs {}, but only {} were written",
                                 shape_text(shape), bytes_text(claimed), bytes_text(stored)));
  }
  return shape;
}

DatasetInfo dataset_info(hid_t dataset) {
  const Handle type(check(H5Dget_type(dataset)));
  const auto dtype = dtype_for(type.get());
  if (!dtype)
    throw InputError("its elements are no floats, integers or booleans; save it as one of those");
  return {*dtype, checked_shape(dataset, type.get()),
          static_cast<std::int64_t>(H5Dget_offset(dataset))};
}

std::optional<ComplexType> complex_type_of(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return std::nullopt;
  const auto part_called = [&](const char* name) -> std::optional<DType> {
    const int member = H5Tget_member_index(type, name);
    if (member < 0) return std::nullopt;
    return dtype_for(Handle(check(H5Tget_member_type(type, member))).get());
  };
  for (const auto& names : {std::array{"r", "i"}, std::array{"real", "imag"}}) {
    const std::optional<DType> part = part_called(names[0]);
    if (part && is_float(*part) && part_called(names[1]) == part) return {{*part, names}};
  }
  return std::nullopt;
}

namespace {

Handle type_in_memory(hid_t dataset, DType dtype) {
  const auto complex = complex_type_of(Handle(check(H5Dget_type(dataset))).get());
  if (!complex) return element_type(dtype);
  Handle pair(check(H5Tcreate(H5T_COMPOUND, 2 * dtype_bytes(dtype))));
  for (std::size_t i = 0; i < 2; ++i)
    check(H5Tinsert(pair.get(), complex->names.at(i), i * dtype_bytes(dtype),
                    element_type(dtype).get()));
  return pair;
}

}  // namespace

void read_box(hid_t dataset, DType dtype, const Shape& start, const Shape& extent,
              std::byte* into) {
  const std::vector<hsize_t> first(start.begin(), start.end());
  const std::vector<hsize_t> counts(extent.begin(), extent.end());
  const Handle in_file(check(H5Dget_space(dataset)));
  const Handle in_memory(
      check(H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr)));
  if (!counts.empty())
    check(H5Sselect_hyperslab(in_file.get(), H5S_SELECT_SET, first.data(), nullptr, counts.data(),
                              nullptr));
  check(H5Dread(dataset, type_in_memory(dataset, dtype).get(), in_memory.get(), in_file.get(),
                H5P_DEFAULT, into));
}

Dataset::Dataset(const Path& file, const std::string& name)
    : dataset_(check(
          H5Dopen2(Handle(check(H5Fopen(file.c_str(), H5F_ACC_RDONLY, file_access().get()))).get(),
                   name.c_str(), H5P_DEFAULT))) {}

Shape Dataset::chunk() const {
  return chunk_of(Handle(check(H5Dget_create_plist(dataset_.get()))).get(),
                  shape_of(Handle(check(H5Dget_space(dataset_.get()))).get()).size());
}

void Dataset::read(DType dtype, const Shape& start, const Shape& extent, std::byte* into) const {
  read_box(dataset_.get(), dtype, start, extent, into);
}

}  // namespace kernelproof::hdf5
