// The CSV of Nsight Compute. Its details page has a row for each metric of a launch, and its raw
// page a row for each launch, below a row of units.
#include <kernelproof/error.hpp>

#include "core/text/csv.hpp"
#include "core/text/text.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {
namespace {

// It writes numbers in the user's locale, with separators between the thousands.
class Durations {
 public:
  /// Empty for a launch that it could not time.
  std::optional<std::int64_t> nanoseconds(const std::string& text, const std::string& unit) {
    static const std::map<std::string, int> shifts = {
        {"ns", 0}, {"nsecond", 0}, {"us", 3}, {"usecond", 3},
        {"ms", 6}, {"msecond", 6}, {"s", 9},  {"second", 9}};
    if (text.find_first_of("0123456789") == std::string::npos) return std::nullopt;
    const auto shift = shifts.find(lower_case(unit));
    if (shift == shifts.end())
      throw InputError(fmt::format("the duration's unit, \"{}\", is unknown", printable(unit)));
    const auto time_ns = parse_time(plain_number(text, shift->second == 0), shift->second);
    if (time_ns && *time_ns >= 0) return time_ns;
    throw InputError(fmt::format("the duration \"{}\" is no time", printable(text.substr(0, 40))));
  }

 private:
  // Other units always have decimals, but nanoseconds are whole: three digits there are a group.
  std::string plain_number(std::string text, bool is_whole) {
    std::erase_if(text, [](unsigned char c) { return c == ' ' || c == '\'' || c >= 0x80; });
    std::size_t point = text.find_last_of(".,");
    if (point == std::string::npos) return text;
    const char sign = text[point];
    if (text.find(sign) < point || (is_whole && text.size() - point == 4)) point = text.size();
    const char decimal_sign = point < text.size() ? sign : sign == '.' ? ',' : '.';
    std::string number;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const bool ends_group = i < point && (text[i] == '.' || text[i] == ',') &&
                              std::min(text.find_first_of(".,", i + 1), text.size()) - i >= 3;
      if (!ends_group) number += i == point ? '.' : text[i] == '.' ? '?' : text[i];
    }
    if (std::exchange(decimal_sign_, decimal_sign) == (decimal_sign == '.' ? ',' : '.') ||
        text.find_first_of("eE") != std::string::npos) {
      throw InputError(
          fmt::format("the duration \"{}\" is not written like those above it, or lacks digits; "
                      "use the file as ncu wrote it",
                      printable(text.substr(0, 40))));
    }
    return number;
  }

  char decimal_sign_ = 0;
};

class LaunchTable {
 public:
  enum Column { id, kernel, process, capability, metric, unit, value, duration, device };

  explicit LaunchTable(ProfileBuilder& builder) : builder_(builder) {}

  void read(std::string_view text) {
    read_text_csv(text,
                  {{{"id"}},
                   {{"kernel_name"}},
                   {{"process_id"}, false},
                   {{"cc"}, false},
                   {{"metric_name"}, false},
                   {{"metric_unit"}, false},
                   {{"metric_value"}, false},
                   {{"gpu__time_duration.sum"}, false},
                   {{"device__attribute_display_name"}, false}},
                  [this](const std::vector<std::string>& row) { add(row); });
    Profile& profile = builder_.profile;
    std::int64_t now_ns = 1;  // Work at 0 is work without times.
    for (const auto& [name, time_ns] : launches_) {
      if (time_ns > max_profile_time_ns - now_ns) throw InputError("its durations overflow");
      const Span span = time_ns ? Span{now_ns, now_ns + *time_ns} : Span{0, 0};
      profile.work.push_back({span, no_correlation, name, builder_.lane(0, 0)});
      now_ns += time_ns.value_or(0);
    }
    if (now_ns > 1) return;
    throw InputError(
        "no launch has a duration; record with `ncu --csv --metrics gpu__time_duration.sum`");
  }

 private:
  struct Launch {
    std::uint32_t name = 0;
    std::optional<std::int64_t> time_ns;
  };

  void add(const std::vector<std::string>& row) {
    // Several outputs in one file each count their launches from 0.
    if (lower_case(row[id]) == "id") return places_.clear();
    if (row[id].empty() && row[kernel].empty()) {
      if (!row[duration].empty()) raw_unit_ = row[duration];
      return;
    }
    // It may be a line of the log, of the program's output, or of a table within a section.
    if (row[id].find_first_of("0123456789") != 0 ||
        (row[metric] + row[duration] + row[capability]).empty())
      return;
    if (row[kernel].empty()) throw InputError("the launch has no kernel name");
    Profile& profile = builder_.profile;
    const auto [place, is_new] =
        places_.try_emplace({row[process], row[id], row[kernel]}, launches_.size());
    if (is_new) {
      launches_.push_back({profile.names.add(row[kernel]), {}});
      std::string version = row[capability];  // A spreadsheet makes "9" of "9.0".
      std::ranges::replace(version, ',', '.');
      if (const auto number = parse_number(version))
        profile.conditions["compute capability"] = fmt::format("{:.1f}", *number);
      if (!row[device].empty()) profile.conditions["device"] = row[device];
    }
    std::optional<std::int64_t>& time_ns = launches_[place->second].time_ns;
    const std::string name = lower_case(row[metric]);
    if (!row[duration].empty()) {
      time_ns = durations_.nanoseconds(row[duration], raw_unit_);
    } else if (name == "duration" || name.find("gpu__time_duration.") != std::string::npos) {
      time_ns = durations_.nanoseconds(row[value], row[unit]);
    }
  }

  ProfileBuilder& builder_;
  Durations durations_;
  std::string raw_unit_;
  std::map<std::array<std::string, 3>, std::size_t> places_;
  std::vector<Launch> launches_;
};

}  // namespace

void read_nsight_compute(const Path& path, ProfileBuilder& builder) {
  Profile& profile = builder.profile;
  profile.format = "Nsight Compute";
  profile.has_timeline = false;
  const std::string text = read_text_file(path, max_table_bytes);
  if (const std::size_t at = text.find("==ERROR=="); at != std::string::npos) {
    profile.warnings.push_back(
        "Nsight Compute reported an error, so launches may be missing: " +
        printable(trim(text.substr(at + 9, text.find_first_of("\r\n", at) - at - 9))));
  }
  LaunchTable(builder).read(text);
}

}  // namespace kernelproof
