#include "engine/experiment/expand.h"

#include <algorithm>

#include "engine/experiment/limits.h"

namespace copyscope {
namespace {

/// The part of their buffers that steps act on, and their stream.
struct Slice {
  Bytes offset = 0;
  Bytes size = limits::buffer_bytes;
  std::uint16_t stream = 0;
  std::uint32_t chunk = none;

  /// A step on a shorter buffer than its neighbours' runs out of slices sooner.
  Bytes size_within(Bytes extent) const { return std::min(size, extent - offset); }
};

void expand_action(const Node& node, const Slice& slice, Plan& plan) {
  Op op = node.op;
  op.chunk = slice.chunk;
  if (!node.has_stream) op.stream = slice.stream;
  if (node.extent > 0) {
    op.bytes = std::min(slice.size_within(node.extent), node.size.value_or(node.extent));
    if (op.bytes <= 0) return;
    op.target_offset += slice.offset;
    if (op.kind == OpKind::Copy) op.source_offset += slice.offset;
  }
  plan.streams = std::max(plan.streams, op.stream + 1);
  plan.ops.push_back(op);
  // A bare cudaMemcpy would not be ordered with a non-blocking stream.
  if (node.blocking)
    plan.ops.push_back({.chunk = op.chunk, .step = op.step, .stream = op.stream, .kind = OpKind::SyncStream});
}

void expand_nodes(const std::vector<Node>& nodes, const Slice& slice, Plan& plan) {
  for (const Node& node : nodes) {
    switch (node.form) {
      case Node::Form::Action: expand_action(node, slice, plan); break;
      case Node::Form::Repeat:
        for (std::int64_t round = 0; round < node.times; ++round) expand_nodes(node.body, slice, plan);
        break;
      case Node::Form::Chunks: {
        const Bytes total = slice.size_within(node.extent);
        std::uint32_t index = 0;
        for (Bytes done = 0; done < total; done += node.chunk, ++index) {
          const auto stream =
              static_cast<std::uint16_t>(node.streams == 0 ? slice.stream : index % node.streams);
          expand_nodes(node.body, {slice.offset + done, std::min(node.chunk, total - done), stream, index},
                       plan);
        }
        break;
      }
    }
  }
}

}  // namespace

Plan expand(const Program& program) {
  Plan plan{.buffers = program.buffers, .step_labels = program.step_labels, .ops = {}};
  expand_nodes(program.nodes, {}, plan);
  return plan;
}

}  // namespace copyscope
