// Every step but attention runs over the whole padded batch, with workers owning runs of its rows.
// A row's arithmetic is the same wherever it lies, and the convolutions look only backwards.
#include "kernels/encoder/cpu/network.hpp"

#include <array>
#include <cmath>
#include <memory>

#include "kernels/encoder/cpu/attention.hpp"

namespace kernelproof::encoder {
namespace {

constexpr std::int64_t lead =
    2;  // The rows of zeros before an utterance, for a convolution to see.
constexpr std::int64_t rows_at_once = 32;

struct Linear {
  Linear(Setup& setup, const std::string& name)
      : outputs(setup.shape(name + ".weight")[0]),
        inputs(setup.shape(name + ".weight")[1]),
        bias(setup.data<float>(name + ".bias")) {
    const auto given = setup.constant(name + ".weight").values<float>();
    std::vector<float> transposed(given.size());
    for (std::int64_t i = 0; i < std::ssize(given); ++i)
      transposed[i % inputs * outputs + i / inputs] = given[i];
    weight = setup.upload(name + ".transposed", transposed);
  }

  void apply(Strided<const float> from, Strided<float> to, Range rows, Ending ending) const {
    for (std::int64_t first = rows.begin; first < rows.end; first += rows_at_once) {
      const std::int64_t end = std::min(first + rows_at_once, rows.end);
      for (std::int64_t row = first; row < end; ++row) {
        float* values = to[row];
#pragma omp simd
        for (std::int64_t c = 0; c < outputs; ++c)
          values[c] = bias[c] + (ending == Ending::added ? values[c] : 0);
      }
      add_product(from.from(first), {weight, outputs}, to.from(first),
                  {end - first, outputs, inputs});
      for (std::int64_t row = first; row < end && ending == Ending::rectified; ++row) {
        float* values = to[row];
#pragma omp simd
        for (std::int64_t c = 0; c < outputs; ++c) values[c] = values[c] < 0 ? 0 : values[c];
      }
    }
  }

  std::int64_t outputs;
  std::int64_t inputs;
  const float* bias;
  const float* weight = nullptr;
};

void normalize(Strided<const float> x, Strided<float> to, const float* gains, Range rows) {
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    std::array<float, 16> squares{};
    for (std::int64_t first = 0; first < width; first += squares.size()) {
      for (std::size_t i = 0; i < squares.size(); ++i)
        squares[i] += x[row][first + i] * x[row][first + i];
    }
    float sum = 0;
    for (const float part : squares) sum += part;
    const float factor = 1 / std::sqrt(sum / width + 1e-6F);
#pragma omp simd
    for (std::int64_t c = 0; c < width; ++c) to[row][c] = x[row][c] * factor * gains[c];
  }
}

class Encoder {
 public:
  Encoder(Setup& setup, const Batch& whole, Attention attention, Masking masking)
      : attention_(attention), masking_(masking) {
    for (const std::string name : {"conv0", "conv1", "conv2"}) {
      const Linear& linear = convolutions_.emplace_back(setup, name);
      levels_.push_back(setup.allocate<float>(
          name + ".input", Role::scratch,
          {whole.count, lead + whole.frames_at(levels_.size()), linear.inputs / 3}));
    }
    for (std::int64_t i = 0; i < setup.spec().integer("blocks"); ++i)
      blocks_.emplace_back(setup, "block" + std::to_string(i));
    narrow_ = setup.allocate<float>("narrow", Role::scratch, {whole.count, whole.steps(), width});
    wide_ = setup.allocate<float>("wide", Role::scratch, {whole.count, whole.steps(), 4 * width});
    if (attention == Attention::manual) {
      scores_ =
          setup.allocate<float>("scores", Role::scratch,
                                {whole.count, heads, whole.steps(), padded_columns(whole.steps())});
    }
  }

