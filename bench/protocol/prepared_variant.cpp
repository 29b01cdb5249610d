#include "bench/protocol/prepared_variant.hpp"

#include <algorithm>

#include "core/axes.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {

Workspace::Workspace(Device& on, Observer& watcher, Case spec_of_case, Tensors constant_tensors)
    : device(on),
      observer(watcher),
      spec(std::move(spec_of_case)),
      constants(std::move(constant_tensors)) {
  for (const Buffer& buffer : spec.buffers) buffers.emplace_back(device, buffer, "");
}

void Workspace::set_inputs(Tensors tensors) {
  inputs = std::move(tensors);
  for (GuardedBuffer& buffer : buffers) {
    if (is_read(buffer.spec().role)) buffer.set_contents(inputs.at(buffer.spec().name));
  }
}

PreparedVariant::PreparedVariant(Workspace& workspace, const Variant& variant,
                                 std::size_t traced_tasks)
    : workspace_(workspace),
      name_(variant.name),
      spec_(workspace.spec),
      traced_tasks_(traced_tasks) {
  for (GuardedBuffer& buffer : workspace.buffers) {
    all_.push_back(&buffer);
    remember(buffer.spec(), buffer.data());
  }
  add_axes(combination_values(variant.axes));
  add_axes(spec_.parameters);
  reset();
  launch_ = variant.prepare(*this);
}

std::vector<Buffer> PreparedVariant::own_outputs() const {
  std::vector<Buffer> outputs;
  for (const GuardedBuffer& buffer : own_) {
    if (is_written(buffer.spec().role)) outputs.push_back(buffer.spec());
  }
  return outputs;
}

Checksums PreparedVariant::result_sums(const BufferList& outputs) const {
  const auto left = guest_ ? guest_->collect(true) : std::map<std::string, std::byte*>{};
  std::vector<Extent> extents;
  for (const GuardedBuffer* buffer : outputs) {
    Extent& extent = extents.emplace_back(buffer->extent());
    if (left.contains(buffer->spec().name)) extent.start = left.at(buffer->spec().name);
  }
  return workspace_.device.checksums(extents);
}

void PreparedVariant::run_probes() const {
  workspace_.observer.calling(0);
  for (const Launch& probe : probes_) workspace_.device.enqueue(probe);
  workspace_.device.synchronize();
}

// No call touches such a buffer, and `collect` writes all of it. Filling it would cool the caches.
bool PreparedVariant::is_collected(const GuardedBuffer& buffer) const {
  return std::ranges::count(collected_, buffer.spec().name) > 0;
}

void PreparedVariant::reset() {
  workspace_.observer.calling(0);
  if (guest_) guest_->discard();
  for (GuardedBuffer* buffer : all_) {
    is_collected(*buffer) ? buffer->reset_guards() : buffer->reset();
  }
  if (guest_) guest_->renew(true);
  if (records_ != nullptr) {
    workspace_.device.fill(records_->data(), std::byte{0}, buffer_bytes(records_->spec()));
  }
}

void PreparedVariant::restore(double expected_us) {
  workspace_.observer.calling(expected_us);
  for (GuardedBuffer* buffer : all_) buffer->restore();
}

void PreparedVariant::load(const Tensors& inputs, bool are_new) {
  workspace_.observer.calling(0);
  workspace_.set_inputs(inputs);
  for (GuardedBuffer& buffer : workspace_.buffers) buffer.load();
  if (guest_) guest_->renew(are_new);
}

void PreparedVariant::poison() const {
  if (guest_) guest_->discard();
  std::vector<Extent> extents;
  for (const GuardedBuffer* buffer : buffers({Role::output, Role::scratch})) {
    if (!is_collected(*buffer)) extents.push_back(buffer->extent());
  }
  workspace_.device.fill_all(extents, poison_byte, fill_way);
}

