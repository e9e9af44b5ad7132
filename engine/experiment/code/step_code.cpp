#include "engine/experiment/code/step_code.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "engine/experiment/code/action_code.h"
#include "engine/experiment/code/buffer_code.h"

namespace copyscope {
namespace {

/// What the blocks around a step make of it, as expressions.
struct CodeScope {
  std::string offset = "0";
  std::string size{};  ///< Empty outside `chunks`.
  Bytes reach = 0;     ///< No slice ends after this offset.
  Bytes chunk = 0;     ///< No slice is larger than this.
  Bytes halo = 0;
  std::string slot{};
  std::string source_shift{};
  std::string target_shift{};
  std::string round = "0";
  PlanStream family{};
  std::string stream = "0";
  int streams = 1;
  int depth = 0;
  std::vector<std::string> variables{};

  /// "i" in the outermost loop, then "i2".
  std::string declare(const char* stem) {
    return variables.emplace_back(stem + (depth > 1 ? std::to_string(depth) : ""));
  }

  bool runs_past(Bytes extent) const { return extent > 0 && extent < reach; }
  std::string size_within(Bytes extent) const {
    if (size.empty()) return size_literal(extent);
    return runs_past(extent) ? fmt::format("std::min<long>({}, {} - {})", size, size_literal(extent), offset)
                             : size;
  }
  std::string offset_of(Slicing side) const {
    if (side == Slicing::Fixed) return "";
    return side == Slicing::Follow ? offset : slot;
  }
};

class StepCoder {
 public:
  explicit StepCoder(const Program& program) : frame_(program.frame) {
    code_.body = write(program.nodes, {});
  }

  StepCode take() && { return std::move(code_); }

 private:
  Listing write(std::span<const Node> nodes, const CodeScope& scope) {
    Listing out;
    for (const Node& node : nodes) {
      const StepPath& step = node.spot.path;
      CodeScope inner = scope;
      switch (node.form) {
        case Node::Form::Action: write_action(out, node, scope); break;
        case Node::Form::Repeat: write_repeat(out, node, inner); break;
        case Node::Form::Chunks:
          for (std::size_t i = 0; i < (node.breadth_first ? node.body.size() : 1); ++i)
            write_chunks(out, node,
                         node.breadth_first ? std::span(node.body).subspan(i, 1) : std::span(node.body),
                         scope);
          break;
        case Node::Form::Every:
          out.add_block(fmt::format("if (({} + 1) % {} == 0) {{", scope.round, node.times),
                        write(node.body, scope), step);
          break;
        case Node::Form::Streams:
          inner.family = {node.family.kind, node.family.high_priority};
          out.add(write(node.body, inner));
          break;
        case Node::Form::Graph: write_graph(out, node, scope); break;
        case Node::Form::Thread:
          code_.threads = std::max(code_.threads, static_cast<int>(node.times));
          out.add_block(fmt::format("threads[{}].post([=] {{", node.times - 1), write(node.body, scope), step,
                        "});");
          break;
      }
    }
    return out;
  }

  std::string stream_of(const Node& node, const CodeScope& scope) {
    if (scope.family.kind == StreamKind::Legacy) return "cudaStreamLegacy";
    if (scope.family.kind == StreamKind::PerThread) return "cudaStreamPerThread";
    int& count = code_.streams[scope.family];
    count = std::max(count, node.stream ? *node.stream + 1 : scope.streams);
    return fmt::format("{}[{}]", stream_array(scope.family),
                       node.stream ? std::to_string(*node.stream) : scope.stream);
  }

  std::string stager_of(const Op& copy) {
    const std::pair<int, Bytes> wanted{copy.helpers, copy.amount};
    auto found = std::ranges::find(code_.stagers, wanted);
    if (found == code_.stagers.end()) found = code_.stagers.insert(found, wanted);
    return fmt::format("stagers[{}]", found - code_.stagers.begin());
  }

  void write_action(Listing& out, const Node& node, const CodeScope& scope) {
    Op op = node.op;
    Operands at{
        .source = "", .target = "", .bytes = size_literal(op.bytes), .stream = stream_of(node, scope)};
    if (moves_bytes(op.kind))
      at.source = sum_of({buffer_identifier(frame_, op.source), size_literal(op.source_offset),
                          scope.offset_of(node.source), scope.source_shift});
    if (has_target(op.kind))
      at.target = sum_of({buffer_identifier(frame_, op.target), size_literal(op.target_offset),
                          scope.offset_of(node.target), scope.target_shift});
    if (node.sliced()) at.bytes = scope.size_within(node.extent);
    if (node.sliced() && node.size && *node.size < (scope.size.empty() ? node.extent : scope.chunk))
      at.bytes = fmt::format("std::min<long>({}, {})", at.bytes, size_literal(*node.size));

    Listing lines;
    const bool with_halo = scope.halo > 0 && node.source == Slicing::Follow && node.target == Slicing::Ring;
    if (with_halo) {
      lines.add(
          fmt::format("const long before = std::min<long>({0}, {1});\nconst long after = std::min<long>({0}, "
                      "{2} - {1} - {3});",
                      size_literal(scope.halo), scope.offset, size_literal(node.extent), at.bytes));
      at = {at.source + " - before", at.target + " - before", sum_of({"before", at.bytes, "after"}),
            at.stream};
    }
    if (node.blocking && frame_.can_be_bare(op, scope.family.kind)) op.kind = OpKind::CopyBare;
    if (op.kind == OpKind::CopyStaged) at.stager = stager_of(op);
    if (op.kind == OpKind::Register) code_.registered.insert(op.target);
    lines.add(action_code(frame_, op, at));
    if (node.blocking && op.kind != OpKind::CopyBare)
      lines.add(action_code(frame_, {.kind = OpKind::SyncStream}, at));
    for (CodeLine& line : lines.lines) line.step = node.spot.path;

    if (node.sliced() && scope.runs_past(node.extent)) {
      out.add_block(fmt::format("if ({} < {}) {{", scope.offset, size_literal(node.extent)), lines,
                    node.spot.path);
    } else if (with_halo) {
      out.add_block("{", lines, node.spot.path);
    } else {
      out.add(lines);
    }
  }

