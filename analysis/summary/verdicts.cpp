// What a run says, in words, for the terminal and the report alike.
#include <algorithm>

#include "analysis/summary/summary.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// How many times as fast, or as slow.
std::string factor_text(const Comparison& comparison) {
  const double ratio = comparison.ratio.median;
  return fmt::format("{:.2f}x", comparison.verdict == Verdict::slower ? 1 / ratio : ratio);
}

std::string joined_with_and(std::vector<std::string> items) {
  const std::string last = items.back();
  items.pop_back();
  return items.empty() ? last : list_text(items) + " and " + last;
}

std::string graph_sentence(const CaseSummary& summary) {
  std::vector<std::string> clauses;
  for (const Verdict verdict : {Verdict::faster, Verdict::slower, Verdict::same}) {
    std::vector<std::string> variants;
    for (const Comparison& comparison : summary.comparisons) {
      if (comparison.question != Question::graph_replay || comparison.verdict != verdict) continue;
      variants.push_back(comparison.candidate->variant);
      if (verdict != Verdict::same)
        variants.back() += fmt::format(" ({})", factor_text(comparison));
    }
    if (variants.empty()) continue;
    const char* outcome = verdict == Verdict::faster   ? "paid"
                          : verdict == Verdict::slower ? "was slower"
                                                       : "was within the noise";
    clauses.push_back(fmt::format("{} for {}", outcome, joined_with_and(variants)));
  }
  return clauses.empty() ? "" : fmt::format("Graph replay {}.", fmt::join(clauses, "; it "));
}

// One for each variant: of its graph twin if that has one, since launch gaps weigh least there.
std::vector<const Comparison*> by_variant(const CaseSummary& summary, Question question) {
  std::vector<const Comparison*> chosen;
  for (const Comparison& comparison : summary.comparisons) {
    if (comparison.question != question) continue;
    if (!chosen.empty() && chosen.back()->candidate->variant == comparison.candidate->variant) {
      chosen.pop_back();
    }
    chosen.push_back(&comparison);
  }
  return chosen;
}

std::string standing(const Comparison& comparison) {
  if (comparison.verdict == Verdict::same) return "within the noise";
  return factor_text(comparison) +
         (comparison.verdict == Verdict::faster ? " as fast" : " as slow");
}

std::string technique_sentence(const Comparison& comparison) {
  const TwinRecord& candidate = *comparison.candidate;
  const char* outcome = comparison.verdict == Verdict::faster ? "paid" : "did not pay";
  return fmt::format("{} {}: {} is {} {} {}.",
                     candidate.technique.empty() ? "The change" : candidate.technique, outcome,
                     candidate.variant, standing(comparison),
                     comparison.verdict == Verdict::same ? "of" : "as", comparison.base->variant);
}

}  // namespace

std::vector<std::string> verdict_sentences(const CaseSummary& summary) {
  if (std::ranges::count(summary.comparisons, Verdict::too_few_rounds, &Comparison::verdict) > 0) {
    return {"Too few rounds to tell a difference from the noise: that takes at least 6."};
  }
  std::vector<std::string> sentences = {graph_sentence(summary)};
  for (const Comparison* comparison : by_variant(summary, Question::technique)) {
    sentences.push_back(technique_sentence(*comparison));
  }
  const auto versus = by_variant(summary, Question::versus);
  std::vector<std::string> standings;
  standings.reserve(versus.size());
  for (const Comparison* comparison : versus) {
    standings.push_back(
        fmt::format("{} is {}", comparison->candidate->variant, standing(*comparison)));
  }
  if (!versus.empty()) {
    sentences.push_back(
        fmt::format("Against {}, {}.", versus[0]->base->variant, joined_with_and(standings)));
  }
  std::erase(sentences, "");
  return sentences;
}

std::vector<std::string> case_notes(const CaseSummary& summary) {
  std::vector<std::string> notes = summary.record->notes;
  notes.insert(notes.end(), summary.warnings.begin(), summary.warnings.end());
  for (const TwinRecord& twin : summary.record->twins) {
    if (twin.deterministic || twin.mode != Mode::stream) continue;
    notes.push_back(twin.variant +
                    " is declared non-deterministic, so its twins' bits were not compared");
  }
  return notes;
}

std::string device_text(const DeviceInfo& device) {
  std::vector<std::string> parts = {device.name};
  if (device.threads > 0) {
    parts.push_back(fmt::format("{} thread{}", device.threads, device.threads == 1 ? "" : "s"));
  } else if (device.sms > 0) {
    parts.push_back(fmt::format("{} SMs", device.sms));
  }
  if (device.details.contains("simd")) parts.push_back(device.details.at("simd"));
  if (device.memory_bytes > 0) parts.push_back(bytes_text(device.memory_bytes));
  if (device.cache_bytes > 0) parts.push_back(bytes_text(device.cache_bytes) + " cache");
  if (device.simulated) parts.emplace_back("simulated: true, so its times are not a GPU's");
  if (device.software) parts.emplace_back("a software device, so its times are not a GPU's");
  return list_text(parts);
}

bool is_other_device(const DeviceInfo& of_case, const DeviceInfo& of_run) {
  return device_text(of_case) != device_text(of_run);
}

}  // namespace kernelproof