BufferList PreparedVariant::buffers(std::initializer_list<Role> roles) const {
  BufferList chosen;
  for (const GuardedBuffer* buffer : all_) {
    if (std::ranges::count(roles, buffer->spec().role) > 0 && buffer->extent().bytes > 0)
      chosen.push_back(buffer);
  }
  return chosen;
}

std::string PreparedVariant::first_damage(std::string (GuardedBuffer::*search)() const) const {
  for (const GuardedBuffer* buffer : all_) {
    std::string damage = (buffer->*search)();
    if (!damage.empty()) return damage;
  }
  return "";
}

// A guest's reference runs where its arrays are, and any other on the host.
Tensors PreparedVariant::outputs() const {
  Tensors outputs;
  for (const GuardedBuffer* buffer : all_) {
    if (is_written(buffer->spec().role))
      outputs[buffer->spec().name] = guest_ ? buffer->snapshot() : buffer->download();
  }
  return outputs;
}

std::vector<TaskRecord> PreparedVariant::download_tasks() const {
  std::vector<TaskRecord> tasks(traced_tasks_);
  workspace_.device.download(std::as_writable_bytes(std::span(tasks)), records_->data());
  std::erase_if(tasks, [](const TaskRecord& task) { return task.visits == 0 && task.end_ns == 0; });
  workspace_.device.convert_task_times(tasks);
  return tasks;
}

const Tensor& PreparedVariant::constant(const std::string& name) const {
  if (workspace_.spec.buffer(name).role != Role::constant) {
    throw InputError(fmt::format("the buffer \"{}\" is not a constant", name));
  }
  return workspace_.constants.at(name);
}

int PreparedVariant::processors() const {
  const DeviceInfo& device = workspace_.device.info();
  return device.threads > 0 ? device.threads : device.sms;
}

void PreparedVariant::note_library(const std::string& name, const std::string& version) {
  if (!is_plain_name(name)) {
    throw InputError(fmt::format("\"{}\" cannot name a library: {}", name, plain_name_rule));
  }
  workspace_.libraries[name] = version;
}

TaskRecord* PreparedVariant::task_records(TraceLimits limits) {
  if (!traced() || !workspace_.device.can_trace()) return nullptr;
  if (records_ == nullptr) {
    allocate<std::uint8_t>("task_records", Role::state,
                           {static_cast<std::int64_t>(traced_tasks_ * sizeof(TaskRecord))});
    records_ = all_.back();
  }
  // A CPU's workers share cores if there are more of them.
  const DeviceInfo& device = workspace_.device.info();
  if (device.threads > device.sms) limits.tasks_per_sm *= (device.threads - 1) / device.sms + 1;
  trace_limits_ = limits;
  return reinterpret_cast<TaskRecord*>(records_->data());
}

void* PreparedVariant::address(const std::string& name, DType dtype) const {
  const Buffer& buffer = spec_.buffer(name);
  if (buffer.dtype != dtype) {
    throw InputError(fmt::format("the buffer \"{}\" holds {}, but was asked for as {}", name,
                                 dtype_name(buffer.dtype), dtype_name(dtype)));
  }
  return all_[&buffer - spec_.buffers.data()]->data();
}

void* PreparedVariant::add_buffer(const Buffer& buffer, const Tensor* contents) {
  if (!is_buffer_name(buffer.name) || find_named(spec_.buffers, buffer.name) != nullptr) {
    throw InputError(
        fmt::format("the buffer name \"{}\" is taken, or is not a plain name", buffer.name));
  }
  if (is_read(buffer.role) && contents == nullptr) {
    throw InputError(
        fmt::format("its own buffer \"{}\" must be scratch, state or output", buffer.name));
  }
  GuardedBuffer& added = own_.emplace_back(workspace_.device, buffer, name_);
  spec_.buffers.push_back(buffer);
  all_.push_back(&added);
  if (contents != nullptr) added.set_contents(*contents);
  added.reset();
  return added.data();
}

}  // namespace kernelproof
