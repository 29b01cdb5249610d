#include "reference/gates/fixtures.hpp"

#include <algorithm>
#include <set>

#include "core/dtype.hpp"
#include "core/text/text.hpp"
#include "reference/gates/user_code.hpp"

namespace kernelproof {

bool is_read(Role role) {
  return role == Role::input || role == Role::constant || role == Role::inout;
}

bool is_written(Role role) { return role == Role::output || role == Role::inout; }

std::optional<DType> coarsest_type(const Case& spec, bool (*has_role)(Role)) {
  std::optional<DType> found;
  for (const Buffer& buffer : spec.buffers) {
    if (has_role(buffer.role) && is_float(buffer.dtype) &&
        (!found || float_format(buffer.dtype) < float_format(*found)))
      found = buffer.dtype;
  }
  return found;
}

std::int64_t buffer_bytes(const Buffer& buffer) {
  return element_count(buffer.shape) * static_cast<std::int64_t>(dtype_bytes(buffer.dtype));
}

std::int64_t traffic_bytes(const Case& spec) {
  std::int64_t bytes = 0;
  for (const Buffer& buffer : spec.buffers) {
    if (is_read(buffer.role)) bytes += buffer_bytes(buffer);
    if (is_written(buffer.role)) bytes += buffer_bytes(buffer);
  }
  return spec.bytes > 0 ? spec.bytes : bytes;
}

const Buffer* copy_end(const Case& spec, Role role) {
  const std::int64_t each_way = traffic_bytes(spec) / 2;
  const auto found = std::ranges::find_if(spec.buffers, [&](const Buffer& buffer) {
    return buffer.role == role && buffer_bytes(buffer) >= each_way;
  });
  return found != spec.buffers.end() ? &*found : nullptr;
}

std::int64_t parse_extent(const std::string& text, const char* what) {
  const auto extent = parse_integer(text);
  if (extent && *extent >= 1 && text[0] != '0') return *extent;
  throw InputError(fmt::format(
      "{} must be a positive 64-bit integer with no leading zero, not \"{}\"", what, text));
}

std::pair<std::int64_t, std::int64_t> parse_grid(const std::string& size, std::int64_t multiple) {
  constexpr std::int64_t max_side = 16384;
  const auto parts = split(size, 'x');
  if (parts.size() != 2) throw InputError("it needs a width and a height, with an x between them");
  const std::int64_t width = parse_extent(parts[0], "the width");
  const std::int64_t height = parse_extent(parts[1], "the height");
  if (width % multiple == 0 && height % multiple == 0 && std::max(width, height) <= max_side)
    return {width, height};
  throw InputError(fmt::format("the width and the height must be multiples of {}, up to {}",
                               multiple, max_side));
}

bool is_buffer_name(const std::string& name) {
  return is_plain_name(name) && !parse_integer(name) && !name.ends_with("_stream") &&
         !name.ends_with("_graph");
}

void check_case(const Problem& problem, const Case& spec) {
  call_user_code(problem, "declaring " + spec.name, [&] {
    std::set<std::string> names;
    for (const Buffer& buffer : spec.buffers) {
      if (!is_buffer_name(buffer.name)) {
        throw InputError(
            fmt::format("\"{}\" cannot name a buffer: {}; it must not be a number, or end "
                        "in _stream or _graph",
                        buffer.name, plain_name_rule));
      }
      if (!names.insert(buffer.name).second) {
        throw InputError(fmt::format("two buffers are called \"{}\"", buffer.name));
      }
      if (element_count(buffer.shape) == 0) {
        throw InputError(fmt::format("the buffer \"{}\" has the shape {}, and so no elements",
                                     buffer.name, shape_text(buffer.shape)));
      }
    }
    if (std::ranges::none_of(spec.buffers, is_written, &Buffer::role)) {
      throw InputError("it has no output or inout buffer, so nothing could be checked");
    }
    for (const auto& parameter : spec.parameters) {
      if (!is_plain_name(parameter.first)) {
        throw InputError(
            fmt::format("\"{}\" cannot name a parameter: {}", parameter.first, plain_name_rule));
      }
    }
    if (spec.bytes < 0 || spec.flops < 0) throw InputError("its bytes or FLOPs are negative");
  });
}

Tensors select_tensors(const Case& spec, const Tensors& tensors, const std::vector<Role>& roles) {
  for (const auto& given : tensors) spec.buffer(given.first);
  Tensors selected;
  for (const Buffer& buffer : spec.buffers) {
    if (std::ranges::count(roles, buffer.role) == 0) continue;
    const auto found = tensors.find(buffer.name);
    if (found == tensors.end())
      throw InputError(fmt::format("it gave no tensor \"{}\"", buffer.name));
    const Tensor& tensor = found->second;
    if (tensor.dtype() != buffer.dtype || tensor.size() != element_count(buffer.shape)) {
      throw InputError(fmt::format("it gave {} {} for the buffer \"{}\", which is {} {}",
                                   shape_text(tensor.shape()), dtype_name(tensor.dtype()),
                                   buffer.name, shape_text(buffer.shape),
                                   dtype_name(buffer.dtype)));
    }
    selected[buffer.name] = tensor.reshaped(buffer.shape);
  }
  return selected;
}

Tensors make_constants(const Problem& problem, const Case& spec, std::int64_t seed) {
  return call_user_code(problem, "making the constants", [&] {
    return select_tensors(spec,
                          problem.make_constants ? problem.make_constants(spec, seed) : Tensors{},
                          {Role::constant});
  });
}

Tensors make_fixture(const Problem& problem, const Case& spec, const Tensors& constants,
                     std::int64_t seed, int fixture) {
  Tensors inputs = call_user_code(problem, fmt::format("making fixture {}", fixture), [&] {
    return select_tensors(spec, problem.make_fixture(spec, constants, seed, fixture),
                          {Role::input, Role::inout});
  });
  inputs.insert(constants.begin(), constants.end());
  return inputs;
}

}  // namespace kernelproof
