#include "core/sites.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/stretch.hpp"
#include "core/system/bytes.hpp"

namespace kernelproof {

namespace {

std::mutex elements_mutex;
std::set<GpuElements*> all_elements;

}  // namespace

GpuElements::GpuElements(Gpu* on, std::shared_ptr<std::byte> elements, std::size_t size)
    : gpu(on), there(std::move(elements)), bytes(size) {
  const std::scoped_lock lock(elements_mutex);
  all_elements.insert(this);
}

GpuElements::~GpuElements() {
  const std::scoped_lock lock(elements_mutex);
  all_elements.erase(this);
}

std::byte* GpuElements::fetch() {
  const std::scoped_lock lock(elements_mutex);
  if (!fetched) {
    const std::shared_ptr<std::byte> copy = allocate_unfilled(bytes);
    gpu->download({copy.get(), bytes}, there.get());
    fetched = copy;
  }
  return fetched.get();
}

bool clear_gpus() {
  const bool has_any = !all_elements.empty();
  while (!all_elements.empty()) {
    GpuElements& elements = **all_elements.begin();
    elements.fetch();
    all_elements.erase(&elements);
    elements.gpu = on_host;
    elements.there.reset();
  }
  return has_any;
}

std::shared_ptr<std::byte> Gpu::workroom() {
  std::shared_ptr<std::byte> room = workroom_.lock();
  if (!room) workroom_ = room = allocate(Stretch::workroom_bytes);
  return room;
}

std::byte* address_at(Site site, const Tensor& tensor) {
  return site != on_host ? tensor.on_gpu()->there.get()
                         : const_cast<std::byte*>(tensor.bytes().data());
}

Site site_for(Site wanted, std::size_t bytes) {
  const bool suits = wanted != on_host && bytes >= least_gpu_bytes &&
                     wanted->can_spare(bytes + Stretch::workroom_bytes);
  return suits ? wanted : on_host;
}

Tensor tensor_at(Site site, DType dtype, Shape shape, std::shared_ptr<std::byte> elements) {
  if (site == on_host) return {dtype, std::move(shape), std::move(elements)};
  const std::size_t bytes = element_count(shape) * dtype_bytes(dtype);
  return Tensor::over(dtype, std::move(shape),
                      std::make_shared<GpuElements>(site, std::move(elements), bytes));
}

std::shared_ptr<std::byte> allocate_at(Site site, std::size_t bytes) {
  if (site == on_host) return allocate_unfilled(bytes);
  const auto both = std::make_shared<std::pair<DeviceMemory, std::shared_ptr<std::byte>>>(
      site->allocate(bytes), site->workroom());
  return {both, both->first.get()};
}

Tensor unfilled(DType dtype, const Shape& shape, Site wanted) {
  const std::size_t bytes = element_count(shape) * dtype_bytes(dtype);
  const Site site = site_for(wanted, bytes);
  return tensor_at(site, dtype, shape, allocate_at(site, bytes));
}

Tensor filled(DType dtype, const Shape& shape, std::byte value, Site wanted) {
  if (wanted == on_host && value == std::byte{0}) return {dtype, shape};
  Tensor tensor = unfilled(dtype, shape, wanted);
  if (const Site site = site_of(tensor)) {
    site->fill(address_of(tensor), value, tensor.byte_count());
  } else {
    std::ranges::fill(tensor.bytes(), value);
  }
  return tensor;
}

Tensor moved_to(Site wanted, const Tensor& tensor) {
  if (wanted != on_host && site_of(tensor) != on_host) return tensor;
  if (site_for(wanted, tensor.byte_count()) == on_host) {
    return {tensor.dtype(),
            tensor.shape(),
            {std::make_shared<Tensor>(tensor), address_at(on_host, tensor)}};
  }
  Tensor moved = unfilled(tensor.dtype(), tensor.shape(), wanted);
  convert(tensor, moved);
  return moved;
}

void transfer(Site to_site, std::byte* to, Site from_site, const std::byte* from,
              std::size_t bytes) {
  if (from_site != on_host)
    return to_site != on_host ? to_site->copy(to, from, bytes)
                              : from_site->download({to, bytes}, from);
  to_site != on_host ? to_site->upload(to, {from, bytes}) : copy_bytes(to, {from, bytes});
}

}  // namespace kernelproof
