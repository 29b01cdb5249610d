// `fork` and `join` for a backend's stream.
#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <vector>

#include "bench/devices/device.hpp"

namespace kernelproof {

/// `Own` is the backend's class, which derives from this one. It provides `make_side()`, and,
/// unless it runs all work in order, `wait_for(Own&)`. Side streams are kept from call to call.
template <class Own, class BackendStream>
class Forking : public BackendStream {
 public:
  Forking() = default;
  Forking(const Forking&) = delete;  // Its sides point to it.

  BackendStream& fork() final {
    auto& sides = root_->sides_;
    if (root_->forked_ == sides.size()) sides.push_back(static_cast<Own*>(root_)->make_side());
    Own& side = *sides[root_->forked_++];
    side.root_ = root_;
    side.is_open_ = true;
    side.last_ = side.first_ = last_;
    side.wait_for(static_cast<Own&>(*this));
    return side;
  }

  void join(BackendStream& given) final {
    auto& side = static_cast<Own&>(given);
    side.is_open_ = false;
    is_open_ = true;
    for (const std::int32_t node : side.first_) last_.erase(node);  // The side's come after those.
    last_.insert(side.last_.begin(), side.last_.end());
    static_cast<Own*>(this)->wait_for(side);
  }

  /// One call. With `graph`, the work that is noted becomes its nodes.
  void run(const Launch& launch, CapturedGraph* graph = nullptr) {
    forked_ = 0;
    last_.clear();
    graph_ = graph;
    launch(*this);
    if (std::any_of(sides_.begin(), sides_.begin() + forked_,
                    [](auto& it) { return it->is_open_; }))
      throw UnjoinedBranch("call `stream.join(side)` after the last work on each side stream");
  }

 protected:
  void wait_for(Own& /*other*/) {}

  void note_work(NodeKind kind) {
    is_open_ = true;
    CapturedGraph* graph = root_->graph_;
    if (graph == nullptr) return;
    const auto node = static_cast<std::int32_t>(graph->nodes.size());
    graph->nodes.push_back({kind});
    for (const std::int32_t producer : last_) graph->edges.push_back({producer, node});
    last_ = {node};
  }

  void note_step(const std::string& name) const {
    if (root_ == this) return;
    throw InputError("the step \"" + name +
                     "\" is named on a side stream; name it on the stream that is given");
  }

 private:
  bool is_open_ = false;          // It has work that no other stream waits for.
  std::set<std::int32_t> first_;  // The nodes that it began after,
  std::set<std::int32_t> last_;   // and those that its next one will follow.
  Forking* root_ = this;
  std::vector<std::unique_ptr<Own>> sides_;  // Only the root has these three.
  std::size_t forked_ = 0;
  CapturedGraph* graph_ = nullptr;
};

}  // namespace kernelproof
