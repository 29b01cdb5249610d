// On the CPU, every variant gives each worker a run of blocks.
#include <algorithm>

#include <kernelproof/cpu.hpp>
#include <kernelproof/workloads.hpp>

#include "kernels/dequant/cpu/tuned.hpp"
#include "reference/quant/dequantize.hpp"
#include "reference/quant/ggml_library.hpp"

#ifdef KERNELPROOF_HAS_CUDA
#include "kernels/dequant/cuda/tuned.hpp"
#endif

namespace kernelproof {
namespace {

constexpr std::int64_t least_share = 16384;  // Of values, for a fork to pay.

const GgmlType& type_of(const Setup& setup) { return *find_ggml_type(setup.spec().text("type")); }

template <class Dequantize>
CpuLaunch by_blocks(Setup& setup, Dequantize dequantize) {
  const GgmlType type = type_of(setup);
  const std::int64_t count = setup.size("values");
  return [=, bytes = setup.data<std::uint8_t>("blocks"),
          values = setup.data<float>("values")](CpuStream& stream) {
    stream.launch(static_cast<int>(std::clamp<std::int64_t>(count / least_share, 1, INT32_MAX)),
                  [=](const Worker& worker) {
                    const Range own = worker.share(count / type.block_values);
                    dequantize(bytes + own.begin * type.block_bytes,
                               values + own.begin * type.block_values,
                               (own.end - own.begin) * type.block_values);
                  });
  };
}

CpuLaunch plain(Setup& setup) {
  return by_blocks(setup, [format = quant::find_format(&type_of(setup))](auto... arguments) {
    format->dequantize(arguments...);
  });
}

template <class Kernel>
Kernel for_type(const Setup& setup, Kernel q4_k, Kernel q6_k) {
  const std::string& type = setup.spec().text("type");
  if (type != "q4_k" && type != "q6_k") throw Unavailable("only q4_k and q6_k have tuned kernels");
  return type == "q4_k" ? q4_k : q6_k;
}

CpuLaunch tuned(Setup& setup) {
  return by_blocks(setup, for_type(setup, quant::tuned_q4_k, quant::tuned_q6_k));
}

CpuLaunch ggml(Setup& setup) {
  try {
    return by_blocks(setup, quant::GgmlLibrary().to_float(type_of(setup)));
  } catch (const Unavailable& error) {
    throw Unavailable(std::string(error.what()) + "; KERNELPROOF_GGML may name your libggml-base");
  }
}

}  // namespace

Workload dequantization() {
  Workload workload{quant::dequant_problem(), {}};
  workload.add(cpu_variant("plain", plain)).summary = "the reference's own code, a value at a time";
  Variant& fast = workload.add(cpu_variant("tuned", tuned));
  fast.summary = "vectorised, for q4_k and q6_k";
  fast.technique = "Tuning";
  fast.improves_on = "plain";
#ifdef KERNELPROOF_HAS_CUDA
  Variant on_cuda = cuda_variant("tuned", [](Setup& setup) {
    return for_type(setup, quant::cuda_q4_k, quant::cuda_q6_k)(setup);
  });
  on_cuda.summary = fast.summary;
  workload.add(on_cuda);
#endif
  Variant& vendor = workload.add(cpu_variant("ggml", ggml));
  vendor.summary = "ggml's own to_float, if KERNELPROOF_GGML names its library";
  vendor.vendor = true;
  return workload;
}

}  // namespace kernelproof
