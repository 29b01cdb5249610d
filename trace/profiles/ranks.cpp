#include "trace/profiles/ranks.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"

namespace kernelproof {
namespace {

constexpr double least_lag_share = 0.05;

ProfileSummary with_rank_from_name(ProfileSummary summary) {
  const std::size_t word = lower_case(summary.file).rfind("rank");  // "rank3", "rank-3" or "rank_3"
  if (summary.rank || word == std::string::npos) return summary;
  std::string_view rest = std::string_view(summary.file).substr(word + 4);
  rest.remove_prefix(rest.starts_with('-') || rest.starts_with('_') ? 1 : 0);
  summary.rank = parse_integer(rest.substr(0, rest.find_first_not_of("0123456789")));
  return summary;
}

}  // namespace

std::vector<Path> profiles_in(const Path& folder) {
  std::vector<Path> files;
  std::set<std::string> unread;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name == "run.json" || name == "manifest.json" || name == "metadata.jsonl") return {};
    if (name.starts_with('.') || !entry.is_regular_file(ignored)) continue;
    const FileType type = with_context(entry.path(), [&] { return identify(entry); });
    // A trace that is cut short or damaged must be refused, and not passed over.
    const bool is_damaged =
        (name.ends_with(".json") || name.ends_with(".json.gz")) &&
        (type.format == FileFormat::broken_json || entry.file_size(ignored) == 0);
    if (is_damaged || name.find("trace.json") != std::string::npos || type.has_timeline()) {
      files.push_back(entry.path());
    } else if (type.content == Content::profile) {
      unread.emplace(entry.path().string() + ": " + type.refusal(Content::profile));
    }
  }
  if (files.empty() && !unread.empty()) throw InputError(*unread.begin());
  std::ranges::sort(files);
  return files;
}

std::vector<ProfileSummary> summarize_ranks(
    const std::vector<Path>& files, const std::string& range,
    const std::vector<std::string>& communication_patterns) {
  constexpr std::size_t most_threads = 8;  // Each holds a whole profile.
  std::vector<ProfileSummary> ranks(files.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> readers(
      std::min({files.size(), most_threads,
                std::size_t{std::max(std::thread::hardware_concurrency(), 1U)}}));
  for (std::future<void>& reader : readers) {
    reader = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < files.size(); i = next++)
        ranks[i] = with_rank_from_name(
            summarize_profile(read_profile(files[i], range), communication_patterns));
    });
  }
  for (std::future<void>& reader : readers) reader.get();
  std::ranges::stable_sort(
      ranks, {}, [](const ProfileSummary& summary) { return summary.rank.value_or(INT64_MAX); });
  return ranks;
}

// A collective ends on all ranks at once, so the one that comes last spends the least time in them.
// That needs no common clock.
Straggler find_straggler(const std::vector<ProfileSummary>& ranks) {
  using Basis = Straggler::Basis;
  std::set<std::int64_t> numbers;
  for (const ProfileSummary& summary : ranks) {
    if (summary.damage.lost_work() || summary.devices.empty()) return {Basis::damaged};
    if (ranks.size() < 2 || (summary.rank && !numbers.insert(*summary.rank).second))
      return {Basis::not_ranks};
  }
  const bool has_collectives = std::ranges::all_of(
      ranks, [](auto& summary) { return summary.time_us(Activity::communication) > 0; });
  std::vector<double> lateness_us;
  for (const ProfileSummary& summary : ranks)
    lateness_us.push_back(has_collectives ? -summary.time_us(Activity::communication)
                                          : summary.busy_us);
  const auto latest = std::ranges::max_element(lateness_us);
  Straggler found{has_collectives ? Basis::waited_for : Basis::busiest,
                  static_cast<std::size_t>(latest - lateness_us.begin()), *latest};
  lateness_us.erase(latest);
  found.lag_us -= quantiles(lateness_us).median;
  return found.lag_us > least_lag_share * ranks[found.index].busy_us ? found
                                                                     : Straggler{Basis::level};
}

Json ranks_json(const std::vector<ProfileSummary>& ranks) {
  Json::Array profiles;
  for (const ProfileSummary& summary : ranks) profiles.push_back(profile_json(summary));
  Json straggler;
  if (const Straggler found = find_straggler(ranks); found.is_named()) {
    straggler = Json::Object{
        {"file", ranks[found.index].file},
        {"rank", profiles[found.index].at("rank")},
        {"lag_us", found.lag_us},
        {"basis", found.basis == Straggler::Basis::busiest ? "busy_time" : "collectives"}};
  }
  return Json::Object{{"profiles", std::move(profiles)}, {"straggler", straggler}};
}

}  // namespace kernelproof
