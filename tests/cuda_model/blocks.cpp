// Runs a grid. As many blocks as fit on the device run at once, each on a thread of its own, and
// the rest follow in a seeded order. Within a block, warps take turns in a seeded order and for
// seeded stretches, and so do the lanes of a warp. To ThreadSanitizer each warp is a thread. The
// blocks of a cluster always run together.
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <cstdio>
#include <deque>
#include <numeric>
#include <thread>

#include <kernelproof/random.hpp>

#include "tests/cuda_model/model.hpp"

thread_local constinit uint3 threadIdx{};
thread_local constinit uint3 blockIdx{};
thread_local constinit uint3 blockDim{};
thread_local constinit uint3 gridDim{};

namespace cuda_model {
namespace {

// Boost's bare context switch, since a faulted fiber must be dropped without unwinding.
using boost::context::detail::fcontext_t;
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

constexpr std::size_t stack_bytes = (64 << 10) + 256;  // Not all in the same cache sets.
constexpr unsigned without_ordering = 1;

uint3 position(std::uint64_t index, dim3 extent) {
  return {static_cast<unsigned>(index % extent.x),
          static_cast<unsigned>(index / extent.x % extent.y),
          static_cast<unsigned>(index / extent.x / extent.y)};
}

struct Lane {
  fcontext_t context;
  uint3 index;
  unsigned mask;
  int source;
  std::uint64_t offered;
  std::uint64_t received;
  unsigned cluster_arrivals;
  bool has_waited;  // For the kernel in front.
};

// The masks have a bit for each lane.
struct Warp {
  std::array<Lane, warpSize> lanes;
  unsigned alive;
  unsigned ready;
  unsigned exchanging;
  unsigned at_barrier;
  void* sanitizer_fiber;
};

struct Cluster {
  std::array<std::atomic<std::uint64_t>, 2> arrivals{};  // At its odd and its even barriers.
  std::atomic<unsigned> ended{0};                        // A bit for each block.
};

struct GridRun {
  LaunchShape shape;
  const std::function<void()>* kernel;
  std::vector<std::uint64_t> blocks;
  std::deque<Cluster> clusters;  // Empty unless they have several blocks.
  std::size_t resident = 0;
  std::atomic<std::size_t> next{0};
  std::atomic<cudaError_t> error{cudaSuccess};

