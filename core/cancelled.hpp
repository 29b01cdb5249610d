#pragma once

namespace kernelproof {

/// The caller of a run wants it to end, from within a callback. It is no std::exception, so that
/// nothing takes it for the fault of a variant or a case.
struct Cancelled {};

}  // namespace kernelproof
