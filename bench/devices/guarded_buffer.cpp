#include "bench/devices/guarded_buffer.hpp"

#include <algorithm>

#include <kernelproof/random.hpp>

#include "core/stretch.hpp"
#include "core/system/bytes.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/gates.hpp"

namespace kernelproof {
namespace {

// NaNs with random payloads, signalling ones where the type has them. A stray read spoils the
// result, and a stray write changes the bits even if it copies another guard or adds to this one.
// Integers may hold the bits of narrow floats, so theirs are NaNs in every format of their width.
std::uint16_t guard_bits(const Buffer& buffer, std::size_t place, Random& random) {
  if (dtype_bytes(buffer.dtype) == 1)
    return buffer.role == Role::output && !is_float(buffer.dtype)
               ? random.next()
               : 0x7F7F | (random.next() & 0x8080);
  if (buffer.dtype == DType::f16) return 0x7C01 + random.below(0x1FF);
  if (buffer.dtype == DType::f64 && place % 4 == 3) return 0x7FF0 + random.below(8);
  return 0x7F81 + random.below(0x3F);
}

Tensor make_guard(const Buffer& buffer, const std::string& salt) {
  Random random(0, salt + "/" + buffer.name, 0);
  std::vector<std::uint16_t> halves(GuardedBuffer::guard_bytes / sizeof(std::uint16_t));
  for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = guard_bits(buffer, i, random);
  return Tensor::of(halves);
}

}  // namespace

GuardedBuffer::GuardedBuffer(Device& device, Buffer spec, const std::string& salt)
    : device_(&device),
      spec_(std::move(spec)),
      bytes_(buffer_bytes(spec_)),
      memory_(device.allocate(bytes_ + 2 * guard_bytes)),
      guard_(make_guard(spec_, salt)) {
  device.fill(data(), std::byte{0}, bytes_);
  if (spec_.role == Role::inout) initial_ = device.allocate(bytes_);
}

void GuardedBuffer::set_contents(const Tensor& contents) {
  if (address_of(contents) != address_of(contents_)) contents_sum_.reset();
  contents_ = contents;
  if (initial_) put_contents(initial_.get());
}

void GuardedBuffer::reset_guards() {
  device_->upload(data() - guard_bytes, guard_.bytes());
  device_->upload(data() + bytes_, guard_.bytes());
}

void GuardedBuffer::reset() {
  reset_guards();
  if (is_read(spec_.role)) {
    if (!contents_sum_ || remote_sum() != contents_sum_) upload();
  } else if (spec_.role != Role::state) {
    device_->fill(data(), poison_byte, bytes_);
  }
}

void GuardedBuffer::load() {
  if (spec_.role == Role::input || spec_.role == Role::inout) upload();
}

void GuardedBuffer::put_contents(std::byte* to) const {
  site_of(contents_) != on_host ? device_->copy(to, address_of(contents_), bytes_)
                                : device_->upload(to, contents_.bytes());
}

void GuardedBuffer::upload() {
  put_contents(data());
  contents_sum_ = remote_sum();
}

std::optional<std::uint64_t> GuardedBuffer::remote_sum() const {
  if (device_->site() == on_host || bytes_ < least_gpu_bytes) return std::nullopt;
  return device_->checksums(std::array{extent()})[0];
}

void GuardedBuffer::restore() {
  if (initial_) device_->copy(data(), initial_.get(), bytes_);
}

Tensor GuardedBuffer::download() const {
  const std::optional<std::uint64_t> sum = remote_sum();
  std::shared_ptr<std::byte> bits = downloaded_.lock();
  if (!bits || !(sum ? sum == downloaded_sum_ : device_->holds(data(), {bits.get(), bytes_}))) {
    downloaded_ = bits = allocate_unfilled(bytes_);
    downloaded_sum_ = sum;
    device_->download({bits.get(), bytes_}, data());
  }
  return {spec_.dtype, spec_.shape, bits};
}

Tensor GuardedBuffer::view() const {
  const Site site = site_for(device_->site(), bytes_);
  return site != on_host ? tensor_at(site, spec_.dtype, spec_.shape, shared_data()) : download();
}

Tensor GuardedBuffer::snapshot() const {
  Tensor values = view();
  if (site_of(values) == on_host) return values;
  Tensor copy = unfilled(spec_.dtype, spec_.shape, site_of(values));
  convert(values, copy);
  return copy;
}

bool GuardedBuffer::has_untouched_end() const {
  const std::size_t size = dtype_bytes(spec_.dtype);
  std::vector<std::byte> found(size);
  std::vector<std::byte> before(size, poison_byte);
  return std::ranges::any_of(std::array{std::size_t{0}, bytes_ - size}, [&](std::size_t at) {
    device_->download(found, data() + at);
    if (initial_) device_->download(before, initial_.get() + at);
    return found == before;
  });
}

std::string GuardedBuffer::guard_damage() const {
  const auto expected = guard_.bytes();
  std::vector<std::byte> found(guard_bytes);
  const auto element = [&](std::ptrdiff_t bytes) { return bytes / dtype_bytes(spec_.dtype); };

  device_->download(found, data() + bytes_);
  const auto after = std::ranges::mismatch(found, expected).in1;
  if (after != found.end()) {
    const std::int64_t size = element_count(spec_.shape);
    return fmt::format("wrote out of bounds, past the end of {} (element {} of {})", spec_.name,
                       size + element(after - found.begin()), size);
  }
  device_->download(found, data() - guard_bytes);
  const auto before = std::mismatch(found.rbegin(), found.rend(), expected.rbegin()).first;
  if (before == found.rend()) return "";
  return fmt::format("wrote out of bounds, before the start of {} (element -{})", spec_.name,
                     element(before - found.rbegin()) + 1);
}

std::string GuardedBuffer::input_damage() const {
  if (!is_read(spec_.role) || is_written(spec_.role)) return "";
  if (contents_sum_ && remote_sum() == contents_sum_) return "";
  if (device_->holds(data(), contents_.bytes())) return "";
  return "changed an input: " + describe_bit_difference(spec_.name, download(), contents_);
}

}  // namespace kernelproof
