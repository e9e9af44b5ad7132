#include "engine/experiment/worker/pass_records.h"

#include <unistd.h>

namespace copyscope {

void write_pass_records(SpoolWriter& spool, const Plan& plan, const Executor& executor, const PassLog& log,
                        Nanoseconds end) {
  const auto process = static_cast<std::uint32_t>(getpid());
  spool.add({.start = log.starts.front(), .end = end, .type = RecordType::Cover});
  for (std::size_t i = 0; i < plan.ops.size(); ++i) {
    const Op& op = plan.ops[i];
    if (log.starts[i] == 0) continue;
    const Place host{.process = process, .thread = executor.thread_id(op.thread)};
    spool.add({.start = log.starts[i],
               .place = host,
               .correlation =
                   spool.name(op.kind == OpKind::CopyStaged ? "for staging" : plan.streams[op.stream].name()),
               .name = spool.name(plan.step_labels[op.step]),
               .count = op.chunk,
               .type = RecordType::StepMark});
    if (is_host_work(op.kind)) {
      spool.add({.start = log.starts[i],
                 .end = log.ends[i],
                 .bytes = op.kind == OpKind::HostCopy ? op.bytes : unknown_bytes,
                 .place = host,
                 .kind = EventKind::HostWork});
    }
  }
  spool.add({.start = log.starts.back(),
             .place = {.process = process, .thread = executor.thread_id(0)},
             .count = none,
             .type = RecordType::StepMark});
}

}  // namespace copyscope
