// oneDNN's softmax. The library is loaded at run time.
#include "kernels/softmax/cpu/variants.hpp"

#ifndef KERNELPROOF_HAS_ONEDNN

namespace kernelproof::softmax {

CpuLaunch prepare_onednn(Setup& /*setup*/) { throw Unavailable("built without oneDNN"); }

}  // namespace kernelproof::softmax

#else

#include <fmt/core.h>
#include <oneapi/dnnl/dnnl.h>

#include <array>
#include <memory>

#include <kernelproof/shared_library.hpp>

#include "kernels/softmax/buffers.hpp"

// Calls a function of the library, and throws if it fails.
#define KERNELPROOF_DNNL(name, ...) check(KERNELPROOF_FUNCTION(library_, name)(__VA_ARGS__), #name)

namespace kernelproof::softmax {
namespace {

void check(dnnl_status_t status, const char* call) {
  if (status == dnnl_success) return;
  if (status == dnnl_unimplemented)
    throw Unavailable("this oneDNN has no softmax of this type for this CPU");
  throw std::runtime_error(fmt::format("{} failed with status {}", call, static_cast<int>(status)));
}

template <class Object>
struct Owned {
  explicit Owned(dnnl_status_t (*destroy_function)(Object*)) : destroy(destroy_function) {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (handle != nullptr) destroy(handle);
  }
  dnnl_status_t (*destroy)(Object*);
  Object* handle = nullptr;
};

// All is created here, so that a call costs no more than a user's own would.
class Softmax {
 public:
  template <class T>
  explicit Softmax(const RowsOf<T>& rows) {
    if (rows.cols == 0) throw Unavailable("oneDNN takes only rows of equal length");
    const dnnl_data_type_t type = dtype_of<T> == DType::f16    ? dnnl_f16
                                  : dtype_of<T> == DType::bf16 ? dnnl_bf16
                                                               : dnnl_f32;
    const unsigned runtime = KERNELPROOF_FUNCTION(library_, dnnl_version)()->cpu_runtime;
    if (runtime != DNNL_RUNTIME_OMP) {
      throw Unavailable(
          fmt::format("this oneDNN does not run on OpenMP (its cpu_runtime is {}), so it would not "
                      "use the harness's pinned threads",
                      runtime));
    }
    KERNELPROOF_DNNL(dnnl_engine_create, &engine_.handle, dnnl_cpu, 0);
    KERNELPROOF_DNNL(dnnl_stream_create, &stream_.handle, engine_.handle,
                     dnnl_stream_default_flags);
    const dnnl_dims_t extents = {rows.count, rows.cols};
    Owned<dnnl_primitive_desc> plan(KERNELPROOF_FUNCTION(library_, dnnl_primitive_desc_destroy));
#if DNNL_VERSION_MAJOR >= 3
    Owned<dnnl_memory_desc> owned_layout(KERNELPROOF_FUNCTION(library_, dnnl_memory_desc_destroy));
    KERNELPROOF_DNNL(dnnl_memory_desc_create_with_tag, &owned_layout.handle, 2, extents, type,
                     dnnl_ab);
    const auto* layout = owned_layout.handle;
    KERNELPROOF_DNNL(dnnl_softmax_forward_primitive_desc_create, &plan.handle, engine_.handle,
                     dnnl_forward_inference, dnnl_softmax_accurate, layout, layout, 1, nullptr);
#else
    dnnl_memory_desc_t layout_value{};
    auto* layout = &layout_value;
    KERNELPROOF_DNNL(dnnl_memory_desc_init_by_tag, layout, 2, extents, type, dnnl_ab);
    dnnl_softmax_desc_t operation{};
    KERNELPROOF_DNNL(dnnl_softmax_forward_desc_init, &operation, dnnl_forward_inference, layout, 1);
    KERNELPROOF_DNNL(dnnl_primitive_desc_create, &plan.handle, &operation, nullptr, engine_.handle,
                     nullptr);
#endif
    KERNELPROOF_DNNL(dnnl_primitive_create, &primitive_.handle, plan.handle);
    KERNELPROOF_DNNL(dnnl_memory_create, &input_.handle, layout, engine_.handle,
                     const_cast<T*>(rows.input));
    KERNELPROOF_DNNL(dnnl_memory_create, &output_.handle, layout, engine_.handle, rows.output);
  }

  std::string version() const {
    const dnnl_version_t* found = KERNELPROOF_FUNCTION(library_, dnnl_version)();
    return fmt::format("{}.{}.{}", found->major, found->minor, found->patch);
  }

  // On a CPU with OpenMP, the work is complete when this returns.
  void run() const {
    const std::array<dnnl_exec_arg_t, 2> arguments = {
        {{DNNL_ARG_SRC, input_.handle}, {DNNL_ARG_DST, output_.handle}}};
    check(execute_(primitive_.handle, stream_.handle, 2, arguments.data()),
          "dnnl_primitive_execute");
  }

 private:
  SharedLibrary library_{fmt::format("libdnnl.so.{}", DNNL_VERSION_MAJOR),
                         {KERNELPROOF_ONEDNN_DIR}};
  decltype(&dnnl_primitive_execute) execute_ =
      KERNELPROOF_FUNCTION(library_, dnnl_primitive_execute);
  Owned<dnnl_engine> engine_{KERNELPROOF_FUNCTION(library_, dnnl_engine_destroy)};
  Owned<dnnl_stream> stream_{KERNELPROOF_FUNCTION(library_, dnnl_stream_destroy)};
  Owned<dnnl_primitive> primitive_{KERNELPROOF_FUNCTION(library_, dnnl_primitive_destroy)};
  Owned<dnnl_memory> input_{KERNELPROOF_FUNCTION(library_, dnnl_memory_destroy)};
  Owned<dnnl_memory> output_{KERNELPROOF_FUNCTION(library_, dnnl_memory_destroy)};
};

}  // namespace

CpuLaunch prepare_onednn(Setup& setup) {
  const auto softmax =
      with_rows(setup, [](auto rows) { return std::make_shared<const Softmax>(rows); });
  setup.note_library("onednn", softmax->version());
  return [softmax](CpuStream& stream) {
    stream.launch_opaque([kernel = softmax.get()] { kernel->run(); });
  };
}

}  // namespace kernelproof::softmax

#endif
