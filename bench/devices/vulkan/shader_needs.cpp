#include "bench/devices/vulkan/shader_needs.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/text/text.hpp"

namespace kernelproof::vulkan {
namespace {

// The numbers are those of the SPIR-V specification.
namespace op {
enum : std::uint32_t {
  extension = 10,
  execution_mode = 16,
  capability = 17,
  type_bool = 20,
  type_int = 21,
  type_float = 22,
  type_vector = 23,
  type_matrix = 24,
  type_array = 28,
  type_runtime_array = 29,
  type_struct = 30,
  type_pointer = 32,
  constant = 43,
  constant_composite = 44,
  spec_constant = 50,
  spec_constant_composite = 51,
  spec_constant_op = 52,
  variable = 59,
  decorate = 71,
  composite_extract = 81,
  add = 128,
  subtract = 130,
  multiply = 132,
  divide = 134,
  signed_divide = 135
};
}
namespace decoration {
enum : std::uint32_t {
  spec_id = 1,
  buffer_block = 3,
  built_in = 11,
  binding = 33,
  descriptor_set = 34
};
}
namespace storage {
enum : std::uint32_t {
  uniform_constant = 0,
  uniform = 2,
  workgroup = 4,
  push_constant = 9,
  storage_buffer = 12
};
}
constexpr std::uint32_t local_size_mode = 17;
constexpr std::uint32_t workgroup_size_built_in = 25;

using Words = std::span<const std::uint32_t>;

// Everything is declared before it is used, decorations first, so one pass is enough.
class NeedsReader {
 public:
  explicit NeedsReader(const Shader& shader) : constants_(shader.constants) {}

  void read(std::uint32_t operation, Words given) {
    if (operation > op::decorate) return;
    std::vector<std::uint32_t> w(given.begin(), given.end());
    w.resize(std::max<std::size_t>(w.size(), 5));
    switch (operation) {
      case op::capability: return needs.capabilities.push_back(w[0]);
      case op::extension: {
        const char* text = reinterpret_cast<const char*>(given.data());
        return needs.extensions.push_back(printable({text, strnlen(text, given.size_bytes())}));
      }
      case op::execution_mode:
        if (w[1] == local_size_mode) needs.group_size = {w[2], w[3], w[4]};
        return;
      case op::decorate: ids_[w[0]].decorations[w[1]] = w[2]; return;
      case op::variable: return read_variable(ids_[ids_[w[0]].pointee], ids_[w[1]], w[2]);
      default: read_type(operation, w, given); read_constant(operation, w, given);
    }
  }

  ShaderNeeds needs;

 private:
  struct Id {
    std::map<std::uint32_t, std::uint32_t> decorations;
    std::uint64_t bytes = 0;  // Of a type, without padding.
    bool is_array = false;
    std::uint32_t pointee = 0;
    std::vector<std::uint64_t> values;  // Of a constant.
  };

  std::uint64_t value_of(std::uint32_t id, std::size_t part = 0) {
    return part < ids_[id].values.size() ? ids_[id].values[part] : 0;
  }

  void read_type(std::uint32_t operation, const std::vector<std::uint32_t>& w, Words given) {
    if (operation < op::type_bool || operation > op::type_pointer) return;
    Id& type = ids_[w[0]];
    type.is_array = operation == op::type_array || operation == op::type_runtime_array;
    if (operation == op::type_bool) type.bytes = 4;
    if (operation == op::type_int || operation == op::type_float) type.bytes = w[1] / 8;
    if (operation == op::type_vector || operation == op::type_matrix)
      type.bytes = ids_[w[1]].bytes * w[2];
    if (operation == op::type_array) type.bytes = ids_[w[1]].bytes * value_of(w[2]);
    if (operation == op::type_pointer) type.pointee = w[2];
    for (std::size_t i = 1; operation == op::type_struct && i < given.size(); ++i)
      type.bytes += ids_[w[i]].bytes;
  }

  std::uint32_t evaluate(const std::vector<std::uint32_t>& w) {
    const auto a = static_cast<std::uint32_t>(value_of(w[3]));
    const auto b = static_cast<std::uint32_t>(value_of(w[4]));
    if (w[2] == op::composite_extract) return value_of(w[3], w[4]);
    if (ids_[w[3]].values.empty() || ids_[w[4]].values.empty()) return 0;
    switch (w[2]) {
      case op::add: return a + b;
      case op::subtract: return a - std::min(a, b);
      case op::multiply: return a * b;
      case op::divide:
      case op::signed_divide: return b != 0 ? a / b : 0;
      default: return 0;
    }
  }

  void read_constant(std::uint32_t operation, const std::vector<std::uint32_t>& w, Words given) {
    if (operation < op::constant || operation > op::spec_constant_op) return;
    Id& constant = ids_[w[1]];
    const auto own = constant.decorations.find(decoration::spec_id);
    if (operation == op::constant || operation == op::spec_constant)
      constant.values = {own != constant.decorations.end() && own->second < constants_.size()
                             ? constants_[own->second]
                             : w[2]};
    if (operation == op::spec_constant_op) constant.values = {evaluate(w)};
    if (operation != op::constant_composite && operation != op::spec_constant_composite) return;
    for (std::size_t i = 2; i < given.size(); ++i) constant.values.push_back(value_of(w[i]));
    if (constant.decorations[decoration::built_in] == workgroup_size_built_in)
      needs.group_size = {value_of(w[1], 0), value_of(w[1], 1), value_of(w[1], 2)};
  }

  void read_variable(const Id& type, Id& variable, std::uint32_t kind) {
    if (kind == storage::workgroup) needs.shared_bytes += type.bytes;
    if (kind == storage::push_constant) needs.push_bytes = type.bytes;
    if (!variable.decorations.contains(decoration::binding)) return;
    const std::uint32_t binding = variable.decorations[decoration::binding];
    const std::uint32_t set = variable.decorations[decoration::descriptor_set];
    needs.bindings = std::max(needs.bindings, std::uint64_t{binding} + 1);
    const bool is_storage =
        kind == storage::storage_buffer || type.decorations.contains(decoration::buffer_block);
    const std::string what = set != 0 ? fmt::format("in the descriptor set {}", set)
                             : kind == storage::uniform_constant ? "an image or a sampler"
                             : type.is_array                     ? "an array of buffers"
                             : !is_storage                       ? "a uniform buffer"
                                                                 : "";
    if (!what.empty()) needs.other_descriptor = fmt::format("binding {} is {}", binding, what);
  }

  const std::vector<std::uint32_t>& constants_;
  std::map<std::uint32_t, Id> ids_;
};

}  // namespace

ShaderNeeds needs_of(const Shader& shader) {
  constexpr std::uint32_t magic = 0x07230203;
  constexpr std::size_t header_words = 5;
  const Words code = shader.code;
  if (code.size() <= header_words || code[0] != magic)
    throw InputError("the shader's code is not SPIR-V");
  NeedsReader reader(shader);
  for (std::size_t at = header_words, words = 0; at < code.size(); at += words) {
    words = code[at] >> 16;
    if (words == 0 || words > code.size() - at)
      throw InputError("the shader's SPIR-V is truncated");
    reader.read(code[at] & 0xFFFF, code.subspan(at + 1, words - 1));
  }
  return reader.needs;
}

}  // namespace kernelproof::vulkan
