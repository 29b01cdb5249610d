#include "reference/window/layer_check.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/system/host_limits.hpp"
#include "core/text/text.hpp"
#include "reference/dense/dense.hpp"
#include "store/tensors/tensor_file.hpp"

namespace kernelproof::window {
namespace {

constexpr std::uint64_t layer_seed = 1;
constexpr double reference_bytes_per_token = 5000;

// HDF5's groups count as dots, and a leading batch axis of 1 is dropped.
class NamedTensors {
 public:
  explicit NamedTensors(Path path) : path_(std::move(path)) {
    for (TensorEntry& entry :
         path_.empty() ? std::vector<TensorEntry>{} : list_tensors(path_).entries) {
      std::string name = entry.name;
      std::ranges::replace(name, '/', '.');
      entries_[name] = std::move(entry);
    }
  }

  bool has(const std::string& name) const { return entries_.contains(name); }

  Tensor read(const std::string& name) const {
    if (!has(name))
      throw InputError(fmt::format("{}: the tensor {} is missing", path_.string(), name));
    const Tensor tensor = read_tensor(entries_.at(name));
    const Shape& shape = tensor.shape();
    return shape.size() == 4 && shape[0] == 1 ? tensor.reshaped({shape.begin() + 1, shape.end()})
                                              : tensor;
  }

  Tensor read_as(const std::string& name, const Buffer& buffer) const {
    const Tensor tensor = read(name);
    return with_context(fmt::format("{}: {}", path_.string(), name), [&] {
      if (tensor.shape() != buffer.shape) {
        throw InputError(fmt::format("its shape is {}, but must be {}", shape_text(tensor.shape()),
                                     shape_text(buffer.shape)));
      }
      Tensor converted = tensor.converted(buffer.dtype);
      for (std::int64_t i = 0; i < tensor.size(); ++i) {
        if (std::isfinite(converted.get(i))) continue;
        throw InputError(fmt::format("element {} is {}, which is not finite in fp16",
                                     index_text(i, tensor.shape()), tensor.get(i)));
      }
      return converted;
    });
  }

 private:
  Path path_;
  std::map<std::string, TensorEntry> entries_;
};

std::vector<std::string> chosen_layers(const std::vector<std::string>& named) {
  std::vector<std::string> names = layer_names();
  for (const std::string& name : named) {
    if (std::ranges::count(names, name) == 0)
      throw InputError(fmt::format("there is no layer {}; the layers are {}", printable(name),
                                   list_text(names)));
  }
  std::erase_if(names, [&](const std::string& name) {
    return !named.empty() && std::ranges::count(named, name) == 0;
  });
  return names;
}

std::string size_of(const LayerRequest& request, const NamedTensors& capture) {
  if (!request.case_name.empty()) {
    if (!request.case_name.starts_with("window-"))
      throw InputError("it must be written window-<width>x<height>");
    return request.case_name.substr(request.case_name.find('-') + 1);
  }
  for (const LayerShape& layer : layers()) {
    const std::string name = layer.outputs(0, 0)[0].name;
    if (!capture.has(name)) continue;
    const Shape shape = capture.read(name).shape();
    if (shape.size() == 3) return shape_text({shape[1] << layer.level, shape[0] << layer.level});
  }
  return "64x64";
}

// Without a capture, the reference needs every layer's weights.
Tensors load_weights(const LayerRequest& request, const std::vector<std::string>& names) {
  Tensors weights = seeded_weights(layer_seed);
  const NamedTensors model(request.model);
  for (const LayerShape& layer : layers()) {
    if (request.model.empty() ||
        (!request.capture.empty() && std::ranges::count(names, layer.name) == 0))
      continue;
    for (const Buffer& buffer : layer.constants()) {
      if (is_float(buffer.dtype) || model.has(buffer.name))
        weights[buffer.name] = model.read_as(buffer.name, buffer);
    }
    with_context(request.model, [&] { check_shifts(layer, weights); });
  }
  return weights;
}

}  // namespace

LayerCheck plan_layer_check(const LayerRequest& request) {
  const std::vector<std::string> names = chosen_layers(request.layers);
  const NamedTensors capture(request.capture);
  const Case whole =
      with_context(request.case_name.empty() ? "the grid of " + request.capture
                                             : "--case " + printable(request.case_name),
                   [&] { return window_problem().parse(size_of(request, capture)); });
  const std::int64_t width = whole.integer("width");
  const std::int64_t height = whole.integer("height");
  require_host_memory(reference_bytes_per_token * static_cast<double>(width * height),
                      "case " + whole.name);
  LayerCheck check{make_case(width, height, names, request.chain, false),
                   {},
                   {},
                   layer_criterion(request.chain)};

  Tensors known = load_weights(request, names);
  if (request.capture.empty()) {
    known["enc0.input"] = dense::uniform(whole.buffer("enc0.input"), -1, 1, layer_seed);
    known.merge(run_reference(known));
  }
  for (const Buffer& buffer : check.spec.buffers) {
    if (buffer.role == Role::output) {
      if (known.contains(buffer.name)) check.expected[buffer.name] = known.at(buffer.name);
      if (capture.has(buffer.name)) check.expected[buffer.name] = capture.read(buffer.name);
    } else if (known.contains(buffer.name)) {
      check.inputs[buffer.name] = known.at(buffer.name);
    } else {
      const std::string& source =
          std::ranges::find(layers(), split(buffer.name, '.')[0], &LayerShape::name)
              ->source_of(buffer);
      check.inputs[buffer.name] = capture.read_as(
          capture.has(buffer.name) || source.empty() ? buffer.name : source, buffer);
    }
  }
  return check;
}

std::vector<TensorFigures> judge_layers(const LayerCheck& check, const Tensors& outputs) {
  std::vector<TensorFigures> lines;
  for (const Buffer& buffer : check.spec.buffers) {
    if (buffer.role != Role::output) continue;
    lines.push_back(
        check.expected.contains(buffer.name)
            ? compare_tensors(buffer.name, check.expected.at(buffer.name), outputs.at(buffer.name),
                              check.criterion)
            : TensorFigures{.name = buffer.name, .message = "it is missing from the capture"});
  }
  return lines;
}

}  // namespace kernelproof::window
