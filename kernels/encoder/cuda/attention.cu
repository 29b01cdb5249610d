// A block owns 16 queries of one head, and a warp four of them. Keys are taken in tiles of 32 from
// the first, a lane to each, and only those that the utterance has. So neither the padding nor its
// length can reach a result, or the order of a sum.
#include "kernels/common/cuda/warp.cuh"
#include "kernels/encoder/cuda/network.hpp"

namespace kernelproof::encoder {
namespace {

constexpr int threads = 128;
constexpr int warp_queries = 4;
constexpr int block_queries = warp_queries * threads / warp_size;
constexpr int columns = head_columns;

struct HeadSpace {
  float queries[block_queries][columns];
  float keys[warp_size][columns + 1];  // Each lane's row begins in another bank.
  float values[warp_size][columns];
  float shares[block_queries][warp_size];
};

class Head {
 public:
  __device__ explicit Head(const AttentionBuffers& buffers)
      : buffers_(buffers), space_(*dynamic_shared<HeadSpace>()) {
    const unsigned tiles = (buffers.steps + block_queries - 1) / block_queries;
    const std::int64_t task = blockIdx.x / tiles;
    first_query_ = static_cast<int>(blockIdx.x % tiles) * block_queries;
    first_row_ = task / heads * buffers.steps;
    first_score_row_ = task * buffers.steps;
    column_ = static_cast<int>(task % heads) * columns;
    visible = min(buffers.lengths[task / heads], buffers.steps);
  }

  /// Of the warp's query i. One past the end is not written.
  __device__ bool is_live(int i) const { return query(i) < buffers_.steps; }
  __device__ float* stored_scores(int i) const {
    return buffers_.scores + (first_score_row_ + query(i)) * buffers_.steps;
  }

  /// A barrier must follow, as it does in load_tile.
  __device__ void load_queries() const {
    copy_rows(&space_.queries[0][0], columns, 0, first_query_,
              min(block_queries, buffers_.steps - first_query_), block_queries);
  }

  /// Gives the number of keys in it.
  __device__ int load_tile(int first, bool with_keys, bool with_values) const {
    const int count = min(warp_size, visible - first);
    __syncthreads();
    if (with_keys) copy_rows(&space_.keys[0][0], columns + 1, width, first, count, warp_size);
    if (with_values) copy_rows(&space_.values[0][0], columns, 2 * width, first, count, warp_size);
    __syncthreads();
    return count;
  }

  /// Of this lane's key.
  __device__ void score(float (&scores)[warp_queries]) const {
#pragma unroll
    for (float& each : scores) each = 0;
#pragma unroll 16
    for (int c = 0; c < columns; ++c) {
      const float key = space_.keys[lane][c];
#pragma unroll
      for (int i = 0; i < warp_queries; ++i)
        scores[i] = fmaf(space_.queries[own_ + i][c], key, scores[i]);
    }
#pragma unroll
    for (float& each : scores) each *= 0.125F;
  }

  /// Adds the tile's values, in the shares that the lanes hold. A lane has two columns of the sums.
  __device__ void mix(const float (&shares)[warp_queries], int count,
                      float2 (&sums)[warp_queries]) const {
#pragma unroll
    for (int i = 0; i < warp_queries; ++i) space_.shares[own_ + i][lane] = shares[i];
    __syncwarp();
    for (int key = 0; key < count; ++key) {
      const float2 value = *reinterpret_cast<const float2*>(&space_.values[key][2 * lane]);
#pragma unroll
      for (int i = 0; i < warp_queries; ++i) {
        const float share = space_.shares[own_ + i][key];
        sums[i] = {fmaf(share, value.x, sums[i].x), fmaf(share, value.y, sums[i].y)};
      }
    }
  }

  __device__ void write(int i, float2 mixed) const {
    if (is_live(i))
      *reinterpret_cast<float2*>(buffers_.mixed + (first_row_ + query(i)) * width + column_ +
                                 2 * lane) = mixed;
  }

  const int lane = static_cast<int>(threadIdx.x % warp_size);
  int visible;

 private:
  __device__ int query(int i) const { return first_query_ + own_ + i; }

