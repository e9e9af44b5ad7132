#include "engine/experiment/format/cost.h"

#include <algorithm>
#include <map>

#include "engine/experiment/format/limits.h"

namespace copyscope {
namespace {

/// How often steps are reached with a slice of each size. A `chunks` block adds one size, so this stays
/// small.
using Visits = std::map<Bytes, double>;

double sum_of(const Visits& visits) {
  double sum = 0;
  for (const auto& [size, times] : visits) sum += times;
  return sum;
}

class CostCounter {
 public:
  CostCounter(const Plan& frame, Cost& cost) : frame_(frame), cost_(cost) {}

  void count(const std::vector<Node>& nodes, const Visits& visits, Bytes halo = 0) {
    for (const Node& node : nodes) {
      if (node.form == Node::Form::Action) {
        count_action(node, visits, halo);
        continue;
      }
      // Graphs and threads are operations. A block that is skipped is not, but reaching it takes time, which
      // the limit on operations must bound too.
      const bool may_be_skipped = node.form == Node::Form::Every || node.times == 0;
      if (may_be_skipped || node.form == Node::Form::Graph || node.form == Node::Form::Thread)
        add_operations(node, sum_of(visits));
      if (node.times > 0) count(node.body, inner_visits(node, visits), halo + node.halo);
    }
  }

 private:
  static Visits inner_visits(const Node& block, const Visits& visits) {
    const auto factor = static_cast<double>(block.times);
    Visits inner;
    for (const auto& [size, times] : visits) {
      if (block.form != Node::Form::Chunks) {
        inner[size] = times;
        if (block.form == Node::Form::Repeat) inner[size] *= factor;
        if (block.form == Node::Form::Every) inner[size] /= factor;
        continue;
      }
      Bytes total = std::min(size, block.extent);
      if (block.first <= total / block.chunk) total = block.first * block.chunk;
      if (const std::int64_t whole = total / block.chunk; whole > 0)
        inner[block.chunk] += times * static_cast<double>(whole);
      if (total % block.chunk > 0) inner[total % block.chunk] += times;
    }
    return inner;
  }

  void count_action(const Node& node, const Visits& visits, Bytes halo) {
    const Op& op = node.op;
    const auto amount = static_cast<double>(op.amount);
    // The data check follows each piece of a shape, so each counts.
    const std::int64_t each =
        (op.shape == 0 ? 1 : frame_.shapes[op.shape].piece_count()) + (node.blocking ? 1 : 0);
    add_operations(node, sum_of(visits) * static_cast<double>(each));
    for (const auto& [slice, times] : visits) {
      const Bytes in_slice =
          std::min({slice, node.extent == 0 ? slice : node.extent, node.size.value_or(slice)});
      const Bytes size = node.sliced() ? in_slice + 2 * halo : op.bytes;
      const double bytes = times * static_cast<double>(size);
      if (op.kind == OpKind::Spin || op.kind == OpKind::HostSpin) {
        cost_.kernel_time += times * amount;
        continue;
      }
      cost_.moved_bytes += bytes;
      if (op.kind == OpKind::Kernel) cost_.multiply_adds += bytes / 4 * amount;
      // A core does about one multiply-add a nanosecond.
      if (op.kind == OpKind::HostKernel) cost_.kernel_time += bytes / 4 * amount;
    }
  }

  void add_operations(const Node& node, double operations) {
    cost_.operations += operations;
    if (operations <= most_in_step_) return;
    most_in_step_ = operations;
    cost_.busiest = node.spot;
  }

  const Plan& frame_;
  Cost& cost_;
  double most_in_step_ = 0;
};

}  // namespace

Cost cost_of(const Program& program) {
  Cost cost;
  for (const PlanBuffer& buffer : program.frame.buffers) {
    if (!buffer.used) continue;
    if (buffer.page_locked()) {
      cost.pinned_bytes += buffer.size;
    } else if (buffer.on_host()) {
      cost.pageable_bytes += buffer.size;
    } else {
      cost.device_bytes += buffer.size;
    }
  }
  CostCounter(program.frame, cost).count(program.nodes, {{limits::buffer_bytes, 1}});
  return cost;
}

}  // namespace copyscope
