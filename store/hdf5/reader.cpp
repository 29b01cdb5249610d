#include <algorithm>

#include "core/context.hpp"
#include "core/system/host_limits.hpp"
#include "core/text/text.hpp"
#include "store/hdf5/common.hpp"

namespace kernelproof::hdf5 {
namespace {

hid_t open_file(const Path& path) {
  const InputFile readable(path);
  return check(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access().get()));
}

bool is_hard_link(hid_t location, const char* name) {
  H5L_info_t link{};
  return H5Lget_info(location, name, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
}

bool reachable(hid_t file, const std::string& name) {
  std::string path;
  for (const std::string& part : split(name, '/')) {
    if (part.empty()) continue;
    path += "/" + part;
    if (!is_hard_link(file, path.c_str())) return false;
  }
  return true;
}

Handle open_object(hid_t file, const std::string& name) {
  if (!reachable(file, name)) throw InputError(fmt::format("{} is missing", name));
  return Handle(check(H5Oopen(file, name.c_str(), H5P_DEFAULT)));
}

herr_t collect_hard_link(hid_t /*group*/, const char* name, const H5L_info_t* link, void* names) {
  if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(names)->push_back(name);
  return 0;
}

// Reads `count` values through `read(memory type, destination)`, an attribute's or a dataset's.
template <class Read>
Json::Array read_values(hid_t type, std::int64_t count, Read&& read) {
  // Making a type takes longer than reading a value, so these last as long as the process.
  static const hid_t booleans = bool_type().release();
  static const hid_t strings = string_type().release();
  const auto read_as = [&](hid_t memory_type, auto zero, auto convert) {
    std::vector<decltype(zero)> values(count);
    if (count > 0) check(read(memory_type, values.data()));
    Json::Array items(count);
    std::ranges::transform(values, items.begin(), convert);
    return items;
  };
  const auto as_is = [](auto value) { return Json(value); };
  switch (H5Tget_class(type)) {
    case H5T_INTEGER: return read_as(H5T_STD_I64LE, std::int64_t{}, as_is);
    case H5T_FLOAT: return read_as(H5T_IEEE_F64LE, double{}, as_is);
    case H5T_ENUM: return read_as(booleans, std::int8_t{}, [](auto v) { return Json(v != 0); });
    case H5T_STRING:
      return read_as(strings, static_cast<char*>(nullptr), [](char* text) {
        const std::unique_ptr<char, herr_t (*)(void*)> owned(text, &H5free_memory);
        return Json(text != nullptr ? text : "");
      });
    default: throw InputError("holds a type that kernelproof does not write");
  }
}

Json read_array(hid_t dataset) {
  const Handle type(check(H5Dget_type(dataset)));
  const std::int64_t count = element_count(checked_shape(dataset, type.get()));
  if (count > (1 << 20)) require_host_memory(static_cast<double>(count) * sizeof(Json), "it");
  return read_values(type.get(), count, [&](hid_t memory_type, void* into) {
    return H5Dread(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, into);
  });
}

std::vector<std::string> members_of(hid_t group) {
  std::vector<std::string> names;
  // This fails, before it has named any, where the file does not keep the order of creation.
  if (H5Literate(group, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, &collect_hard_link, &names) < 0) {
    names.clear();
    check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, &collect_hard_link, &names));
  }
  return names;
}

Json::Object attributes_of(hid_t object, const std::string& path) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* into) -> herr_t {
    static_cast<std::vector<std::string>*>(into)->push_back(name);
    return 0;
  };
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &names));
  Json::Object values;
  for (const std::string& name : names) {
    with_context(fmt::format("{}, attribute {}", path, name), [&] {
      const Handle attribute(check(H5Aopen(object, name.c_str(), H5P_DEFAULT)));
      const Handle type(check(H5Aget_type(attribute.get())));
      if (!shape_of(Handle(check(H5Aget_space(attribute.get()))).get()).empty()) {
        throw InputError("expected a single value");
      }
      const auto read = [&](hid_t as, void* into) { return H5Aread(attribute.get(), as, into); };
      values.emplace_back(name, std::move(read_values(type.get(), 1, read)[0]));
    });
  }
  return values;
}

struct TreeReader {
  const std::function<bool(const std::string&)>& wanted;
  int objects_left = max_tree_objects;

  Json read(hid_t group, const std::string& group_path) {
    if (std::ranges::count(group_path, '/') > max_tree_depth) {
      throw InputError(fmt::format("groups nest deeper than the limit of {}", max_tree_depth));
    }
    Json::Object tree = attributes_of(group, group_path);
    for (const std::string& name : members_of(group)) {
      if (--objects_left < 0) {
        throw InputError(fmt::format("more objects than the limit of {}", max_tree_objects));
      }
      const std::string path = (group_path == "/" ? "" : group_path) + "/" + name;
      if (!wanted(path)) continue;
      const Handle object(check(H5Oopen(group, name.c_str(), H5P_DEFAULT)));
      tree.emplace_back(tree_key(name),
                        H5Iget_type(object.get()) == H5I_GROUP
                            ? read(object.get(), path)
                            : with_context(path, [&] { return read_array(object.get()); }));
    }
    return tree;
  }
};

}  // namespace

Reader::Reader(const Path& path) : file_(open_file(path)) {}

bool Reader::contains(const std::string& name) const { return reachable(file_.get(), name); }

std::vector<std::string> Reader::members(const std::string& group) const {
  return members_of(open_object(file_.get(), group).get());
}

std::vector<std::string> Reader::datasets() const {
  std::vector<std::string> names;
  check(H5Lvisit(file_.get(), H5_INDEX_NAME, H5_ITER_INC, &collect_hard_link, &names));
  std::erase_if(names, [&](const std::string& name) {
    return H5Iget_type(open_object(file_.get(), name).get()) != H5I_DATASET;
  });
  return names;
}

DatasetInfo Reader::info(const std::string& name) const {
  const Handle dataset = open_object(file_.get(), name);
  return with_context(name, [&] { return dataset_info(dataset.get()); });
}

Tensor Reader::read(const std::string& name) const {
  const Handle dataset = open_object(file_.get(), name);
  return with_context(name, [&] {
    const DatasetInfo found = dataset_info(dataset.get());
    Tensor tensor(found.dtype, found.shape);
    if (tensor.size() > 0)
      read_box(dataset.get(), found.dtype, Shape(found.shape.size()), found.shape,
               tensor.bytes().data());
    return tensor;
  });
}

Json Reader::attributes(const std::string& group) const {
  return attributes_of(open_object(file_.get(), group).get(), group);
}

Json Reader::read_tree(const std::string& group,
                       const std::function<bool(const std::string&)>& wanted) const {
  return TreeReader{wanted}.read(open_object(file_.get(), group).get(), group);
}

}  // namespace kernelproof::hdf5
