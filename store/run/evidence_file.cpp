#include "store/run/evidence_file.hpp"

#include "core/system/host_limits.hpp"
#include "core/system/sha256.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

std::string tensor_path(const Buffer& buffer, int fixture, const std::string& twin) {
  if (!twin.empty()) return fmt::format("/{}/{}/{}", fixture, twin, buffer.name);
  if (buffer.role == Role::constant) return "/" + buffer.name;
  return fmt::format("/{}/{}", fixture, buffer.name);
}

void EvidenceWriter::add(int fixture, const Evidence& evidence) {
  std::vector<std::pair<std::string, Tensor>> added;
  for (const auto& [name, tensor] : evidence.inputs)
    added.emplace_back(tensor_path(evidence.spec.buffer(name), fixture), tensor);
  for (const TwinOutputs& twin : evidence.twins) {
    for (const auto& [name, tensor] : twin.tensors)
      added.emplace_back(tensor_path({name}, fixture, twin.twin), tensor);
  }
  std::erase_if(added, [&](const auto& each) { return hashes_.contains(each.first); });
  // Twins that agree share their elements, which then are hashed once.
  std::map<const std::byte*, std::size_t> place_of;
  std::vector<std::span<const std::byte>> blocks;
  for (const auto& [path, tensor] : added) {
    if (place_of.try_emplace(tensor.bytes().data(), blocks.size()).second)
      blocks.push_back(tensor.bytes());
  }
  const std::vector<std::string> hashes = sha256_of_each(blocks);
  for (const auto& [path, tensor] : added) {
    const std::string& hash = hashes_[path] = hashes[place_of.at(tensor.bytes().data())];
    if (!file_) continue;
    const auto [first, is_new] = paths_.try_emplace({hash, tensor.dtype(), tensor.shape()}, path);
    is_new ? file_->write(path, tensor) : file_->link(path, first->second);
  }
}

std::map<std::string, std::string> EvidenceWriter::finish() {
  if (file_) file_->finish();
  return hashes_;
}

const EvidenceReader::Hashed& EvidenceReader::read(const Buffer& buffer, int fixture,
                                                   const std::string& twin) {
  const std::string path = tensor_path(buffer, fixture, twin);
  const hdf5::DatasetInfo info = file_.info(path);
  if (info.dtype != buffer.dtype || info.shape != buffer.shape) {
    throw InputError(fmt::format("{} is {} {}, but the case declares {} {}", path,
                                 shape_text(info.shape), dtype_name(info.dtype),
                                 shape_text(buffer.shape), dtype_name(buffer.dtype)));
  }
  const std::tuple place{info.offset < 0 ? path : std::to_string(info.offset), info.dtype,
                         info.shape};
  if (!read_.contains(place)) {
    const double bytes = static_cast<double>(element_count(info.shape) * dtype_bytes(info.dtype));
    if (bytes > 1e8) require_host_memory(bytes, "reading " + path);
    const Tensor tensor = file_.read(path);
    read_[place] = {tensor, sha256_of(tensor.bytes())};
  }
  return read_.at(place);
}

}  // namespace kernelproof