  void enqueue(CpuStream& stream, const Batch& batch) const {
    enqueue_subsampling(stream, batch);
    const Strided<float> x{batch.encoded, width};
    const Strided<float> narrow{narrow_, width};
    const Strided<float> wide{wide_, 4 * width};
    const std::int64_t rows = batch.count * batch.steps();
    for (const Block<Linear>& block : blocks_) {
      stream.launch([=, &block](const Worker& worker) {
        normalize(x, narrow, block.gain1, worker.share(rows));
        block.qkv.apply(narrow, wide, worker.share(rows), Ending::plain);
      });
      enqueue_attention(stream, batch);
      stream.launch([=, &block](const Worker& worker) {
        const Range own = worker.share(rows);
        block.out.apply(narrow, x, own, Ending::added);
        normalize(x, narrow, block.gain2, own);
        block.up.apply(narrow, wide, own, Ending::rectified);
        block.down.apply(wide, x, own, Ending::added);
      });
    }
  }

 private:
  // An utterance's rows at one level of subsampling, from its leading zeros.
  Strided<float> utterance(const Batch& batch, std::size_t level, std::int64_t index) const {
    const std::int64_t columns = convolutions_[level].inputs / 3;
    return {levels_[level] + index * (lead + batch.frames_at(level)) * columns, columns};
  }

  void enqueue_subsampling(CpuStream& stream, const Batch& batch) const {
    stream.launch([=, this](const Worker& worker) {
      const Range own = worker.share(batch.count);
      for (std::int64_t index = own.begin; index < own.end; ++index) {
        std::int64_t length = batch.lengths[index];
        for (std::size_t level = 0; level < levels_.size(); ++level) {
          const Strided<float> rows = utterance(batch, level, index);
          std::fill(rows[0], rows[lead], 0.0F);
          if (level == 0)
            std::copy_n(batch.features + index * batch.frames * rows.stride,
                        batch.frames * rows.stride, rows[lead]);
          length = masking_.subsampled(length);
        }
        batch.encoded_lengths[index] = static_cast<std::int32_t>(length);
      }
    });
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      stream.launch([=, this](const Worker& worker) {
        for (std::int64_t index = 0; index < batch.count; ++index) {
          const Strided<float> from = utterance(batch, level, index);
          const Strided<float> to =
              level + 1 < levels_.size()
                  ? utterance(batch, level + 1, index).from(lead)
                  : Strided<float>{batch.encoded, width}.from(index * batch.steps());
          convolutions_[level].apply({from.start, 2 * from.stride}, to,
                                     worker.share(batch.frames_at(level + 1)), Ending::rectified);
        }
      });
    }
  }

  // Workers take heads in turn, since utterances differ in length.
  void enqueue_attention(CpuStream& stream, const Batch& batch) const {
    using Stage = void (*)(const Head&, Strided<float>);
    const auto launch = [&](Stage stage) {
      stream.launch([=, this](const Worker& worker) {
        const std::int64_t steps = batch.steps();
        for (std::int64_t task = worker.index(); task < batch.count * heads;
             task += worker.count()) {
          const std::int64_t row = task / heads * steps;
          const std::int64_t column = task % heads * head_columns;
          const Strided<const float> qkv = Strided<float>{wide_, 4 * width}.from(row, column);
          const Head head{qkv,
                          qkv.from(0, width),
                          qkv.from(0, 2 * width),
                          Strided<float>{narrow_, width}.from(row, column),
                          steps,
                          masking_.visible(batch.encoded_lengths[task / heads], steps)};
          stage(head, Strided<float>{scores_, padded_columns(steps)}.from(
                          scores_ != nullptr ? task * steps : 0));
        }
      });
    };
    if (attention_ == Attention::flash)
      return launch([](const Head& head, Strided<float>) { attend_in_tiles(head); });
    for (const Stage stage : {compute_scores, normalize_scores, mix_values}) launch(stage);
  }

  Attention attention_;
  Masking masking_;
  std::vector<Linear> convolutions_;
  std::vector<float*> levels_;
  std::vector<Block<Linear>> blocks_;
  float* narrow_ = nullptr;
  float* wide_ = nullptr;
  float* scores_ = nullptr;
};

}  // namespace

CpuLaunch prepare_encoder(Setup& setup, Attention attention, Masking masking) {
  const auto encoder =
      std::make_shared<const Encoder>(setup, bind_batch(setup), attention, masking);
  return launch_passes<CpuStream>(
      setup, [encoder](CpuStream& stream, const Batch& batch) { encoder->enqueue(stream, batch); },
      [](CpuStream&, const Batch& batch) {
        return std::vector(batch.lengths, batch.lengths + batch.count);
      });
}

}  // namespace kernelproof::encoder
