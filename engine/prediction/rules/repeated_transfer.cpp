#include <set>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// A session of format 1 says only that the same bytes had been uploaded before.
void add_uploads_seen_before(const RuleInput& search, Candidate& skip) {
  const Replay& replay = search.replay;
  std::set<std::int64_t> targets;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    const ReplayCall& call = replay.calls[i];
    const ReplayWork* copy = lone_transfer(call);
    if (copy == nullptr || copy->kind != EventKind::Upload || call.event == none) continue;
    // The same bytes in a second buffer are a second copy, and no repeat.
    const std::optional<Interval> target = replay.addresses(call, false);
    const bool is_new_target = target && targets.insert(target->start).second;
    if (search.holds(call) && !is_new_target &&
        replay.trace->detail(call.event, Detail::Repeated) == static_cast<int>(Repeat::InPlace))
      skip.edits.emplace_back(edit::SkipUpload{i});
  }
}

}  // namespace

std::vector<Candidate> detect_repeated_transfer(const RuleInput& search) {
  const Replay& replay = search.replay;
  Candidate once{Form::UploadOnce};
  Candidate restore{Form::RestoreOnDevice};
  for (const std::size_t i : search.uploads_that_mostly([](const UploadCounts& habit) {
         return habit.count(UploadEffect::Repeats) + habit.count(UploadEffect::Restores) +
                habit.count(UploadEffect::Resends);
       })) {
    const BufferUse& use = *replay.use_of(replay.calls[i]);
    // A buffer that the GPU overwrites even once cannot do without being set again.
    if (const UploadCounts& all = replay.data->habits()[use.habit].sample();
        all.count(UploadEffect::Restores) + all.count(UploadEffect::Resends) > 0) {
      restore.edits.emplace_back(edit::CopyOnDevice{i});
    } else if (use.effect != UploadEffect::Returns) {
      once.edits.emplace_back(edit::SkipUpload{i});
    }
  }
  Candidate skip{Form::SkipUploads, once.edits};
  add_uploads_seen_before(search, skip);
  return {once, skip, restore};
}

}  // namespace copyscope
