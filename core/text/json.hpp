// A JSON value whose objects keep their order. Parsing and printing are nlohmann::json's, kept
// behind this type because that header costs seconds in every file that includes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace kernelproof {

class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Value =
      std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, Array, Object>;

  static constexpr int max_depth = 64;

  // NOLINTBEGIN(google-explicit-constructor): values are written as literals
  Json();
  Json(bool value);
  Json(std::int64_t value);
  Json(int value) : Json(std::int64_t{value}) {}
  Json(std::size_t value) : Json(static_cast<std::int64_t>(value)) {}
  Json(double value);
  Json(std::string value);
  Json(const char* value) : Json(std::string(value)) {}
  Json(Array value);
  Json(Object value);
  // NOLINTEND(google-explicit-constructor)
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  /// Takes UTF-8, with or without a byte order mark. Throws InputError with the line and column. An
  /// integer past 64 bits becomes a double.
  static Json parse(std::string_view text);
  /// Strict JSON, indented, with a final newline. A non-finite number becomes null.
  std::string dump() const;
  /// The same on one line, for messages.
  std::string brief() const;
  /// As CBOR, for another process. Unlike text, it keeps infinities, and any bytes in a string.
  std::string pack() const;
  static Json unpack(std::string_view bytes);

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(value_);
  }
  const Value& value() const { return value_; }

  /// These throw InputError for another kind of value. `number` reads null as NaN.
  bool boolean() const;
  std::int64_t integer() const;
  double number() const;
  const std::string& text() const;
  const Array& array() const;
  const Object& object() const;
  /// Which of these strings it is.
  std::size_t place_among(std::span<const char* const> names) const;

  /// A member, or null if there is none.
  const Json* find(std::string_view key) const;
  /// A member. Throws InputError if there is none.
  const Json& at(std::string_view key) const;
  /// A member, which is added if need be. A null value becomes an object.
  Json& operator[](std::string_view key);

  bool operator==(const Json& other) const;

 private:
  template <class T>
  const T& expect(const char* kind) const;

  Value value_;
};

}  // namespace kernelproof
