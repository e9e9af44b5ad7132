// A copy step becomes one action or, for a box or a list, the loops and actions that its method needs.
#include <algorithm>

#include <fmt/core.h>

#include "engine/experiment/format/bind_action.h"
#include "engine/experiment/format/limits.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

// Both are in the order of the schema's choices.
enum class Method { Direct, Staged, Kernel, Planes, Volumes, Packed, Batch };
enum class SlicedSides { Both, From, To, Neither };

constexpr Bytes default_slot = 4 * mebibyte;
constexpr Bytes default_element = 4;
constexpr std::size_t most_dimensions = 4;

OpKind op_kind_of(Method method) {
  switch (method) {
    case Method::Staged: return OpKind::CopyStaged;
    case Method::Kernel: return OpKind::CopyKernel;
    case Method::Batch: return OpKind::CopyBatch;
    case Method::Packed: return OpKind::HostCopy;
    default: return OpKind::Copy;
  }
}

/// How many of a shape's axes one call of this method covers.
std::size_t axes_in_call(Method method) {
  switch (method) {
    case Method::Direct: return 0;
    case Method::Planes: return 1;
    case Method::Volumes: return 2;
    default: return 3;
  }
}

class CopyBinder {
 public:
  explicit CopyBinder(ActionBinder& step)
      : step_(step),
        values_(step.values),
        node_(step.node),
        source_(step.buffer("from", node_.op.source)),
        target_(step.buffer("to", node_.op.target)),
        method_(static_cast<Method>(values_["method"])) {}

  void bind(bool by_cpu) {
    node_.op.kind = by_cpu ? OpKind::HostCopy : op_kind_of(method_);
    node_.op.source_offset = values_["from_offset"];
    node_.op.target_offset = values_["to_offset"];
    node_.blocking = values_["blocking"] == 1;
    check_memory(by_cpu);
    if (!values_.find("box")) step_.forbid({"array", "at", "element"}, "It goes with 'box'.");
    if (!values_.find("sizes")) step_.forbid({"count", "gap"}, "It goes with 'sizes'.");
    if (!values_.valid()) return;
    if (values_.find("box") || values_.find("sizes")) {
      bind_shaped();
    } else {
      bind_contiguous();
    }
  }

 private:
  void check_memory(bool by_cpu) {
    const auto either = [&](const auto& holds) { return holds(source_) || holds(target_); };
    const bool pageable = either([](const PlanBuffer& side) { return side.memory == Memory::Pageable; });
    const bool peer = source_.on_peer || target_.on_peer;
    const bool crosses_link = source_.on_host() != target_.on_host();
    if (by_cpu && either([](const PlanBuffer& side) { return side.on_device(); }))
      values_.reject("", "The CPU cannot reach device memory. Use a copy step.");
    if (method_ == Method::Kernel && (pageable || peer))
      values_.reject("method", "A kernel cannot reach pageable memory, or the second GPU's.");
    if ((method_ == Method::Staged || method_ == Method::Packed) && (!crosses_link || peer))
      values_.reject("method", "It is for uploads and downloads.");
    if (step_.around.in_graph && pageable)
      values_.reject("", "A graph cannot copy pageable memory. Make it pinned.");
    if (method_ == Method::Staged) {
      node_.op.amount = values_.find("slot").value_or(default_slot);
      node_.op.helpers = static_cast<std::uint8_t>(values_["threads"]);
    } else {
      step_.forbid({"slot", "threads"}, "It goes with 'method: staged'.");
    }
  }

