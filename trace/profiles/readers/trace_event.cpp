#include "trace/profiles/readers/trace_event.hpp"

#include <array>
#include <charconv>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

[[noreturn]] void refuse(const TraceEvent& event, const char* key, const std::string& text,
                         const char* wanted) {
  event.json.fail(fmt::format(
      "the event \"{}\" has {} for \"{}\", which needs {}", printable(event.name.substr(0, 60)),
      text.empty() ? "nothing" : printable(text.substr(0, 40)), key, wanted));
}

// Unlike ==, this compiles to a comparison or two, and most of the time goes to these.
[[gnu::always_inline]] inline bool is_key(std::string_view key, const char* literal) {
  return key.size() == __builtin_strlen(literal) &&
         __builtin_memcmp(key.data(), literal, __builtin_strlen(literal)) == 0;
}

// "[[32,64],[]]", without building a tree.
void append_shapes(JsonScanner& json, std::string& text, std::string& scratch) {
  constexpr std::size_t longest = 400;
  if (text.size() > longest) return json.skip();
  if (json.peek() != '[') {
    json.scalar(scratch);
    text += scratch;
    return;
  }
  text += '[';
  json.items([&] {
    if (text.back() != '[' && text.size() <= longest) text += ',';
    append_shapes(json, text, scratch);
  });
  text += ']';
}

class EventFile {
 public:
  EventFile(const Path& path, ProfileBuilder& builder) : json_(path), event_{json_, builder} {}

  void read() {
    Profile& profile = event_.builder.profile;
    bool found = json_.peek() == '[';
    found ? json_.items([this] { read_event(); }) : json_.members([&](std::string_view key) {
      if (key == "distributedInfo" && json_.peek() == '{') return read_member("rank", rank_);
      if (key == "deviceProperties" && json_.peek() == '[')
        return json_.items([&] {
          json_.peek() == '{' ? read_member("name", profile.conditions["device"]) : json_.skip();
        });
      if (key != "traceEvents") return json_.skip();
      found = true;
      json_.items([this] { read_event(); });
    });
    json_.finish();
    if (!found)
      json_.fail(
          "it has no \"traceEvents\", so it is no PyTorch profile, nor one of JAX or ONNX Runtime");
    if (profile.format.empty() && has_events_)
      throw InputError(
          "its events are not understood: they are not those of PyTorch, JAX or ONNX Runtime. For "
          "rocprof, name rocprofv3's database or CSV");
    if (profile.format.empty()) profile.format = "PyTorch";
    profile.rank = parse_integer(rank_);
  }

 private:
  void read_member(std::string_view wanted, std::string& into) {
    json_.members([&](std::string_view key) { key == wanted ? json_.scalar(into) : json_.skip(); });
  }

  void read_event() {
    TraceEvent& e = event_;
    for (std::string* field : {&e.phase, &e.category, &e.name, &e.start, &e.duration, &e.process,
                               &e.thread, &e.device, &e.stream, &e.correlation, &e.graph, &e.shapes,
                               &e.collective, &e.operation, &e.label, &e.step})
      field->clear();
    e.detailed.reset();
    json_.members([&](std::string_view key) {
      if (is_key(key, "ph")) return json_.scalar(e.phase);
      if (is_key(key, "cat")) return json_.scalar(e.category);
      if (is_key(key, "name")) return read_name();
      if (is_key(key, "ts")) return json_.scalar(e.start);
      if (is_key(key, "dur")) return json_.scalar(e.duration);
      if (is_key(key, "pid")) return json_.scalar(e.process);
      if (is_key(key, "tid")) return json_.scalar(e.thread);
      if (is_key(key, "args") && json_.peek() == '{') return read_arguments();
      json_.skip();
    });
    const bool is_span =
        e.phase == "X" || (e.phase.empty() && !(e.category.empty() && e.start.empty()));
    if (!is_span && e.phase != "M") return;
    has_events_ |= is_span;
    const char* producer = is_span && take_onnx_runtime_event(e) ? "ONNX Runtime"
                           : is_span && pytorch_.take(e)         ? "PyTorch"
                           : xla_.take(e)                        ? "JAX"
                                                                 : nullptr;
    if (producer != nullptr && e.builder.profile.format.empty())
      e.builder.profile.format = producer;
  }

  // PyTorch writes a Python frame's name as it is, and that may be a whole program.
  void read_name() {
    static constexpr std::array<std::string_view, 7> keys = {"pid", "tid", "ph",  "cat",
                                                             "ts",  "dur", "args"};
    json_.text_with_bare_quotes(event_.name, {keys, !event_.start.empty()}, "\"ph");
  }

  void read_arguments() {
    TraceEvent& e = event_;
    json_.members([&](std::string_view key) {
      if (is_key(key, "device")) return json_.scalar(e.device);
      if (is_key(key, "stream")) return json_.scalar(e.stream);
      if (is_key(key, "correlation") || is_key(key, "correlation_id"))
        return json_.scalar(e.correlation);
      if (is_key(key, "graph id") || is_key(key, "cuda_graph_id")) return json_.scalar(e.graph);
      if (is_key(key, "Input Dims") || is_key(key, "Input dims"))
        return append_shapes(json_, e.shapes, scratch_);
      if (is_key(key, "Collective name")) return json_.scalar(e.collective);
      if (is_key(key, "op_name")) return json_.scalar(e.operation);
      if (is_key(key, "name")) return json_.scalar(e.label);
      if (is_key(key, "step_num")) return json_.scalar(e.step);
      if (is_key(key, "kernel_details")) e.detailed = WorkKind::kernel;
      if (is_key(key, "memcpy_details")) e.detailed = WorkKind::memcpy;
      if (is_key(key, "memset_details")) e.detailed = WorkKind::memset;
      json_.skip();
    });
  }

  JsonScanner json_;
  TraceEvent event_;
  PyTorchEvents pytorch_;
  XlaEvents xla_;
  std::string rank_;
  std::string scratch_;
  bool has_events_ = false;
};

}  // namespace

Span TraceEvent::span() const {
  const auto time_ns = [&](const char* key, const std::string& text) {
    const auto value = parse_time(text, 3);
    if (!value) refuse(*this, key, text, "a number of microseconds that does not overflow");
    return *value;
  };
  const std::int64_t start_ns = time_ns("ts", start);
  return builder.span(start_ns, start_ns + (duration.empty() ? 0 : time_ns("dur", duration)));
}

std::uint64_t TraceEvent::identifier(const char* key, const std::string& text) const {
  const std::size_t digits = text.size() - (text.ends_with(".0") ? 2 : 0);
  if (const auto value = parse_integer(std::string_view(text).substr(0, digits))) return *value;
  const bool hexadecimal = text.starts_with("0x");
  const char* end = text.data() + text.size();
  std::uint64_t value = 0;
  const auto parsed =
      std::from_chars(text.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
  if (parsed.ec != std::errc{} || parsed.ptr != end)
    refuse(*this, key, text, "an integer of 64 bits");
  return value;
}

std::uint64_t TraceEvent::correlation_id() const {
  return correlation.empty() ? no_correlation : identifier("correlation", correlation);
}

void read_trace_events(const Path& path, ProfileBuilder& builder) {
  EventFile(path, builder).read();
}

}  // namespace kernelproof
