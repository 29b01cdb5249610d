// PyTorch's profiles, in the Trace Event format: old and new, CUDA and ROCm.
#include <algorithm>
#include <charconv>
#include <optional>

#include "core/text/json_scanner.hpp"
#include "core/text/text.hpp"
#include "trace/profiles/profile.hpp"

namespace kernelproof {
namespace {

// Digit by digit, since a double resolves only a quarter of a microsecond at today's dates.
std::optional<std::int64_t> parse_microseconds(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  std::int64_t shift = 3;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const auto exponent = parse_integer(text.substr(e + (text.substr(e + 1, 1) == "+" ? 2 : 1)));
    if (!exponent || *exponent > 400 || *exponent < -400) return std::nullopt;
    shift += *exponent;
    text = text.substr(0, e);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  if (point == 0) return std::nullopt;
  std::int64_t whole_digits = static_cast<std::int64_t>(point) + shift;  // Of the nanoseconds.
  std::int64_t ns = 0;
  for (std::size_t i = 0; i < text.size() || whole_digits > 0; ++i) {
    if (i == point) continue;
    const int digit = i < text.size() ? text[i] - '0' : 0;
    if (digit < 0 || digit > 9) return std::nullopt;
    if (whole_digits > 0 && ns > max_profile_time_ns / 10 - 1) return std::nullopt;
    if (whole_digits > 0) ns = 10 * ns + digit;
    if (whole_digits-- == 0 && digit >= 5) ++ns;
  }
  return negative ? -ns : ns;
}

enum class Category { kernel, memcpy, memset, call, annotation, host, other };

Category category_of(const std::string& text) {
  const std::string name = lower_case(trim(text));
  if (name == "kernel") return Category::kernel;
  if (name == "memcpy" || name == "gpu_memcpy") return Category::memcpy;
  if (name == "memset" || name == "gpu_memset") return Category::memset;
  if (name == "runtime" || name == "cuda_runtime" || name == "cuda_driver") return Category::call;
  if (name == "user_annotation") return Category::annotation;
  return name.starts_with("gpu_") || name == "cuda_sync" ? Category::other : Category::host;
}

class KinetoReader {
 public:
  KinetoReader(const Path& path, ProfileBuilder& builder) : json_(path), builder_(builder) {}

  void read() {
    bool found = json_.peek() == '[';
    if (found) {
      json_.items([this] { read_event(); });
    } else {
      json_.members([&](std::string_view key) {
        if (key != "traceEvents") return json_.skip();
        found = true;
        json_.items([this] { read_event(); });
      });
    }
    json_.finish();
    if (!found) json_.fail("it has no \"traceEvents\", so it is no PyTorch profile");
  }

 private:
  // Fields stay text until the event turns out to be wanted, so that the others' cannot be wrong.
  void read_event() {
    for (std::string* field : {&phase_, &category_, &name_, &start_, &duration_, &process_,
                               &thread_, &device_, &stream_, &correlation_, &graph_}) {
      field->clear();
    }
    json_.members([this](std::string_view key) {
      if (key == "ph") return json_.scalar(phase_);
      if (key == "cat") return json_.scalar(category_);
      if (key == "name") return json_.scalar(name_);
      if (key == "ts") return json_.scalar(start_);
      if (key == "dur") return json_.scalar(duration_);
      if (key == "pid") return json_.scalar(process_);
      if (key == "tid") return json_.scalar(thread_);
      if (key == "args" && json_.peek() == '{') return read_arguments();
      json_.skip();
    });
    if (phase_ != "X" && !phase_.empty()) return;
    switch (const Category category = category_of(category_)) {
      case Category::kernel: return add_work(WorkKind::kernel);
      case Category::memcpy: return add_work(WorkKind::memcpy);
      case Category::memset: return add_work(WorkKind::memset);
      case Category::call: return add_call();
      default:
        if (category == Category::other || !builder_.wants_ranges()) return;
        builder_.add_annotation(
            name_, category == Category::annotation || name_.starts_with("ProfilerStep"),
            [this] { return span(); });
    }
  }

  void read_arguments() {
    json_.members([this](std::string_view key) {
      if (key == "device") return json_.scalar(device_);
      if (key == "stream") return json_.scalar(stream_);
      if (key == "correlation") return json_.scalar(correlation_);
      if (key == "graph id") return json_.scalar(graph_);
      json_.skip();
    });
  }

  [[noreturn]] void refuse(const char* key, const std::string& text, const char* wanted) const {
    json_.fail(fmt::format("the event \"{}\" has {} for \"{}\", which needs {}",
                           printable(name_.substr(0, 60)),
                           text.empty() ? "nothing" : printable(text.substr(0, 40)), key, wanted));
  }

  std::int64_t time_ns(const char* key, const std::string& text) const {
    const auto value = parse_microseconds(text);
    if (!value) refuse(key, text, "a number of microseconds that does not overflow");
    return *value;
  }

  Span span() {
    const std::int64_t start_ns = time_ns("ts", start_);
    return builder_.span(start_ns, start_ns + (duration_.empty() ? 0 : time_ns("dur", duration_)));
  }

  // Without the argument, the event's own lane names it, as in "stream 7".
  std::int64_t place(const char* key, const std::string& argument, std::string_view lane) const {
    if (argument.empty()) return parse_integer(lane.substr(lane.rfind(' ') + 1)).value_or(0);
    return static_cast<std::int64_t>(identifier(key, argument));
  }

  std::uint64_t identifier(const char* key, const std::string& text) const {
    const std::size_t digits = text.size() - (text.ends_with(".0") ? 2 : 0);
    if (const auto value = parse_integer(std::string_view(text).substr(0, digits))) return *value;
    const bool hexadecimal = text.starts_with("0x");
    const char* end = text.data() + text.size();
    std::uint64_t value = 0;
    const auto parsed =
        std::from_chars(text.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
    if (parsed.ec != std::errc{} || parsed.ptr != end) refuse(key, text, "an integer of 64 bits");
    return value;
  }

  std::uint64_t correlation() const {
    return correlation_.empty() ? no_correlation : identifier("correlation", correlation_);
  }

  void add_work(WorkKind kind) {
    Profile& profile = builder_.profile;
    profile.work.push_back(
        {span(), correlation(), profile.names.add(name_),
         builder_.lane(place("device", device_, process_), place("stream", stream_, thread_)),
         no_call, kind, !graph_.empty() && graph_ != "0",
         kind == WorkKind::memcpy && name_.find("Pageable") != std::string::npos});
  }

  void add_call() {
    Profile& profile = builder_.profile;
    profile.calls.push_back({span(), correlation(), profile.names.add(name_),
                             profile.threads.add(process_ + "/" + thread_)});
  }

  JsonScanner json_;
  ProfileBuilder& builder_;
  std::string phase_, category_, name_, start_, duration_, process_, thread_;
  std::string device_, stream_, correlation_, graph_;
};

}  // namespace

void read_kineto(const Path& path, ProfileBuilder& builder) {
  builder.profile.format = "PyTorch";
  KinetoReader(path, builder).read();
}

}  // namespace kernelproof