  void bind_contiguous() {
    if (method_ > Method::Kernel)
      values_.reject("box", "This method needs a box, as in 90x90x3, or a list of 'sizes'.");
    const bool in_chunks = step_.around.chunk > 0;
    const SlicedSides sides = in_chunks ? static_cast<SlicedSides>(values_["slice"]) : SlicedSides::Both;
    node_.source = step_.slicing_in(source_, sides == SlicedSides::Both || sides == SlicedSides::From);
    node_.target = step_.slicing_in(target_, sides == SlicedSides::Both || sides == SlicedSides::To);
    const bool by_target = node_.source != Slicing::Follow && node_.target == Slicing::Follow;
    const Bytes whole =
        by_target ? target_.size - node_.op.target_offset : source_.size - node_.op.source_offset;
    const Bytes reach = node_.size && (!in_chunks || !node_.sliced()) ? *node_.size : whole;
    if (node_.source == Slicing::Follow || node_.target == Slicing::Follow) node_.extent = reach;
    if (!node_.sliced()) node_.op.bytes = reach;

    const Bytes piece = node_.sliced() && in_chunks
                            ? std::min({reach, step_.around.chunk, node_.size.value_or(reach)})
                            : reach;
    const auto needed = [&](Slicing side) { return side == Slicing::Fixed ? piece : reach; };
    step_.require_room(source_, node_.source, node_.op.source_offset, needed(node_.source),
                       node_.size ? "size" : "from");
    step_.require_room(target_, node_.target, node_.op.target_offset, needed(node_.target),
                       node_.size && !in_chunks ? "size" : "to");
    Bytes& to_fill = step_.needs[node_.op.source].to_fill;
    if (reach <= 0 && target_.size > node_.op.target_offset)
      to_fill = std::max(to_fill, node_.op.source_offset + target_.size - node_.op.target_offset);
    const bool apart =
        node_.source == node_.target && std::abs(node_.op.source_offset - node_.op.target_offset) >= reach;
    if (&source_ == &target_ && !apart)
      values_.reject("to", "A buffer cannot be copied onto itself, unless offsets keep the two parts apart.");
  }

  /// Also moves `start` to the box's first byte.
  Shape box_shape(Bytes& start) {
    std::vector<std::int64_t> box = values_.list("box");
    std::vector<std::int64_t> array = values_.list("array");
    std::vector<std::int64_t> corner = values_.list("at");
    if (box.size() > most_dimensions || array.size() != box.size() ||
        (!corner.empty() && corner.size() != box.size())) {
      values_.reject(
          array.empty() ? "array" : "box",
          "'array', 'box' and any 'at' need the same number of dimensions, at most four, as in 100x100x3.");
      return {};
    }
    box.resize(most_dimensions, 1);
    array.resize(most_dimensions, 1);
    corner.resize(most_dimensions, 0);
    const auto refuse = [this](const std::string& reason) {
      values_.reject("box", reason);
      return Shape();
    };
    Shape shape;
    Bytes stride = values_.find("element").value_or(default_element);
    for (std::size_t axis = 0; axis < most_dimensions; ++axis) {
      if (box[axis] == 0) return refuse(fmt::format("It is empty in dimension {}.", axis + 1));
      if (const std::int64_t end = corner[axis] + box[axis]; end > array[axis])
        return refuse(fmt::format("In dimension {} it reaches to {}, and the array ends at {}.", axis + 1,
                                  end, array[axis]));
      if (array[axis] > limits::buffer_bytes / stride)
        return refuse(
            fmt::format("The array is larger than the limit of {}.", format_size(limits::buffer_bytes)));
      start += corner[axis] * stride;
      if (axis == 0) {
        shape.pieces.push_back({0, box[0] * stride});
      } else {
        shape.axes.at(axis - 1) = {box[axis], stride};
      }
      stride *= array[axis];
    }
    return shape;
  }

  Shape list_shape() {
    Shape shape;
    Bytes offset = 0;
    for (const Bytes bytes : values_.list("sizes")) {
      shape.pieces.push_back({offset, bytes});
      offset += bytes + values_["gap"];
    }
    shape.axes[0] = {values_.find("count").value_or(1), offset};
    if (shape.axes[0].count > 2 * limits::buffer_bytes / offset)
      values_.reject("count", "The list is larger than any buffer can be.");
    return shape;
  }

