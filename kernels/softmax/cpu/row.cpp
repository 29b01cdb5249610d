// Each worker owns whole rows, and the same ones in every kernel, so nothing races. Only `fused`
// lets workers share a few long rows.
#include <algorithm>

#include "kernels/common/cpu/softmax_math.hpp"
#include "kernels/softmax/buffers.hpp"
#include "kernels/softmax/cpu/row_math.hpp"
#include "kernels/softmax/cpu/variants.hpp"

namespace kernelproof::softmax {
namespace {

// The rows that start in this worker's share of the elements.
template <class T>
Range rows_of(const Worker& worker, const RowsOf<T>& rows) {
  if (worker.count() == 1) return {0, rows.count};
  if (rows.cols > 0) return worker.share(rows.count);
  const Range share = worker.share(rows.elements);
  const auto row_at = [&](std::int64_t element) {
    return std::lower_bound(rows.offsets, rows.offsets + rows.count, element) - rows.offsets;
  };
  return {row_at(share.begin), row_at(share.end)};
}

template <class T>
CpuLaunch staged(Setup& setup, const RowsOf<T>& rows) {
  auto* maxima = setup.allocate<float>("maxima", Role::scratch, {rows.count});
  auto* sums = setup.allocate<float>("sums", Role::scratch, {rows.count});
  float* terms = room_for_terms(setup, rows);
  const int workers = useful_workers(rows.elements, rows.count);
  return [=, &math = std::get<RowMath<T>>(row_math())](CpuStream& stream) {
    const auto launch = [&](auto stage, float* values) {
      stream.launch(workers, [=](const Worker& worker) {
        stage(rows, rows_of(worker, rows), terms, values);
      });
    };
    launch(math.find_maxima, maxima);
    launch(math.exponentiate, maxima);
    launch(math.sum_rows, sums);
    launch(math.divide, sums);
  };
}

template <class T>
CpuLaunch fused_in_shared_rows(Setup& setup, const RowsOf<T>& rows, int workers) {
  const std::int64_t pieces = rows.count * ((rows.cols + shared_piece - 1) / shared_piece);
  auto* partials = setup.allocate<float>("partials", Role::scratch, {2, pieces});
  float* terms = room_for_terms(setup, rows);
  return [=, kernel = std::get<RowMath<T>>(row_math()).shared_rows](CpuStream& stream) {
    stream.launch(workers, [=](const Worker& worker) { kernel(rows, worker, terms, partials); });
  };
}

template <class T>
CpuLaunch fused(Setup& setup, const RowsOf<T>& rows) {
  // Two barriers cost a worker about as much as a fork does.
  const int sharers = std::min(useful_workers(rows.elements / 2, INT32_MAX), setup.processors());
  if (rows.cols > 0 && rows.count < 2 * std::int64_t{sharers} && rows.count % sharers != 0)
    return fused_in_shared_rows(setup, rows, sharers);
  const int workers = std::min(useful_workers(rows.elements, rows.count), setup.processors());
  const auto& math = std::get<RowMath<T>>(row_math());
  const auto kernel = rows.cols == 0 || rows.count < 4 * workers ? math.any_rows
                      : rows.cols <= widest_in_groups            ? math.in_groups
                      : should_write_past_cache(setup)           ? math.pipelined_past_cache
                                                                 : math.pipelined;
  // The page of padding also keeps one core's prefetcher off another's row.
  const std::int64_t pitch = (row_widths(setup).longest + 15) / 16 * 16 + 1024;
  auto* kept = setup.allocate<float>("kept", Role::scratch, {workers, pitch});
  return [=](CpuStream& stream) {
    stream.launch(workers, [=](const Worker& worker) {
      kernel(rows, rows_of(worker, rows), kept + worker.index() * pitch);
    });
  };
}

}  // namespace

std::vector<Variant> cpu_row_variants() {
  return {cpu_variant("staged",
                      [](Setup& setup) {
                        return with_rows(setup, [&](auto rows) { return staged(setup, rows); });
                      }),
          cpu_variant("fused",
                      [](Setup& setup) {
                        return with_rows(setup, [&](auto rows) { return fused(setup, rows); });
                      }),
          cpu_variant("onednn", prepare_onednn)};
}

}  // namespace kernelproof::softmax