  void fail(cudaError_t with, const char* cause) {
    if (error.exchange(with) == cudaSuccess) std::fprintf(stderr, "CUDA host model: %s\n", cause);
  }
};

class Slot;
thread_local Slot* current = nullptr;
unsigned char* shared_of_slot(std::size_t index);

// The place of one resident block.
class Slot {
 public:
  explicit Slot(int index)
      : sm_id(2 * (index % sm_count())),
        index_(index),
        stacks_(static_cast<char*>(mmap(nullptr, max_block_threads * stack_bytes,
                                        PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {}

  void serve(GridRun& run, std::uint64_t order_seed) {
    current = this;
    grid = &run;
    random_ = kernelproof::Random(order_seed);
    blockDim = run.shape.block;
    gridDim = run.shape.grid;
    threads_ = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
    warps_ = std::span(all_warps_).first((threads_ + warpSize - 1) / warpSize);
    if (__tsan_create_fiber != nullptr) {
      own_fiber_ = __tsan_get_current_fiber();
      // They are kept for later grids, since GCC 15's sanitizer can crash in destroying one.
      for (Warp& warp : warps_) {
        if (warp.sanitizer_fiber == nullptr) warp.sanitizer_fiber = __tsan_create_fiber(0);
      }
      order_warps();
    }
    const bool in_clusters = !run.clusters.empty();
    for (std::size_t i = in_clusters ? index_ : run.next++; i < run.blocks.size();
         i = in_clusters ? i + run.resident : run.next++) {
      blockIdx = position(run.blocks[i], run.shape.grid);
      cluster_ = in_clusters ? &run.clusters[i / run.shape.cluster_blocks] : nullptr;
      run_block();
      if (in_clusters) cluster_->ended |= 1U << index_ % run.shape.cluster_blocks;
    }
  }

  void yield() { scheduler_ = jump_fcontext(scheduler_, nullptr).fctx; }

  void barrier() {
    void* object = &barrier_objects_[barriers_passed_ % 2];
    if (__tsan_release != nullptr) __tsan_release(object);
    stop(warp_->at_barrier);
    ++waiting_;
    open_barrier_if_full();
    yield();
    if (__tsan_acquire != nullptr) __tsan_acquire(object);
  }

  std::uint64_t exchange(unsigned mask, std::uint64_t value, int source) {
    if ((mask >> lane & 1) == 0)
      fault(cudaErrorIllegalInstruction, "a lane is not in its own mask");
    Lane& own = warp_->lanes[lane];
    own.mask = mask;
    own.source = source;
    own.offered = value;
    stop(warp_->exchanging);
    complete_exchange(mask);
    yield();
    return own.received;
  }

  void cluster_arrive() {
    auto& arrivals = cluster().arrivals.at(warp_->lanes[lane].cluster_arrivals++ % 2);
    if (__tsan_release != nullptr) __tsan_release(&arrivals);
    ++arrivals;
  }

  void cluster_wait() {
    const unsigned own = warp_->lanes[lane].cluster_arrivals;
    auto& arrivals = cluster().arrivals.at((own + 1) % 2);
    const std::uint64_t all = std::uint64_t{(own + 1) / 2} * threads_ * grid->shape.cluster_blocks;
    while (arrivals < all) {
      if (cluster().ended != 0 && arrivals < all)
        fault(cudaErrorLaunchFailure, "a block ended without coming to its cluster's barrier");
      paused = true;
      yield();
    }
    if (__tsan_acquire != nullptr) __tsan_acquire(&arrivals);
  }

  void* in_cluster_block(void* address, unsigned rank) {
    const auto offset =
        static_cast<std::size_t>(static_cast<unsigned char*>(address) - shared.data());
    const unsigned blocks = grid->shape.cluster_blocks;
    if (offset >= grid->shape.shared_bytes || rank >= blocks || (cluster().ended >> rank & 1) != 0)
      fault(cudaErrorIllegalAddress,
            "a block reached for shared memory that its cluster does not have");
    return shared_of_slot(index_ / blocks * blocks + rank) + offset;
  }

  void wait_for_earlier_kernel() { warp_->lanes[lane].has_waited = true; }

  GridRun* grid = nullptr;
  const int sm_id;  // With gaps, as on real devices.
  int lane = 0;
  bool paused = false;
  alignas(128) std::array<unsigned char, max_shared_bytes> shared{};

 private:
  static void enter(transfer_t from) {
    Slot& slot = *current;
    slot.scheduler_ = from.fctx;
    (*slot.grid->kernel)();
    slot.leave();
  }

  Cluster& cluster() {
    if (cluster_ == nullptr) fault(cudaErrorIllegalInstruction, "the launch has no clusters");
    return *cluster_;
  }

  // Barriers and shuffles do not wait for a thread that has returned.
  void leave() {
    if (grid->shape.starts_early && !warp_->lanes[lane].has_waited)
      fault(cudaErrorLaunchFailure,
            "a kernel started early, and did not wait for the one in front");
    warp_->ready &= ~(1U << lane);
    warp_->alive &= ~(1U << lane);
    --alive_;
    if (__tsan_release != nullptr) __tsan_release(&barrier_objects_[barriers_passed_ % 2]);
    open_barrier_if_full();
    for (int other = 0; other < warpSize && warp_->exchanging != 0; ++other) {
      if ((warp_->exchanging >> other & 1) != 0) complete_exchange(warp_->lanes[other].mask);
    }
    yield();
  }

  void stop(unsigned& reason) {
    warp_->ready &= ~(1U << lane);
    reason |= 1U << lane;
  }

  void open_barrier_if_full() {
    if (waiting_ < alive_) return;
    for (Warp& warp : warps_) warp.ready |= std::exchange(warp.at_barrier, 0);
    waiting_ = 0;
    ++barriers_passed_;
  }

  void complete_exchange(unsigned mask) {
    const unsigned members = mask & warp_->alive;
    if ((members & ~warp_->exchanging) != 0) return;
    auto& lanes = warp_->lanes;
    for (int i = 0; i < warpSize; ++i) {
      if ((members >> i & 1) != 0 && lanes[i].mask != mask) return;
    }
    for (int i = 0; i < warpSize; ++i) {
      if ((members >> i & 1) == 0) continue;
      const int source = lanes[i].source % warpSize;
      lanes[i].received = (members >> source & 1) != 0 ? lanes[source].offered : ~std::uint64_t{0};
    }
    warp_->exchanging &= ~members;
    warp_->ready |= members;
  }

  void become(void* fiber, unsigned flags) const {
    if (own_fiber_ != nullptr) __tsan_switch_to_fiber(fiber, flags);
  }

  // Orders all that the warps have done before all that they will do.
  void order_warps() {
    for (const Warp& warp : warps_) {
      become(warp.sanitizer_fiber, without_ordering);
      become(own_fiber_, 0);
    }
    for (const Warp& warp : warps_) {
      become(warp.sanitizer_fiber, 0);
      become(own_fiber_, without_ordering);
    }
  }

  void run_block() {
    for (Warp& warp : warps_) warp.alive = warp.ready = warp.exchanging = warp.at_barrier = 0;
    for (int thread = 0; thread < threads_; ++thread) {
      Warp& warp = warps_[thread / warpSize];
      warp.ready = warp.alive |= 1U << thread % warpSize;
      Lane& added = warp.lanes[thread % warpSize];
      added = {};
      added.index = position(thread, grid->shape.block);
      added.context = make_fcontext(stacks_ + (thread + 1) * stack_bytes, stack_bytes, &enter);
    }
    alive_ = threads_;
    waiting_ = 0;
    while (alive_ > 0 && grid->error == cudaSuccess) {
      const auto count = std::ranges::count_if(warps_, [](const Warp& w) { return w.ready != 0; });
      if (count == 0) {
        grid->fail(cudaErrorLaunchFailure, "threads wait at different barriers or shuffles");
        break;
      }
      auto skip = random_.below(count);
      run_warp(*std::ranges::find_if(warps_,
                                     [&](const Warp& w) { return w.ready != 0 && skip-- == 0; }));
      if (std::exchange(paused, false)) sched_yield();
    }
    order_warps();
  }

  void run_warp(Warp& warp) {
    warp_ = &warp;
    become(warp.sanitizer_fiber, without_ordering);
    do {
      const std::uint64_t bits = random_.next();
      for (unsigned i = 0; i < warpSize && grid->error == cudaSuccess; ++i) {
        lane = static_cast<int>((bits + i * (bits >> 8 | 1)) % warpSize);
        if ((warp.ready >> lane & 1) == 0) continue;
        Lane& next = warp.lanes[lane];
        threadIdx = next.index;
        next.context = jump_fcontext(next.context, nullptr).fctx;
      }
    } while (warp.ready != 0 && !paused && random_.below(8) != 0);
    become(own_fiber_, without_ordering);
  }

  std::size_t index_;
  Cluster* cluster_ = nullptr;
  char* stacks_;
  kernelproof::Random random_{0};
  std::array<Warp, max_block_threads / warpSize> all_warps_{};
  std::span<Warp> warps_;
  Warp* warp_ = nullptr;
  fcontext_t scheduler_ = nullptr;
  void* own_fiber_ = nullptr;
  int threads_ = 0;
  int alive_ = 0;
  int waiting_ = 0;
  unsigned barriers_passed_ = 0;
  std::array<std::uint64_t, 2> barrier_objects_{};
};

std::deque<Slot> slots;
unsigned char* shared_of_slot(std::size_t index) { return slots[index].shared.data(); }

}  // namespace

cudaError_t run_grid(const LaunchShape& shape, const std::function<void()>& kernel) {
  static kernelproof::Random random(seed());
  const std::size_t together = shape.cluster_blocks;
  std::vector<std::uint64_t> order(std::uint64_t{shape.grid.x} * shape.grid.y * shape.grid.z /
                                   together);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  GridRun run{shape, &kernel, {}, std::deque<Cluster>(together > 1 ? order.size() : 0)};
  for (std::size_t i = 0; i < order.size() * together; ++i)
    run.blocks.push_back(order[i / together] * together + i % together);
  const std::size_t room =
      sm_count() * blocks_per_sm(static_cast<int>(shape.block.x * shape.block.y * shape.block.z));
  const std::size_t resident = run.resident =
      std::clamp<std::size_t>(room / together, 1, order.size()) * together;
  while (slots.size() < resident) slots.emplace_back(slots.size());
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < resident; ++i) {
    slots[i].shared.fill(0xFF);
    threads.emplace_back(
        [&run, &slot = slots[i], order = random.next()] { slot.serve(run, order); });
  }
  threads.clear();
  for (std::size_t i = 0; i < resident; ++i) {
    static const std::vector<unsigned char> untouched(max_shared_bytes, 0xFF);
    if (std::memcmp(slots[i].shared.data() + shape.shared_bytes, untouched.data(),
                    max_shared_bytes - shape.shared_bytes) != 0)
      run.fail(cudaErrorIllegalAddress, "a kernel wrote past its dynamic shared memory");
  }
  return run.error;
}

int lane() { return current->lane; }
int sm() { return current->sm_id; }
int sm_limit() { return 2 * sm_count(); }
void* dynamic_shared() { return current->shared.data(); }
void block_barrier() { current->barrier(); }
void cluster_arrive() { current->cluster_arrive(); }
void cluster_wait() { current->cluster_wait(); }
void* in_cluster_block(void* shared, int rank) { return current->in_cluster_block(shared, rank); }
void wait_for_earlier_kernel() { current->wait_for_earlier_kernel(); }

std::uint64_t exchange(unsigned mask, std::uint64_t value, int source) {
  return current->exchange(mask, value, source);
}

void pause() {
  if (!current->grid->shape.cooperative && current->grid->blocks.size() > 1)
    fault(cudaErrorLaunchFailure,
          "a block waits in a grid that is not cooperative, whose other blocks may never start");
  current->paused = true;
  current->yield();
}

void fault(cudaError_t error, const char* cause) {
  current->grid->fail(error, cause);
  current->yield();
  std::abort();
}

}  // namespace cuda_model

// Kernels are compiled with -fsanitize=alignment, and this takes the place of its report.
extern "C" void __ubsan_handle_type_mismatch_v1_abort(void* /*place*/, void* /*address*/) {
  if (cuda_model::current == nullptr) std::abort();
  cuda_model::fault(cudaErrorMisalignedAddress, "a kernel made a misaligned access");
}
