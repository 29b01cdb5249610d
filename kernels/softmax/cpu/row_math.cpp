// Highway compiles this file once per instruction set.
#include "kernels/softmax/cpu/row_math.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/softmax/cpu/row_math.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/cache_control.h>

#include "kernels/common/cpu/softmax_vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace kernelproof::softmax::HWY_NAMESPACE {
namespace {

template <class T>
struct Row {
  HWY_INLINE Row(const RowsOf<T>& rows, Index index)
      : first(rows.offsets[index]),
        size(rows.offsets[index + 1] - first),
        x(rows.input + first),
        y(rows.output + first) {}
  Index first;
  Index size;
  const T* x;
  T* y;
};

template <class T>
void find_maxima(const RowsOf<T>& rows, Range range, float* /*terms*/, float* maxima) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    maxima[i] = max_of(row.x, row.size, Ahead{row.x + piece});
  }
}

template <class T>
void exponentiate(const RowsOf<T>& rows, Range range, float* terms, float* maxima) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    float* own = terms + row.first;
    transform(row.x, own, row.size, Exponential<T>{maxima[i]}, Ahead{row.x + piece, own + piece});
  }
}

template <class T>
void sum_rows(const RowsOf<T>& rows, Range range, float* terms, float* sums) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    sums[i] = sum_of(terms + row.first, nullptr, row.size, terms + row.first + piece, 0, Same{});
  }
}

template <class T>
void divide(const RowsOf<T>& rows, Range range, float* terms, float* sums) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    const float* own = terms + row.first;
    transform(own, row.y, row.size, Scaled{1 / sums[i]},
              Ahead{own + piece, sizeof(T) == 2 ? row.y + piece : nullptr});
  }
}

// Three passes over data that stays in cache. Narrow rows go through each pass in groups, so that
// one row's reductions overlap with the next one's.
template <class T>
void any_rows(const RowsOf<T>& rows, Range range, float* kept) {
  constexpr Index most_group_rows = 16;
  std::array<float, most_group_rows> values{};
  for (Index first = range.begin; first < range.end;) {
    const Index start = rows.offsets[first];
    if constexpr (std::is_same_v<T, float>) kept = rows.output + start;
    Index count = 1;
    while (count < most_group_rows && first + count < range.end &&
           rows.offsets[first + count + 1] - start <= piece)
      ++count;
    // The next group, or failing that memory that is cached anyway.
    const Index next = first + count < range.end ? rows.offsets[first + count] - start : 0;
    for (Index i = 0; i < count; ++i) {
      const Row row(rows, first + i);
      values[i] = max_of(row.x, row.size);
    }
    for (Index i = 0; i < count; ++i) {
      const Row row(rows, first + i);
      values[i] = 1 / sum_of(row.x, kept + row.first - start, row.size, row.x + next, mask,
                             Exponential<T>{values[i]});
    }
    for (Index i = 0; i < count; ++i) {
      const Row row(rows, first + i);
      transform(kept + row.first - start, row.y, row.size, Scaled{values[i]},
                Ahead{row.y + (sizeof(T) == 2 ? std::min(next, piece) : next)});
    }
    first += count;
  }
}

