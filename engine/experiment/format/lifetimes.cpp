#include "engine/experiment/format/lifetimes.h"

#include <algorithm>

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

class LifetimeWalker {
 public:
  explicit LifetimeWalker(const std::vector<PlanBuffer>& buffers) : buffers_(buffers) {
    for (const PlanBuffer& buffer : buffers)
      states_.push_back(buffer.transient ? State::Absent : State::Allocated);
  }

  std::optional<Problem> problem;

  void walk(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      if (problem) return;
      walk_step(node);
    }
  }

 private:
  enum class State { Absent, Allocated, Registered };

  void walk_step(const Node& node) {
    if (node.form == Node::Form::Action) {
      visit(node);
    } else {
      walk_block(node);
    }
  }

  void walk_block(const Node& block) {
    if (block.form == Node::Form::Repeat && block.times == 0) return;
    const std::vector<State> before = states_;
    for (const Node& node : block.body) {
      const std::vector<State> before_step = block.breadth_first ? states_ : std::vector<State>();
      walk_step(node);
      // Breadth first, each step runs for every chunk before the next does.
      if (block.breadth_first && states_ != before_step)
        fail(node, "It would do that for every chunk in a row.");
    }
    const bool runs_once =
        block.form == Node::Form::Streams || (block.form == Node::Form::Repeat && block.times == 1);
    if (!runs_once && states_ != before)
      fail(block, "Each round must free what it allocates, and unregister what it registers.");
  }

  void visit(const Node& node) {
    const Op& op = node.op;
    if (moves_bytes(op.kind) && states_[op.source] == State::Absent)
      fail(node, op.source, "is not allocated here");
    if (!has_target(op.kind)) return;
    State& state = states_[op.target];
    if (op.kind == OpKind::Free && !buffers_[op.target].transient)
      fail(node, op.target, "is not allocated by any step");
    if ((state == State::Absent) != (op.kind == OpKind::Alloc))
      fail(node, op.target, state == State::Absent ? "is not allocated here" : "is allocated already");
    if (state == State::Registered && (op.kind == OpKind::Register || op.kind == OpKind::Free))
      fail(node, op.target, "is still registered");
    if (state != State::Registered && op.kind == OpKind::Unregister)
      fail(node, op.target, "is not registered here");
    if (op.kind == OpKind::Alloc || op.kind == OpKind::Unregister) state = State::Allocated;
    if (op.kind == OpKind::Register) state = State::Registered;
    if (op.kind == OpKind::Free) state = State::Absent;
  }

  void fail(const Node& node, const std::string& message) {
    if (!problem) problem = {node.spot, message};
  }
  void fail(const Node& node, std::size_t buffer, const char* complaint) {
    fail(node, fmt::format("{} {}.", in_quotes(buffers_[buffer].name), complaint));
  }

  const std::vector<PlanBuffer>& buffers_;
  std::vector<State> states_;
};

}  // namespace

std::optional<Problem> check_lifetimes(const Program& program) {
  LifetimeWalker walker(program.frame.buffers);
  walker.walk(program.nodes);
  return walker.problem;
}

}  // namespace copyscope
