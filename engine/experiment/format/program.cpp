#include "engine/experiment/format/program.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/experiment/format/bind_action.h"
#include "engine/experiment/format/describe.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

class ProgramBinder {
 public:
  /// A buffer that has no size of its own gets the `least` of its need.
  ProgramBinder(Point point, std::vector<SizeNeed>& needs, std::vector<Problem>& problems)
      : written_(std::move(point)), needs_(needs), problems_(problems) {
    program_.point = written_;
  }

  Program bind(const Experiment& experiment) && {
    const FieldValues environment(context(), experiment.environment, environment_fields(),
                                  {Spot::Part::Environment}, "Environment");
    for (const Field& field : environment.resolved().given)
      program_.frame.environment[field.name] = field.text;
    for (const Buffer& buffer : experiment.buffers) bind_buffer(buffer);
    StepPath path;
    program_.nodes = bind_steps(experiment.steps, path, {});
    return std::move(program_);
  }

 private:
  FieldValues::Context context() { return {written_, program_.point, program_.frame.buffers, problems_}; }

  void bind_buffer(const Buffer& written) {
    const Spot spot{Spot::Part::Buffer, {static_cast<int>(program_.frame.buffers.size())}, "", written.line};
    FieldValues values(context(), written.fields, buffer_fields(), spot, "Buffer " + in_quotes(written.name));
    PlanBuffer buffer{.name = written.name,
                      .memory = static_cast<Memory>(values["memory"]),
                      .size = values.find("size").value_or(needs_[program_.frame.buffers.size()].least),
                      .huge_pages = values["huge_pages"] == 1,
                      .on_peer = values["gpu"] == 1};
    if (const auto node = values.find("numa")) buffer.numa_node = static_cast<int>(*node);
    if (values.valid() && buffer.placed() && (!buffer.on_host() || buffer.memory == Memory::WriteCombined)) {
      values.reject(buffer.huge_pages ? "huge_pages" : "numa",
                    "It is for pageable, pinned, registered and mapped memory.");
    }
    if (values.valid() && buffer.on_peer && buffer.memory != Memory::Device)
      values.reject("gpu", "Only device memory can be on the second GPU.");
    buffers_valid_ = buffers_valid_ && values.valid();
    program_.frame.buffers.push_back(std::move(buffer));
  }

  bool is_other_variant(const Step& step, const StepPath& path) const {
    return step.kind == StepKind::Variant && path.size() == 1 &&
           step.fields.text("name") != variant_of(written_);
  }

  std::vector<Node> bind_steps(const std::vector<Step>& steps, StepPath& path, const Surroundings& around) {
    std::vector<Node> nodes;
    path.push_back(0);
    for (const Step& step : steps) {
      if (!is_other_variant(step, path)) nodes.push_back(bind_step(step, path, around));
      ++path.back();
    }
    path.pop_back();
    return nodes;
  }

  Node bind_step(const Step& step, StepPath& path, Surroundings around) {
    const StepSpec& spec = spec_of(step.kind);
    Node node{.spot = {Spot::Part::Step, path, "", step.line}};
    FieldValues values(context(), step.fields, spec.fields, node.spot, capitalized(spec.name));
    node.op.step = static_cast<std::uint16_t>(program_.step_spots.size());
    program_.step_spots.push_back(node.spot);
    program_.frame.step_labels.push_back(describe_step(step.kind, values.resolved()));
    if (!spec.is_block) {
      if (values.valid() && buffers_valid_)
        ActionBinder{values, around, program_.frame, event_names_, node, needs_}.bind(step.kind);
      return node;
    }
    enter_block(step.kind, values, node, around);
    if (!values.valid()) return node;
    const std::size_t problems_before = problems_.size();
    node.body = bind_steps(step.steps, path, around);
    for (const Node& inner : node.body) node.extent = std::max(node.extent, inner.extent);
    if (node.body.empty()) {
      values.reject("", "It has no steps of its own.");
    } else if (step.kind == StepKind::Chunks && node.extent == 0 && problems_.size() == problems_before &&
               buffers_valid_) {
      values.reject("", node.ring_slots > 0
                            ? "A ring needs a step that uses a host buffer."
                            : "None of its steps uses a buffer, so there is nothing to cut into chunks.");
    }
    return node;
  }

