#include "analysis/parity/layer_order.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "analysis/parity/dump.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Each number is preceded by its length, so that plain order does the rest.
std::string sortable(std::string_view text) {
  std::string key;
  while (!text.empty()) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::size_t zeros = std::min(text.find_first_not_of('0'), digits);
    key += digits == 0 ? std::string(1, text[0])
                       : fmt::format("{:05}{}", digits - zeros, text.substr(zeros, digits - zeros));
    text.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return key;
}

// Only names whose place is the same in all the models that use them.
int usual_place(const std::string& part) {
  constexpr int elsewhere = 4;
  static const std::map<std::string, int> places = [] {
    const std::array in_turn = {
        "embed embedding embeddings embed_tokens patch_embed tok_embeddings token_embd wte wpe",
        "ln_1 input_layernorm attn_norm attention_norm",
        "attn attention self_attn c_attn q_proj k_proj v_proj c_fc gate_proj up_proj encoder",
        "ln_2 post_attention_layernorm ffn_norm act act_fn",
        "",
        "o_proj out_proj c_proj down_proj ln_f",
        "lm_head logits"};
    std::map<std::string, int> all;
    for (int place = 0; place < std::ssize(in_turn); ++place) {
      for (const std::string& name : split(in_turn.at(place), ' ')) all[name] = place;
    }
    return all;
  }();
  const auto found = places.find(lower_case(part));
  return found != places.end() ? found->second : elsewhere;
}

template <class MakeKey>
void sort_by_key(std::vector<std::string>& names, MakeKey make_key) {
  std::multimap<decltype(make_key(names[0])), std::string> sorted;
  for (const std::string& name : names) sorted.emplace(make_key(name), name);
  std::ranges::transform(sorted, names.begin(), [](const auto& entry) { return entry.second; });
}

}  // namespace

void sort_by_layer(std::vector<std::string>& names) {
  sort_by_key(names, [](const std::string& name) {
    std::vector<std::pair<int, std::string>> key;
    for (const std::string& part : split(name_key(name), '.'))
      key.emplace_back(usual_place(part), sortable(part));
    key.emplace_back(INT32_MAX, name);  // After all its parts.
    return key;
  });
}

std::size_t sort_as_stated(std::vector<std::string>& names,
                           const std::vector<std::string>& stated) {
  std::map<std::string, std::size_t> plain;
  std::vector<std::pair<std::size_t, std::size_t>> patterns;  // Each one's place, and its group's.
  const auto stem = [&](std::size_t place) {
    return stated[place].substr(0, stated[place].find('*'));
  };
  for (std::size_t place = 0; place < stated.size(); ++place) {
    if (stem(place) == stated[place]) {
      plain.try_emplace(name_key(stated[place]), place);
      continue;
    }
    const bool follows =
        !patterns.empty() && patterns.back().first + 1 == place && stem(place - 1) == stem(place);
    patterns.emplace_back(place, follows ? patterns.back().second : place);
  }
  std::size_t unstated = 0;
  sort_by_key(names, [&](const std::string& name) {
    const std::string key = name_key(name);
    if (plain.contains(key)) return std::tuple(plain.at(key), std::string(), plain.at(key));
    for (const auto& [place, group] : patterns) {
      if (const auto captures = match_pattern(name_key(stated[place]), key))
        return std::tuple(group, sortable(split(captures->at(0), '.')[0]), place);
    }
    ++unstated;
    return std::tuple(stated.size(), std::string(), stated.size());
  });
  return names.size() - unstated;
}

}  // namespace kernelproof
