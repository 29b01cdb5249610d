// What profiles show, as tables and sentences, for the terminal and the page alike.
#pragma once

#include "trace/profiles/ranks.hpp"

namespace kernelproof {

struct Section {
  std::string title;                           ///< Empty for the opening one.
  std::vector<std::vector<std::string>> rows;  ///< The first is the header.
  std::string alignment;                       ///< An `l` or an `r` for each column.
  std::vector<std::string> sentences;
  std::vector<std::string> warnings;  ///< Without full stops.
};

std::vector<Section> profile_findings(const ProfileSummary& summary);
std::vector<Section> rank_findings(const std::vector<ProfileSummary>& ranks);
/// "rank 3", or else its file's name.
std::string rank_label(const ProfileSummary& summary);

/// The findings and a timeline of each profile, as one page that needs no network.
std::string profile_page(const std::vector<ProfileSummary>& profiles, bool are_ranks);

}  // namespace kernelproof
