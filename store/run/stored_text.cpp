#include "store/run/stored_text.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// What can stand before a word, and after it. "fill<int>/64" is one word, and no path.
constexpr std::string_view word_openers = " \t\n\r\"'`([{<,;=:|";
constexpr std::string_view word_closers = " \t\n\r\"'`([{<,;=:|)]}>";

// `lead` is what its word has before its first slash.
std::string cleaned_word(const std::string& lead, const std::string& path) {
  std::vector<std::string> parts = split(path, '/');
  std::erase(parts, "");
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  const bool is_flag = lead.starts_with('-') && std::ranges::all_of(lead.substr(1), is_letter);
  const auto home =
      std::ranges::find_if(parts, [](auto& part) { return part == "home" || part == "Users"; });
  const bool is_rooted =
      lead.starts_with('~') || lead == ".." || ((lead.empty() || is_flag) && parts.size() > 1);
  if (parts.empty() || (!is_rooted && parts.end() - home < 2)) return lead + path;
  return (is_flag ? lead : "") + (parts.end() - home == 2 ? "~" : parts.back());
}

Json cleaned(const Json& value, const std::string& key, bool is_top) {
  static const std::set<std::string> names = {"name",          "variant",     "culprit",
                                              "byte_counters", "shared_name", "family"};
  if (is_top && (key == "settings" || key == "labels")) return value;
  if (value.is<std::string>()) return names.contains(key) ? value : without_paths(value.text());
  if (value.is<Json::Array>()) {
    Json::Array items;
    for (const Json& item : value.array()) items.push_back(cleaned(item, key, false));
    return items;
  }
  if (!value.is<Json::Object>()) return value;
  Json::Object members;
  for (const auto& [name, member] : value.object())
    members.emplace_back(name, cleaned(member, name, is_top && key.empty()));
  return members;
}

}  // namespace

std::string without_paths(std::string text) {
  // A home folder may lie anywhere, and have spaces in its name.
  const char* own = std::getenv("HOME");
  const std::string home = own != nullptr ? own : "";
  for (std::size_t at = 0; home.size() > 1 && (at = text.find(home, at)) != std::string::npos;
       ++at) {
    const char next = text[at + home.size()];
    if (next == 0 || next == '/' || next == '.' || word_closers.find(next) != std::string::npos)
      text.replace(at, home.size(), "/home/user");
  }
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find('/', done)) != std::string::npos;) {
    const std::size_t begin = done + text.substr(done, at - done).find_last_of(word_openers) + 1;
    std::size_t end = std::min(text.find_first_of(word_closers, at), text.size());
    if (begin == at && at > 0 &&
        (text[at - 1] == '"' || text[at - 1] == '\'')) {  // It may hold spaces.
      if (const std::size_t quote = text.find(text[at - 1], at); quote < text.find('\n', at))
        end = quote;
    }
    const std::string path = text.substr(at, end - at);
    result += text.substr(done, begin - done);
    const bool is_address = begin == at && result.ends_with(':') && !result.ends_with("file:") &&
                            path.starts_with("//") && !path.starts_with("///") &&
                            path.find("/home/") == std::string::npos &&
                            path.find("/Users/") == std::string::npos;
    result += is_address ? path : cleaned_word(text.substr(begin, at - begin), path);
    done = end;
  }
  return result + text.substr(done);
}

Json stored_form(const Json& record) { return cleaned(record, "", true); }

}  // namespace kernelproof
