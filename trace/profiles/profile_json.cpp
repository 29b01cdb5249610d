#include "core/text/fields.hpp"
#include "trace/profiles/profile_summary.hpp"

namespace kernelproof {
namespace {

using Object = Json::Object;

Json item_json(const Utilization& use) {
  Json json = Object{{"device", use.device}};
  if (use.stream) json["stream"] = *use.stream;
  json["kernels"] = use.kernels;
  json["busy_us"] = use.busy_us;
  json["idle_us"] = use.idle_us;
  json["host_wait_us"] = use.host_wait_us;
  json["other_idle_us"] = use.idle_us - use.host_wait_us;
  return json;
}

Json item_json(const KernelSummary& kernel) {
  return Object{{"name", kernel.name},
                {"count", kernel.count},
                {"total_us", kernel.total_us},
                {"duration_us", to_json(kernel.duration_us)}};
}

Json item_json(const GraphSummary& graph) {
  return Object{{"launches", graph.launches},
                {"kernels", graph.kernels},
                {"first_kernels", to_json(graph.first_kernels)},
                {"span_us", to_json(graph.span_us)}};
}

Json item_json(const CaptureCandidate& candidate) {
  return Object{{"count", candidate.count},
                {"launches", candidate.launches},
                {"first_kernels", to_json(candidate.first_kernels)},
                {"busy_us", candidate.busy_us},
                {"host_wait_us", candidate.host_wait_us},
                {"max_saving_us", candidate.max_saving_us},
                {"obstacles", to_json(candidate.obstacles)}};
}

template <class Item>
Json list_json(const std::vector<Item>& items) {
  Json::Array list;
  for (const Item& item : items) list.push_back(item_json(item));
  return list;
}

}  // namespace

Json profile_json(const ProfileSummary& summary) {
  return Object{{"format", summary.format},
                {"kernels", summary.kernels},
                {"memcpys", summary.memcpys},
                {"memsets", summary.memsets},
                {"kernel_streams", summary.kernel_streams},
                {"kernel_time_us", summary.kernel_time_us},
                {"busy_us", summary.busy_us},
                {"span_us", summary.span_us},
                {"graph_launches", summary.graph_launches},
                {"graph_kernels", summary.graph_kernels},
                {"kernels_without_launch", summary.kernels_without_launch},
                {"devices", list_json(summary.devices)},
                {"streams", list_json(summary.streams)},
                {"launch_delay_us", to_json(summary.launch_delay_us)},
                {"top_kernels", list_json(summary.top_kernels)},
                {"graphs", list_json(summary.graphs)},
                {"capture_candidates", list_json(summary.candidates)},
                {"warnings", to_json(summary.warnings)}};
}

}  // namespace kernelproof
