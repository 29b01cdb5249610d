// Tensors of any type, a stretch at a time and as float64. Nothing here makes a wide copy of the
// whole. On the host a stretch stays in a core's cache, and all cores work.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "core/dtype.hpp"
#include "core/sites.hpp"
#include "core/system/parallel.hpp"

namespace kernelproof {

/// The same few elements of some tensors. What it gives lies at its site, wherever the tensors do,
/// and is valid until `next`.
class Stretch {  // NOLINT(cppcoreguidelines-pro-type-member-init)
  static constexpr std::size_t rooms = 16;
  static constexpr std::int64_t most_on_host = 512;
  static constexpr std::int64_t most_on_gpu = 1 << 18;

 public:
  static constexpr std::size_t workroom_bytes = rooms * most_on_gpu * sizeof(double);

  /// Before the first. A GPU serves one at a time.
  Stretch(Site site, std::int64_t first, std::int64_t end);
  ~Stretch();
  Stretch(const Stretch&) = delete;
  Stretch& operator=(const Stretch&) = delete;
  /// False when all have been seen.
  bool next();

  Site site() const { return site_; }
  std::int64_t first() const { return first_; }
  std::size_t size() const { return size_; }

  std::span<double> room();
  std::span<double> zeros();
  /// The elements in their own type.
  const std::byte* bits(const Tensor& tensor);
  std::span<const double> read(const Tensor& tensor);
  /// The same, to be changed.
  std::span<double> copy(const Tensor& tensor);
  /// `Random::units` at these places of its sequence.
  std::span<double> draw(Random random, int bits = 53);
  /// What the values would be in that type.
  std::span<const double> rounded(std::span<const double> values, DType dtype);
  /// Rounds the values into the tensor.
  void write(std::span<const double> values, Tensor& into);

 private:
  std::span<double> widen(DType dtype, const std::byte* from);
  std::byte* narrow(DType dtype, std::span<const double> values);

  Site site_;
  std::int64_t first_;
  std::int64_t end_;
  std::size_t size_ = 0;
  std::size_t rooms_taken_ = 0;
  bool has_written_ = false;
  std::shared_ptr<std::byte> workroom_;
  alignas(64) std::array<double, rooms * most_on_host> own_;
};

/// A GPU takes all the elements as one part.
inline Parts parts_at(Site site, std::int64_t size) {
  return site != on_host ? Parts::one(size) : Parts(size);
}

/// The `join` of what `step` gives for each stretch, in their order.
template <class Step>
auto total_of(Site site, std::int64_t size, const Step& step) {
  using Total = std::invoke_result_t<Step, Stretch&>;
  const auto of_part = [&](std::int64_t first, std::int64_t end) {
    Total total{};
    for (Stretch at(site, first, end); at.next();) join(total, step(at));
    return total;
  };
  Total whole{};
  for (const Total& part : parts_at(site, size).map(of_part)) join(whole, part);
  return whole;
}

/// It stops soon after it has found one.
bool any_stretch(Site site, std::int64_t size, const std::function<bool(Stretch&)>& test);

using Maker = std::function<std::span<const double>(Stretch&)>;
/// Sets the elements to what `make` gives at the tensor's site, rounded.
void generate(Tensor& tensor, const Maker& make);
/// The same into a new tensor of that type, with the shape and the site of `like`.
Tensor generated_like(const Tensor& like, DType dtype, const Maker& make);
/// A copy in float64 on the host, which shares nothing with it.
Tensor widened(const Tensor& tensor);
/// `into` has the size of `from`.
void convert(const Tensor& from, Tensor& into);

}  // namespace kernelproof
