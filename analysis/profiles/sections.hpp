// What profiles show, as tables and sentences, for the terminal and the page alike.
#pragma once

#include "analysis/document/document.hpp"
#include "trace/profiles/ranks.hpp"

namespace kernelproof {

/// One or two sentences.
std::string main_finding(const ProfileSummary& summary);
/// The first opens the page, and has the warnings.
std::vector<Document> profile_sections(const ProfileSummary& summary);
Document ranks_section(const std::vector<ProfileSummary>& ranks);
/// Each behind its file's name, if there are several.
std::vector<std::string> profile_warnings(const std::vector<ProfileSummary>& profiles);
/// "rank 3", or else its file's name.
std::string rank_label(const ProfileSummary& summary);

/// The findings and a timeline of each profile, as one page that needs no network.
std::string profile_page(const std::string& title, const std::vector<ProfileSummary>& profiles,
                         bool are_ranks);

}  // namespace kernelproof
