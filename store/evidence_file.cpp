#include "store/evidence_file.hpp"

#include <map>

#include "core/text.hpp"

namespace kernelproof {

void EvidenceWriter::add(int fixture, const Evidence& evidence) {
  // Twins that agree share their elements, which then need no hashing and no reading back.
  std::map<std::pair<const std::byte*, Shape>, std::string> shared;
  const auto put = [&](const std::string& name, const Tensor& tensor) {
    const auto [entry, is_new] = shared.try_emplace({tensor.bytes().data(), tensor.shape()}, name);
    is_new ? store(name, tensor) : file_.link(name, entry->second);
  };
  for (const auto& [name, tensor] : evidence.inputs) {
    if (evidence.spec.buffer(name).role != Role::constant) {
      put(fmt::format("/{}/{}", fixture, name), tensor);
    } else if (fixture == 0) {
      put("/" + name, tensor);
    }
  }
  for (const TwinOutputs& twin : evidence.twins) {
    for (const auto& [name, tensor] : twin.tensors) {
      put(fmt::format("/{}/{}/{}", fixture, twin.twin, name), tensor);
    }
  }
}

void EvidenceWriter::store(const std::string& name, const Tensor& tensor) {
  const auto bytes = tensor.bytes();
  const std::size_t hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  for (const Stored& earlier : stored_) {
    if (earlier.hash == hash && earlier.dtype == tensor.dtype() &&
        earlier.shape == tensor.shape() && file_.holds(earlier.name, tensor)) {
      file_.link(name, earlier.name);
      return;
    }
  }
  file_.write(name, tensor);
  stored_.push_back({name, tensor.dtype(), tensor.shape(), hash});
}

}  // namespace kernelproof
