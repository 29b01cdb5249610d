// Each worker owns whole rows, and the same ones in every kernel, so nothing races.
#include <algorithm>

#include "kernels/softmax/cpu/onednn.hpp"
#include "kernels/softmax/cpu/vector_math.hpp"
#include "kernels/softmax/variants.hpp"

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

CpuLaunch fused(Setup& setup) {
  const Rows rows = bind_rows(setup);
  const int workers = useful_workers(rows.elements, rows.count);
  return [rows, workers, kernel = vector_math().fused](CpuStream& stream) {
    stream.launch(workers, [=](const Worker& worker) { kernel(rows, rows_of(worker, rows)); });
  };
}

}  // namespace

std::vector<Variant> cpu_row_variants() {
  return {cpu_variant("staged", staged), cpu_variant("fused", fused),
          cpu_variant("onednn", prepare_onednn)};
}

}  // namespace kernelproof::softmax
