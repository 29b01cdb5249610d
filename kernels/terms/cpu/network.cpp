// A layer is three kinds of kernel: one splits its input into bf16 terms, each convolution sums one
// product of terms (or two, stacked), and one combines the sums. Workers own whole rows of pixels.
#include "kernels/terms/cpu/network.hpp"

#include <algorithm>
#include <bit>
#include <sstream>

#include <kernelproof/workloads.hpp>

#include "kernels/common/cpu/product.hpp"
#include "reference/terms/problem.hpp"

namespace kernelproof {
namespace terms {
namespace {

// To nearest, ties to even; the values here are finite.
float to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::bit_cast<float>((bits + 0x7FFFU + (bits >> 16 & 1U)) & 0xFFFF0000U);
}

Weights pack(const Layer& layer, std::span<const float> weight, const std::vector<int>& terms) {
  const std::int64_t depth = layer.size * layer.size * layer.inputs;
  Weights packed{{}, padded_columns(std::ssize(terms) * layer.outputs)};
  packed.values.resize(depth * packed.columns);
  for (std::int64_t column = 0; column < std::ssize(terms) * layer.outputs; ++column) {
    for (std::int64_t k = 0; k < depth; ++k) {
      const float value = weight[column % layer.outputs * depth + k];
      packed.values[k * packed.columns + column] =
          to_bf16(terms[column / layer.outputs] == 0 ? value : value - to_bf16(value));
    }
  }
  return packed;
}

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

void enqueue_split(CpuStream& stream, const Plan& plan, const float* input, bool is_first) {
  stream.launch([=, &plan](const Worker& worker) { plan.split(worker, input, !is_first); });
}

}  // namespace

std::vector<Layer> bind_layers(const Setup& setup) {
  const Case& spec = setup.spec();
  std::vector<Layer> layers;
  Shape before = setup.shape("image");
  std::istringstream names(spec.text("layers"));
  for (std::string name; std::getline(names, name, ',');) {
    const Shape& shape = setup.shape(name + ".weight");
    const Shape& after = setup.shape(name + ".stacked");
    Layer& layer = layers.emplace_back(Layer{
        name, shape[1], spec.integer(name + ".stride"), shape[3], shape[0],
        spec.integer(name + ".activation_terms"), after[0] > before[0], before[1], before[0]});
    const auto weight = setup.constant(name + ".weight").values<float>();
    layer.separate = {pack(layer, weight, {0}), pack(layer, weight, {1})};
    layer.stacked = pack(layer, weight, {0, 1});
    before = after;
  }
  return layers;
}

CpuLaunch prepare_network(Setup& setup, const std::vector<Layer>& layers, Form form) {
  const auto plans = std::make_shared<const std::vector<Plan>>(make_plans(setup, layers));
  const float* image = setup.data<float>("image");
  setup.probe<CpuStream>([=, &setup](CpuStream& stream) {
    const float* input = image;
    for (const Plan& plan : *plans) {
      enqueue_split(stream, plan, input, input == image);
      for (const Form each : {Form::separate, Form::stacked}) {
        const std::string name = plan.name + (each == Form::stacked ? ".stacked" : ".separate");
        plan.enqueue(stream, each, setup.data<float>(name),
                     plan.transposed ? setup.data<float>(name + ".terms") : nullptr);
        input = setup.data<float>(name);
      }
    }
  });
  std::int64_t most = 0;
  for (const Plan& plan : *plans) most = std::max(most, plan.pixels() * plan.outputs);
  return [=, between = setup.allocate<float>("between", Role::scratch, {most}),
          logits = setup.data<float>("logits"),
          classes = setup.data<std::uint8_t>("classes")](CpuStream& stream) {
    for (const Plan& plan : *plans) {
      const bool is_first = &plan == plans->data();
      enqueue_split(stream, plan, is_first ? image : between, is_first);
      plan.enqueue(stream, form, &plan == &plans->back() ? logits : between, nullptr);
    }
    stream.launch([=, &last = plans->back()](const Worker& worker) {
      const Range share = worker.share(last.pixels());
      for (std::int64_t pixel = share.begin; pixel < share.end; ++pixel) {
        const float* own = logits + pixel * last.outputs;
        classes[pixel] = static_cast<std::uint8_t>(std::max_element(own, own + last.outputs) - own);
      }
    });
  };
}

}  // namespace terms

Workload split_precision_terms() {
  Workload workload{terms::terms_problem(), {}};
  const auto add = [&](const char* name, terms::Form form) -> Variant& {
    return workload.add(cpu_variant(name, [form](Setup& setup) {
      return prepare_network(setup, terms::bind_layers(setup), form);
    }));
  };
  add("separate", terms::Form::separate).summary = "a convolution for each weight term";
  Variant& stacked = add("stacked", terms::Form::stacked);
  stacked.summary = "one convolution with the output channels [hi | lo]";
  stacked.technique = "Stacking";
  stacked.improves_on = "separate";
  return workload;
}

}  // namespace kernelproof
