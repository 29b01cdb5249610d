#include "trace/profiles/repeats.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace kernelproof {
namespace {

constexpr std::size_t key_length = 4;
constexpr int max_tries = 64;
constexpr std::uint32_t nowhere = UINT32_MAX;

bool is_enough(std::size_t length, std::size_t count) { return count >= (length >= 8 ? 2 : 3); }

class Finder {
 public:
  explicit Finder(const std::vector<std::uint32_t>& symbols)
      : symbols_(symbols), next_(symbols.size(), nowhere), taken_(symbols.size()) {
    // Chains each place to the next with the same first symbols. A collision only costs a try.
    std::vector<std::uint32_t> latest(std::min<std::size_t>(4 * symbols.size() + 1, 1'000'003),
                                      nowhere);
    for (std::size_t at = symbols.size(); at-- > 0;) {
      taken_[at] = symbols[at] == separator_symbol;
      if (at + key_length > symbols.size()) continue;
      std::uint64_t key = 0;
      for (std::size_t i = 0; i < key_length; ++i)
        key = (key ^ symbols[at + i]) * 0x9E3779B97F4A7C15U + 1;
      next_[at] =
          std::exchange(latest[(key >> 20) % latest.size()], static_cast<std::uint32_t>(at));
    }
  }

  std::vector<Repeat> find() {
    for (std::size_t at = 0; at < symbols_.size(); ++at) take_loop(at);
    for (std::size_t at = 0; at < symbols_.size(); ++at) take_scattered(at);
    std::vector<Repeat> repeats;
    for (auto& [sequence, starts] : found_) {
      if (is_enough(sequence.size(), starts.size()))
        repeats.push_back({sequence.size(), std::move(starts)});
    }
    return repeats;
  }

 private:
  // How far the free symbols from `first` and from the later `second` agree.
  std::size_t agreement(std::size_t first, std::size_t second, std::size_t limit) const {
    std::size_t length = 0;
    while (length < limit && second + length < symbols_.size() && !taken_[first + length] &&
           !taken_[second + length] && symbols_[first + length] == symbols_[second + length]) {
      ++length;
    }
    return length;
  }

  std::vector<std::uint32_t>& starts_of(std::size_t at, std::size_t length) {
    return found_[{symbols_.data() + at, symbols_.data() + at + length}];
  }

  void take(std::vector<std::uint32_t>& starts, std::size_t at, std::size_t length) {
    starts.push_back(static_cast<std::uint32_t>(at));
    for (std::size_t i = at; i < at + length; ++i) taken_[i] = true;
  }

  void take_loop(std::size_t at) {
    if (taken_[at]) return;
    std::size_t body = 0;
    std::size_t covered = 0;
    int tries = 0;
    for (std::size_t other = next_[at]; other != nowhere && tries++ < max_tries;
         other = next_[other]) {
      const std::size_t period = other - at;
      if (period < covered && period % body == 0) continue;
      // A match that fails is mostly seen at its far end, which spares going through it.
      if (agreement(other - 1, other - 1 + period, 1) == 0) continue;
      const std::size_t count = 1 + agreement(at, other, SIZE_MAX) / period;
      if (!is_enough(period, count) || count * period <= covered) continue;
      body = period;
      covered = count * period;
    }
    if (covered == 0) return;
    std::vector<std::uint32_t>& starts = starts_of(at, body);
    for (std::size_t start = at; start < at + covered; start += body) take(starts, start, body);
  }

  void take_scattered(std::size_t at) {
    if (taken_[at]) return;
    std::size_t length = 0;
    std::vector<std::size_t> places = {at};
    int misses = 0;
    for (std::size_t other = next_[at]; other != nowhere && misses < max_tries;
         other = next_[other]) {
      const std::size_t room = other - places.back();
      const std::size_t agreed = agreement(at, other, length > 0 ? std::min(length, room) : room);
      if (agreed < std::max(length, key_length)) {
        ++misses;
        continue;
      }
      length = agreed;
      misses = 0;
      places.push_back(other);
    }
    if (length == 0) return;
    std::vector<std::uint32_t>& starts = starts_of(at, length);
    for (const std::size_t place : places) take(starts, place, length);
  }

  const std::vector<std::uint32_t>& symbols_;
  std::vector<std::uint32_t> next_;
  std::vector<bool> taken_;
  std::map<std::vector<std::uint32_t>, std::vector<std::uint32_t>> found_;
};

}  // namespace

std::vector<Repeat> find_repeats(const std::vector<std::uint32_t>& symbols) {
  return Finder(symbols).find();
}

}  // namespace kernelproof
