#include "analysis/outcome/findings.hpp"

#include <algorithm>
#include <array>

#include "core/text/text.hpp"

namespace kernelproof {

void Findings::add(const FindingKind& kind, const std::string& subject,
                   const std::string& message) {
  if (!known_.insert(fmt::format("{}\n{}\n{}", kind.name, subject, message)).second) return;
  const bool is_refused = strict_ && kind.fails_if_strict;
  all_.push_back({kind.name, is_refused ? Severity::failure : kind.severity, printable(subject),
                  printable(message)});
  if (is_refused && refused_.empty()) refused_ = finding_text(all_.back());
}

std::vector<RunFinding> Findings::of(const FindingKind& kind) const {
  std::vector<RunFinding> found;
  std::ranges::copy_if(all_, std::back_inserter(found),
                       [&](const RunFinding& each) { return each.kind == kind.name; });
  return found;
}

Severity Findings::outcome() const {
  return all_.empty() ? Severity::warning
                      : std::ranges::max(all_, {}, &RunFinding::severity).severity;
}

std::string Findings::complaint() const {
  if (outcome() >= Severity::error)
    return finding_text(*std::ranges::find(all_, outcome(), &RunFinding::severity));
  return refused_.empty() ? "" : "--strict does not allow this: " + refused_;
}

Json Findings::added_to(Json object) const {
  constexpr std::array severities = {"warning", "failure", "error", "unavailable"};
  Json::Array items;
  for (const RunFinding& each : all_) {
    items.emplace_back(
        Json::Object{{"kind", each.kind},
                     {"severity", severities.at(static_cast<std::size_t>(each.severity))},
                     {"subject", each.subject},
                     {"message", each.message}});
  }
  object["ok"] = ok();
  object["findings"] = std::move(items);
  return object;
}

std::string finding_text(const RunFinding& finding) {
  return finding.subject.empty() ? finding.message : finding.subject + ": " + finding.message;
}

}  // namespace kernelproof
