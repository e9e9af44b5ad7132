#include "engine/app/use_cases/plan_answers.h"

#include <algorithm>

#include "engine/experiment/verify/access.h"
#include "profiling/base/range_map.h"

namespace copyscope {
namespace {

bool touches_data(const Op& op) {
  return moves_bytes(op.kind) || op.kind == OpKind::Kernel || op.kind == OpKind::HostKernel ||
         op.kind == OpKind::Memset;
}

/// EventKind::Kernel for all work that is not a copy.
EventKind kind_of_work(const Plan& plan, const Op& op) {
  return moves_bytes(op.kind) ? plan.direction(op) : EventKind::Kernel;
}

/// What happens to host memory once the GPU has been told to read or write it.
struct HostReuse {
  bool uses_results = false;
  bool refills_sources = false;
};

HostReuse find_host_reuse(const Plan& plan) {
  struct GpuUse {
    bool is_read = false;
    std::optional<std::uint16_t> writing_stream{};
    bool operator==(const GpuUse&) const = default;
  };
  HostReuse reuse;
  std::vector<RangeMap<GpuUse>> uses(plan.buffers.size());
  for (const Op& op : plan.ops) {
    const bool is_on_gpu = !is_host_work(op.kind);
    each_access(plan, op, [&](const Access& access) {
      if (plan.buffers[access.buffer].on_device()) return;
      uses[access.buffer].each(access.from, access.to, [&](Bytes, Bytes, const GpuUse& earlier) {
        const bool is_overwritten_in_order =
            is_on_gpu && access.writes && earlier.writing_stream == op.stream;
        if (earlier.writing_stream && !is_overwritten_in_order) reuse.uses_results = true;
        if (earlier.is_read && access.writes) reuse.refills_sources = true;
      });
      if (!is_on_gpu) return;
      // Where this replaces a use of the other kind, that has just been noted.
      uses[access.buffer].assign(access.from, access.to,
                                 access.writes ? GpuUse{false, op.stream} : GpuUse{true});
    });
  }
  return reuse;
}

/// Whether no two parts of the work touch the same bytes, other than by reading them. A part is what one
/// stream does in one round of uploads, kernels and downloads. Where rounds are in doubt it cuts more often,
/// which can only find more sharing.
bool has_independent_parts(const Plan& plan) {
  constexpr std::int64_t nobody = -1;
  constexpr std::int64_t several = -2;
  struct Owner {
    std::int64_t part = nobody;
    bool has_written = false;
    bool operator==(const Owner&) const = default;
  };
  const auto stage_of = [&](const Op& op) {
    const EventKind kind = kind_of_work(plan, op);
    if (kind == EventKind::Upload) return 0;
    return kind == EventKind::Download ? 2 : 1;
  };
  std::vector<RangeMap<Owner>> owners(plan.buffers.size());
  std::int64_t part = 0;
  const Op* last = nullptr;
  bool shares = false;
  for (const Op& op : plan.ops) {
    if (!touches_data(op)) continue;
    if (last != nullptr &&
        (op.chunk != last->chunk || op.stream != last->stream || op.step <= last->step ||
         stage_of(op) < stage_of(*last) || is_host_work(op.kind) || is_host_work(last->kind)))
      ++part;
    last = &op;
    each_access(plan, op, [&](const Access& access) {
      Owner now{part, access.writes};
      owners[access.buffer].each(access.from, access.to, [&](Bytes, Bytes, const Owner& earlier) {
        now.has_written = now.has_written || earlier.has_written;
        if (earlier.part != nobody && earlier.part != part) now.part = several;
      });
      shares = shares || (now.part == several && now.has_written);
      owners[access.buffer].assign(access.from, access.to, now);
    });
    if (shares) return false;
  }
  return true;
}

/// Whether each upload goes on where the last one ended, in both buffers, and each download too.
bool copies_lie_side_by_side(const Plan& plan) {
  std::map<EventKind, const Op*> last_of_kind;
  return std::ranges::all_of(plan.ops, [&](const Op& op) {
    if (!moves_bytes(op.kind)) return true;
    const Op* last = std::exchange(last_of_kind[plan.direction(op)], &op);
    return op.shape == 0 && (last == nullptr || (op.source == last->source && op.target == last->target &&
                                                 op.source_offset == last->source_offset + last->bytes &&
                                                 op.target_offset == last->target_offset + last->bytes));
  });
}

}  // namespace

std::set<Need> needs_met_by(const Plan& plan) {
  // No step reads an event's timer.
  std::set<Need> met{Need::TimingCanWait};
  if (plan.threads > 1) return met;
  met.insert(Need::NoOutsideReader);
  const auto any_op = [&](const auto& is_such) { return std::ranges::any_of(plan.ops, is_such); };
  const auto has = [&](OpKind kind) { return any_op([kind](const Op& op) { return op.kind == kind; }); };

  const bool has_shared_memory = std::ranges::any_of(plan.buffers, [](const PlanBuffer& each) {
    return each.used && (each.memory == Memory::Managed || each.memory == Memory::Mapped);
  });
  const bool kernels_reach_the_host = any_op([&](const Op& op) {
    const bool is_kernel = op.kind == OpKind::Kernel || op.kind == OpKind::Spin || op.kind == OpKind::Memset;
    return op.kind == OpKind::CopyKernel || (is_kernel && !plan.buffers[op.target].on_device());
  });
  if (!has_shared_memory && !kernels_reach_the_host) met.insert(Need::NoHostAccess);
  if (copies_lie_side_by_side(plan)) met.insert(Need::LayoutCanChange);
  if (has(OpKind::HostSpin)) return met;

  const HostReuse reuse = find_host_reuse(plan);
  if (!reuse.uses_results) met.insert({Need::ResultCanWait, Need::InputsKnownAhead});
  if (!reuse.refills_sources) met.insert(Need::SourceIsKept);
  if (has(OpKind::Spin)) return met;

  if (has_independent_parts(plan)) met.insert(Need::IndependentParts);
  // A kernel of rounds works on each word by itself, so only a copy can move bytes into another part.
  const bool keeps_places = !any_op([](const Op& op) {
    return moves_bytes(op.kind) && (op.shape != 0 || op.source_offset != op.target_offset);
  });
  if (keeps_places && !reuse.uses_results) met.insert(Need::DivisibleKernels);
  return met;
}

HostMemory pageable_buffers_of(const Plan& plan) {
  std::vector<bool> crosses(plan.buffers.size());
  for (const Op& op : plan.ops) {
    if (op.kind <= OpKind::CopyBatch && is_transfer(plan.direction(op)))
      crosses[op.source] = crosses[op.target] = true;
  }
  HostMemory memory;
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    if (!crosses[i] || plan.buffers[i].memory != Memory::Pageable) continue;
    memory.bytes += plan.buffers[i].size;
    ++memory.blocks;
  }
  return memory;
}

}  // namespace copyscope
