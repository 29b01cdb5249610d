#include "driver/steps/messages.hpp"

#include "core/text/text.hpp"
#include "store/run/record_fields.hpp"

namespace kernelproof {

template <class Field>
void fields(Field&& field, InputOptions& r) {
  field("file", r.file);
  field("tensor", r.tensor);
  field("cols", r.cols);
  field("offsets_file", r.offsets_file);
  field("keep_type", r.keep_type);
}

template <class Field>
void fields(Field&& field, Obstacle& r) {
  field("cause", r.cause);
  field("remedy", r.remedy);
}

template <>
struct Codec<std::vector<DeviceInfo>> {  // Two devices may have the same name.
  static Json encode(const std::vector<DeviceInfo>& devices) {
    Json::Array items;
    for (const DeviceInfo& device : devices) items.push_back(to_json(device));
    return items;
  }
  static std::vector<DeviceInfo> decode(const Json& json) {
    std::vector<DeviceInfo> devices;
    for (const Json& item : json.array()) devices.push_back(from_json<DeviceInfo>(item));
    return devices;
  }
};

template <class Field>
void fields(Field&& field, BackendReport& r) {
  field("name", r.name);
  field("devices", r.devices);
  field("obstacles", r.obstacles);
}

template <class Field>
void fields(Field&& field, RoundTimes& r) {
  field("host_single_us", r.host_single_us);
  field("device_single_us", r.device_single_us);
}

namespace message {

template <class Field, class Message>
requires std::is_empty_v<Message>
void fields(Field&& /*field*/, Message& /*r*/) {}

template <class Field>
void fields(Field&& field, Prepared& r) {
  field("can_go_on", r.can_go_on);
  field("host_tick_ns", r.host_tick_ns);
  field("device_tick_ns", r.device_tick_ns);
  field("twins", r.twins);
}

template <class Field>
void fields(Field&& field, Timed& r) {
  field("twins", r.twins);
}

template <class Field>
void fields(Field&& field, Probe& r) {
  field("backend", r.backend);
  field("threads", r.threads);
}

template <class Field>
void fields(Field&& field, Prepare& r) {
  field("workload", r.workload);
  field("case_name", r.case_name);
  field("settings", r.settings);
  field("device", r.device);
  field("input", r.input);
  field("folder", r.folder);
  field("once", r.once);
}

template <class Field>
void fields(Field&& field, Finish& r) {
  field("stopped_by", r.stopped_by);
}

template <class Field>
void fields(Field&& field, Try& r) {
  field("workload", r.workload);
  field("variant", r.variant);
  field("device", r.device);
  field("folder", r.folder);
  field("timed_calls", r.timed_calls);
}

template <class Field>
void fields(Field&& field, TwinFailed& r) {
  field("twin", r.twin);
  field("reason", r.reason);
}

namespace {

// A message travels as the index of its type, and then its fields.
template <class Message>
std::string pack_any(const Message& message) {
  const Json body = std::visit([](const auto& each) { return to_json(each); }, message);
  return Json(Json::Array{message.index(), body}).pack();
}

template <class Message, std::size_t Index = 0>
Message unpack_any(const Json::Array& parts) {
  if constexpr (Index == std::variant_size_v<Message>) {
    throw InputError(fmt::format("a message has the unknown type {}", parts.at(0).brief()));
  } else {
    if (parts.at(0).integer() != Index) return unpack_any<Message, Index + 1>(parts);
    return from_json<std::variant_alternative_t<Index, Message>>(parts.at(1));
  }
}

}  // namespace

std::string pack(const Request& request) { return pack_any(request); }
std::string pack(const Reply& reply) { return pack_any(reply); }
Request unpack_request(std::string_view bytes) {
  return unpack_any<Request>(Json::unpack(bytes).array());
}
Reply unpack_reply(std::string_view bytes) {
  return unpack_any<Reply>(Json::unpack(bytes).array());
}

}  // namespace message
}  // namespace kernelproof
