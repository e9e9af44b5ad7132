// One other event, or `none`, for each event of a trace. Events mostly name near neighbours, so a block of
// them keeps distances of 2 bytes. A block that is given a longer one changes to whole numbers of 4 bytes.
#pragma once

#include <limits>
#include <vector>

#include "profiling/trace/event.h"

namespace copyscope {

class EventLinks {
 public:
  /// All are `none` at first.
  explicit EventLinks(std::size_t events) : blocks_(events / block_size + 1) {}

  EventId operator[](EventId id) const {
    const Block& block = blocks_[id / block_size];
    if (block.near.empty()) return block.far.empty() ? none : block.far[id % block_size];
    const Distance distance = block.near[id % block_size];
    return distance == no_event ? none : id + distance;
  }

  void set(EventId id, EventId other) {
    Block& block = blocks_[id / block_size];
    const std::int64_t distance = other == none ? no_event : std::int64_t{other} - id;
    const bool is_near = other == none || (no_event < distance && distance <= farthest);
    if (block.far.empty() && !is_near) widen(id / block_size);
    if (!block.far.empty()) {
      block.far[id % block_size] = other;
    } else if (other != none || !block.near.empty()) {
      if (block.near.empty()) block.near.assign(block_size, no_event);
      block.near[id % block_size] = static_cast<Distance>(distance);
    }
  }

 private:
  using Distance = std::int16_t;
  static constexpr Distance no_event = std::numeric_limits<Distance>::min();
  static constexpr Distance farthest = std::numeric_limits<Distance>::max();
  static constexpr EventId block_size = 4096;

  /// At most one of the two is in use. With neither, all of its events have `none`.
  struct Block {
    std::vector<Distance> near{};
    std::vector<EventId> far{};
  };

  void widen(EventId block) {
    std::vector<EventId> far(block_size);
    for (EventId i = 0; i < block_size; ++i) far[i] = (*this)[block * block_size + i];
    blocks_[block] = {.far = std::move(far)};
  }

  std::vector<Block> blocks_;
};

}  // namespace copyscope
