// Where a tensor's elements lie: on the host, or on a GPU. One on a GPU comes to the host when its
// bytes are first asked for, so all code is right with it, and code that knows of sites is quick.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include <kernelproof/random.hpp>
#include <kernelproof/tensor.hpp>

namespace kernelproof {

/// It may outlive its device.
using DeviceMemory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// A smaller tensor crosses the bus in the time that a launch takes.
inline constexpr std::size_t least_gpu_bytes = std::size_t{64} << 10;

/// An array that may be a slice. The strides are in elements.
struct StridedArray {
  std::byte* start;
  Shape strides;
};

/// What tensors need of a GPU. The spans and addresses that are not const bytes lie on it.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// These five are a Device's.
  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  virtual void upload(std::byte* to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, const std::byte* from) = 0;
  virtual void fill(std::byte* to, std::byte value, std::size_t bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;

  /// Whether half of its memory would still be free for the user's own arrays.
  virtual bool can_spare(std::size_t bytes) = 0;
  /// Complete when it returns, and after all other work, as `copy` is.
  virtual void copy_strided(const StridedArray& to, const StridedArray& from, const Shape& shape,
                            std::size_t element_bytes) = 0;
  /// Both begin at a multiple of eight bytes.
  virtual bool same_bytes(const std::byte* one, const std::byte* other, std::size_t bytes) = 0;

  /// As `widen_all`, `narrow_all` and `Random::units`. They run in order, and only `narrow` waits.
  virtual void widen(DType dtype, const std::byte* from, std::span<double> into) = 0;
  virtual void narrow(DType dtype, std::span<const double> from, std::byte* into) = 0;
  virtual void draw(Random random, int bits, std::span<double> into) = 0;

  /// What a Stretch works in. All memory from `allocate_at` keeps it, and it goes with the last.
  std::shared_ptr<std::byte> workroom();

 private:
  std::weak_ptr<std::byte> workroom_;
};

using Site = Gpu*;
inline constexpr Site on_host = nullptr;

struct GpuElements {
  GpuElements(Gpu* on, std::shared_ptr<std::byte> elements, std::size_t size);
  ~GpuElements();
  GpuElements(const GpuElements&) = delete;
  GpuElements& operator=(const GpuElements&) = delete;
  /// Any thread may call it.
  std::byte* fetch();

  Gpu* gpu;  ///< Null once they have been moved to the host.
  std::shared_ptr<std::byte> there;
  std::size_t bytes;
  std::shared_ptr<std::byte> fetched;  ///< Null until they are asked for on the host.
};

/// Moves every tensor to the host, and tells whether there was one to move. No Stretch may be
/// alive.
bool clear_gpus();

inline Site site_of(const Tensor& tensor) {
  return tensor.on_gpu() != nullptr ? tensor.on_gpu()->gpu : on_host;
}
/// At its own site, or on the host if that is asked for.
std::byte* address_at(Site site, const Tensor& tensor);
inline std::byte* address_of(const Tensor& tensor) { return address_at(site_of(tensor), tensor); }

/// The GPU, if a tensor of that size is worth keeping there and has room; else the host.
Site site_for(Site wanted, std::size_t bytes);
/// Over elements that are already there.
Tensor tensor_at(Site site, DType dtype, Shape shape, std::shared_ptr<std::byte> elements);

/// Memory that is about to be written in full. Until then it may hold anything.
std::shared_ptr<std::byte> allocate_at(Site site, std::size_t bytes);
/// These three give a tensor at the `site_for` it.
Tensor unfilled(DType dtype, const Shape& shape, Site wanted = on_host);
Tensor filled(DType dtype, const Shape& shape, std::byte value, Site wanted);
/// It shares the elements if they are there already.
Tensor moved_to(Site wanted, const Tensor& tensor);

/// From any site to any other.
void transfer(Site to_site, std::byte* to, Site from_site, const std::byte* from,
              std::size_t bytes);

}  // namespace kernelproof
