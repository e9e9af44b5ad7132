#pragma once

#include "engine/experiment/format/plan.h"

namespace copyscope {

/// Some bytes of a buffer that an operation reads or writes.
struct Access {
  std::size_t buffer = 0;
  Bytes from = 0;
  Bytes to = 0;
  bool writes = false;
};

/// Calls `visit(access)` for each. A kernel reads and then writes; one of a fixed duration does neither.
template <class Visitor>
void each_access(const Plan& plan, const Op& op, const Visitor& visit) {
  if (moves_bytes(op.kind)) {
    plan.each_piece(op, [&](Bytes source, Bytes target, Bytes bytes) {
      visit(Access{op.source, source, source + bytes, false});
      visit(Access{op.target, target, target + bytes, true});
    });
  } else if (op.kind == OpKind::Kernel || op.kind == OpKind::HostKernel) {
    const Words words = words_within(op.target_offset, op.bytes);
    for (const bool writes : {false, true})
      visit(Access{op.target, 4 * words.first, 4 * (words.first + words.count), writes});
  } else if (op.kind == OpKind::Memset) {
    visit(Access{op.target, op.target_offset, op.target_offset + op.bytes, true});
  }
}

}  // namespace copyscope