  void write_repeat(Listing& out, const Node& node, CodeScope& inner) {
    inner.round = "0";
    if (node.times == 1) return out.add(write(node.body, inner));
    ++inner.depth;
    inner.round = inner.declare("i");
    const auto shift = [&](std::string& sum, Bytes stride) {
      if (stride != 0) sum = sum_of({sum, fmt::format("{} * {}", inner.round, size_literal(stride))});
    };
    shift(inner.source_shift, node.source_stride);
    shift(inner.target_shift, node.target_stride);
    out.add_block(fmt::format("for (long {0} = 0; {0} < {1}; ++{0}) {{", inner.round, node.times),
                  write(node.body, inner), node.spot.path);
  }

  void write_chunks(Listing& out, const Node& node, std::span<const Node> body, const CodeScope& scope) {
    const std::string total = scope.size_within(node.extent);
    const std::string chunk = size_literal(node.chunk);
    CodeScope inner = scope;
    ++inner.depth;
    inner.round = inner.declare("i");
    inner.offset = inner.declare("offset");
    inner.size = inner.declare("size");
    inner.reach = scope.size.empty() || scope.runs_past(node.extent) ? node.extent : scope.reach;
    inner.chunk = node.chunk;
    inner.halo = node.halo;
    if (node.streams > 0) {
      inner.streams = node.streams;
      inner.stream = node.streams == 1 ? "0" : fmt::format("{} % {}", inner.round, node.streams);
    }
    const std::string done = fmt::format("{} * {}", inner.round, chunk);
    std::vector<std::pair<std::string, std::string>> values{
        {inner.offset, sum_of({scope.offset, done})},
        {inner.size, fmt::format("std::min<long>({}, {} - {})", chunk, total, done)}};
    if (node.ring_slots > 0) {
      inner.slot = inner.declare("slot");
      values.emplace_back(inner.slot, sum_of({fmt::format("{} % {} * {}", inner.round, node.ring_slots,
                                                          size_literal(node.chunk + 2 * node.halo)),
                                              size_literal(node.halo)}));
    }
    const Listing steps = write(body, inner);
    Listing loop;
    for (const auto& [name, value] : values) {
      if (steps.mentions(name)) loop.add(fmt::format("const long {} = {};", name, value), node.spot.path);
    }
    loop.add(steps);
    const std::string limit =
        node.first == all_chunks ? "" : fmt::format(" && {} < {}", inner.round, node.first);
    out.add_block(fmt::format("for (long {0} = 0; {1} < {2}{3}; ++{0}) {{", inner.round, done, total, limit),
                  loop, node.spot.path);
  }

  void write_graph(Listing& out, const Node& node, const CodeScope& scope) {
    CodeScope inner = scope;
    inner.family = {StreamKind::InGraph};
    inner.stream = "0";
    inner.streams = 1;
    const Listing body = write(node.body, inner);
    const int branches = std::max(1, code_.streams[inner.family]);
    code_.streams.erase(inner.family);
    // A graph holds its addresses and sizes, so each set of them needs its own.
    std::string key;
    for (const std::string& name : scope.variables) {
      if (body.mentions(name)) key.append(key.empty() ? "" : ", ").append(name);
    }
    for (std::size_t buffer = 0; buffer < frame_.buffers.size(); ++buffer) {
      if (const std::string name = buffer_identifier(frame_, buffer);
          frame_.buffers[buffer].transient && body.mentions(name))
        key += fmt::format("{}long({})", key.empty() ? "" : ", ", name);
    }
    out.add_block(
        fmt::format("launch_graph({{{}}}, {}, {}, [&](const std::vector<cudaStream_t>& branches) {{", key,
                    branches, stream_of(node, scope)),
        body, node.spot.path, "});");
  }

  const Plan& frame_;
  StepCode code_;
};

}  // namespace

StepCode step_code(const Program& program) {
  return StepCoder(program).take();
}

std::string stream_array(const PlanStream& family) {
  if (family.kind == StreamKind::InGraph) return "branches";
  return fmt::format("{}{}streams", family.high_priority ? "urgent_" : "",
                     family.kind == StreamKind::Blocking ? "blocking_" : "");
}

}  // namespace copyscope