  // Rows past `count` become zeros.
  __device__ void copy_rows(float* to, int stride, int part, int first, int count, int rows) const {
    for (int i = static_cast<int>(threadIdx.x); i < rows * columns / 4; i += threads) {
      const int row = i / (columns / 4);
      const int c = i % (columns / 4) * 4;
      float4 four = {};
      if (row < count)
        four = *reinterpret_cast<const float4*>(
            buffers_.qkv + (first_row_ + first + row) * 3 * width + part + column_ + c);
      float* place = to + row * stride + c;
      place[0] = four.x;
      place[1] = four.y;
      place[2] = four.z;
      place[3] = four.w;
    }
  }

  const AttentionBuffers& buffers_;
  HeadSpace& space_;
  const int own_ = static_cast<int>(threadIdx.x / warp_size) * warp_queries;
  int first_query_;
  int column_;
  std::int64_t first_row_;
  std::int64_t first_score_row_;
};

__global__ void __launch_bounds__(threads) attention_scores(AttentionBuffers buffers) {
  const Head head(buffers);
  head.load_queries();
  for (int first = 0; first < head.visible; first += warp_size) {
    const int count = head.load_tile(first, true, false);
    float scores[warp_queries];
    head.score(scores);
#pragma unroll
    for (int i = 0; i < warp_queries; ++i) {
      if (head.is_live(i) && head.lane < count)
        head.stored_scores(i)[first + head.lane] = scores[i];
    }
  }
}

__global__ void __launch_bounds__(threads) attention_softmax(AttentionBuffers buffers) {
  const Head head(buffers);
  for (int i = 0; i < warp_queries && head.is_live(i); ++i) {
    float* scores = head.stored_scores(i);
    float max = -INFINITY;
    for (int key = head.lane; key < head.visible; key += warp_size) max = fmaxf(max, scores[key]);
    max = fold_lanes<warp_size>(max, Larger{});
    float sum = 0;
    for (int key = head.lane; key < head.visible; key += warp_size)
      sum += __expf(scores[key] - max);
    const float factor = 1 / fold_lanes<warp_size>(sum, Added{});
    for (int key = head.lane; key < head.visible; key += warp_size)
      scores[key] = __expf(scores[key] - max) * factor;
  }
}

__global__ void __launch_bounds__(threads) attention_mix(AttentionBuffers buffers) {
  const Head head(buffers);
  float2 sums[warp_queries] = {};
  for (int first = 0; first < head.visible; first += warp_size) {
    const int count = head.load_tile(first, false, true);
    float shares[warp_queries];
#pragma unroll
    for (int i = 0; i < warp_queries; ++i)
      shares[i] =
          head.is_live(i) && head.lane < count ? head.stored_scores(i)[first + head.lane] : 0;
    head.mix(shares, count, sums);
  }
#pragma unroll
  for (int i = 0; i < warp_queries; ++i) head.write(i, sums[i]);
}

__global__ void __launch_bounds__(threads) attention_online(AttentionBuffers buffers) {
  const Head head(buffers);
  head.load_queries();
  float2 sums[warp_queries] = {};
  float totals[warp_queries] = {};  // Of this lane's keys.
  float maxima[warp_queries] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
  for (int first = 0; first < head.visible; first += warp_size) {
    const int count = head.load_tile(first, true, true);
    float shares[warp_queries];
    head.score(shares);
#pragma unroll
    for (int i = 0; i < warp_queries; ++i) {
      const float score = head.lane < count ? shares[i] : -INFINITY;
      const float max = fmaxf(maxima[i], fold_lanes<warp_size>(score, Larger{}));
      const float fading = __expf(maxima[i] - max);
      shares[i] = __expf(score - max);
      totals[i] = fmaf(totals[i], fading, shares[i]);
      sums[i] = {sums[i].x * fading, sums[i].y * fading};
      maxima[i] = max;
    }
    head.mix(shares, count, sums);
  }
#pragma unroll
  for (int i = 0; i < warp_queries; ++i) {
    const float factor = 1 / fold_lanes<warp_size>(totals[i], Added{});
    head.write(i, {sums[i].x * factor, sums[i].y * factor});
  }
}

}  // namespace

void enqueue_attention(CudaStream& stream, const AttentionBuffers& buffers) {
  const Grid grid{buffers.count * heads * ((buffers.steps + block_queries - 1) / block_queries),
                  threads, sizeof(HeadSpace)};
  if (buffers.scores == nullptr) return stream.launch(attention_online, grid, buffers);
  stream.launch(attention_scores, grid, buffers);
  stream.launch(attention_softmax, {grid.blocks, threads}, buffers);
  stream.launch(attention_mix, grid, buffers);
}

}  // namespace kernelproof::encoder