  static void enter_chunks(FieldValues& values, Node& node, Surroundings& around) {
    node.form = Node::Form::Chunks;
    node.chunk = values["size"];
    node.streams = static_cast<int>(values["streams"]);
    node.breadth_first = values["order"] == 1;
    node.ring_slots = values["slots"];
    node.halo = values["halo"];
    node.first = values.find("first").value_or(node.first);
    if (around.ring_slots > 0 || (node.ring_slots > 0 && around.chunk > 0))
      values.reject("", "A ring of slots cannot be nested with other chunks.");
    if (node.halo > 0 && node.ring_slots == 0) values.reject("halo", "It goes with 'slots'.");
    around.chunk = around.chunk > 0 ? std::min(around.chunk, node.chunk) : node.chunk;
    around.ring_slots = node.ring_slots;
    around.halo = node.halo;
    around.in_loop = true;
  }

  void enter_block(StepKind kind, FieldValues& values, Node& node, Surroundings& around) {
    switch (kind) {
      case StepKind::Chunks: enter_chunks(values, node, around); break;
      case StepKind::Repeat:
        node.form = Node::Form::Repeat;
        node.times = values["times"];
        around.in_loop = true;
        break;
      case StepKind::Every:
        node.form = Node::Form::Every;
        node.times = values["rounds"];
        if (!around.in_loop)
          values.reject("", "It must be inside 'repeat' or 'chunks', whose rounds it counts.");
        break;
      case StepKind::Streams:
        node.form = Node::Form::Streams;
        node.family = {static_cast<StreamKind>(values["kind"]), values["priority"] == 1};
        if (node.family.high_priority && node.family.kind > StreamKind::Blocking)
          values.reject("priority", "A default stream has no priority.");
        if (around.in_graph)
          values.reject("", "A graph has streams of its own. Put this block around the graph.");
        break;
      case StepKind::Graph:
      case StepKind::Thread:
        node.form = kind == StepKind::Graph ? Node::Form::Graph : Node::Form::Thread;
        node.times = values.find("number").value_or(1);
        if (around.in_graph || around.in_thread)
          values.reject("", "Graphs and threads cannot be inside one another.");
        (kind == StepKind::Graph ? around.in_graph : around.in_thread) = true;
        break;
      default:
        node.form = Node::Form::Repeat;
        program_.expect_incomplete = values["expect"] == 1;
        program_.is_reference = values["role"] == 1;
        if (node.spot.path.size() > 1) values.reject("", "A variant cannot be inside a block.");
    }
  }

  Point written_;
  std::vector<SizeNeed>& needs_;
  std::vector<Problem>& problems_;
  Program program_;
  std::vector<std::string> event_names_;
  bool buffers_valid_ = true;  ///< Steps are not blamed for what is wrong with a buffer.
};

/// Binds the steps again and again, as the size that one buffer gets may say what the next one needs.
void find_sizes(const Experiment& experiment, const Point& point, std::vector<SizeNeed>& needs,
                std::vector<Problem>& problems) {
  const auto open = std::ranges::count_if(needs, &SizeNeed::is_open);
  std::vector<PlanBuffer> buffers;
  // Sizes grow for ever only if copies move data in a circle to ever higher offsets. Those copies are then
  // refused.
  constexpr std::ptrdiff_t longest_chain = 32;
  for (std::ptrdiff_t round = 0; open > 0 && round <= std::min(2 * open, longest_chain); ++round) {
    std::vector<Problem> so_far;
    buffers = ProgramBinder(point, needs, so_far).bind(experiment).frame.buffers;
    const auto has_grown = [&] {
      return !std::ranges::equal(needs, buffers, [](const SizeNeed& need, const PlanBuffer& buffer) {
        return !need.is_open || need.least == buffer.size;
      });
    };
    if (has_grown()) continue;
    for (SizeNeed& need : needs) need.least = need.least == 0 ? need.to_fill : need.least;
    if (!has_grown()) break;
  }
  for (int i = 0; i < std::ssize(buffers); ++i) {
    if (std::exchange(needs[i].is_open, false) && buffers[i].used && needs[i].least == 0)
      problems.push_back({{Spot::Part::Buffer, {i}, "size", experiment.buffers[i].line},
                          fmt::format("Buffer {}, 'size': It is missing, and no step says how large the "
                                      "buffer must be. Give it, or a buffer that it is copied from, a size.",
                                      in_quotes(buffers[i].name))});
  }
}

}  // namespace

Program bind_program(const Experiment& experiment, Point point, std::vector<Problem>& problems) {
  std::vector<SizeNeed> needs;
  needs.reserve(experiment.buffers.size());
  for (const Buffer& buffer : experiment.buffers)
    needs.push_back({.is_open = buffer.fields.find("size") == nullptr});
  const std::size_t before = problems.size();
  find_sizes(experiment, point, needs, problems);
  return problems.size() > before ? Program()
                                  : ProgramBinder(std::move(point), needs, problems).bind(experiment);
}

}  // namespace copyscope
