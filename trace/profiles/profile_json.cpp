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

Json item_json(const ScopeSummary& scope) {
  Json::Array shapes;
  for (const ScopeSummary& each : scope.shapes)
    shapes.emplace_back(Object{
        {"inputs", each.name}, {"kernels", each.kernels}, {"kernel_time_us", each.kernel_time_us}});
  return Object{{"name", scope.name},
                {"kernels", scope.kernels},
                {"kernel_time_us", scope.kernel_time_us},
                {"shapes", shapes}};
}

Json activities_json(const ByActivity& times_us) {
  Object kinds;
  for (std::size_t i = 0; i < times_us.size(); ++i)
    kinds.emplace_back(activity_names.at(i), times_us.at(i));
  return kinds;
}

Json item_json(const StepSummary& step) {
  return Object{{"name", step.name},
                {"length_us", step.length_us},
                {"busy_us", step.busy_us},
                {"idle_us", step.idle_us},
                {"by_kind_us", activities_json(step.activity_us)}};
}

Json damage_json(const Damage& damage) {
  return Object{{"untimed", damage.untimed},
                {"lost_launches", damage.lost_launches},
                {"hollow_graphs", damage.hollow_graphs},
                {"early", damage.early},
                {"unowned", damage.unowned}};
}

template <class Item>
Json list_json(const std::vector<Item>& items) {
  Json::Array list;
  for (const Item& item : items) list.push_back(item_json(item));
  return list;
}

}  // namespace

Json profile_json(const ProfileSummary& summary) {
  const double communication_us = summary.time_us(Activity::communication);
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
                {"warnings", to_json(summary.warnings)},
                {"file", summary.file},
                {"rank", summary.rank ? Json(*summary.rank) : Json()},
                {"damage", damage_json(summary.damage)},
                {"by_kind_us", activities_json(summary.activity_us)},
                {"communication", Object{{"time_us", communication_us},
                                         {"overlapped_us", summary.overlapped_us},
                                         {"exposed_us", communication_us - summary.overlapped_us}}},
                {"operators", list_json(summary.operators)},
                {"annotations", list_json(summary.annotations)},
                {"steps", list_json(summary.steps)}};
}

}  // namespace kernelproof
