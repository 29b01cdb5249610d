// Lets the engine read the files of torch.save, through kernelproof.pytorch.saved.
#include "core/text/text.hpp"
#include "python/bindings/bindings.hpp"
#include "store/tensors/tensor_file.hpp"

namespace kernelproof {
namespace {

TensorListing list_saved_tensors(const Path& path) {
  using Saved =
      std::tuple<std::string, std::string, Shape, std::uintptr_t, std::string, nb::object>;
  std::vector<Saved> all;
  try {
    const nb::object name = nb::module_::import_("os").attr("fsdecode")(nb::bytes(path.c_str()));
    all = nb::cast<std::vector<Saved>>(
        nb::module_::import_("kernelproof.pytorch.saved").attr("saved_tensors")(name));
  } catch (const nb::python_error& error) {
    return {{{.name = path.stem(), .obstacle = nb::str(error.value()).c_str()}}};
  }
  TensorListing listing;
  for (auto& [name, dtype, shape, address, obstacle, owner] : all) {
    if (dtype.empty() && obstacle.empty()) {
      listing.left_out.push_back(fmt::format("{} in {} is no tensor", name, path.string()));
      continue;
    }
    TensorEntry& entry = listing.entries.emplace_back(
        TensorEntry{.name = name, .shape = shape, .obstacle = obstacle});
    if (!obstacle.empty()) continue;
    entry.memory = {std::make_shared<nb::object>(owner), at(address)};
    if (dtype == "float4_e2m1fn_x2") {  // Its shape counts pairs.
      entry.shape.empty() ? entry.shape.push_back(2) : void(entry.shape.back() *= 2);
      dtype = "F4";
    }
    set_element_type(entry, dtype);
  }
  return listing;
}

}  // namespace

void read_torch_files_with_python() { torch_file_lister() = &list_saved_tensors; }

}  // namespace kernelproof
