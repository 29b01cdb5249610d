#include <algorithm>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"
#include "store/hdf5/common.hpp"

namespace kernelproof::hdf5 {
namespace {

constexpr unsigned keep_order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
constexpr hsize_t chunk_elements = hsize_t{1} << 16;

// One file's calls, each checked.
struct Output {
  const Path& path;
  hid_t file;

  hid_t check(hid_t result) const {
    if (result < 0)
      throw OutputError(fmt::format("cannot write {}: {}", path.string(), last_error().cause));
    return result;
  }

  // For groups, and for the file, whose root is one.
  Handle group_properties(hid_t kind) const {
    Handle properties(check(H5Pcreate(kind)));
    check(H5Pset_link_creation_order(properties.get(), keep_order));
    check(H5Pset_attr_creation_order(properties.get(), keep_order));
    check(H5Pset_obj_track_times(properties.get(), false));
    return properties;
  }

  void make_parents(const std::string& name) const {
    for (std::size_t end = name.find('/', 1); end != std::string::npos;
         end = name.find('/', end + 1)) {
      const std::string group = name.substr(0, end);
      if (check(H5Lexists(file, group.c_str(), H5P_DEFAULT)) > 0) continue;
      const Handle made(check(H5Gcreate2(file, group.c_str(), H5P_DEFAULT,
                                         group_properties(H5P_GROUP_CREATE).get(), H5P_DEFAULT)));
    }
  }

  void dataset(const std::string& name, const Handle& type, const Shape& shape, const void* data,
               bool compress) const {
    make_parents(name);
    const std::vector<hsize_t> extents(shape.begin(), shape.end());
    const Handle space(check(H5Screate_simple(static_cast<int>(shape.size()), extents.data(), {})));
    const Handle properties(check(H5Pcreate(H5P_DATASET_CREATE)));
    check(H5Pset_obj_track_times(properties.get(), false));
    if (compress && shape.size() == 1 && shape[0] > 0) {
      const hsize_t chunk = std::min(extents[0], chunk_elements);
      check(H5Pset_chunk(properties.get(), 1, &chunk));
      check(H5Pset_shuffle(properties.get()));
      check(H5Pset_deflate(properties.get(), 4));
    }
    Handle made(check(H5Dcreate2(file, name.c_str(), type.get(), space.get(), H5P_DEFAULT,
                                 properties.get(), H5P_DEFAULT)));
    if (element_count(shape) > 0) {
      check(H5Dwrite(made.get(), type.get(), H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    }
    check(H5Dclose(made.release()));  // Cached data is written here, and can fail.
  }

  void attribute(const std::string& group, const std::string& name, const Json& value) const {
    const auto write = [&](const Handle& type, auto scalar) {
      const Handle space(check(H5Screate(H5S_SCALAR)));
      const Handle made(
          check(H5Acreate_by_name(file, group.c_str(), name.c_str(), type.get(), space.get(),
                                  H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
      check(H5Awrite(made.get(), type.get(), &scalar));
    };
    if (value.is<std::string>()) {
      write(string_type(), printable_lines(value.text()).c_str());
    } else if (value.is<bool>()) {
      write(bool_type(), static_cast<std::int8_t>(value.boolean()));
    } else if (value.is<std::int64_t>()) {
      write(element_type(DType::i64), value.integer());
    } else {
      write(element_type(DType::f64), value.number());
    }
  }

  void array(const std::string& name, const Json::Array& items) const {
    const auto write = [&](const Handle& type, auto convert) {
      std::vector<decltype(convert(Json()))> values(items.size());
      std::ranges::transform(items, values.begin(), convert);
      dataset(name, type, {std::ssize(items)}, values.data(), false);
    };
    if (std::ranges::all_of(items, &Json::is<std::int64_t>)) {
      write(element_type(DType::i64), [](const Json& item) { return item.integer(); });
    } else if (items[0].is<std::string>()) {
      write(string_type(), [](const Json& item) { return item.text().c_str(); });
    } else {
      write(element_type(DType::f64), [](const Json& item) { return item.number(); });
    }
  }
};

hid_t create_file(const Path& path) {
  const Handle access = file_access();
  const Output output{path, -1};
  output.check(H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18, H5F_LIBVER_V18));
  const Handle properties = output.group_properties(H5P_FILE_CREATE);
  return output.check(
      H5Fcreate(temporary_path(path).c_str(), H5F_ACC_TRUNC, properties.get(), access.get()));
}

}  // namespace

Writer::Writer(Path path) : path_(std::move(path)), file_(create_file(path_)) {}

Writer::~Writer() {
  std::error_code ignored;
  if (file_.get() >= 0) std::filesystem::remove(temporary_path(path_), ignored);
}

void Writer::write(const std::string& name, const Tensor& tensor, bool compress) {
  Output{path_, file_.get()}.dataset(name, element_type(tensor.dtype()), tensor.shape(),
                                     tensor.bytes().data(), compress);
}

void Writer::link(const std::string& name, const std::string& target) {
  const Output output{path_, file_.get()};
  output.make_parents(name);
  output.check(H5Lcreate_hard(output.file, target.c_str(), output.file, name.c_str(), H5P_DEFAULT,
                              H5P_DEFAULT));
}

void Writer::write_tree(const std::string& group, const Json& tree) {
  const Output output{path_, file_.get()};
  const std::string prefix = group.ends_with('/') ? group : group + "/";
  output.make_parents(prefix);
  for (const auto& [name, value] : tree.object()) {
    if (value.is<Json::Object>()) {
      write_tree(prefix + link_name(name), value);
    } else if (value.is<Json::Array>()) {
      output.array(prefix + link_name(name), value.array());
    } else {
      output.attribute(group, name, value);
    }
  }
}

void Writer::finish() {
  const Output output{path_, file_.get()};
  output.check(H5Fflush(output.file, H5F_SCOPE_GLOBAL));
  output.check(H5Fclose(file_.release()));
}

}  // namespace kernelproof::hdf5
