#include "bench/devices/cpu/worker_pool.hpp"

#include <omp.h>

#include <algorithm>

#include "bench/devices/cpu/topology.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

thread_local int pinned_cpu = -1;

}  // namespace

void BusySpan::include(const BusySpan& other) {
  start_ns = std::min(start_ns, other.start_ns);
  end_ns = std::max(end_ns, other.end_ns);
}

WorkerPool::WorkerPool(std::vector<int> cpus, int workers)
    : cpus_(std::move(cpus)),
      spans_(workers),
      callers_threads_(omp_get_max_threads()),
      callers_dynamic_(omp_get_dynamic()) {
  wake();
}

WorkerPool::~WorkerPool() { rest(); }

void WorkerPool::wake() {
  if (cpus_.empty()) return;
  set_default_thread_cpus(cpus_);
  omp_set_dynamic(0);
  omp_set_num_threads(size());
  std::atomic<int> started = 0;
#pragma omp parallel num_threads(size())
  {
    pin(omp_get_thread_num());
    ++started;
  }
  if (started != size()) {
    rest();
    throw ResourceError(
        fmt::format("OpenMP started {} of {} threads; lower --threads", started.load(), size()));
  }
}

void WorkerPool::rest() {
  if (cpus_.empty()) return;
  omp_pause_resource_all(omp_pause_soft);
  omp_set_num_threads(callers_threads_);
  omp_set_dynamic(callers_dynamic_);
  pin_thread(cpus_);
  pinned_cpu = -1;
}

// Checked in every region: OpenMP replaces threads after a library has used a smaller team.
void WorkerPool::pin(int index) {
  const int cpu = cpus_[index % cpus_.size()];
  if (std::exchange(pinned_cpu, cpu) != cpu && !pin_thread({cpu})) pinned_ = false;
}

void WorkerPool::run(std::span<const CpuNode> nodes, BusySpan* busy) {
  while (!nodes.empty()) {
    const auto kernels = std::ranges::find_if(nodes, &CpuNode::opaque) - nodes.begin();
    const std::size_t count = std::max<std::size_t>(kernels, 1);
    run_region(nodes.first(count), busy);
    nodes = nodes.subspan(count);
  }
}

void WorkerPool::run_region(std::span<const CpuNode> nodes, BusySpan* busy) {
  const int width = std::ranges::max_element(nodes, {}, &CpuNode::workers)->workers;
  const bool timed = busy != nullptr;
  if (width == 1) {
    work(nodes, 0, 1, timed);
  } else {
    // Always the whole team: a smaller one would end the other threads.
#pragma omp parallel num_threads(size())
    {
      const int index = omp_get_thread_num();
      pin(index);
      if (index < width) work(nodes, index, width, timed);
    }
  }
  for (int index = 0; timed && index < width; ++index) busy->include(spans_[index]);
}

void WorkerPool::work(std::span<const CpuNode> nodes, int index, int width, bool timed) {
  if (timed) spans_[index].start_ns = now_ns();
  for (const CpuNode& node : nodes) {
    if (width > 1 && &node != nodes.data()) between_nodes_.arrive_and_wait(width);
    if (index < node.workers) node.kernel(Worker(index, node.workers, within_node_));
  }
  if (timed) spans_[index].end_ns = now_ns();
}

}  // namespace kernelproof
