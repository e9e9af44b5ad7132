#include "engine/experiment/program.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/experiment/describe.h"
#include "engine/experiment/field_values.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

class ProgramBinder {
 public:
  ProgramBinder(Point point, std::vector<Problem>& problems)
      : written_(std::move(point)), problems_(problems) {
    program_.point = written_;
  }

  Program bind(const Experiment& experiment) && {
    for (const Buffer& buffer : experiment.buffers) bind_buffer(buffer);
    StepPath path;
    program_.nodes = bind_steps(experiment.steps, path, false);
    return std::move(program_);
  }

 private:
  FieldValues::Context context() { return {written_, program_.point, program_.buffers, problems_}; }

  void bind_buffer(const Buffer& buffer) {
    const Spot spot{Spot::Part::Buffer, {static_cast<int>(program_.buffers.size())}, "", buffer.line};
    const FieldValues values(context(), buffer.fields, buffer_fields(), spot,
                             "Buffer " + in_quotes(buffer.name));
    buffers_valid_ = buffers_valid_ && values.valid();
    program_.buffers.push_back({buffer.name, static_cast<Memory>(values["memory"]), values["size"]});
  }

  std::vector<Node> bind_steps(const std::vector<Step>& steps, StepPath& path, bool in_chunks) {
    std::vector<Node> nodes;
    for (const Step& step : steps) {
      path.push_back(static_cast<int>(nodes.size()));
      nodes.push_back(bind_step(step, path, in_chunks));
      path.pop_back();
    }
    return nodes;
  }

  Node bind_step(const Step& step, StepPath& path, bool in_chunks) {
    const StepSpec& spec = spec_of(step.kind);
    Node node{.spot = {Spot::Part::Step, path, "", step.line}};
    FieldValues values(context(), step.fields, spec.fields, node.spot, capitalized(spec.name));
    if (spec.is_block) {
      const std::size_t problems_before = problems_.size();
      node.body = bind_steps(step.steps, path, in_chunks || step.kind == StepKind::Chunks);
      bind_block(step.kind, values, node, problems_.size() == problems_before && buffers_valid_);
    } else if (values.valid() && buffers_valid_) {
      node.op.step = static_cast<std::uint16_t>(program_.step_labels.size());
      program_.step_labels.push_back(describe_step(step.kind, values.resolved()));
      bind_action(step.kind, values, node, in_chunks);
    }
    return node;
  }

  static void bind_block(StepKind kind, FieldValues& values, Node& node, bool body_valid) {
    for (const Node& inner : node.body) node.extent = std::max(node.extent, inner.extent);
    if (node.body.empty()) values.reject("", "It has no steps of its own.");
    if (kind == StepKind::Repeat) {
      node.form = Node::Form::Repeat;
      node.times = values["times"];
      return;
    }
    node.form = Node::Form::Chunks;
    node.chunk = values["size"];
    node.streams = static_cast<int>(values["streams"]);
    if (values.valid() && body_valid && node.extent == 0)
      values.reject("", "None of its steps uses a buffer, so there is nothing to cut into chunks.");
  }

  void bind_action(StepKind kind, FieldValues& values, Node& node, bool in_chunks) const {
    node.has_stream = values.find("stream").has_value();
    node.op.stream = static_cast<std::uint16_t>(values["stream"]);
    node.size = values.find("size");
    switch (kind) {
      case StepKind::Copy: bind_copy(values, node, in_chunks); break;
      case StepKind::Kernel:
        if (values.find("rounds").has_value() == values.find("duration").has_value()) {
          values.reject("rounds", "Give either 'rounds' or 'duration', and not both.");
        }
        node.op.kind = values.find("rounds") ? OpKind::Kernel : OpKind::Spin;
        node.op.amount = values["rounds"] + values["duration"];
        bind_device_target(values, node);
        break;
      case StepKind::Memset:
        node.op.kind = OpKind::Memset;
        node.op.amount = values["value"];
        bind_device_target(values, node);
        break;
      default:
        node.op.kind =
            values.find("for").value_or(node.has_stream) == 1 ? OpKind::SyncStream : OpKind::SyncDevice;
        if (node.op.kind == OpKind::SyncDevice && node.has_stream)
          values.reject("stream", "A device sync waits for every stream. Use 'for: stream'.");
    }
  }

  static bool require_room(FieldValues& values, const PlanBuffer& buffer, Bytes bytes,
                           std::string_view field) {
    if (bytes <= buffer.size) return true;
    values.reject(field,
                  fmt::format("{} do not fit in {}, which holds {}.", format_exact({Dimension::Size, bytes}),
                              in_quotes(buffer.name), format_exact({Dimension::Size, buffer.size})));
    return false;
  }

  void bind_copy(FieldValues& values, Node& node, bool in_chunks) const {
    node.op.kind = OpKind::Copy;
    node.op.source = static_cast<std::uint16_t>(values["from"]);
    node.op.target = static_cast<std::uint16_t>(values["to"]);
    node.blocking = values["blocking"] == 1;
    const PlanBuffer& source = program_.buffers[node.op.source];
    const PlanBuffer& target = program_.buffers[node.op.target];
    if (node.op.source == node.op.target) values.reject("to", "A buffer cannot be copied onto itself.");
    node.extent = node.size && !in_chunks ? *node.size : source.size;
    const std::string_view blamed = node.size && !in_chunks ? "size" : "to";
    if (require_room(values, source, node.size.value_or(0), "size"))
      require_room(values, target, node.extent, blamed);
  }

  void bind_device_target(FieldValues& values, Node& node) const {
    node.op.target = static_cast<std::uint16_t>(values["buffer"]);
    const PlanBuffer& target = program_.buffers[node.op.target];
    node.extent = target.size;
    if (!target.on_device())
      values.reject("buffer", fmt::format("{} is in host memory. Copy it to a device buffer first.",
                                          in_quotes(target.name)));
    require_room(values, target, node.size.value_or(0), "size");
  }

  Point written_;
  std::vector<Problem>& problems_;
  Program program_;
  bool buffers_valid_ = true;  ///< Steps are not blamed for what is wrong with a buffer.
};

}  // namespace

Program bind_program(const Experiment& experiment, Point point, std::vector<Problem>& problems) {
  return ProgramBinder(std::move(point), problems).bind(experiment);
}

}  // namespace copyscope
