// All that a user's file holds. Unlike in our own files, links of every kind are followed.
#include <memory>

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/hdf5/common.hpp"

namespace kernelproof::hdf5 {
namespace {

struct Walk {
  std::vector<Member> found;
  int objects_left = max_tree_objects;

  void group(hid_t location, const std::string& prefix, int depth) {
    if (depth > max_tree_depth)
      throw InputError(fmt::format(
          "groups nest deeper than the limit of {}, or a link forms a loop", max_tree_depth));
    std::vector<std::pair<std::string, bool>> links;  // With whether each is a hard one.
    const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* into) -> herr_t {
      static_cast<decltype(links)*>(into)->emplace_back(name, link->type == H5L_TYPE_HARD);
      return 0;
    };
    check(H5Literate(location, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &links));
    for (const auto& [name, is_hard] : links) {
      if (--objects_left < 0)
        throw InputError(fmt::format("more objects than the limit of {}", max_tree_objects));
      const Handle object(H5Oopen(location, name.c_str(), H5P_DEFAULT));
      if (object.get() < 0) {
        found.push_back({prefix + name,
                         {},
                         is_hard ? last_error().cause + newer_library_advice()
                                 : "it is a link whose target cannot be opened; put the linked "
                                   "file beside this one"});
      } else if (H5Iget_type(object.get()) == H5I_GROUP) {
        group(object.get(), prefix + name + "/", depth + 1);
      } else if (H5Iget_type(object.get()) == H5I_DATASET) {
        dataset(object.get(), prefix + name);
      }
    }
  }

  void dataset(hid_t object, const std::string& name) {
    try {
      const Handle type(check(H5Dget_type(object)));
      const auto complex = complex_type_of(type.get());
      found.push_back(
          complex ? Member{name, {complex->part, checked_shape(object, type.get())}, "", true}
                  : Member{name, dataset_info(object), ""});
    } catch (const AccessError&) {
      throw;
    } catch (const InputError& error) {
      found.push_back({name, {}, error.what()});
    }
  }

  static std::string newer_library_advice() {
    return fmt::format(
        "; if an HDF5 newer than {} wrote it, save it again with libver=\"earliest\", or as "
        ".safetensors",
        library_version());
  }
};

// h5py writes one string or a list of them, of any length.
std::vector<std::string> texts_of(hid_t file, const char* name) {
  if (H5Aexists(file, name) <= 0) return {};
  const Handle attribute(check(H5Aopen(file, name, H5P_DEFAULT)));
  const Handle type(check(H5Aget_type(attribute.get())));
  if (H5Tget_class(type.get()) != H5T_STRING) return {};
  const std::int64_t count =
      element_count(shape_of(Handle(check(H5Aget_space(attribute.get()))).get()));
  if (count == 0 || count > max_tree_objects) return {};
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type.get()) > 0) {
    std::vector<char*> pointers(count);
    check(H5Aread(attribute.get(), type.get(), pointers.data()));
    for (char* text : pointers) {
      const std::unique_ptr<char, herr_t (*)(void*)> owned(text, &H5free_memory);
      texts.emplace_back(text != nullptr ? text : "");
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(type.get());
  std::string all(count * width, 0);
  check(H5Aread(attribute.get(), type.get(), all.data()));
  for (std::size_t at = 0; at < all.size(); at += width)
    texts.push_back(split(all.substr(at, width), '\0')[0]);
  return texts;
}

}  // namespace

Survey survey(const Path& path) {
  const Handle access = file_access();  // Closing it would clear the reason for a failure.
  const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.get()));
  if (file.get() < 0 && last_error().system_error == 0) {
    const std::string cause = last_error().cause;
    throw InputError("unreadable HDF5: " + cause +
                     (H5Fis_hdf5(path.c_str()) > 0 ? Walk::newer_library_advice() : ""));
  }
  Walk walk;
  walk.group(check(file.get()), "", 0);
  return {std::move(walk.found), texts_of(file.get(), "order")};
}

}  // namespace kernelproof::hdf5
