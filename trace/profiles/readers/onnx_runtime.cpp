// ONNX Runtime's profiles. They have no launch calls, and file their copies as kernels.
#include "trace/profiles/readers/trace_event.hpp"

namespace kernelproof {

bool take_onnx_runtime_event(const TraceEvent& event) {
  ProfileBuilder& builder = event.builder;
  Profile& profile = builder.profile;
  if (event.category == "Session" || event.category == "Node") {
    const Span span = event.span();
    if (builder.is_range(event.name)) profile.ranges.push_back(span);
    if (event.name == "model_run") builder.add_step("model_run at " + event.start, span);
    return true;
  }
  if (event.category != "Kernel" || (event.operation.empty() && event.process != "-1"))
    return false;
  const WorkKind kind = event.name.starts_with("Memcpy")   ? WorkKind::memcpy
                        : event.name.starts_with("Memset") ? WorkKind::memset
                                                           : WorkKind::kernel;
  const auto stream = static_cast<std::int64_t>(
      event.stream.empty() ? 0 : event.identifier("stream", event.stream));
  profile.work.push_back(
      {event.span(), no_correlation, profile.names.add(event.name), builder.lane(0, stream),
       no_call, kind, false, false,
       event.operation.empty() ? no_scope : profile.scopes.add(event.operation)});
  return true;
}

}  // namespace kernelproof
