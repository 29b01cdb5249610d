#include "core/text/short_names.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kernelproof {
namespace {

std::string without_noise(std::string name) {
  for (const std::string_view noise :
       {"void ", "at::native::", "(anonymous namespace)::", "at::", "c10::", "std::"}) {
    for (std::size_t at = 0; (at = name.find(noise, at)) != std::string::npos;) {
      const bool within_word =
          at > 0 &&
          (std::isalnum(static_cast<unsigned char>(name[at - 1])) != 0 || name[at - 1] == '_');
      within_word ? void(++at) : void(name.erase(at, noise.size()));
    }
  }
  return name;
}

std::string cut_to(const std::string& name, std::size_t width) {
  if (name.size() <= width) return name;
  std::size_t end = width - 3;
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;
  return name.substr(0, end) + "...";
}

// Its beginning, and the place where it parts from the name that is most like it.
std::string telling_part(const std::string& name, const std::set<std::string>& alike,
                         std::size_t width) {
  constexpr std::size_t lead = 10;
  std::size_t common = 0;
  for (const std::string& other : alike) {
    if (other != name)
      common = std::max<std::size_t>(common, std::ranges::mismatch(name, other).in1 - name.begin());
  }
  if (common < width - 3) return cut_to(name, width);
  const std::size_t word = name.find_last_of("<(, :", common - 1) + 1;
  return cut_to(cut_to(name, width / 2) + name.substr(std::max(word, common - lead)), width);
}

}  // namespace

std::vector<std::string> short_names(const std::vector<std::string>& names, std::size_t width) {
  std::map<std::string, std::set<std::string>> alike;
  for (const std::string& name : names)
    alike[cut_to(without_noise(name), width)].insert(without_noise(name));
  std::map<std::string, std::string> owners;
  std::vector<std::string> shortened;
  for (const std::string& name : names) {
    const std::string plain = without_noise(name);
    const std::string part = telling_part(plain, alike.at(cut_to(plain, width)), width);
    std::string& text = shortened.emplace_back(part);
    for (int number = 2; owners.try_emplace(text, name).first->second != name; ++number)
      text = part + " #" + std::to_string(number);
  }
  return shortened;
}

}  // namespace kernelproof
