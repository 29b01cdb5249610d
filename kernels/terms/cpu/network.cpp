// A layer is three kinds of kernel: one splits its input into bf16 terms, each convolution sums one
// product of terms (or two, stacked), and one combines the sums. Workers own whole rows of pixels.
#include "kernels/terms/cpu/network.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/cpu/product.hpp"

namespace kernelproof::terms {
namespace {

// A layer with its buffers.
struct Plan {
  std::int64_t margin() const { return transposed ? 0 : size / 2; }
  std::int64_t plane_row() const { return (width + 2 * margin()) * inputs; }
  std::int64_t out_width() const { return transposed ? 2 * width : width / stride; }
  std::int64_t out_height() const { return transposed ? 2 * height : height / stride; }
  std::int64_t pixels() const { return out_width() * out_height(); }

  void split(const Worker& worker, const float* input, bool rectify) const {
    const Range rows = worker.share(height);
    const std::int64_t count = width * inputs;
    for (std::int64_t y = rows.begin; y < rows.end; ++y) {
      const float* from = input + y * count;
      float* high = planes[0] + (y + margin()) * plane_row() + margin() * inputs;
      float* low = planes[1] + (high - planes[0]);
      const float floor = rectify ? 0 : -INFINITY;
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) {
        const float value = std::max(from[i], floor);
        high[i] = to_bf16(value);
        low[i] = to_bf16(value - high[i]);
      }
    }
  }

  void convolve(const Worker& worker, const float* plane, Strided<const float> weights,
                float* totals) const {
    const std::int64_t columns = weights.stride;
    const Range rows = worker.share(out_height());
    for (std::int64_t y = rows.begin; y < rows.end; ++y) {
      float* row = totals + y * out_width() * columns;
      std::fill_n(row, out_width() * columns, 0.0F);
      for (std::int64_t tap = 0; tap < size; ++tap) {
        if (transposed) {
          add_product({plane + y / 2 * plane_row(), inputs},
                      weights.from((y % 2 * 2 + tap) * inputs), {row + tap * columns, 2 * columns},
                      {width, columns, inputs});
        } else {
          add_product({plane + (y * stride + tap) * plane_row(), stride * inputs},
                      weights.from(tap * size * inputs), {row, columns},
                      {out_width(), columns, size * inputs});
        }
      }
    }
  }

  // `parts` are by activation term, and then by weight term. `kept` may be null.
  void combine(const Worker& worker, const std::array<Strided<float>, 4>& parts, float* output,
               float* kept) const {
    const Range share = worker.share(pixels());
    for (std::int64_t pixel = share.begin; pixel < share.end; ++pixel) {
      float* to = output + pixel * outputs;
      for (std::int64_t term = 0; term < activation_terms; ++term) {
        const float* high = parts[2 * term][pixel];
        const float* low = parts[2 * term + 1][pixel];
#pragma omp simd
        for (std::int64_t c = 0; c < outputs; ++c)
          to[c] = term == 0 ? high[c] + low[c] : to[c] + (high[c] + low[c]);
      }
#pragma omp simd
      for (std::int64_t c = 0; c < outputs; ++c) to[c] += bias[c];
      for (std::int64_t part = 0; kept != nullptr && part < 2 * activation_terms; ++part) {
        std::copy_n(parts[part][pixel], outputs, kept + (part * pixels() + pixel) * outputs);
      }
    }
  }

  void enqueue_split(CpuStream& stream, const float* input, bool rectify) const {
    stream.launch([=, this](const Worker& worker) { split(worker, input, rectify); });
  }

  void enqueue(CpuStream& stream, Form form, float* output, float* kept) const {
    std::array<Strided<float>, 4> parts{};
    for (std::int64_t part = 0; part < 2 * activation_terms; ++part) {
      if (form == Form::stacked && part % 2 == 1) {
        parts[part] = parts[part - 1].from(0, outputs);
        continue;
      }
      const Strided<const float> weights = form == Form::stacked ? stacked : separate[part % 2];
      parts[part] = {sums[part], weights.stride};
      stream.launch([=, this](const Worker& worker) {
        convolve(worker, planes[part / 2], weights, sums[part]);
      });
    }
    stream.launch([=, this](const Worker& worker) { combine(worker, parts, output, kept); });
  }

  std::string name;
  std::int64_t size, stride, inputs, outputs, activation_terms, width, height;
  bool transposed;
  const float* bias;
  std::array<Strided<const float>, 2> separate{};
  Strided<const float> stacked{};
  std::array<float*, 2> planes{};  // The input's terms, within a margin of zeros.
  std::array<float*, 4> sums{};
};

std::vector<Plan> make_plans(Setup& setup, const std::vector<Layer>& layers) {
  std::vector<Plan> plans;
  std::int64_t most_sums = 0;
  for (const Layer& layer : layers) {
    Plan& plan = plans.emplace_back(Plan{
        layer.name, layer.size, layer.stride, layer.inputs, layer.outputs, layer.activation_terms,
        layer.width, layer.height, layer.transposed, setup.data<float>(layer.name + ".bias")});
    const auto upload = [&](const char* part, const Weights& weights) {
      return Strided<const float>{setup.upload(layer.name + part, weights.values), weights.columns};
    };
    plan.separate = {upload(".hi", layer.separate[0]), upload(".lo", layer.separate[1])};
    plan.stacked = upload(".both", layer.stacked);
    const std::int64_t plane = (layer.height + 2 * plan.margin()) * plan.plane_row();
    auto* planes = setup.allocate<float>(layer.name + ".planes", Role::state, {2, plane});
    plan.planes = {planes, planes + plane};
    most_sums = std::max(most_sums, plan.pixels() * layer.stacked.columns);
  }
  auto* sums = setup.allocate<float>("sums", Role::scratch, {4, most_sums});
  for (Plan& plan : plans)
    plan.sums = {sums, sums + most_sums, sums + 2 * most_sums, sums + 3 * most_sums};
  return plans;
}

}  // namespace

CpuLaunch prepare_network(Setup& setup, const std::vector<Layer>& layers, Form form) {
  return [pass = launch_passes<CpuStream>(setup, make_plans(setup, layers), form),
          logits = setup.data<float>("logits"), classes = setup.data<std::uint8_t>("classes"),
          pixels = setup.size("classes"), count = layers.back().outputs](CpuStream& stream) {
    pass(stream);
    stream.launch([=](const Worker& worker) {
      const Range share = worker.share(pixels);
      for (std::int64_t pixel = share.begin; pixel < share.end; ++pixel) {
        const float* own = logits + pixel * count;
        classes[pixel] = static_cast<std::uint8_t>(std::max_element(own, own + count) - own);
      }
    });
  };
}

}  // namespace kernelproof::terms
