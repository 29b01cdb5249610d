#include "analysis/parity/rules.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/text/json.hpp"
#include "core/text/text.hpp"
#include "store/tensors/tensor_file.hpp"

namespace kernelproof {
namespace {

std::string plain_key(const std::string& key) {
  std::string plain = lower_case(trim(key));
  std::ranges::replace_if(
      plain, [](char c) { return c == '-' || c == ' '; }, '_');
  return plain;
}

double read_limit(const Json& json) {
  const double value =
      json.is<std::string>() ? parse_number(trim(json.text())).value_or(NAN) : json.number();
  if (std::isfinite(value) && value >= 0) return value;
  throw InputError("expected a number that is not negative, found " + json.brief());
}

}  // namespace

Criterion make_criterion(bool exact, double atol, double rtol, double min_psnr_db) {
  Criterion criterion{.exact = exact};
  if (atol >= 0 || rtol >= 0) criterion.tolerance = {std::fmax(atol, 0), std::fmax(rtol, 0)};
  if (min_psnr_db >= 0) criterion.min_psnr_db = min_psnr_db;
  if (int{exact} + int{criterion.tolerance.has_value()} + int{criterion.min_psnr_db.has_value()} >
      1) {
    throw InputError(
        "exactness, a tolerance and a PSNR each say when a tensor passes; give one of them");
  }
  return criterion;
}

Rules::Rules(const Path& path) {
  const auto read_rule = [&](const Json& json) {
    Rule rule;
    std::map<std::string, double> limits = {{"atol", NAN}, {"rtol", NAN}, {"min_psnr", NAN}};
    std::map<std::string, bool> flags = {{"exact", false}, {"skip", false}};
    for (const auto& member : json.object()) {
      const std::string key = plain_key(member.first);
      with_context(printable(key), [&] {
        if (key == "match") {
          rule.pattern = trim(member.second.text());
        } else if (limits.contains(key)) {
          limits[key] = read_limit(member.second);
        } else if (flags.contains(key)) {
          flags[key] = member.second.boolean();
        } else {
          throw InputError("a rule's keys are match, exact, atol, rtol, min_psnr and skip");
        }
      });
    }
    if (rule.pattern.empty()) throw InputError("it needs a pattern, as \"match\"");
    if (!flags["skip"])
      rule.criterion =
          make_criterion(flags["exact"], limits["atol"], limits["rtol"], limits["min_psnr"]);
    criteria_.push_back(rule);
  };
  with_context(path.string(), [&] {
    const Json file = Json::parse(read_text_file(path));
    for (const auto& [key, value] : file.object()) {
      if (plain_key(key) == "rules") {
        for (const Json& rule : value.array())
          with_context(fmt::format("rule {}", criteria_.size() + 1), [&] { read_rule(rule); });
      } else if (plain_key(key) == "order") {
        with_context("order", [&, &list = value] {
          for (const Json& name : list.array()) order_.emplace_back(trim(name.text()));
        });
      } else if (plain_key(key) == "dtypes") {
        for (const auto& [pattern, type] : value.object()) {
          with_byte_type({}, type.text());
          types_.push_back({std::string(trim(pattern)), {}, type.text()});
        }
      } else if (plain_key(key) == "names") {
        for (const auto& [pattern, actual] : value.object()) {
          names_.push_back({std::string(trim(pattern)), {}, std::string(trim(actual.text()))});
          if (std::ranges::count(pattern, '*') >= std::ranges::count(actual.text(), '*')) continue;
          throw InputError(
              fmt::format("names: {} has more stars than {}", actual.brief(), printable(pattern)));
        }
      } else {
        throw InputError(
            fmt::format("it has the key \"{}\", but may have only \"rules\", \"names\", \"dtypes\" "
                        "and \"order\"",
                        printable(key)));
      }
    }
  });
}

std::optional<Criterion> Rules::criterion(const std::string& name) const {
  for (const Rule& rule : criteria_) {
    if (!match_pattern(rule.pattern, name)) continue;
    rule.used = true;
    return rule.criterion;
  }
  return otherwise_;
}

std::string Rules::byte_type(const std::string& name) const {
  for (const Rule& rule : types_) {
    if (!match_pattern(rule.pattern, name)) continue;
    rule.used = true;
    return rule.actual;
  }
  return other_type_;
}

void Rules::set_byte_type(const std::string& type) {
  with_byte_type({}, type);
  other_type_ = type;
}

std::string Rules::actual_name(const std::string& name) const {
  for (const Rule& rule : names_) {
    const auto captures = match_pattern(rule.pattern, name);
    if (!captures) continue;
    rule.used = true;
    std::string actual;
    for (std::size_t star = 0; const char letter : rule.actual)
      actual += letter == '*' ? captures->at(star++) : std::string(1, letter);
    return actual;
  }
  return name;
}

std::vector<std::string> Rules::unused() const {
  std::vector<std::string> patterns;
  for (const auto* list : {&criteria_, &names_, &types_}) {
    for (const Rule& rule : *list) {
      if (!rule.used) patterns.push_back(rule.pattern);
    }
  }
  return patterns;
}

}  // namespace kernelproof
