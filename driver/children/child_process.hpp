// Runs this program again as a child, under a time limit. A fresh execution, because a fork after
// OpenMP or CUDA has started can hang.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "driver/children/mailbox.hpp"

namespace kernelproof {

/// Calls `on_tick` a few times a second. Returns how the child ended if that was not with status 0:
/// "crashed with ...", "hung ..." or "exited with ...". The child dies if this process does.
std::string run_child(const Mailbox& mailbox, double timeout_s,
                      const std::function<void()>& on_tick);

/// The parent's mailbox, if this process is such a child.
std::optional<Mailbox> inherited_mailbox();

}  // namespace kernelproof
