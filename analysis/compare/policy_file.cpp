// A policy from TOML. Only this file sees toml++, whose header is slow to compile.
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include <kernelproof/error.hpp>

#include "analysis/compare/policy.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::string place_of(const toml::source_region& source) {
  return printable(fmt::format("{}:{}", *source.path, source.begin.line));
}

[[noreturn]] void refuse(const toml::source_region& source, const std::string& message) {
  throw InputError(printable(place_of(source) + ": " + message));
}

// One table of a policy, by its keys in lower case.
class Entry {
 public:
  Entry(const toml::table& table, std::string kind, const std::vector<std::string>& keys)
      : table_(table), kind_(std::move(kind)) {
    for (const auto& [given, value] : table) {
      const std::string key = lower_case(given.str());
      if (std::ranges::count(keys, key) == 0)
        refuse(given.source(), fmt::format("[[{}]] has no key \"{}\"; its keys are {}", kind_,
                                           given.str(), list_text(keys)));
      if (!values_.emplace(key, &value).second) refuse(given.source(), key + " is given twice");
    }
  }

  std::string place() const { return place_of(table_.source()); }
  bool has(const std::string& key) const { return values_.contains(key); }

  std::string text(const std::string& key) const {
    const std::optional<std::string> value = at(key).value_exact<std::string>();
    if (!value || trim(*value).empty())
      refuse(at(key).source(), key + " must be text in quotes, and not empty");
    return std::string(trim(*value));
  }

  double percent() const {
    const double value = at("percent").is_number() ? at("percent").value_or<double>(NAN) : NAN;
    if (!(value >= 0 && std::isfinite(value)))
      refuse(at("percent").source(), "percent must be a number from 0 up, without quotes");
    return value;
  }

 private:
  const toml::node& at(const std::string& key) const {
    if (!has(key)) refuse(table_.source(), fmt::format("this [[{}]] needs the key {}", kind_, key));
    return *values_.at(key);
  }

  const toml::table& table_;
  std::string kind_;
  std::map<std::string, const toml::node*> values_;
};

void add_entry(Policy& policy, const std::string& kind, const toml::node& node) {
  if (kind != "threshold" && kind != "rename" && kind != "accept")
    refuse(node.source(), fmt::format("\"{}\" is unknown; a policy has [[threshold]], [[rename]] "
                                      "and [[accept]]",
                                      kind));
  if (!node.is_table()) refuse(node.source(), fmt::format("write it as a table, [[{}]]", kind));
  if (kind == "threshold") {
    const Entry entry(*node.as_table(), kind, {"match", "percent"});
    policy.thresholds.push_back({entry.place(), entry.text("match"), entry.percent()});
  } else if (kind == "rename") {
    const Entry entry(*node.as_table(), kind, {"from", "to"});
    if (std::ranges::count(entry.text("from"), '*') != std::ranges::count(entry.text("to"), '*'))
      refuse(node.source(), "from and to must have the same number of *");
    policy.renames.push_back({entry.place(), entry.text("from"), entry.text("to")});
  } else {
    const Entry entry(*node.as_table(), kind, {"match", "commit", "why"});
    policy.accepts.push_back({entry.place(), entry.text("match"),
                              entry.has("commit") ? entry.text("commit") : "", entry.text("why")});
  }
}

}  // namespace

Policy read_policy(const Path& path) {
  const std::string text = with_context(path.string(), [&] { return read_text_file(path); });
  Policy policy{absolute(path).parent_path()};
  try {
    for (const toml::table document = toml::parse(text, path.string());
         const auto& [key, node] : document) {
      if (!node.is_array()) add_entry(policy, lower_case(key.str()), node);
      if (!node.is_array()) continue;
      for (const toml::node& item : *node.as_array())
        add_entry(policy, lower_case(key.str()), item);
    }
  } catch (const toml::parse_error& error) {
    refuse(error.source(), fmt::format("this is not TOML: {}", error.description()));
  }
  return policy;
}

}  // namespace kernelproof
