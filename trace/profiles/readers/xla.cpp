// The traces of JAX, and of TensorFlow. Events have no categories: metadata names their lanes, and
// the lanes of a device other than its streams only repeat the kernels.
#include "trace/profiles/readers/trace_event.hpp"

namespace kernelproof {

bool XlaEvents::take(const TraceEvent& event) {
  if (event.phase == "M") {
    if (event.name == "thread_name") threads_[{event.process, event.thread}] = event.label;
    if (event.name != "process_name") return false;
    processes_[event.process] = event.label;
    return event.label.find("/device:") != std::string::npos ||
           event.label.find("/host:") != std::string::npos;
  }
  ProfileBuilder& builder = event.builder;
  Profile& profile = builder.profile;
  const std::string& process = processes_[event.process];
  const std::string& lane = threads_[{event.process, event.thread}];
  // Where the names come only after the events, the details tell.
  const bool on_device =
      process.empty() ? event.detailed.has_value() : process.find("/device:") != std::string::npos;
  if (on_device && (lane.starts_with("Stream") || (lane.empty() && event.detailed))) {
    const WorkKind kind =
        event.detailed.value_or(event.name.starts_with("Memcpy")   ? WorkKind::memcpy
                                : event.name.starts_with("Memset") ? WorkKind::memset
                                                                   : WorkKind::kernel);
    // They are named as in "/device:GPU:0 (pid 3)" and "Stream #7(Compute)".
    const LaneName device = process.empty()
                                ? lane_name(event.process)
                                : LaneName(number_between("/device:GPU:", process, " "), process);
    const LaneName stream = lane.empty() ? lane_name(event.thread)
                                         : lane_name(lane.substr(0, lane.find('(')), "Stream #");
    profile.work.push_back({event.span(), event.correlation_id(), profile.names.add(event.name),
                            builder.lane(device, stream), no_call, kind,
                            !event.graph.empty() && event.graph != "0", false,
                            event.label.empty() ? no_scope : profile.scopes.add(event.label)});
  } else if (on_device || !event.category.empty()) {
    return false;
  } else if (!event.correlation.empty()) {
    profile.calls.push_back(
        {event.span(), event.correlation_id(), profile.names.add(event.name), event.host_thread()});
  } else if (!event.step.empty()) {
    builder.add_step(event.name + " " + event.step, event.span());
  } else if (!event.name.starts_with('$') && !process.empty()) {  // That sign marks a Python frame.
    builder.add_annotation(event.name, event.span(), event.host_thread());
  }
  return event.detailed.has_value();
}

}  // namespace kernelproof
