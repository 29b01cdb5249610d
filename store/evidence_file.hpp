// tensors/<case>.h5: the inputs and outputs that the gates judged.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/problem.hpp>

#include "store/hdf5.hpp"

namespace kernelproof {

/// Writes the file under its temporary name. Arrays with the same bits are stored once.
class EvidenceWriter {
 public:
  explicit EvidenceWriter(const Path& path) : file_(path) {}

  /// Fixture 0 must come first: it brings the constants.
  void add(int fixture, const Evidence& evidence);
  void finish() { file_.finish(); }

 private:
  struct Stored {
    std::string name;
    DType dtype;
    Shape shape;
    std::size_t hash;
  };

  void store(const std::string& name, const Tensor& tensor);

  hdf5::Writer file_;
  std::vector<Stored> stored_;
};

}  // namespace kernelproof
