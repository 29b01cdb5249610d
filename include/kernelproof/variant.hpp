// A variant enqueues work for one problem on one backend. It is written once, and the harness
// derives both twins: launches on a stream, and the replay of a capture of those launches.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kernelproof/problem.hpp>

namespace kernelproof {

/// See CpuStream, CudaStream and VulkanStream.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Names the launches that follow, up to the next step. Each step is timed too. A side stream has
  /// no steps of its own.
  virtual void step(const std::string& name) = 0;
};

template <class BackendStream>
class StreamOf : public Stream {
 public:
  /// A side stream, whose work follows all that is enqueued here so far. It lasts until the launch
  /// function returns, and must be joined by then. Only CUDA runs branches at the same time.
  [[nodiscard]] virtual BackendStream& fork() = 0;
  /// The work that is enqueued here from now on follows all that `side` has so far.
  virtual void join(BackendStream& side) = 0;

 private:
  StreamOf() = default;
  friend BackendStream;
};

/// Enqueues one call.
using Launch = std::function<void(Stream&)>;

/// A case's buffers on the device, and the values of its axes and of the variant's. Addresses are
/// aligned to 256 bytes and never change. A timed call may look them up: that takes a few
/// instructions.
class Buffers : public AxisPoint {
 public:
  virtual ~Buffers() = default;
  virtual const Case& spec() const = 0;

  /// Throws InputError if there is no such buffer or if T is not its type.
  template <class T>
  [[gnu::always_inline]] T* data(std::string_view name) const {
    return static_cast<T*>(data(name, dtype_of<T>));
  }
  [[gnu::always_inline]] void* data(std::string_view name, DType dtype) const {
    const Known* known = find(name);
    return known != nullptr && known->buffer.dtype == dtype ? known->address
                                                            : look_up_address(name, dtype);
  }
  [[gnu::always_inline]] const Shape& shape(std::string_view name) const {
    const Known* known = find(name);
    return known != nullptr ? known->buffer.shape : look_up_shape(name);
  }
  [[gnu::always_inline]] std::int64_t size(std::string_view name) const {
    const Known* known = find(name);
    return known != nullptr ? known->size : element_count(look_up_shape(name));
  }

 protected:
  virtual void* address(const std::string& name, DType dtype) const = 0;
  /// Such a buffer is found without a call of `address` or `spec`.
  void remember(const Buffer& buffer, void* its_address) {
    known_.push_back({buffer, its_address, element_count(buffer.shape)});
  }

 private:
  struct Known {
    Buffer buffer;
    void* address;
    std::int64_t size;
  };

  [[gnu::always_inline]] const Known* find(std::string_view name) const {
    for (const Known& known : known_) {
      if (is_name(known.buffer.name, name)) return &known;
    }
    return nullptr;
  }
  [[gnu::cold]] void* look_up_address(std::string_view name, DType dtype) const {
    return address(std::string(name), dtype);
  }
  [[gnu::cold]] const Shape& look_up_shape(std::string_view name) const {
    return spec().buffer(std::string(name)).shape;
  }

  std::vector<Known> known_;
};

/// What the trace of a variant is held to.
struct TraceLimits {
  int tasks_per_sm = 1;     ///< The most tasks that can run at once on one SM.
  bool persistent = false;  ///< Workers live for the whole call, and so should stay on their SM.
};

/// What a variant is given, once per case and untimed, to prepare its launches.
class Setup : public Buffers {
 public:
  /// The host's copy of one of the problem's constant buffers.
  virtual const Tensor& constant(const std::string& name) const = 0;
  /// Worker threads on a CPU, SMs on a GPU; 0 under Vulkan, which does not tell.
  virtual int processors() const = 0;
  /// The size of the last-level cache; 0 if unknown.
  virtual std::int64_t cache_bytes() const = 0;
  /// Stores the version of a library that the variant calls.
  virtual void note_library(const std::string& name, const std::string& version) = 0;

  /// A guarded buffer of the variant's own, whose role is scratch, state or output.
  template <class T>
  T* allocate(const std::string& name, Role role, Shape shape) {
    return static_cast<T*>(add_buffer({name, role, dtype_of<T>, std::move(shape)}, nullptr));
  }
  /// A read-only table of the variant's own.
  template <class T>
  const T* upload(const std::string& name, const std::vector<T>& values) {
    const Tensor table = Tensor::of(values);
    return static_cast<T*>(add_buffer({name, Role::constant, dtype_of<T>, table.shape()}, &table));
  }

  /// Adds work that is never timed. It runs after each gated call, to write outputs of its own,
  /// such as those of one layer alone.
  template <class BackendStream>
  void probe(std::function<void(BackendStream&)> launch) {
    add_probe([launch = std::move(launch)](Stream& stream) {
      launch(static_cast<BackendStream&>(stream));
    });
  }

  /// If the problem has a task graph, each variant is prepared a second time, as a traced build
  /// that is never timed. There this gives a record per task, on the device; elsewhere, or if
  /// the device has no clock for it, null.
  virtual TaskRecord* task_records(TraceLimits limits) = 0;
  virtual bool traced() const = 0;

 protected:
  virtual void* add_buffer(const Buffer& buffer, const Tensor* contents) = 0;
  virtual void add_probe(Launch launch) = 0;
};

/// Make one with cpu_variant, cuda_variant or vulkan_variant.
struct Variant {
  std::string name;
  std::string backend;
  /// May throw Unavailable.
  std::function<Launch(Setup&)> prepare;

  std::string summary;
  /// If false, twins need not agree bit for bit, and the run says so.
  bool deterministic = true;
  /// The other variants are compared with this one, unless `--versus` names another.
  bool vendor = false;
  /// With "Fusion" and "staged", the output says whether fusion paid against `staged`.
  std::string technique;
  std::string improves_on;

  /// Each combination of their values is a configuration, named like "fused-block=128". They all
  /// race in the same rounds.
  std::vector<Axis> axes;
  Variant& axis(std::string axis_name, AxisValues values) {
    axes.push_back({std::move(values), std::move(axis_name)});
    return *this;
  }

  /// "tf32", "bf16" or "f16", for a kernel that rounds to less than its buffers hold. It is then
  /// judged at that precision, and labelled with it.
  std::string computes_in;
};

/// Binds a launch function to its backend's kind of stream.
template <class BackendStream>
Variant make_variant(std::string name, std::string backend,
                     std::function<std::function<void(BackendStream&)>(Setup&)> prepare) {
  Variant variant;
  variant.name = std::move(name);
  variant.backend = std::move(backend);
  variant.prepare = [prepare = std::move(prepare)](Setup& setup) -> Launch {
    return
        [launch = prepare(setup)](Stream& stream) { launch(static_cast<BackendStream&>(stream)); };
  };
  return variant;
}

/// The same for a launch function that needs no preparing.
template <class BackendStream>
Variant make_variant(std::string name, std::string backend,
                     std::function<void(BackendStream&, const Buffers&)> launch) {
  Variant variant;
  variant.name = std::move(name);
  variant.backend = std::move(backend);
  variant.prepare = [launch = std::move(launch)](Setup& setup) -> Launch {
    return [launch, &setup](Stream& stream) { launch(static_cast<BackendStream&>(stream), setup); };
  };
  return variant;
}

/// A problem with the variants that solve it. Benchmark is the short way to make one.
struct Workload {
  /// The result is valid until the next `add`.
  Variant& add(Variant variant) { return variants.emplace_back(std::move(variant)); }

  Problem problem;
  std::vector<Variant> variants;
};

}  // namespace kernelproof
