// The module kernelproof._core. Memory crosses as plain addresses, and the GIL is held throughout.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <exception>

#include <kernelproof/variant.hpp>

#include "analysis/verify/verify.hpp"
#include "core/failure.hpp"

namespace kernelproof {

namespace nb = nanobind;

/// An exception of Python's that ends the run, and is raised again by the call that began it.
struct PythonStop : Cancelled {
  std::exception_ptr error;
};

/// `problem` is a kernelproof.problem.Problem.
Workload workload_of(const nb::object& problem);
/// `problem` is a kernelproof.problem.rejudging.Rejudging.
ProblemMaker problem_maker_of(const nb::object& problem);
/// `source` is a kernelproof.sources.Sources, or None.
void describe_program(const std::string& file, const nb::object& source);
/// Some memory of the engine's, which lives for as long as Python holds this.
struct Allocation {
  std::shared_ptr<std::byte> data;
};
/// A buffer's address, type and device.
using Place = std::tuple<std::uintptr_t, std::string, std::string>;
/// Over that memory, which `owner` keeps alive if nothing else does.
Tensor tensor_in(const Place& place, const Shape& shape, const std::shared_ptr<void>& owner = {});
inline std::byte* at(std::uintptr_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}
DType dtype_named(const std::string& name);
void read_torch_files_with_python();
void bind_memory(nb::module_& module);

}  // namespace kernelproof
