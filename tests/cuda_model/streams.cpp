// Streams and events. Work runs as late as the runtime allows: when something that waits for it is
// synchronised, or when its queue is full.
#include "tests/cuda_model/streams.hpp"

#include "core/system/clock.hpp"

struct CUevent_st {
  std::shared_ptr<cuda_model::Work> work;  // Null unless it was recorded outside a capture.
  CapturePoint capture;
  bool is_timed = true;
};

namespace cuda_model {
namespace {

long queue_capacity() { return has_fault("short_queue") ? 32 : 1024; }

CUstream_st default_stream;
std::set<CUstream_st*> streams = {&default_stream};

cudaError_t finish(const std::shared_ptr<Work>& work) {
  if (!work || work->is_done) return cudaSuccess;
  open_device_memory(true);
  const cudaError_t result = run_after_all_it_needs(work);
  open_device_memory(false);
  set_sticky_error(result);
  return result;
}

// A program may poll, so asking makes progress.
cudaError_t query(const std::shared_ptr<Work>& work) {
  if (!work || work->is_done) return cudaSuccess;
  finish(work);
  return cudaErrorNotReady;
}

cudaError_t enqueue(CUstream_st& stream, Operation operation, const std::shared_ptr<Work>& also) {
  static std::uint32_t launches = 0;
  operation.submitted_ns = kernelproof::now_ns();
  operation.launch = ++launches;
  Work work{std::move(operation), {stream.last, also}, stream.queue};
  if (stream.is_blocking) work.after.push_back(default_stream.last);
  if (&stream == &default_stream) {
    for (const CUstream_st* other : streams)
      work.after.push_back(other->is_blocking ? other->last : nullptr);
  }
  std::erase(work.after, nullptr);
  stream.last = std::make_shared<Work>(std::move(work));
  const bool blocks =
      stream.queue.use_count() > queue_capacity() + 1 || has_fault("blocking_launches");
  return blocks ? finish(stream.last) : cudaSuccess;
}

}  // namespace

CUstream_st& stream_of(cudaStream_t stream) { return stream != nullptr ? *stream : default_stream; }
const std::set<CUstream_st*>& all_streams() { return streams; }

cudaError_t submit(cudaStream_t handle, Operation operation) {
  if (handle != nullptr && !streams.contains(handle)) return cudaErrorInvalidResourceHandle;
  CUstream_st& stream = stream_of(handle);
  if (stream.window.num_bytes > 0) {
    operation.run = [run = operation.run, start = stream.window.base_ptr] {
      set_persisting_window(start);
      const cudaError_t result = run();
      set_persisting_window(nullptr);
      return result;
    };
  }
  if (!stream.capture.is_active()) return enqueue(stream, std::move(operation), nullptr);
  if (stream.capture.graph->is_spoiled) return cudaErrorStreamCaptureInvalidated;
  stream.capture.add(std::move(operation));
  return cudaSuccess;
}

cudaError_t finish_stream(cudaStream_t stream) { return finish(stream_of(stream).last); }

cudaError_t finish_all_streams() {
  Work all;
  for (const CUstream_st* stream : streams) {
    if (stream->last && !stream->last->is_done) all.after.push_back(stream->last);
  }
  std::ranges::sort(all.after, {}, [](const auto& work) { return work->operation.launch; });
  return all.after.empty() ? cudaSuccess : finish(std::make_shared<Work>(std::move(all)));
}

}  // namespace cuda_model

using namespace cuda_model;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api(__func__, [&] {
    streams.insert(*stream = new CUstream_st{.is_blocking = flags != cudaStreamNonBlocking});
    return cudaSuccess;
  });
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t result = api(__func__, [&] { return finish_stream(stream); });
  streams.erase(stream);
  delete stream;
  return result;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api(__func__, [&] {
    return stream_of(stream).capture.is_active() ? refuse_during_capture() : finish_stream(stream);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api(__func__, [&] {
    const CUstream_st& it = stream_of(stream);
    return it.capture.is_active() ? refuse_during_capture() : query(it.last);
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api(__func__,
             [] { return is_capturing() ? refuse_during_capture() : finish_all_streams(); });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   const cudaStreamAttrValue* value) {
  if (id != cudaStreamAttributeAccessPolicyWindow) return cudaErrorInvalidValue;
  stream_of(stream).window = value->accessPolicyWindow;
  return cudaSuccess;
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   cudaStreamAttrValue* value) {
  if (id != cudaStreamAttributeAccessPolicyWindow) return cudaErrorInvalidValue;
  value->accessPolicyWindow = stream_of(stream).window;
  return cudaSuccess;
}

// A wait for a captured event draws its stream into the capture.
cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/) {
  return api(__func__, [&] {
    CUstream_st& stream = stream_of(handle);
    if (event->capture.is_active()) {
      if (handle == nullptr) return refuse_during_capture();
      if (!stream.capture.is_active()) stream.capture = {event->capture.graph};
      stream.capture.merge(event->capture);
      return cudaSuccess;
    }
    if (event->capture.graph) return cudaErrorInvalidValue;
    if (!event->work) return cudaSuccess;
    if (!stream.capture.is_active()) return enqueue(stream, {}, event->work);
    stream.capture.graph->is_spoiled = true;
    return cudaErrorStreamCaptureIsolation;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new CUevent_st{.is_timed = (flags & cudaEventDisableTiming) == 0};
  return cudaSuccess;
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return api(__func__, [&] {
    CUstream_st& stream = stream_of(handle);
    const bool is_captured = stream.capture.is_active();
    const cudaError_t result = is_captured ? cudaSuccess : enqueue(stream, {}, nullptr);
    event->capture = is_captured ? stream.capture : CapturePoint{};
    event->work = is_captured ? nullptr : stream.last;
    return result;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api(__func__, [&] {
    return event->capture.is_active() ? refuse_during_capture() : finish(event->work);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api(__func__, [&] {
    return event->capture.is_active() ? refuse_during_capture() : query(event->work);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return api(__func__, [&] {
    if (!start->work || !end->work || !start->is_timed || !end->is_timed)
      return cudaErrorInvalidResourceHandle;
    if (!start->work->is_done || !end->work->is_done) return cudaErrorNotReady;
    *ms = static_cast<float>(end->work->end_ns - start->work->end_ns) / 1e6F;
    return cudaSuccess;
  });
}
