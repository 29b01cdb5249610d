// The kernels that convert and judge tensors on the GPU. The device adds its memory and transfers.
#pragma once

#include <map>

#include "reference/loops/loops.hpp"

namespace kernelproof::cuda {

class TensorKernels : public GpuWithLoops {
 public:
  bool can_spare(std::size_t bytes) override;
  void copy_strided(const StridedArray& to, const StridedArray& from, const Shape& shape,
                    std::size_t element_bytes) override;
  bool same_bytes(const std::byte* one, const std::byte* other, std::size_t bytes) override;
  void widen(DType dtype, const std::byte* from, std::span<double> into) override;
  void narrow(DType dtype, std::span<const double> from, std::byte* into) override;
  void draw(Random random, int bits, std::span<double> into) override;
  const Loops& loops() const override;

 private:
  /// Every value of `from` in the type `to`, as the host converts it. Null unless one of the two
  /// is a float of one byte or a bool, which are converted so.
  const std::byte* table(DType from, DType to);

  std::map<std::pair<DType, DType>, DeviceMemory> tables_;
};

}  // namespace kernelproof::cuda
