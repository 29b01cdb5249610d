#include "core/text/json.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

using Library = nlohmann::ordered_json;

// Builds the value from the parser's events, so that nesting is limited before it costs stack.
class Builder {
 public:
  explicit Builder(std::string_view input) : input_(input) {}

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    if (value > INT64_MAX) return add(static_cast<double>(value));
    return add(static_cast<std::int64_t>(value));
  }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Library::binary_t& /*value*/) { return false; }
  bool key(std::string& name) {
    open_.back().members.emplace_back().first = std::move(name);
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const std::exception& /*error*/) const {
    if (bytes_read > input_.size()) throw InputError("invalid JSON: it ends too early");
    const std::string_view before = input_.substr(0, bytes_read - 1);
    const std::size_t column = bytes_read - (before.rfind('\n') + 1);
    const std::size_t shown = std::min<std::size_t>(column, 40);
    throw InputError(fmt::format("invalid JSON at line {}, column {}, the end of `{}`",
                                 std::ranges::count(before, '\n') + 1, column,
                                 printable(input_.substr(bytes_read - shown, shown))));
  }

  Json take() { return std::move(result_); }

 private:
  struct Container {
    bool is_object;
    Json::Object members;
    Json::Array items;
  };

  bool add(Json value) {
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (open_.back().is_object) {
      open_.back().members.back().second = std::move(value);
    } else {
      open_.back().items.push_back(std::move(value));
    }
    return true;
  }
  bool open(bool is_object) {
    if (open_.size() == Json::max_depth) {
      throw InputError(fmt::format("JSON nested deeper than the limit of {}", Json::max_depth));
    }
    open_.push_back({is_object, {}, {}});
    return true;
  }
  bool close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    return add(done.is_object ? Json(std::move(done.members)) : Json(std::move(done.items)));
  }

  std::string_view input_;
  std::vector<Container> open_;
  Json result_;
};

Library to_library(const Json& json) {
  return std::visit(
      []<class T>(const T& value) {
        Library result;
        if constexpr (std::is_same_v<T, Json::Array>) {
          result = Library::array();
          for (const Json& item : value) result.push_back(to_library(item));
        } else if constexpr (std::is_same_v<T, Json::Object>) {
          result = Library::object();
          // The object's own insertion would search all earlier keys, each time.
          auto& members =
              static_cast<Library::object_t::Container&>(result.get_ref<Library::object_t&>());
          members.reserve(value.size());
          for (const auto& [key, member] : value) members.emplace_back(key, to_library(member));
        } else {
          result = value;
        }
        return result;
      },
      json.value());
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : value_(value) {}
Json::Json(std::int64_t value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(Array value) : value_(std::move(value)) {}
Json::Json(Object value) : value_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::parse(std::string_view text) {
  text = utf8_text(text);
  Builder builder(text);
  Library::sax_parse(text, &builder);
  return builder.take();
}

std::string Json::pack() const {
  std::string bytes;
  Library::to_cbor(to_library(*this), bytes);
  return bytes;
}

Json Json::unpack(std::string_view bytes) {
  Builder builder(bytes);
  Library::sax_parse(bytes, &builder, Library::input_format_t::cbor);
  return builder.take();
}

std::string Json::dump() const {
  return to_library(*this).dump(2, ' ', false, Library::error_handler_t::replace) + "\n";
}

std::string Json::brief() const {
  return to_library(*this).dump(-1, ' ', false, Library::error_handler_t::replace);
}

template <class T>
const T& Json::expect(const char* kind) const {
  if (const T* value = std::get_if<T>(&value_)) return *value;
  throw InputError(fmt::format("expected {}, found {}", kind, printable(brief().substr(0, 60))));
}

bool Json::boolean() const { return expect<bool>("true or false"); }
std::int64_t Json::integer() const { return expect<std::int64_t>("an integer"); }
const std::string& Json::text() const { return expect<std::string>("a string"); }
const Json::Array& Json::array() const { return expect<Array>("an array"); }
const Json::Object& Json::object() const { return expect<Object>("an object"); }

std::size_t Json::place_among(std::span<const char* const> names) const {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (text() == names[i]) return i;
  }
  throw InputError(fmt::format("{} is not one of {}", brief(), fmt::join(names, ", ")));
}

double Json::number() const {
  if (is<std::nullptr_t>()) return std::numeric_limits<double>::quiet_NaN();
  return is<std::int64_t>() ? static_cast<double>(integer()) : expect<double>("a number");
}

const Json* Json::find(std::string_view key) const {
  for (const auto& [name, member] : object()) {
    if (name == key) return &member;
  }
  return nullptr;
}

const Json& Json::at(std::string_view key) const {
  if (const Json* member = find(key)) return *member;
  throw InputError(fmt::format("\"{}\" is missing", key));
}

Json& Json::operator[](std::string_view key) {
  if (is<std::nullptr_t>()) value_ = Object{};
  auto& members = std::get<Object>(value_);
  for (auto& [name, member] : members) {
    if (name == key) return member;
  }
  return members.emplace_back(key, Json()).second;
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

}  // namespace kernelproof
