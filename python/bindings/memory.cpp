// DLPack in both directions, and transfers to and from a GPU.
#include "bench/devices/backends.hpp"
#include "bench/devices/guarded_buffer.hpp"
#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "driver/guest/guest.hpp"
#include "python/bindings/bindings.hpp"

namespace kernelproof {
namespace {

constexpr std::uint8_t complex_code = 5;

// DLPack's numbers for the kinds of element. A complex number has two parts.
nb::dlpack::dtype dlpack_type(DType dtype, int parts) {
  static const std::map<DType, int> codes = {
      {DType::bf16, 4},    {DType::boolean, 6},     {DType::f8e4m3, 10}, {DType::f8e4m3fnuz, 11},
      {DType::f8e5m2, 12}, {DType::f8e5m2fnuz, 13}, {DType::f8e8m0, 14}};
  const int code = codes.contains(dtype) ? codes.at(dtype)
                   : is_float(dtype)     ? (parts == 2 ? complex_code : 2)
                                         : static_cast<int>(dtype_name(dtype)[0] == 'u');
  return {static_cast<std::uint8_t>(code),
          static_cast<std::uint8_t>(8 * parts * dtype_bytes(dtype)), 1};
}

// The last item keeps the memory alive.
auto describe_dlpack(const nb::ndarray<nb::ro>& array) {
  const int parts = array.dtype().code == complex_code ? 2 : 1;
  const auto* dtype = std::ranges::find(all_dtypes, array.dtype(),
                                        [&](DType each) { return dlpack_type(each, parts); });
  if (dtype == all_dtypes.end()) {
    throw InputError(fmt::format("arrays of DLPack's type {}, with {} bits, are not supported",
                                 array.dtype().code, array.dtype().bits));
  }
  const bool on_gpu = array.device_type() == nb::device::cuda::value;
  if (!on_gpu && array.device_type() != nb::device::cpu::value &&
      array.device_type() != nb::device::cuda_host::value)
    throw InputError("an array must be on the CPU or on a CUDA device");
  return std::tuple(
      reinterpret_cast<std::uintptr_t>(array.data()),
      Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
      Shape(array.stride_ptr(), array.stride_ptr() + array.ndim()), std::string(dtype_name(*dtype)),
      parts == 2, on_gpu ? fmt::format("cuda:{}", array.device_id()) : "cpu",
      nb::capsule(new nb::ndarray<nb::ro>(array),
                  [](void* held) noexcept { delete static_cast<nb::ndarray<nb::ro>*>(held); }));
}

nb::object dlpack_capsule(std::uintptr_t address, const std::vector<std::size_t>& shape,
                          const Shape& strides, const std::string& dtype, bool is_complex,
                          int device_type, int device_index, nb::handle owner) {
  const nb::ndarray<> array(at(address), shape.size(), shape.data(), owner, strides.data(),
                            dlpack_type(dtype_named(dtype), is_complex ? 2 : 1), device_type,
                            device_index);
  return nb::cast(array, nb::rv_policy::reference);
}

Site site_named(const std::string& device) {
  return device == "cpu" ? on_host : device_for_transfers(device).site();
}

}  // namespace

Tensor tensor_in(const Place& place, const Shape& shape, const std::shared_ptr<void>& owner) {
  const auto& [address, dtype, device] = place;
  return tensor_at(site_named(device), dtype_named(dtype), shape, {owner, at(address)});
}

DType dtype_named(const std::string& name) {
  if (const std::optional<DType> dtype = parse_dtype(name)) return *dtype;
  throw InputError(fmt::format("arrays of {} are not supported", name));
}

void bind_memory(nb::module_& module) {
  using Address = std::uintptr_t;
  using Label = const std::string&;
  nb::class_<Allocation>(module, "Allocation")
      .def("__init__",
           [](Allocation* self, Label device, Label dtype, std::int64_t count) {
             // No buffer of a run begins there, so nothing that is kept by address carries over.
             constexpr std::size_t shift = 256;
             const DType type = dtype_named(dtype);
             const auto more = static_cast<std::int64_t>(shift / dtype_bytes(type));
             GuardedBuffer buffer(device_for_transfers(device),
                                  {"", Role::output, type, {count + more}}, "");
             buffer.reset();
             new (self) Allocation{{buffer.shared_data(), buffer.data() + shift}};
           })
      .def_prop_ro("address", [](const Allocation& self) {
        return reinterpret_cast<Address>(self.data.get());
      });
  module.def("unfilled", [](std::size_t bytes, Label device) {
    const Site site = site_for(site_named(device), bytes);
    return std::pair(Allocation{allocate_at(site, bytes)}, site != on_host ? device : "cpu");
  });
  module.def("cuda_device_of", [](Address address) { return cuda_device_of(at(address)); });
  module.def("element_type", [](Label name) {
    return std::pair(std::string(dtype_name(dtype_named(name))), dtype_bytes(dtype_named(name)));
  });
  module.def("fraction_bits", [](Label name) {
    const DType dtype = dtype_named(name);
    return is_float(dtype) ? std::optional(float_format(dtype).fraction_bits) : std::nullopt;
  });
  module.def("convert", [](const Place& to, const Place& from, std::int64_t count) {
    if (site_named(std::get<2>(from)) != on_host)
      device_for_transfers(std::get<2>(from)).wait_for_stray_work();
    Tensor into = tensor_in(to, {count});
    const Tensor source = tensor_in(from, {count});
    const bool passes_host = site_of(into) != on_host && source.dtype() != into.dtype() &&
                             site_for(site_of(into), into.byte_count()) == on_host;
    convert(passes_host ? moved_to(on_host, source).converted(into.dtype()) : source, into);
  });
  module.def("copy_strided", [](Label device, Address to, const Shape& to_strides, Address from,
                                const Shape& from_strides, const Shape& shape, std::size_t bytes) {
    site_named(device)->copy_strided({at(to), to_strides}, {at(from), from_strides}, shape, bytes);
  });
  module.def("describe_dlpack", &describe_dlpack, nb::arg("array").noconvert());
  module.def("dlpack_capsule", &dlpack_capsule);
  module.def("copy",
             [](Label to_device, Address to, Label from_device, Address from, std::size_t bytes) {
               if (from_device != "cpu") device_for_transfers(from_device).wait_for_stray_work();
               transfer(site_named(to_device), at(to), site_named(from_device), at(from), bytes);
             });
  module.def("fill", [](Label device, Address to, int value, std::size_t bytes) {
    device_for_transfers(device).fill(at(to), static_cast<std::byte>(value), bytes);
  });
}

}  // namespace kernelproof
