#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// Adds the downloads of the lines whose bytes were seen to go back to these buffers.
void skip_downloads(const RuleInput& search, const std::set<std::uint32_t>& buffers, Candidate& skip) {
  const Replay& replay = search.replay;
  const NarrowColumn<NameId>& sites = replay.trace->columns().step;
  std::set<std::tuple<std::uint32_t, NameId, Bytes>> returning;
  for (const UploadHabit& habit : replay.data->habits()) {
    if (habit.download != none && buffers.contains(habit.buffer))
      returning.emplace(habit.buffer, sites[habit.download], replay.data->transfer_of(habit.download)->bytes);
  }
  for (const std::size_t i : search.calls_where([&](const ReplayCall& call) {
         const BufferUse* use = replay.use_of(call);
         return use != nullptr && use->role == BufferRole::Download &&
                ((use->comes_back && buffers.contains(use->buffer)) ||
                 (sites[call.event] != 0 &&
                  returning.contains({use->buffer, sites[call.event], use->bytes})));
       }))
    skip.edits.emplace_back(edit::SkipDownload{i});
}

/// Once the uploads are gone, the downloads that fed them may have no other use.
Candidate unused_downloads(const RuleInput& search) {
  const Replay& replay = search.replay;
  std::set<std::uint32_t> kept_on_device;
  for (const ReplayCall& call : replay.calls) {
    const BufferUse* use = call.event == none ? nullptr : replay.data->transfer_of(call.event);
    if (use != nullptr && use->habit != none && replay.data->habits()[use->habit].download != none &&
        (call.removed || lone_transfer(call) == nullptr))
      kept_on_device.insert(use->buffer);
  }
  Candidate skip{Form::SkipDownloads};
  skip_downloads(search, kept_on_device, skip);
  return skip;
}

/// Later findings build only on checked ones, and a finding that rests on a sample is conditional. So leaving
/// out its downloads too is offered beside it.
Candidate with_their_downloads(const RuleInput& search, const Candidate& keep) {
  std::set<std::uint32_t> buffers;
  bool is_sampled = false;
  for (const Edit& each : keep.edits) {
    const BufferUse& use = *search.replay.use_of(search.replay.calls[std::get<edit::SkipUpload>(each).call]);
    buffers.insert(use.buffer);
    is_sampled = is_sampled || use.effect == UploadEffect::Unknown;
  }
  Candidate both{Form::KeepBothWays};
  if (is_sampled) skip_downloads(search, buffers, both);
  if (!both.edits.empty()) std::ranges::copy(keep.edits, std::back_inserter(both.edits));
  return both;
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
  return {keep,
          {Form::ReturnWhenChanged, keep.edits},
          pass,
          unused_downloads(search),
          with_their_downloads(search, keep)};
}

}  // namespace copyscope
