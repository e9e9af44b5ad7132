#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// Once the uploads are gone, the downloads that fed them may have no other use.
Candidate unused_downloads(const RuleInput& search) {
  const Replay& replay = search.replay;
  std::set<std::uint32_t> kept_on_device;
  for (const ReplayCall& call : replay.calls) {
    const BufferUse* use = call.event == none ? nullptr : replay.data->transfer_of(call.event);
    if (use != nullptr && use->effect == UploadEffect::RoundTrip &&
        (call.removed || lone_transfer(call) == nullptr))
      kept_on_device.insert(use->buffer);
  }
  Candidate skip{Form::SkipDownloads};
  for (const std::size_t i : search.calls_where([&](const ReplayCall& call) {
         const BufferUse* use = replay.use_of(call);
         return use != nullptr && use->comes_back && kept_on_device.contains(use->buffer);
       }))
    skip.edits.emplace_back(edit::SkipDownload{i});
  return skip;
}

}  // namespace

std::vector<Candidate> detect_round_trip(const RuleInput& search) {
  const Replay& replay = search.replay;
  if (replay.data->habits().empty()) return {};
  Candidate keep{Form::KeepOnDevice};
  for (const std::size_t i : search.uploads_that_mostly(
           [](const UploadCounts& habit) { return habit.count(UploadEffect::RoundTrip); })) {
    if (replay.use_of(replay.calls[i])->effect < UploadEffect::Restores)
      keep.edits.emplace_back(edit::SkipUpload{i});
  }
  Candidate pass{Form::PassOnDevice};
  for (const std::size_t i : search.uploads_that_mostly(
           [](const UploadCounts& habit) { return habit.count(UploadEffect::Returns); }))
    pass.edits.emplace_back(edit::CopyOnDevice{i});
  return {keep, {Form::ReturnWhenChanged, keep.edits}, pass, unused_downloads(search)};
}

}  // namespace copyscope
