// What lies around the device: the loader, NVML, a listener for NVTX, and the sanitizers' options.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>

#include "core/system/files.hpp"
#include "core/text/text.hpp"
#include "tests/cuda_model/model.hpp"

using namespace cuda_model;

namespace {

constexpr int nvml_uninitialized = 1;
constexpr int nvml_not_found = 6;
bool nvml_started = false;
int nvml_readings = 0;

std::vector<std::string> ranges;

// KERNELPROOF_MODEL_RANGES names a file that gets a line for each range, with those around it.
int push_range(const char* name) {
  static const char* const path = std::getenv("KERNELPROOF_MODEL_RANGES");
  static std::FILE* const log = path != nullptr ? std::fopen(path, "a") : nullptr;
  ranges.emplace_back(name);
  if (log != nullptr) fmt::print(log, "{}\n", fmt::join(ranges, " > "));
  return static_cast<int>(ranges.size()) - 1;
}

int pop_range() {
  if (ranges.empty()) std::abort();
  ranges.pop_back();
  return static_cast<int>(ranges.size());
}

int listen_to_nvtx(NvtxGetExportTableFunc_t export_table) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(&push_range);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(&pop_range);
  return 1;
}

}  // namespace

extern "C" {

NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = &listen_to_nvtx;

// NVIDIA's libraries are the program itself, which exports their stand-ins. The fault
// `no_libcupti` and its like make one of them missing.
void* __real_dlopen(const char* path, int flags);
void* __wrap_dlopen(const char* path, int flags) {
  const std::string file = path != nullptr ? kernelproof::Path(path).filename() : "";
  if (!file.starts_with("libcu") && !file.starts_with("libnvidia"))
    return __real_dlopen(path, flags);
  if (!has_fault("no_" + file.substr(0, file.find('.')))) return __real_dlopen(nullptr, flags);
  return __real_dlopen(("/nonexistent/" + file).c_str(), flags);
}

// The log of ranges shows what a profiler would have looked at.
cudaError_t cudaProfilerStart() {
  push_range("profiler on");
  return cudaSuccess;
}
cudaError_t cudaProfilerStop() {
  pop_range();
  return cudaSuccess;
}

int nvmlInit_v2() {
  nvml_started = true;
  return 0;
}

int nvmlShutdown() { return std::exchange(nvml_started, false) ? 0 : nvml_uninitialized; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** device) {
  *device = &nvml_started;
  if (!nvml_started) return nvml_uninitialized;
  return std::string_view(id) == "0000:2A:00.0" ? 0 : nvml_not_found;
}

// With the fault `throttling`, every other round is slowed by the power cap.
int nvmlDeviceGetCurrentClocksEventReasons(void* /*device*/, unsigned long long* reasons) {
  *reasons = has_fault("throttling") && ++nvml_readings % 2 == 0 ? 0x4 : 0x1;
  return nvml_started ? 0 : nvml_uninitialized;
}

int nvmlDeviceGetClockInfo(void* /*device*/, int clock, unsigned* mhz) {
  *mhz = clock == 1 && nvml_readings % 2 == 1 ? 2000 : 1000;
  return nvml_started ? 0 : nvml_uninitialized;
}

const char* __asan_default_options() { return "detect_leaks=0:detect_stack_use_after_return=0"; }
const char* __tsan_default_options() { return "halt_on_error=1"; }
}
