#include "engine/experiment/format/expand.h"

#include <algorithm>
#include <set>
#include <span>

#include "engine/experiment/format/cost.h"
#include "engine/experiment/format/limits.h"

namespace copyscope {
namespace {

/// What the blocks around a step make of it.
struct Scope {
  Bytes offset = 0;  ///< Of the slice, as is `size`.
  Bytes size = limits::buffer_bytes;
  Bytes slot_offset = 0;
  Bytes halo = 0;
  Bytes source_shift = 0;
  Bytes target_shift = 0;
  std::uint32_t chunk = none;
  std::int64_t round = 0;
  PlanStream stream{};
  std::uint8_t thread = 0;

  /// A step on a shorter buffer than its neighbours' runs out of slices sooner.
  Bytes size_within(Bytes extent) const { return extent == 0 ? size : std::min(size, extent - offset); }
  Bytes offset_of(Slicing side) const {
    if (side == Slicing::Fixed) return 0;
    return side == Slicing::Follow ? offset : slot_offset;
  }
};

class Expander {
 public:
  explicit Expander(const Program& program) : plan_(program.frame) {
    // This is too many if copies have shapes, whose pieces are counted. Room that is never touched costs
    // nothing.
    plan_.ops.reserve(static_cast<std::size_t>(cost_of(program).operations));
    expand(program.nodes, {});
  }

  Plan take() && { return std::move(plan_); }

 private:
  void expand(std::span<const Node> nodes, const Scope& scope) {
    for (const Node& node : nodes) {
      Scope inner = scope;
      switch (node.form) {
        case Node::Form::Action: add_action(node, scope); break;
        case Node::Form::Repeat: expand_repeat(node, inner); break;
        case Node::Form::Chunks:
          for (std::size_t i = 0; i < (node.breadth_first ? node.body.size() : 1); ++i) {
            expand_chunks(
                node, node.breadth_first ? std::span(node.body).subspan(i, 1) : std::span(node.body), scope);
          }
          break;
        case Node::Form::Every:
          if ((scope.round + 1) % node.times == 0) expand(node.body, scope);
          break;
        case Node::Form::Streams:
          inner.stream = {node.family.kind, node.family.high_priority, scope.stream.number};
          expand(node.body, inner);
          break;
        case Node::Form::Graph: expand_graph(node, scope); break;
        case Node::Form::Thread: expand_thread(node, inner); break;
      }
    }
  }

  std::uint16_t stream_index(const Scope& scope, std::optional<int> number = {}) {
    PlanStream stream = scope.stream;
    stream.number = number.value_or(stream.number);
    if (stream.kind == StreamKind::Legacy) stream.number = 0;
    if (stream.kind == StreamKind::PerThread) stream.number = scope.thread;
    const auto [entry, added] =
        stream_indices_.try_emplace(stream, static_cast<std::uint16_t>(plan_.streams.size()));
    if (added) plan_.streams.push_back(stream);
    return entry->second;
  }

  Op op_for(const Node& node, const Scope& scope) {
    Op op = node.op;
    op.chunk = scope.chunk;
    op.thread = scope.thread;
    op.stream = stream_index(scope, node.stream);
    return op;
  }

  void add_action(const Node& node, const Scope& scope) {
    Op op = op_for(node, scope);
    if (node.sliced()) {
      op.bytes = std::min(scope.size_within(node.extent), node.size.value_or(scope.size));
      if (op.bytes <= 0) return;
    }
    op.source_offset += scope.offset_of(node.source) + scope.source_shift;
    op.target_offset += scope.offset_of(node.target) + scope.target_shift;
    if (node.source == Slicing::Follow && node.target == Slicing::Ring) {
      const Bytes before = std::min(scope.halo, scope.offset);
      op.source_offset -= before;
      op.target_offset -= before;
      op.bytes += before + std::min(scope.halo, node.extent - scope.offset - op.bytes);
    }
    if (node.blocking && plan_.can_be_bare(op, scope.stream.kind)) op.kind = OpKind::CopyBare;
    plan_.ops.push_back(op);
    if (node.blocking && op.kind != OpKind::CopyBare)
      plan_.ops.push_back(control_op(op, OpKind::SyncStream, op.stream));
  }

