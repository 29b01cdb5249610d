// `encoder-<batch>x<frames>`: a speech-style encoder whose results must not depend on the batch.
#pragma once

#include <kernelproof/problem.hpp>

namespace kernelproof::encoder {

Problem encoder_problem();

}  // namespace kernelproof::encoder
