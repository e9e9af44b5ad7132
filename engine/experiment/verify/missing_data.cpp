#include <algorithm>

#include <fmt/core.h>

#include "engine/experiment/verify/access.h"
#include "engine/experiment/verify/plan_checks.h"
#include "profiling/base/range_map.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

struct Arrivals {
  enum class Role { Unknown, Source, Destination };

  Role role = Role::Unknown;
  RangeMap<bool> written;
  RangeMap<bool> missed;
  std::optional<std::size_t> first_reader;

  void note(const Access& access, std::size_t step) {
    if (role == Role::Unknown) role = access.writes ? Role::Destination : Role::Source;
    if (role == Role::Source) return;
    if (access.writes) {
      written.assign(access.from, access.to, true);
      return;
    }
    written.each(access.from, access.to, [&](Bytes from, Bytes to, bool arrived) {
      if (arrived) return;
      missed.assign(from, to, true);
      if (!first_reader) first_reader = step;
    });
  }
};

}  // namespace

std::vector<PlanFault> find_missing_data(const Plan& plan) {
  std::vector<Arrivals> buffers(plan.buffers.size());
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::Alloc) {
      buffers[op.target].role = Arrivals::Role::Destination;
      buffers[op.target].written.assign(0, op.bytes, false);
    }
    each_access(plan, op, [&](const Access& access) { buffers[access.buffer].note(access, op.step); });
  }
  std::vector<PlanFault> faults;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].first_reader) continue;
    const PlanBuffer& buffer = plan.buffers[i];
    Bytes missing = 0;
    buffers[i].missed.each(0, buffer.size,
                           [&](Bytes from, Bytes to, bool missed) { missing += missed ? to - from : 0; });
    faults.push_back(
        {*buffers[i].first_reader, fmt::format("{} of {} ({}) never arrived, and {} reads it. Any time that "
                                               "this saves comes from skipping data.",
                                               format_size(missing), in_quotes(buffer.name),
                                               format_percent(ratio(missing, buffer.size)),
                                               in_quotes(plan.step_labels[*buffers[i].first_reader]))});
  }
  return faults;
}

std::vector<PlanFault> find_forgotten_uploads(const Plan& plan, const std::vector<std::string>& filled) {
  std::vector<PlanFault> faults;
  std::vector<bool> touched(plan.buffers.size());
  for (const Op& op : plan.ops) {
    each_access(plan, op, [&](const Access& access) {
      if (touched[access.buffer]) return;
      touched[access.buffer] = true;
      const PlanBuffer& buffer = plan.buffers[access.buffer];
      if (access.writes || !buffer.on_device() || buffer.transient) return;
      if (std::ranges::none_of(filled, [&](const std::string& name) { return same_name(name, buffer.name); }))
        return;
      faults.push_back({op.step, fmt::format("{} reads {} before anything is copied into it, though other "
                                             "steps fill it. Is an upload missing?",
                                             in_quotes(plan.step_labels[op.step]), in_quotes(buffer.name))});
    });
  }
  return faults;
}

}  // namespace copyscope
