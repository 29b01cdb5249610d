// The findings of profiles as text.
#pragma once

#include "analysis/profiles/findings.hpp"

namespace kernelproof {

std::string sections_text(const std::vector<Section>& sections);

}  // namespace kernelproof
