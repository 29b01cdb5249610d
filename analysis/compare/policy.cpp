#include "analysis/compare/policy.hpp"

#include <algorithm>
#include <utility>

#include <kernelproof/error.hpp>

#include "core/system/subprocess.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// The name that `to` makes of one that `from` matches; else empty.
std::string translated(const std::string& name, const std::string& from, const std::string& to) {
  const auto parts = match_pattern(from, name);
  if (!parts) return "";
  std::string result;
  for (std::size_t next = 0; const char letter : to)
    letter == '*' ? result += parts->at(next++) : result += letter;
  return result;
}

bool matches_any_name(const Policy& policy, const std::string& pattern, const std::string& name) {
  const auto matches_along = [&](auto first, const auto& end, auto from, auto to) {
    std::string current = name;
    for (; first != end && !match_pattern(pattern, current); ++first) {
      const std::string other = translated(current, *first.*from, *first.*to);
      if (!other.empty()) current = other;
    }
    return match_pattern(pattern, current).has_value();
  };
  using Rename = Policy::Rename;
  const std::vector<Rename>& all = policy.renames;
  return matches_along(all.begin(), all.end(), &Rename::from, &Rename::to) ||
         matches_along(all.rbegin(), all.rend(), &Rename::to, &Rename::from);
}

std::string bare_commit(const std::string& commit) {
  return lower_case(commit.ends_with("-dirty") ? commit.substr(0, commit.rfind('-')) : commit);
}

bool is_hash(const std::string& text) {
  return text.size() >= 4 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_same_commit(const std::string& one, const std::string& other) {
  return one == other ||
         (is_hash(one) && is_hash(other) && (one.starts_with(other) || other.starts_with(one)));
}

// git's exit status: 0 if the first is the second or an ancestor of it, 1 if not, and else unknown.
int ask_git(const Policy& policy, const std::string& first, const std::string& second) {
  const auto [answer, is_new] = policy.git_answers.try_emplace({first, second}, -1);
  if (!is_new || !is_hash(first) || !is_hash(second)) return answer->second;
  try {
    const Ending ending =
        run_program({{"git", "-C", policy.folder, "merge-base", "--is-ancestor", first, second}});
    return answer->second = ending.signal == 0 ? ending.status : -1;
  } catch (const InputError&) {  // There is no git.
    return -1;
  }
}

}  // namespace

double Policy::threshold_for(const std::string& name, double otherwise) const {
  std::size_t longest = 0;
  for (const Threshold& threshold : thresholds) {
    const auto stars = std::ranges::count(threshold.match, '*');
    const std::size_t length = stars > 0 ? threshold.match.size() - stars : SIZE_MAX;
    if (length < longest || !matches_any_name(*this, threshold.match, name)) continue;
    longest = length;
    otherwise = threshold.percent;
  }
  return otherwise;
}

std::map<std::string, std::string> Policy::renamed(const std::set<std::string>& names,
                                                   const std::set<std::string>& known) const {
  std::map<std::string, std::string> latest;
  for (const std::string& name : names) latest[name] = name;
  std::map<std::string, std::string> current = latest;  // It may be a name that no run has.
  std::set<std::string> taken = names;
  for (const Rename& rename : renames) {
    for (auto& [first, name] : current) {
      const std::string next = translated(name, rename.from, rename.to);
      if (next.empty() || !taken.insert(next).second) continue;
      name = next;
      if (known.contains(next)) taken.erase(std::exchange(latest[first], next));
    }
  }
  return latest;
}

const Policy::Accept* Policy::acceptance(const std::string& name, const std::string& commit_before,
                                         const std::string& commit_after,
                                         const std::set<const Accept*>& used) const {
  const auto found = std::ranges::find_if(accepts, [&](const Accept& accept) {
    const std::string own = bare_commit(accept.commit);
    return !used.contains(&accept) && matches_any_name(*this, accept.match, name) &&
           (own.empty() || is_same_commit(own, bare_commit(commit_after)) ||
            (ask_git(*this, own, bare_commit(commit_after)) == 0 &&
             ask_git(*this, own, bare_commit(commit_before)) == 1));
  });
  return found != accepts.end() ? &*found : nullptr;
}

std::vector<std::string> Policy::warnings(const std::set<std::string>& names) const {
  std::vector<std::string> found;
  const auto check = [&](const Policy& aliases, const std::string& place, const char* kind,
                         const std::string& pattern) {
    if (std::ranges::none_of(names,
                             [&](auto& name) { return matches_any_name(aliases, pattern, name); }))
      found.push_back(fmt::format("{}: the {} \"{}\" matches no benchmark", place, kind, pattern));
  };
  for (const Threshold& each : thresholds) check(*this, each.place, "threshold for", each.match);
  for (Policy earlier; const Rename& each : renames) {
    check(earlier, each.place, "rename from", each.from);
    check(Policy{.renames = {renames.begin() + std::ssize(earlier.renames) + 1, renames.end()}},
          each.place, "rename to", each.to);
    earlier.renames.push_back(each);
  }
  for (const Accept& each : accepts) {
    check(*this, each.place, "acceptance of", each.match);
    if (each.commit.empty())
      found.push_back(each.place +
                      ": this acceptance names no commit, so it hides later changes too");
  }
  return found;
}

}  // namespace kernelproof