  void bind_shaped() {
    if (step_.around.chunk > 0 || &source_ == &target_)
      values_.reject("", "A box or a list needs two buffers, and cannot be cut into chunks.");
    if (method_ == Method::Staged || method_ == Method::Kernel)
      values_.reject("method", "It is for contiguous bytes, not for a box or a list.");
    step_.forbid({"size"}, "A box or a list has its own size.");
    if (values_.find("box")) step_.forbid({"sizes"}, "Give a box or a list, and not both.");
    // The array or the list is on the host, if either side is.
    const bool in_source = source_.on_host() || !target_.on_host();
    Shape shape = values_.find("box") ? box_shape(in_source ? node_.op.source_offset : node_.op.target_offset)
                                      : list_shape();
    if (!values_.valid()) return;
    shape.in_source = in_source;
    step_.require_room(source_, Slicing::Fixed, node_.op.source_offset,
                       in_source ? shape.scattered_bytes() : shape.packed_bytes(), "from");
    step_.require_room(target_, Slicing::Fixed, node_.op.target_offset,
                       in_source ? shape.packed_bytes() : shape.scattered_bytes(), "to");
    if ((method_ == Method::Planes || method_ == Method::Volumes) && shape.pieces.size() > 1)
      values_.reject("method", "A 2D or 3D copy needs pieces of one size.");

    std::vector<Node> body = method_ == Method::Packed ? packed_copy(shape) : looped_copies(shape);
    node_.form = Node::Form::Repeat;
    node_.body = std::move(body);
  }

  Node shaped_action(const Shape& shape) {
    Node action = node_;
    action.op.bytes = shape.packed_bytes();
    action.op.shape = static_cast<std::uint16_t>(step_.frame.shapes.size());
    step_.frame.shapes.push_back(shape);
    return action;
  }

  /// A call takes as many axes as its method can, and loops take the rest.
  std::vector<Node> looped_copies(const Shape& shape) {
    const std::size_t in_call = axes_in_call(method_);
    std::vector<Node> body;
    if (in_call > 0) {
      body.push_back(shaped_action(shape.first_axes(in_call)));
    } else {
      shape.first_axes(0).each_piece([&](Bytes scattered, Bytes packed, Bytes bytes) {
        Op& op = body.emplace_back(node_).op;
        op.source_offset += shape.in_source ? scattered : packed;
        op.target_offset += shape.in_source ? packed : scattered;
        op.bytes = bytes;
      });
    }
    for (std::size_t axis = in_call; axis < shape.axes.size(); ++axis) {
      Node loop{.form = Node::Form::Repeat,
                .spot = node_.spot,
                .times = shape.axes.at(axis).count,
                .source_stride = shape.axes.at(axis).stride,
                .target_stride = shape.first_axes(axis).packed_bytes(),
                .body = std::move(body)};
      if (!shape.in_source) std::swap(loop.source_stride, loop.target_stride);
      body = {std::move(loop)};
    }
    return body;
  }

  std::vector<Node> packed_copy(const Shape& shape) {
    std::uint16_t via = 0;
    if (!values_.find("via") || !step_.buffer("via", via).on_host() || via == node_.op.source ||
        via == node_.op.target) {
      values_.reject("via", "Name another host buffer, in which the pieces are packed.");
      return {};
    }
    step_.require_room(step_.frame.buffers[via], Slicing::Fixed, 0, shape.packed_bytes(), "via");
    Node on_host = shaped_action(shape);
    Node across = node_;
    on_host.blocking = false;
    across.op.kind = OpKind::Copy;
    across.op.bytes = shape.packed_bytes();
    Op& first = (shape.in_source ? on_host : across).op;
    Op& last = (shape.in_source ? across : on_host).op;
    first.target = last.source = via;
    first.target_offset = last.source_offset = 0;
    if (shape.in_source) return {on_host, across};
    // The pieces can be spread only once they have arrived.
    across.blocking = true;
    return {across, on_host};
  }

  ActionBinder& step_;
  FieldValues& values_;
  Node& node_;
  const PlanBuffer& source_;
  const PlanBuffer& target_;
  Method method_;
};

}  // namespace

void bind_copy(ActionBinder& step, bool by_cpu) {
  CopyBinder(step).bind(by_cpu);
}

}  // namespace copyscope
