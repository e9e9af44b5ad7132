#include "engine/experiment/cost.h"

#include <algorithm>
#include <map>

#include "engine/experiment/limits.h"

namespace copyscope {
namespace {

/// How often steps are reached with a slice of each size. A `chunks` block adds one size, so this stays
/// small.
using Visits = std::map<Bytes, double>;

class CostCounter {
 public:
  explicit CostCounter(Cost& cost) : cost_(cost) {}

  void count(const std::vector<Node>& nodes, const Visits& visits) {
    for (const Node& node : nodes) {
      if (node.form == Node::Form::Action) {
        count_action(node, visits);
      } else if (node.form == Node::Form::Repeat && node.times == 0) {
        // It yields nothing, but reaching it takes time, which the limit on operations must bound too.
        for (const auto& [size, times] : visits) add_operations(node, times);
      } else {
        count(node.body, inner_visits(node, visits));
      }
    }
  }

 private:
  static Visits inner_visits(const Node& block, const Visits& visits) {
    Visits inner;
    for (const auto& [size, times] : visits) {
      if (block.form == Node::Form::Repeat) {
        inner[size] = times * static_cast<double>(block.times);
        continue;
      }
      const Bytes total = std::min(size, block.extent);
      if (const std::int64_t whole = total / block.chunk; whole > 0)
        inner[block.chunk] += times * static_cast<double>(whole);
      if (total % block.chunk > 0) inner[total % block.chunk] += times;
    }
    return inner;
  }

  void count_action(const Node& node, const Visits& visits) {
    double operations = 0;
    for (const auto& [size, times] : visits) {
      const double bytes =
          times * static_cast<double>(std::min({size, node.extent, node.size.value_or(size)}));
      const auto amount = static_cast<double>(node.op.amount);
      operations += node.blocking ? 2 * times : times;
      if (node.op.kind == OpKind::Spin) {
        cost_.kernel_time += times * amount;
        continue;
      }
      cost_.moved_bytes += bytes;
      if (node.op.kind == OpKind::Kernel) cost_.multiply_adds += bytes / 4 * amount;
    }
    add_operations(node, operations);
  }

  void add_operations(const Node& node, double operations) {
    cost_.operations += operations;
    if (operations <= most_in_step_) return;
    most_in_step_ = operations;
    cost_.busiest = node.spot;
  }

  Cost& cost_;
  double most_in_step_ = 0;
};

}  // namespace

Cost cost_of(const Program& program) {
  Cost cost;
  for (const PlanBuffer& buffer : program.buffers) {
    (buffer.on_device()                ? cost.device_bytes
     : buffer.memory == Memory::Pinned ? cost.pinned_bytes
                                       : cost.pageable_bytes) += buffer.size;
  }
  CostCounter(cost).count(program.nodes, {{limits::buffer_bytes, 1}});
  return cost;
}

}  // namespace copyscope
