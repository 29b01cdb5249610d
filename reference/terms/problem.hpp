// `terms-<width>x<height>`: a segmentation network in split-precision convolutions.
#pragma once

#include <kernelproof/problem.hpp>

namespace kernelproof::terms {

Problem terms_problem();

}  // namespace kernelproof::terms
