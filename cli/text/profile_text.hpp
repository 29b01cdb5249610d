// An application's profile as text.
#pragma once

#include <string>

#include "trace/profiles/profile_summary.hpp"

namespace kernelproof {

std::string profile_text(const ProfileSummary& summary);

}  // namespace kernelproof
