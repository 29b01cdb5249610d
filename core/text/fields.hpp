// Converts records to and from Json by one list of their fields. A record type provides
//
//   void fields(auto&& field, Record& r) { field("key", r.member); ... }
//
// A key that is added to a released record is listed as `field("key", r.member, optional_key)`, and
// keeps the member's default where it is absent. An enumeration provides `enum_names(Enum)`.
// A vector of records that have a `name` becomes an object with those names as keys, in order.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "core/text/json.hpp"

namespace kernelproof {

struct OptionalKey {};
inline constexpr OptionalKey optional_key;
/// An optional key that is not written while its value is empty, absent or false.
struct RareKey {};
inline constexpr RareKey rare_key;

/// For a type that is stored as a single value: specialise with static `encode` and `decode`.
template <class T>
struct Codec;

template <>
struct Codec<std::optional<std::int64_t>> {
  static Json encode(std::optional<std::int64_t> count) { return count.value_or(0); }
  static std::optional<std::int64_t> decode(const Json& json) { return json.integer(); }
};

namespace detail {
template <class T>
concept HasCodec = requires(const Json& json) {
  Codec<T>::decode(json);
};
template <class T>
concept Map = requires {
  typename T::mapped_type;
};
template <class T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;
template <class T>
concept NamedList = List<T> && requires(T list) {
  list[0].name;
};
}  // namespace detail

template <class T>
Json to_json(const T& value) {
  if constexpr (detail::HasCodec<T>) {
    return Codec<T>::encode(value);
  } else if constexpr (std::is_enum_v<T>) {
    return enum_names(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (detail::List<T> && !detail::NamedList<T>) {
    Json::Array items;
    for (const auto& item : value) items.push_back(to_json(item));
    return items;
  } else {
    Json::Object members;
    if constexpr (detail::Map<T>) {
      for (const auto& [key, item] : value) members.emplace_back(key, to_json(item));
    } else if constexpr (detail::NamedList<T>) {
      for (const auto& item : value) members.emplace_back(item.name, to_json(item));
    } else {
      const auto write_field = [&]<class... Kind>(const char* key, const auto& item, Kind...) {
        if constexpr ((std::is_same_v<Kind, RareKey> || ...)) {
          if constexpr (requires { !item; }) {
            if (!item) return;
          } else if (item.empty()) {
            return;
          }
        }
        members.emplace_back(key, to_json(item));
      };
      fields(write_field, const_cast<T&>(value));
    }
    return members;
  }
}

/// Keys that are not listed are ignored. Throws InputError with the path.
template <class T>
T from_json(const Json& json) {
  T value{};
  const auto read = []<class Item>(const std::string& key, const Json& from, Item& item) {
    item = with_context(key, [&] { return from_json<Item>(from); });
  };
  if constexpr (detail::HasCodec<T>) {
    value = Codec<T>::decode(json);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(json.place_among(enum_names(value)));
  } else if constexpr (std::is_same_v<T, bool>) {
    value = json.boolean();
  } else if constexpr (std::is_integral_v<T>) {
    if (!std::in_range<T>(json.integer())) throw InputError(json.brief() + " is out of range");
    value = static_cast<T>(json.integer());
  } else if constexpr (std::is_floating_point_v<T>) {
    value = json.number();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = json.text();
  } else if constexpr (detail::Map<T>) {
    for (const auto& [key, member] : json.object()) read(key, member, value[key]);
  } else if constexpr (detail::NamedList<T>) {
    for (const auto& [key, member] : json.object()) {
      read(key, member, value.emplace_back());
      value.back().name = key;
    }
  } else if constexpr (detail::List<T>) {
    for (const Json& item : json.array()) value.push_back(from_json<typename T::value_type>(item));
  } else {
    const auto read_field = [&](const char* key, auto& item, auto... optional) {
      if (sizeof...(optional) == 0 || json.find(key) != nullptr) read(key, json.at(key), item);
    };
    fields(read_field, value);
  }
  return value;
}

}  // namespace kernelproof