  static Op control_op(const Op& like, OpKind kind, std::uint16_t stream, std::int64_t amount = 0) {
    return {.amount = amount,
            .chunk = like.chunk,
            .step = like.step,
            .stream = stream,
            .thread = like.thread,
            .kind = kind};
  }

  void expand_repeat(const Node& node, Scope& inner) {
    for (inner.round = 0; inner.round < node.times; ++inner.round) {
      expand(node.body, inner);
      inner.source_shift += node.source_stride;
      inner.target_shift += node.target_stride;
    }
  }

  void expand_chunks(const Node& node, std::span<const Node> body, const Scope& scope) {
    const Bytes total = scope.size_within(node.extent);
    Scope inner = scope;
    inner.halo = node.halo;
    inner.round = 0;
    for (Bytes done = 0; done < total && inner.round < node.first; done += node.chunk, ++inner.round) {
      inner.offset = scope.offset + done;
      inner.size = std::min(node.chunk, total - done);
      inner.chunk = static_cast<std::uint32_t>(inner.round);
      if (node.ring_slots > 0)
        inner.slot_offset = inner.round % node.ring_slots * (node.chunk + 2 * node.halo) + node.halo;
      if (node.streams > 0) inner.stream.number = static_cast<int>(inner.round % node.streams);
      expand(body, inner);
    }
  }

  /// The body runs on streams of its own, which fork from the launching stream and join it again.
  void expand_graph(const Node& node, const Scope& scope) {
    const Op launch = op_for(node, scope);
    std::vector<Op> body;
    Scope inner = scope;
    inner.stream = {StreamKind::InGraph};
    std::swap(body, plan_.ops);
    expand(node.body, inner);
    std::swap(body, plan_.ops);
    if (body.empty()) return;

    std::set<std::uint16_t> streams;
    for (const Op& op : body) streams.insert(op.stream);
    if (!graph_event_) graph_event_ = plan_.events++;
    const auto order = [&](std::uint16_t first, std::uint16_t then) {
      plan_.ops.push_back(control_op(launch, OpKind::Record, first, *graph_event_));
      plan_.ops.push_back(control_op(launch, OpKind::Wait, then, *graph_event_));
    };
    // A graph is built once, and again only if its operations have changed.
    auto& [number, last_body] = graphs_[&node];
    if (body != last_body) std::tie(number, last_body) = std::pair(graph_count_++, body);
    constexpr std::int64_t ops_to_fork_and_join = 4;  // A record and a wait at each end of a branch.
    plan_.ops.push_back(control_op(launch, OpKind::Graph, launch.stream,
                                   std::ssize(body) + ops_to_fork_and_join * std::ssize(streams)));
    plan_.ops.back().bytes = number;
    for (const std::uint16_t stream : streams) order(launch.stream, stream);
    plan_.ops.insert(plan_.ops.end(), body.begin(), body.end());
    for (const std::uint16_t stream : streams) order(stream, launch.stream);
  }

  void expand_thread(const Node& node, Scope& inner) {
    const std::size_t fork = plan_.ops.size();
    plan_.ops.push_back(control_op(op_for(node, inner), OpKind::Fork, 0));
    inner.thread = static_cast<std::uint8_t>(node.times);
    plan_.threads = std::max(plan_.threads, inner.thread + 1);
    expand(node.body, inner);
    plan_.ops[fork].amount = static_cast<std::int64_t>(plan_.ops.size() - fork - 1);
    if (plan_.ops[fork].amount == 0) plan_.ops.pop_back();
  }

  Plan plan_;
  std::map<PlanStream, std::uint16_t> stream_indices_{{{}, 0}};
  std::map<const Node*, std::pair<std::int64_t, std::vector<Op>>> graphs_;
  std::int64_t graph_count_ = 0;
  std::optional<int> graph_event_;
};

}  // namespace

Plan expand(const Program& program) {
  return Expander(program).take();
}

}  // namespace copyscope
