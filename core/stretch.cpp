#include "core/stretch.hpp"

#include <atomic>
#include <stdexcept>

#include "core/system/bytes.hpp"
#include "core/vectors/memory_loops.hpp"

namespace kernelproof {

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
Stretch::Stretch(Site site, std::int64_t first, std::int64_t end)
    : site_(site),
      first_(first),
      end_(end),
      workroom_(site != on_host ? site->workroom() : nullptr) {}

Stretch::~Stretch() {
  if (has_written_) finish_copies();
}

bool Stretch::next() {
  first_ += static_cast<std::int64_t>(size_);
  size_ = std::min(end_ - first_, site_ != on_host ? most_on_gpu : most_on_host);
  rooms_taken_ = 0;
  return size_ > 0;
}

std::span<double> Stretch::room() {
  if (rooms_taken_ == rooms) throw std::logic_error("a stretch has no more room");
  if (site_ == on_host) return {&own_[rooms_taken_++ * most_on_host], size_};
  return {reinterpret_cast<double*>(workroom_.get()) + rooms_taken_++ * most_on_gpu, size_};
}

std::span<double> Stretch::zeros() {
  const std::span<double> values = room();
  if (site_ == on_host) {
    std::ranges::fill(values, 0);
  } else {
    site_->fill(std::as_writable_bytes(values).data(), std::byte{0}, values.size_bytes());
  }
  return values;
}

const std::byte* Stretch::bits(const Tensor& tensor) {
  const std::size_t step = dtype_bytes(tensor.dtype());
  if (site_ == on_host || site_of(tensor) != on_host)
    return address_at(site_, tensor) + first_ * step;
  std::byte* const there = std::as_writable_bytes(room()).data();
  site_->upload(there, tensor.bytes().subspan(first_ * step, size_ * step));
  return there;
}

std::span<const double> Stretch::read(const Tensor& tensor) {
  if (tensor.dtype() != DType::f64) return copy(tensor);
  return {reinterpret_cast<const double*>(bits(tensor)), size_};
}

std::span<double> Stretch::copy(const Tensor& tensor) {
  return widen(tensor.dtype(), bits(tensor));
}

std::span<double> Stretch::draw(Random random, int bits) {
  const std::span<double> units = room();
  random = random.after(first_);
  site_ != on_host ? site_->draw(random, bits, units) : random.units(units, bits);
  return units;
}

std::span<const double> Stretch::rounded(std::span<const double> values, DType dtype) {
  return widen(dtype, narrow(dtype, values));
}

void Stretch::write(std::span<const double> values, Tensor& into) {
  const DType dtype = into.dtype();
  const std::size_t step = dtype_bytes(dtype);
  if (site_of(into) != site_) throw std::logic_error("a tensor is written from another site");
  std::byte* const to = address_of(into) + first_ * step;
  if (site_ != on_host) return site_->narrow(dtype, values, to);
  has_written_ = true;
  (is_large(into.byte_count()) ? start_copy_past_cache : copy_through_cache)(
      to, dtype == DType::f64 ? std::as_bytes(values).data() : narrow(dtype, values), size_ * step);
}

std::span<double> Stretch::widen(DType dtype, const std::byte* from) {
  const std::span<double> values = room();
  site_ != on_host ? site_->widen(dtype, from, values)
                   : widen_all(dtype, from, size_, values.data());
  return values;
}

std::byte* Stretch::narrow(DType dtype, std::span<const double> values) {
  std::byte* const into = std::as_writable_bytes(room()).data();
  site_ != on_host ? site_->narrow(dtype, values, into)
                   : narrow_all(dtype, values.data(), size_, into);
  return into;
}

bool any_stretch(Site site, std::int64_t size, const std::function<bool(Stretch&)>& test) {
  std::atomic<bool> found = false;
  parts_at(site, size).each([&](std::int64_t first, std::int64_t end) {
    for (Stretch at(site, first, end); !found && at.next();) {
      if (test(at)) found = true;
    }
  });
  return found;
}

void generate(Tensor& tensor, const Maker& make) {
  const Site site = site_of(tensor);
  parts_at(site, tensor.size()).each([&](std::int64_t first, std::int64_t end) {
    for (Stretch at(site, first, end); at.next();) at.write(make(at), tensor);
  });
  if (site != on_host) tensor.on_gpu()->fetched.reset();
}

Tensor generated_like(const Tensor& like, DType dtype, const Maker& make) {
  Tensor result = unfilled(dtype, like.shape(), site_of(like));
  generate(result, make);
  return result;
}

Tensor widened(const Tensor& tensor) {
  Tensor wide = unfilled(DType::f64, tensor.shape());
  convert(tensor, wide);
  return wide;
}

void convert(const Tensor& from, Tensor& into) {
  if (from.dtype() != into.dtype())
    return generate(into, [&](Stretch& at) { return at.read(from); });
  transfer(site_of(into), address_of(into), site_of(from), address_of(from), from.byte_count());
}

}  // namespace kernelproof
