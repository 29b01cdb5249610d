// PyTorch's profiles, old and new, of CUDA, ROCm and Intel GPUs.
#include "core/text/text.hpp"
#include "trace/profiles/readers/trace_event.hpp"

namespace kernelproof {
namespace {

// Without the argument, the event's own lane names it, as in "stream 7".
LaneName stream_of(const TraceEvent& event) {
  if (event.stream.empty()) return lane_name(event.thread, "stream ");
  return static_cast<std::int64_t>(event.identifier("stream", event.stream));
}

// "[TP01]" of "[TP01] 4101".
std::string rank_prefix(const std::string& process) {
  return process.starts_with('[') ? process.substr(0, process.find(']') + 1) : "";
}

// Each of the merged ranks may call its own GPU device 0.
LaneName device_of(const TraceEvent& event) {
  const std::string rank = rank_prefix(event.process);
  LaneName device = event.device.empty()
                        ? lane_name(trim(event.process.substr(rank.size())), "GPU ")
                        : static_cast<std::int64_t>(event.identifier("device", event.device));
  if (!rank.empty())
    device.text = rank + " " + (device.number ? std::to_string(*device.number) : device.text);
  return device;
}

}  // namespace

std::uint64_t PyTorchEvents::correlation(const TraceEvent& event) {
  const std::uint64_t id = event.correlation_id();
  return id == no_correlation
             ? id
             : id ^ ranks_.try_emplace(rank_prefix(event.process), ranks_.size()).first->second
                        << 48;
}

void PyTorchEvents::add_work(const TraceEvent& event, WorkKind kind) {
  Profile& profile = event.builder.profile;
  profile.work.push_back(
      {event.span(), correlation(event), profile.names.add(event.name),
       event.builder.lane(device_of(event), stream_of(event)), no_call, kind,
       !event.graph.empty() && event.graph != "0",
       kind == WorkKind::memcpy && event.name.find("Pageable") != std::string::npos,
       event.collective.empty() ? no_scope : profile.scopes.add(event.collective)});
}

bool PyTorchEvents::take(const TraceEvent& event) {
  ProfileBuilder& builder = event.builder;
  const std::string category = lower_case(trim(event.category));
  const bool is_operator = category == "cpu_op" || category == "operator";
  if (category == "kernel") {
    add_work(event, WorkKind::kernel);
  } else if (category == "memcpy" || category == "gpu_memcpy") {
    add_work(event, WorkKind::memcpy);
  } else if (category == "memset" || category == "gpu_memset") {
    add_work(event, WorkKind::memset);
  } else if (category.ends_with("runtime") || category.ends_with("_driver")) {
    builder.profile.calls.push_back({event.span(), correlation(event),
                                     builder.profile.names.add(event.name), event.host_thread()});
  } else if (category == "user_annotation" ||
             (is_operator && event.name.starts_with("ProfilerStep"))) {
    builder.add_annotation(event.name, event.span(), event.host_thread());
  } else if (is_operator) {
    builder.add_operator(event.collective.empty() ? event.name : event.collective,
                         event.shapes == "[]" ? "" : event.shapes, event.span(),
                         event.host_thread());
  } else if (category == "python_function") {
    if (builder.is_range(event.name)) builder.profile.ranges.push_back(event.span());
  } else {
    return category == "trace" || category == "cuda_sync" || category.starts_with("gpu_");
  }
  return true;
}

}  // namespace kernelproof
