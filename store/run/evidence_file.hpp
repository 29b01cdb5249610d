// tensors/<case>.h5: the inputs and outputs that the gates judged.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include <kernelproof/problem.hpp>
#include <optional>

#include "store/hdf5/hdf5.hpp"

namespace kernelproof {

/// Where the file keeps an input, a constant or, with a twin, an output.
std::string tensor_path(const Buffer& buffer, int fixture, const std::string& twin = "");

/// Writes the file under its temporary name. Arrays with the same bits are stored once.
class EvidenceWriter {
 public:
  /// With `hashes_only`, there is no file.
  explicit EvidenceWriter(const Path& path, bool hashes_only = false) {
    if (!hashes_only) file_.emplace(path);
  }

  /// Fixture 0 must come first: it brings the constants.
  void add(int fixture, const Evidence& evidence);
  /// Returns the SHA-256 of each tensor's bytes, by its path.
  std::map<std::string, std::string> finish();

 private:
  std::optional<hdf5::Writer> file_;
  std::map<std::string, std::string> hashes_;
  std::map<std::tuple<std::string, DType, Shape>, std::string> paths_;  // By hash.
};

/// Keeps what it has read, so that tensors which are stored once are also read and hashed once.
class EvidenceReader {
 public:
  explicit EvidenceReader(const Path& path) : file_(path) {}

  struct Hashed {
    Tensor tensor;
    std::string sha256;
  };
  /// Throws InputError if the tensor is missing, or has another type or shape than `buffer`.
  const Hashed& read(const Buffer& buffer, int fixture, const std::string& twin = "");

 private:
  hdf5::Reader file_;
  std::map<std::tuple<std::string, DType, Shape>, Hashed> read_;  // By place in the file.
};

}  // namespace kernelproof
