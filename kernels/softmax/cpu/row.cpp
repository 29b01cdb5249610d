// Each worker owns whole rows, and the same ones in every kernel, so nothing races.
#include <algorithm>

#include "kernels/common/cpu/softmax_math.hpp"
#include "kernels/softmax/buffers.hpp"
#include "kernels/softmax/cpu/onednn.hpp"
#include "kernels/softmax/cpu/variants.hpp"

namespace kernelproof::softmax {
namespace {

// The rows that start in this worker's share of the elements.
Range rows_of(const Worker& worker, const Rows& rows) {
  if (worker.count() == 1) return {0, rows.count};
  if (rows.cols > 0) return worker.share(rows.count);
  const Range share = worker.share(rows.elements);
  const auto row_at = [&](std::int64_t element) {
    return std::lower_bound(rows.offsets, rows.offsets + rows.count, element) - rows.offsets;
  };
  return {row_at(share.begin), row_at(share.end)};
}

CpuLaunch staged(Setup& setup) {
  const Rows rows = bind_rows(setup);
  auto* maxima = setup.allocate<float>("maxima", Role::scratch, {rows.count});
  auto* sums = setup.allocate<float>("sums", Role::scratch, {rows.count});
  const int workers = useful_workers(rows.elements, rows.count);
  return [rows, maxima, sums, workers, &math = vector_math()](CpuStream& stream) {
    const auto launch = [&](auto stage, float* values) {
      stream.launch(workers,
                    [=](const Worker& worker) { stage(rows, rows_of(worker, rows), values); });
    };
    launch(math.find_maxima, maxima);
    launch(math.exponentiate, maxima);
    launch(math.sum_rows, sums);
    launch(math.divide, sums);
  };
}

// Writing past the cache saves reading the output first, except on the Skylake family of servers,
// whose cores do it more slowly than they write through the cache.
bool should_write_past_cache(const Setup& setup) {
#if defined(__x86_64__)
  if (__builtin_cpu_is("skylake-avx512") || __builtin_cpu_is("cascadelake") ||
      __builtin_cpu_is("cooperlake")) {
    return false;
  }
#endif
  return setup.cache_bytes() > 0 && setup.spec().bytes >= setup.cache_bytes();
}

CpuLaunch fused(Setup& setup) {
  const Rows rows = bind_rows(setup);
  const int workers = std::min(useful_workers(rows.elements, rows.count), setup.processors());
  const VectorMath& math = vector_math();
  if (rows.cols == 0 || rows.cols % pipelined_multiple != 0 || rows.count < 4 * workers) {
    return [rows, workers, kernel = math.fused](CpuStream& stream) {
      stream.launch(workers, [=](const Worker& worker) { kernel(rows, rows_of(worker, rows)); });
    };
  }
  // A page of padding keeps one core's prefetcher off another's row.
  const std::int64_t pitch = rows.cols + 1024;
  auto* kept = setup.allocate<float>("kept", Role::scratch, {workers, pitch});
  const auto kernel = should_write_past_cache(setup) ? math.pipelined_past_cache : math.pipelined;
  return [=](CpuStream& stream) {
    stream.launch(workers, [=](const Worker& worker) {
      kernel(rows, rows_of(worker, rows), kept + worker.index() * pitch);
    });
  };
}

}  // namespace

std::vector<Variant> cpu_row_variants() {
  return {cpu_variant("staged", staged), cpu_variant("fused", fused),
          cpu_variant("onednn", prepare_onednn)};
}

}  // namespace kernelproof::softmax
