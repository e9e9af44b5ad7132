#include "engine/experiment/code/action_code.h"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "engine/experiment/code/buffer_code.h"

namespace copyscope {
namespace {

const char* kind_of_copy(const Plan& frame, const Op& copy) {
  const std::optional<EventKind> direction = frame.stated_direction(copy);
  if (direction == EventKind::Upload) return "cudaMemcpyHostToDevice";
  if (direction == EventKind::Download) return "cudaMemcpyDeviceToHost";
  if (direction == EventKind::HostCopy) return "cudaMemcpyHostToHost";
  if (direction == EventKind::DeviceCopy) return "cudaMemcpyDeviceToDevice";
  return "cudaMemcpyDefault";
}

std::string pitched_copy(const Shape& shape, const Operands& at, const char* kind) {
  const Bytes width = shape.pieces.front().bytes;
  const auto [height, pitch] = shape.axes[0];
  const Bytes to = shape.in_source ? width : pitch;
  const Bytes from = shape.in_source ? pitch : width;
  if (shape.axes[1].stride == 0)
    return fmt::format("CHECK(cudaMemcpy2DAsync({}, {}, {}, {}, {}, {}, {}, {}));", at.target, to, at.source,
                       from, width, height, kind, at.stream);
  const std::int64_t rows = shape.axes[1].stride / pitch;
  return fmt::format("copy_3d({{{0}, {1}, {1}, {2}}}, {{{3}, {4}, {4}, {5}}}, {{{6}, {7}, {8}}}, {9}, {10});",
                     at.target, to, shape.in_source ? height : rows, at.source, from,
                     shape.in_source ? rows : height, width, height, shape.axes[1].count, kind, at.stream);
}

/// Loops that call `function(target, source, bytes)` for each piece.
Listing for_each_piece(const Shape& shape, const Operands& at, const char* function) {
  constexpr std::array counters{"row", "plane", "volume"};
  std::string scattered;
  Listing loops;
  for (std::size_t axis = 0; axis < counters.size(); ++axis) {
    if (shape.axes.at(axis).count > 1)
      scattered = sum_of({fmt::format("{} * {}", counters.at(axis), shape.axes.at(axis).stride), scattered});
  }
  for (const Shape::Piece& piece : shape.pieces) {
    const std::string apart = sum_of({scattered, size_literal(piece.offset)});
    loops.add(fmt::format("{0}({1}, {2}, {3});\npacked += {3};", function,
                          sum_of({at.target, shape.in_source ? "packed" : apart}),
                          sum_of({at.source, shape.in_source ? apart : "packed"}),
                          size_literal(piece.bytes)));
  }
  for (std::size_t axis = 0; axis < counters.size(); ++axis) {
    if (shape.axes.at(axis).count > 1)
      loops.add_block(fmt::format("for (long {0} = 0; {0} < {1}; ++{0}) {{", counters.at(axis),
                                  shape.axes.at(axis).count),
                      std::exchange(loops, {}));
  }
  loops.lines.insert(loops.lines.begin(), {"long packed = 0;"});
  Listing block;
  block.add_block("{", loops);
  return block;
}

std::string plain_action(const Plan& frame, const Op& op, const Operands& at) {
  const auto with = [&](const char* pattern) {
    return fmt::format(
        fmt::runtime(pattern), fmt::arg("to", at.target), fmt::arg("from", at.source),
        fmt::arg("bytes", at.bytes), fmt::arg("stream", at.stream), fmt::arg("amount", op.amount),
        fmt::arg("stager", at.stager), fmt::arg("kind", moves_bytes(op.kind) ? kind_of_copy(frame, op) : ""),
        fmt::arg("way",
                 moves_bytes(op.kind) && frame.direction(op) == EventKind::Upload ? "upload" : "download"),
        fmt::arg("place", op.amount == 1 ? "Host" : "Device"));
  };
  switch (op.kind) {
    case OpKind::Copy: return with("CHECK(cudaMemcpyAsync({to}, {from}, {bytes}, {kind}, {stream}));");
    case OpKind::CopyBare: return with("CHECK(cudaMemcpy({to}, {from}, {bytes}, {kind}));");
    case OpKind::CopyKernel: return with("launch_copy({to}, {from}, {bytes}, {stream});");
    case OpKind::CopyStaged:
      return with("CHECK(cudaStreamSynchronize({stream}));\n{stager}->{way}({to}, {from}, {bytes});");
    case OpKind::HostCopy: return with("std::memcpy({to}, {from}, {bytes});");
    case OpKind::Kernel: return with("launch_work({to}, {bytes}, {amount}, {stream});");
    case OpKind::HostKernel: return with("work_on_host({to}, {bytes}, {amount});");
    case OpKind::Memset: return with("CHECK(cudaMemsetAsync({to}, {amount}, {bytes}, {stream}));");
    case OpKind::Spin:
      return with(op.helpers > 0 ? "launch_spin({amount}, {stream}, true);"
                                 : "launch_spin({amount}, {stream});");
    case OpKind::Prefetch:
      return with(
          "CHECK(cudaMemPrefetchAsync({to}, {bytes}, {{cudaMemLocationType{place}, 0}}, 0, {stream}));");
    case OpKind::Alloc: return allocation_code(frame, op.target, at.stream);
    case OpKind::Free: return release_code(frame, op.target, at.stream);
    case OpKind::Register: return with("CHECK(cudaHostRegister({to}, {bytes}, cudaHostRegisterDefault));");
    case OpKind::Unregister: return with("CHECK(cudaHostUnregister({to}));");
    case OpKind::HostSpin: return with("spin_on_host({amount});");
    case OpKind::Record: return with("CHECK(cudaEventRecord(events[{amount}], {stream}));");
    case OpKind::Wait: return with("CHECK(cudaStreamWaitEvent({stream}, events[{amount}]));");
    case OpKind::SyncEvent: return with("CHECK(cudaEventSynchronize(events[{amount}]));");
    case OpKind::SyncStream: return with("CHECK(cudaStreamSynchronize({stream}));");
    case OpKind::Join: return "for (HostThread& thread : threads) thread.wait();";
    case OpKind::SyncDevice: return "CHECK(cudaDeviceSynchronize());";
    // A batch always has a shape, and graphs and forks are written by their blocks.
    case OpKind::CopyBatch:
    case OpKind::Graph:
    case OpKind::Fork: break;
  }
  throw std::logic_error("This kind of operation has no code as a plain action.");
}

}  // namespace

Listing action_code(const Plan& frame, const Op& op, const Operands& operands) {
  Listing code;
  const Shape& shape = frame.shapes[op.shape];
  if (op.shape == 0) {
    code.add(plain_action(frame, op, operands));
  } else if (op.kind == OpKind::Copy) {
    code.add(pitched_copy(shape, operands, kind_of_copy(frame, op)));
  } else if (op.kind == OpKind::CopyBatch) {
    code = for_each_piece(shape, operands, "batch.add");
    code.add(fmt::format("batch.issue({});", operands.stream));
  } else if (op.kind == OpKind::HostCopy) {
    code = for_each_piece(shape, operands, "std::memcpy");
  } else {
    throw std::logic_error("This kind of operation has no code for a shape.");
  }
  return code;
}

}  // namespace copyscope
