// `fork` and `join` for a backend's stream.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "bench/devices/device.hpp"

namespace kernelproof {

/// What waits for what, in one call.
class WaitOrder {
 public:
  using Point = std::size_t;  ///< 0 is the call's start.

  void clear() { points_.resize(1); }
  Point add_work(Point after) { return add({after, after, true}); }
  Point add_wait(Point one, Point other) { return add({one, other, false}); }
  bool is_all_before(Point end) {
    points_[end].is_awaited = true;
    for (Point at = points_.size() - 1; at > 0; --at) {
      const Entry& entry = points_[at];
      if (entry.is_work && !entry.is_awaited) return false;
      if (entry.is_awaited) points_[entry.one].is_awaited = points_[entry.other].is_awaited = true;
    }
    return true;
  }

 private:
  struct Entry {
    Point one = 0;
    Point other = 0;
    bool is_work = false;
    bool is_awaited = false;
  };
  Point add(Entry entry) {
    points_.push_back(entry);
    return points_.size() - 1;
  }

  std::vector<Entry> points_ = std::vector<Entry>(1);
};

/// `Own` is the backend's class, which derives from this one. It provides `make_side()`, and,
/// unless it runs all work in order, `wait_for(Own&)`. Side streams are kept from call to call.
template <class Own, class BackendStream>
class Forking : public BackendStream {
 public:
  Forking(const Forking&) = delete;  // Its sides point to it.

  BackendStream& fork() final {
    auto& sides = root_->sides_;
    if (root_->forked_ == sides.size()) sides.push_back(static_cast<Own*>(root_)->make_side());
    Own& side = *sides[root_->forked_++];
    side.root_ = root_;
    side.point_ = root_->order_.add_work(point_);
    side.last_ = side.first_ = last_;
    side.wait_for(static_cast<Own&>(*this));
    return side;
  }

  void join(BackendStream& given) final {
    auto& side = static_cast<Own&>(given);
    point_ = root_->order_.add_wait(point_, side.point_);
    if (&side == this) return;
    for (const std::int32_t node : side.first_) last_.erase(node);  // The side's come after those.
    last_.insert(side.last_.begin(), side.last_.end());
    static_cast<Own*>(this)->wait_for(side);
  }

  /// One call. With `graph`, the work that is noted becomes its nodes.
  void run(const Launch& launch, CapturedGraph* graph = nullptr) {
    forked_ = point_ = 0;
    order_.clear();
    last_.clear();
    graph_ = graph;
    launch(*this);
    if (!order_.is_all_before(point_))
      throw UnjoinedBranch("call `stream.join(side)` after the last use of each side stream");
  }

  const std::vector<std::unique_ptr<Own>>& sides() const { return sides_; }

 protected:
  void wait_for(Own& /*other*/) {}

  void note_use() const {
    if (root_ != this) point_ = root_->order_.add_work(point_);
  }

  void note_work(NodeKind kind) {
    note_use();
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
  Forking() = default;
  friend Own;

  mutable WaitOrder::Point point_ = 0;
  std::set<std::int32_t> first_;  // The nodes that it began after,
  std::set<std::int32_t> last_;   // and those that its next one will follow.
  Forking* root_ = this;
  std::vector<std::unique_ptr<Own>> sides_;  // Only the root uses these four.
  std::size_t forked_ = 0;
  WaitOrder order_;
  CapturedGraph* graph_ = nullptr;
};

}  // namespace kernelproof
