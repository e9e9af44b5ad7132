#include "engine/experiment/format/bind_action.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/experiment/format/limits.h"
#include "profiling/base/text.h"

namespace copyscope {

PlanBuffer& ActionBinder::buffer(std::string_view field, std::uint16_t& index) {
  index = static_cast<std::uint16_t>(values[field]);
  frame.buffers[index].used = true;
  return frame.buffers[index];
}

Slicing ActionBinder::slicing_in(const PlanBuffer& side, bool follows) const {
  if (!follows) return Slicing::Fixed;
  return around.ring_slots > 0 && side.on_device() ? Slicing::Ring : Slicing::Follow;
}

void ActionBinder::require_room(const PlanBuffer& side, Slicing slicing, Bytes offset, Bytes bytes,
                                std::string_view field) {
  const auto exact = [](Bytes size) { return format_exact({Dimension::Size, size}); };
  const Bytes slot = around.chunk + 2 * around.halo;
  if (SizeNeed& need = needs[&side - frame.buffers.data()]; need.is_open) {
    // Anything over the limit is refused when the buffers are added up.
    const Bytes slots = std::min(around.ring_slots, limits::buffer_bytes / std::max<Bytes>(1, slot) + 1);
    if (slicing == Slicing::Ring || bytes > 0)
      need.least = std::max(need.least, std::min(2 * limits::buffer_bytes,
                                                 offset + (slicing == Slicing::Ring ? slots * slot : bytes)));
    return;
  }
  const bool fits = slicing == Slicing::Ring ? around.ring_slots <= (side.size - offset) / slot
                                             : bytes > 0 && offset + bytes <= side.size;
  if (fits || !values.valid()) return;
  const std::string what = slicing == Slicing::Ring
                               ? fmt::format("{} of {}", counted(around.ring_slots, "slot"), exact(slot))
                               : exact(std::max<Bytes>(1, bytes));
  values.reject(field, fmt::format("{}{} do not fit in {}, which holds {}.", what,
                                   offset > 0 ? " at offset " + exact(offset) : "", in_quotes(side.name),
                                   exact(side.size)));
}

void ActionBinder::forbid(std::initializer_list<const char*> fields, const std::string& reason) {
  for (const char* field : fields) {
    if (values.find(field)) values.reject(field, reason);
  }
}

PlanBuffer& ActionBinder::bind_target() {
  PlanBuffer& target = buffer("buffer", node.op.target);
  node.op.target_offset = values["offset"];
  node.target = slicing_in(target, true);
  const Bytes reach = node.size && around.chunk == 0 ? *node.size : target.size - node.op.target_offset;
  node.extent = node.target == Slicing::Follow ? reach : 0;
  const char* blamed = values.find("offset") ? "offset" : "buffer";
  require_room(target, node.target, node.op.target_offset, std::max(reach, node.size.value_or(0)),
               node.size ? "size" : blamed);
  if (target.on_peer) values.reject("buffer", "A buffer on the second GPU can only be copied.");
  return target;
}

void ActionBinder::bind_kernel() {
  if (values.find("rounds").has_value() == values.find("duration").has_value()) {
    values.reject("rounds", "Give either 'rounds' or 'duration', and not both.");
  }
  node.op.kind = values.find("rounds") ? OpKind::Kernel : OpKind::Spin;
  node.op.amount = values["rounds"] + values["duration"];
  if (node.op.kind == OpKind::Spin) node.op.helpers = static_cast<std::uint8_t>(values["fills"]);
  const PlanBuffer& target = bind_target();
  if (target.on_host() && target.memory != Memory::Mapped) {
    values.reject(
        "buffer",
        fmt::format("{} is in host memory. Copy it to a device buffer first, or make it mapped or managed.",
                    in_quotes(target.name)));
  }
}

void ActionBinder::bind_host_work() {
  const bool copies = values.find("from") && values.find("to");
  const bool computes = values.find("buffer") && values.find("rounds");
  const std::array fields{"from", "to", "buffer", "rounds", "duration"};
  const auto given =
      std::ranges::count_if(fields, [&](const char* field) { return values.find(field).has_value(); });
  const bool is_one_form = copies || computes ? given == 2 : given == 1 && values.find("duration");
  if (!is_one_form) {
    values.reject("", "Give 'from' and 'to', or 'buffer' and 'rounds', or 'duration'.");
  } else if (copies) {
    bind_copy(*this, true);
  } else {
    node.op.kind = computes ? OpKind::HostKernel : OpKind::HostSpin;
    node.op.amount = values["rounds"] + values["duration"];
    if (computes && bind_target().on_device())
      values.reject("buffer", "The CPU cannot reach device memory. Copy it to a host buffer first.");
  }
}

void ActionBinder::bind_lifetime(OpKind kind) {
  PlanBuffer& target = buffer("buffer", node.op.target);
  node.op.bytes = target.size;
  node.op.kind = kind;
  if (kind == OpKind::Alloc) target.transient = true;
  if ((kind == OpKind::Register || kind == OpKind::Unregister) && target.memory != Memory::Pageable) {
    values.reject("buffer", "Only pageable memory can be registered by a step.");
  }
}

void ActionBinder::bind_event(bool records) {
  const std::string name = values.resolved().text("event");
  auto found =
      std::ranges::find_if(event_names, [&](const std::string& each) { return same_name(each, name); });
  if (found == event_names.end() && !records) {
    values.reject("event", fmt::format("No step above records the event {}. {}", in_quotes(name),
                                       suggestion(name, event_names)));
    return;
  }
  if (found == event_names.end()) found = event_names.insert(found, name);
  node.op.amount = found - event_names.begin();
  frame.events = static_cast<int>(event_names.size());
}

void ActionBinder::bind_sync() {
  // In the order of the schema's choices.
  constexpr std::array kinds{OpKind::SyncDevice, OpKind::SyncStream, OpKind::SyncEvent, OpKind::Join};
  if (const auto chosen = values.find("for")) {
    node.op.kind = kinds.at(*chosen);
  } else if (values.find("event")) {
    node.op.kind = OpKind::SyncEvent;
  } else {
    node.op.kind = node.stream ? OpKind::SyncStream : OpKind::SyncDevice;
  }
  if (node.op.kind != OpKind::SyncStream) forbid({"stream"}, "It goes with 'for: stream'.");
  if (node.op.kind != OpKind::SyncEvent) forbid({"event"}, "It goes with 'for: event'.");
  if (node.op.kind == OpKind::SyncEvent) bind_event(false);
}

void ActionBinder::bind(StepKind kind) {
  if (const auto stream = values.find("stream")) node.stream = static_cast<int>(*stream);
  node.size = values.find("size");
  switch (kind) {
    case StepKind::Copy: bind_copy(*this, false); break;
    case StepKind::Kernel: bind_kernel(); break;
    case StepKind::Host: bind_host_work(); break;
    case StepKind::Sync: bind_sync(); break;
    case StepKind::Memset:
      node.op.kind = OpKind::Memset;
      node.op.amount = values["value"];
      if (bind_target().on_host()) values.reject("buffer", "It must be a device or a managed buffer.");
      break;
    case StepKind::Prefetch:
      node.op.kind = OpKind::Prefetch;
      node.op.amount = values["to"];
      if (bind_target().memory != Memory::Managed)
        values.reject("buffer", "Only managed memory can be prefetched.");
      break;
    case StepKind::Record:
    case StepKind::Wait:
      node.op.kind = kind == StepKind::Record ? OpKind::Record : OpKind::Wait;
      bind_event(kind == StepKind::Record);
      break;
    case StepKind::Alloc: bind_lifetime(OpKind::Alloc); break;
    case StepKind::Free: bind_lifetime(OpKind::Free); break;
    case StepKind::Register: bind_lifetime(OpKind::Register); break;
    case StepKind::Unregister: bind_lifetime(OpKind::Unregister); break;
    default: break;  // The rest are blocks.
  }

  const OpKind op = node.op.kind;
  const bool is_gpu_work = op == OpKind::Copy || op == OpKind::CopyKernel || op == OpKind::Kernel ||
                           op == OpKind::Spin || op == OpKind::Memset;
  if (around.in_graph && (!is_gpu_work || node.blocking))
    values.reject("", "A graph can hold only asynchronous copies, kernels and memsets.");
  // The rest would race with the main thread over an event, an allocation or the staging slots.
  const bool is_own_work = is_gpu_work || is_host_work(op) || op == OpKind::CopyBatch ||
                           op == OpKind::Prefetch || op == OpKind::SyncStream || op == OpKind::SyncDevice;
  if (around.in_thread && !is_own_work)
    values.reject("", "Only the main thread can do this step. Move it out of the thread block.");
}

}  // namespace copyscope