// Lane i of the result is the fold of the lanes of vector i, which is far cheaper than folding
// each.
template <Index Count, class Fold>
HWY_INLINE Vector fold_each(const float* vectors, [[maybe_unused]] Fold fold) {
  if constexpr (Count == 1) {
    return load(vectors);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const Vector low = fold_each<Count / 2>(vectors, fold);
    const Vector high = fold_each<Count / 2>(vectors + Count / 2 * lanes, fold);
    return fold(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
#endif
  }
}

// Short rows, as many at once as a vector has lanes. `Cols` is 0 for any length.
template <class T, Index Cols>
void groups_of(const RowsOf<T>& rows, Range range) {
  alignas(64) std::array<float, lanes * widest_in_groups>
      room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  float* kept = room.data();
  const Index cols = Cols > 0 ? Cols : rows.cols;
  const Index whole = cols / lanes * lanes;
  const Index pitch = (cols + lanes - 1) / lanes * lanes;
  alignas(64) std::array<float, lanes * lanes> partial{};
  alignas(64) std::array<float, lanes> by_row{};
  for (Index first = range.begin; first < range.end; first += lanes) {
    const Index count = std::min(lanes, range.end - first);
    const T* const group_x = rows.input + first * cols;
    T* const group_y = rows.output + first * cols;
    for (Index i = 0; i < count; ++i) {
      const T* x = group_x + i * cols;
      Vector largest = whole < cols ? load_part(x + whole, cols - whole, mask) : load(x);
#pragma GCC unroll 8
      for (Index at = whole < cols ? 0 : lanes; at < whole; at += lanes)
        largest = hn::Max(largest, load(x + at));
      store(largest, &partial[i * lanes]);
    }
    store(fold_each<lanes>(partial.data(), Larger{}), by_row.data());
    for (Index i = 0; i < count; ++i) {
      const T* x = group_x + i * cols;
      const Exponential<T> exponential{by_row[i]};
      Vector sums = hn::Zero(d);
      const auto keep = [&](Index at, Vector values) HWY_ATTR {
        prefetch<lanes>(x + lanes * cols + at);
        prefetch<lanes>(group_y + i * cols + at);
        const Vector terms = exponential(values);
        store(terms, kept + i * pitch + at);
        sums = at == 0 ? terms : hn::Add(sums, terms);
      };
#pragma GCC unroll 8
      for (Index at = 0; at < whole; at += lanes) keep(at, load(x + at));
      if (whole < cols) keep(whole, load_part(x + whole, cols - whole, mask));
      store(sums, &partial[i * lanes]);
    }
    store(hn::Div(hn::Set(d, 1), fold_each<lanes>(partial.data(), Added{})), by_row.data());
    for (Index i = 0; i < count; ++i) {
      const Scaled scaled{by_row[i]};
      const float* terms = kept + i * pitch;
      T* y = group_y + i * cols;
#pragma GCC unroll 8
      for (Index at = 0; at < whole; at += lanes) store(scaled(load(terms + at)), y + at);
      if (whole < cols) store_part(scaled(load(terms + whole)), y + whole, cols - whole);
    }
  }
}

template <class T>
void in_groups(const RowsOf<T>& rows, Range range, float* /*kept*/) {
  (rows.cols == 16    ? groups_of<T, 16>
   : rows.cols == 128 ? groups_of<T, 128>
                      : groups_of<T, 0>)(rows, range);
}

// One loop works on three rows: it finds the next row's maximum, exponentiates this row into
// `kept`, and scales the previous row out of `kept`. Reads, arithmetic and writes then overlap
// throughout. The writes run ahead of the others by what aligns them.
template <class T, bool PastCache>
void pipelined(const RowsOf<T>& rows, Range range, float* kept) {
  if (range.begin == range.end) return;
  const Index cols = rows.cols;
  const Index body = (cols % lanes == 0 ? cols : cols - lanes) / stride * stride;
  const T* x = rows.input + range.begin * cols;
  Exponential<T> exponential{max_of(x, cols)};
  Scaled scaled{
      1 / sum_of(x, kept, cols, range.end - range.begin > 1 ? x + cols : x, mask, exponential)};
  if (range.end - range.begin > 1) exponential.max = max_of(x + cols, cols);
  for (Index row = range.begin + 1; row < range.end; ++row) {
    x += cols;
    const T* next = row + 1 < range.end ? x + cols : x;
    const Index head = -(row - 1) * cols & (lanes - 1);
    T* y = rows.output + (row - 1) * cols + head;
    const float* earlier = kept + head;
    if (head > 0) store_part(scaled(load(kept)), y - head, head);
    Vector largest = hn::Set(d, mask);
    const auto step = [&](Index at) HWY_ATTR {
      const Vector term = exponential(load(x + at));
      const Vector values = scaled(load(earlier + at));
      PastCache ? store_past_cache(values, y + at) : store(values, y + at);
      store(term, kept + at);
      return term;
    };
    double total = 0;
    for (Index first = 0; first < body; first += piece) {
      Vector sums = hn::Zero(d);
      for (Index at = first; at < std::min(first + piece, body); at += stride) {
        prefetch(next + at + piece / 2);
        if constexpr (!PastCache) prefetch(y + at + piece / 2);
        largest = hn::Max(
            largest, hn::Max(hn::Max(load(next + at), load(next + at + lanes)),
                             hn::Max(load(next + at + 2 * lanes), load(next + at + 3 * lanes))));
        // In this order, since a step reads what the next one overwrites.
        const Vector a = step(at);
        const Vector b = step(at + lanes);
        const Vector c = step(at + 2 * lanes);
        sums = hn::Add(sums, hn::Add(hn::Add(a, b), hn::Add(c, step(at + 3 * lanes))));
      }
      total += hn::GetLane(hn::SumOfLanes(d, sums));
    }
    if (body < cols) {
      transform(earlier + body, y + body, cols - body - head, scaled);
      total += sum_of(x + body, kept + body, cols - body, x, mask, exponential);
      largest = hn::Max(largest, hn::Set(d, max_of(next + body, cols - body)));
    }
    exponential.max = hn::GetLane(hn::MaxOfLanes(d, largest));
    scaled.factor = 1 / static_cast<float>(total);
  }
  T* last = rows.output + (range.end - 1) * cols;
  transform(kept, last, cols, scaled, Ahead{last + piece / 2});
  if constexpr (PastCache) hwy::FlushStream();
}

// A worker owns a run of pieces, which may begin and end within rows. It writes only their elements
// and their partial results, and reads the others' after a barrier.
template <class T>
void shared_rows(const RowsOf<T>& rows, const Worker& worker, float* terms, float* partials) {
  static_assert(piece == shared_piece);
  const Index per_row = (rows.cols + piece - 1) / piece;
  const Range own = worker.share(rows.count * per_row);
  float* const maxima = partials;
  float* const sums = partials + rows.count * per_row;
  // Calls `pass` with a row's first piece, and with this worker's pieces and elements of that row.
  const auto for_each_row = [&](auto pass) HWY_ATTR {
    for (Index row = own.begin / per_row; std::max(row * per_row, own.begin) < own.end; ++row) {
      const Index first = row * per_row;
      const Range pieces{std::max(own.begin, first), std::min(own.end, first + per_row)};
      const auto start_of = [&](Index index) {
        return row * rows.cols + std::min((index - first) * piece, rows.cols);
      };
      pass(first, pieces, Range{start_of(pieces.begin), start_of(pieces.end)});
    }
  };
  for_each_row([&](Index /*first*/, Range pieces, Range at) HWY_ATTR {
    const T* x = rows.input + at.begin;
    std::fill(maxima + pieces.begin, maxima + pieces.end,
              max_of(x, at.end - at.begin, Ahead{x + piece}));
  });
  worker.barrier();
  for_each_row([&](Index first, Range pieces, Range at) HWY_ATTR {
    const Exponential<T> exponential{max_of(maxima + first, per_row)};
    for (Index index = pieces.begin; index < pieces.end; ++index, at.begin += piece) {
      const T* x = rows.input + at.begin;
      sums[index] = sum_of(x, terms + at.begin, std::min(piece, at.end - at.begin), x + piece, mask,
                           exponential);
    }
  });
  worker.barrier();
  for_each_row([&](Index first, Range /*pieces*/, Range at) HWY_ATTR {
    const auto sum = static_cast<float>(std::accumulate(sums + first, sums + first + per_row, 0.0));
    transform(terms + at.begin, rows.output + at.begin, at.end - at.begin, Scaled{1 / sum});
  });
}

template <class T>
constexpr RowMath<T> math_for = {&find_maxima<T>,      &exponentiate<T>,    &sum_rows<T>,
                                 &divide<T>,           &any_rows<T>,        &in_groups<T>,
                                 &pipelined<T, false>, &pipelined<T, true>, &shared_rows<T>};

}  // namespace

const AllRowMath* row_functions() {
  static constexpr AllRowMath all = {math_for<float>, math_for<Float16>, math_for<BFloat16>};
  return &all;
}

}  // namespace kernelproof::softmax::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof::softmax {

HWY_EXPORT(row_functions);

const AllRowMath& row_math() { return *HWY_DYNAMIC_DISPATCH(row_functions)(); }

}  // namespace kernelproof::softmax
#endif
