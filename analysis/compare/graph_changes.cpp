// What differs between two captures of a variant.
#include <set>

#include "analysis/compare/compare.hpp"
#include "analysis/graphs/graphs.hpp"
#include "core/text/short_names.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t most_graph_changes = 6;

// All the launches of one kernel, with the most that any of them takes.
struct KernelUse {
  KernelLaunch most;
  std::set<std::string> shapes;
};

std::map<std::string, KernelUse> uses_of(const GraphRecord& graph) {
  std::map<std::string, KernelUse> uses;
  for (const KernelLaunch& kernel : graph.kernels) {
    KernelUse& use = uses[kernel.name];
    use.most.nodes += kernel.nodes;
    for (const auto size :
         {&KernelLaunch::registers, &KernelLaunch::shared_bytes, &KernelLaunch::local_bytes})
      use.most.*size = std::max(use.most.*size, kernel.*size);
    use.shapes.insert(launch_text(kernel));
  }
  return uses;
}

void add_kernel_changes(std::vector<std::string>& found, const std::string& name,
                        const KernelUse& base, const KernelUse& now) {
  const auto say = [&](std::int64_t KernelLaunch::*size, const char* what) {
    if (base.most.*size == now.most.*size) return;
    found.push_back(
        fmt::format("{} went from {} to {} {}", name, base.most.*size, now.most.*size, what));
  };
  if (base.shapes.empty() || now.shapes.empty())
    return found.push_back(name + (now.shapes.empty() ? " is gone" : " is new"));
  say(&KernelLaunch::nodes, "launches");
  say(&KernelLaunch::local_bytes, now.most.local_bytes > base.most.local_bytes
                                      ? "bytes of local memory, as with a spill"
                                      : "bytes of local memory");
  say(&KernelLaunch::registers, "registers");
  say(&KernelLaunch::shared_bytes, "bytes of shared memory");
  if (base.shapes == now.shapes) return;
  found.push_back(
      base.shapes.size() + now.shapes.size() == 2
          ? fmt::format("{} went from {} to {}", name, *base.shapes.begin(), *now.shapes.begin())
          : name + " has other grids");
}

}  // namespace

std::vector<std::string> graph_changes(const GraphRecord& base, const GraphRecord& now) {
  std::vector<std::string> found;
  const auto say = [&](std::int64_t before, std::int64_t after, const char* noun) {
    if (before == after) return;
    found.push_back(fmt::format("{} {} ({} to {})", count_of(std::abs(after - before), noun),
                                after > before ? "more" : "fewer", before, after));
  };
  say(base.kernel_nodes, now.kernel_nodes, "kernel");
  say(base.nodes - base.kernel_nodes, now.nodes - now.kernel_nodes, "other node");
  if (found.empty() && base.edges && now.edges) say(*base.edges, *now.edges, "edge");
  if (base.kernels.empty() || now.kernels.empty()) return found;

  std::map<std::string, KernelUse> before = uses_of(base);
  std::map<std::string, KernelUse> after = uses_of(now);
  for (const auto& [name, use] : before) after[name];
  std::vector<std::string> names;
  names.reserve(after.size());
  for (const auto& [name, use] : after) names.push_back(name);
  names = short_names(names, 44);
  for (std::size_t i = 0; const auto& [name, use] : after)
    add_kernel_changes(found, printable(names[i++]), before[name], use);
  if (found.size() <= most_graph_changes + 1) return found;
  found[most_graph_changes] = fmt::format("and {} more", found.size() - most_graph_changes);
  found.resize(most_graph_changes + 1);
  return found;
}

}  // namespace kernelproof
