#include "engine/prediction/edits/legality.h"

#include <algorithm>
#include <utility>

namespace copyscope {
namespace {

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

/// An upload that was needed may be among the records that are missing.
bool lacks_records(const Replay& replay) {
  return replay.trace->tables().lost.total() > 0 || replay.data->lacks_addresses();
}

/// Whether every upload from this call's source was compared, and sent the same bytes as the one before.
bool is_never_refilled(const Replay& replay, const ReplayCall& call) {
  const BufferUse* use = replay.use_of(call);
  if (use == nullptr || use->habit == none || lacks_records(replay)) return false;
  const UploadHabit& habit = replay.data->habits()[use->habit];
  const UploadCounts& all = habit.uploads;
  return habit.has_own_sources && habit.openings == 1 && all.all() > 0 &&
         (all.count(UploadEffect::Repeats) == all.all() || all.only_restore);
}

}  // namespace

void Legality::add(const Legality& other) {
  needs.insert(other.needs.begin(), other.needs.end());
  if (!refutation) refutation = other.refutation;
}

void Judge::Unfinished::add(const Unfinished& other) {
  download = download || other.download;
  upload = upload || other.upload;
  kernel = kernel || other.kernel;
  hidden = hidden || other.hidden;
}

Judge::Judge(const Replay& replay, const ProgramFacts& facts)
    : replay_(replay), facts_(facts), states_(replay.calls.size()) {
  std::set<int> streams;
  std::set<int> threads;
  std::vector<Interval> read_back;
  for (const ReplayCall& call : replay.calls) {
    if (call.removed || call.work.empty() || call.event == none) continue;
    threads.insert(call.thread);
    for (const ReplayWork& work : call.work) streams.insert(work.stream);
    if (const auto source = replay.addresses(call, false);
        source && call.work.front().kind == EventKind::Download)
      read_back.push_back(*source);
  }
  has_streams_ = streams.size() > 1;
  // PyTorch's threads take turns in one stream, and order the others themselves.
  has_threads_ = threads.size() > 1 && !facts.pytorch;
  read_back_ = TimeFilter(union_of(std::move(read_back)));
  follow_waits();
}

void Judge::follow_waits() {
  std::map<int, Unfinished> streams;
  Unfinished in_any_stream;
  std::size_t last_wait = none;
  for (std::size_t i = 0; i < replay_.calls.size(); ++i) {
    const ReplayCall& call = replay_.calls[i];
    const CallTraits traits = replay_.traits(call);
    if (last_wait != none && traits.kind == CallKind::ElapsedTime) states_[last_wait].is_timed = true;
    if (last_wait != none && traits.kind == CallKind::Free && !traits.waits_for_device())
      states_[last_wait].unmaps = true;
    if (call.removed) continue;
    for (const ReplayWork& work : call.work) {
      last_wait = none;
      const bool is_bulk = is_transfer(work.kind) || work.kind == EventKind::HostCopy;
      streams[work.stream].add(
          {.download = is_bulk && work.kind != EventKind::Upload,
           .upload = work.kind == EventKind::Upload && work.memory != MemoryKind::Pageable &&
                     !is_never_refilled(replay_, call),
           .kernel = !is_bulk,
           // A graph that was traced as a whole may hold copies.
           .hidden = traits.kind == CallKind::GraphLaunch && call.work.size() == 1 && !facts_.pytorch});
      in_any_stream.add(streams[work.stream]);
    }
    if (traits.kind == CallKind::HostFunction || (traits.kind == CallKind::GraphLaunch && call.work.empty()))
      in_any_stream.hidden = streams[call.wait.stream].hidden = true;
    // Events may tie any stream to the one that is waited for, so a wait may complete the work of all.
    states_[i].unfinished = in_any_stream;
    if (!call.waits()) continue;
    last_wait = i;
    const int own = call.wait.kind == HostWait::OwnWork && !call.work.empty() ? call.work.front().stream
                                                                              : call.wait.stream;
    // A small pageable upload returns without waiting for its stream.
    if (call.wait.kind == HostWait::OwnWork && !call.work.empty() &&
        call.work.front().kind == EventKind::Upload && call.work.front().memory == MemoryKind::Pageable &&
        replay_.traits(call).is_async)
      continue;
    std::erase_if(streams, [&](const auto& each) {
      return call.wait.kind == HostWait::Device
                 ? replay_.streams.empty() ||
                       replay_.streams[each.first].device == replay_.streams[own].device
                 : call.wait.kind != HostWait::Work && each.first == own;
    });
    in_any_stream = {};
    for (const auto& [stream, left] : streams) in_any_stream.add(left);
  }
}

void Judge::judge_dropped_wait(std::size_t call, bool keeps_order, Legality& result) const {
  const CallState& state = states_[call];
  const Unfinished& left = state.unfinished;
  if (left.download) result.needs.insert(Need::ResultCanWait);
  if (left.upload) result.needs.insert(Need::SourceIsKept);
  if (left.kernel && facts_.host_reaches_memory) result.needs.insert(Need::NoHostAccess);
  if (left.hidden || (state.unmaps && (has_streams_ || !facts_.pytorch)))
    result.needs.insert(Need::NoHiddenUse);
  if (state.is_timed) result.needs.insert(Need::TimingCanWait);
  if (facts_.has_partners || has_threads_) result.needs.insert(Need::NoOutsideReader);
  if (!keeps_order && has_streams_) result.needs.insert(Need::IndependentParts);
}

bool Judge::uploads_before_next_kernel(std::size_t call) const {
  constexpr std::size_t farthest = 256;
  // An upload of so few bytes only resets a sum or a flag.
  constexpr Bytes reset_bytes = 16;
  for (std::size_t i = call + 1; i < std::min(replay_.calls.size(), call + farthest); ++i) {
    for (const ReplayWork& work : replay_.calls[i].work) {
      if (work.kind == EventKind::Upload && work.bytes > reset_bytes) return true;
      if (work.kind == EventKind::Kernel) return false;
    }
  }
  return false;
}

const UploadCounts& Judge::uploads_changed_with(const BufferUse& upload) const {
  // A pointer may stand for one buffer after another, and a tensor for any, so a change holds for all of its
  // line.
  return replay_.data->habits()[upload.habit].of_line;
}

void Judge::judge_skipped_upload(const ReplayCall& call, Legality& result) const {
  const BufferUse* use = replay_.use_of(call);
  if (use != nullptr && replay_.data->habits()[use->habit].sample().needless() > 0) {
    // One upload that was needed, or that was not compared, forbids dropping the others.
    const UploadCounts& all = uploads_changed_with(*use);
    if (all.unchanged() < all.all() || lacks_records(replay_)) result.needs.insert(Need::ChangesAreKnown);
    return;
  }
  result.needs.insert(Need::DeviceCopyUnchanged);
  if (const auto target = replay_.addresses(call, false); target && read_back_.admits(*target))
    result.refutation = Refutation::ChangedOnDevice;
}

void Judge::judge_merge(const edit::Merge& merge, Legality& result) const {
  const bool uploads = replay_.calls[merge.kept].work.front().kind == EventKind::Upload;
  const bool in_place = lie_side_by_side(replay_, merge.calls);
  if (!merge.packs && !in_place) result.needs.insert(Need::LayoutCanChange);
  if (merge.crosses_kernels) {
    result.needs.insert(uploads ? Need::InputsKnownAhead : Need::ResultCanWait);
    return;
  }
  // Packing reads each piece when its call was made, which is too early if the GPU had yet to write it.
  const Unfinished& before = states_[merge.calls.front()].unfinished;
  if (uploads && (before.download || before.hidden)) result.needs.insert(Need::InputsKnownAhead);
  if (uploads && before.kernel && facts_.host_reaches_memory &&
      replay_.calls[merge.kept].work.front().memory != MemoryKind::Pageable)
    result.needs.insert(Need::NoHostAccess);
  if (facts_.has_partners || has_threads_) result.needs.insert(Need::NoOutsideReader);
  if (uploads) {
    // The waits between the copies go, and with them the end of any earlier upload.
    const bool waited = std::any_of(&replay_.calls[merge.calls.front()], &replay_.calls[merge.calls.back()],
                                    [](const ReplayCall& each) { return each.waits(); });
    if (waited && merge.calls.front() > 0 && !replay_.calls[merge.calls.front() - 1].waits() &&
        states_[merge.calls.front() - 1].unfinished.upload)
      result.needs.insert(Need::SourceIsKept);
    return;
  }
  // Downloads are unpacked after a wait, which must come before anything reads them.
  std::size_t i = merge.calls.front();
  while (i < replay_.calls.size() && !replay_.calls[i].waits() &&
         (i <= merge.calls.back() || replay_.calls[i].work.empty()))
    ++i;
  if (i < merge.calls.back() || i == replay_.calls.size() || !replay_.calls[i].waits() ||
      (i > merge.calls.back() && !replay_.is_sync(replay_.calls[i])))
    result.needs.insert(Need::ResultCanWait);
}

void Judge::judge_pipeline(const edit::Pipeline& pipeline, Legality& result) const {
  using Way = edit::Pipeline::Way;
  if (pipeline.way == Way::Split) {
    result.needs.insert(Need::DivisibleKernels);
    return;
  }
  if (pipeline.way == Way::ByEngine) {
    if (facts_.chunks.use != ChunkUse::OwnBuffers) result.needs.insert(Need::KernelsStayInChunk);
    if (facts_.chunks.unseen_rounds > 0) result.needs.insert(Need::RoundsAreAlike);
    return;
  }
  result.needs.insert(pipeline.way == Way::Deal ? Need::IndependentParts : Need::InputsKnownAhead);
  std::vector<Interval> results;
  for (const edit::Job& job : pipeline.jobs) {
    const TimeFilter earlier(union_of(std::exchange(results, {})));
    for (const std::size_t i : job.calls) {
      const std::optional<Interval> host = replay_.addresses(replay_.calls[i], true);
      if (!host) continue;
      const BufferUse* use = replay_.use_of(replay_.calls[i]);
      if (use != nullptr && use->effect == UploadEffect::Returns && &job != &pipeline.jobs.front() &&
          !std::prev(&job)->ends_pass)
        result.refutation = Refutation::FeedsNextUpload;
      if (replay_.calls[i].work.front().kind == EventKind::Download) {
        if (!job.ends_pass) results.push_back(*host);
      } else if (earlier.admits(*host)) {
        result.refutation = Refutation::FeedsNextUpload;
      }
    }
  }
}

Legality Judge::judge(const Edit& edit) const {
  Legality result;
  const auto need = [&](Need fact, bool applies = true) {
    if (applies) result.needs.insert(fact);
  };
  std::visit(
      Overloaded{
          [&](const edit::Pin& pin) {
            const ReplayCall& call = replay_.calls[pin.call];
            need(Need::BufferCanBeReused, pin.reuses_buffer);
            const bool uploads = call.work.front().kind == EventKind::Upload;
            const bool waits = pin.wait == edit::Pin::Wait::Kept || !replay_.traits(call).is_async ||
                               (pin.wait == edit::Pin::Wait::Shared && uploads &&
                                is_awaited_before_refill(replay_, pin.call));
            need(uploads ? Need::SourceIsKept : Need::ResultCanWait, !waits);
          },
          [&](const edit::Merge& merge) { judge_merge(merge, result); },
          [&](const edit::MergeWithinCall&) { need(Need::LayoutCanChange); },
          [&](const edit::Flatten& flatten) {
            const ReplayCall& call = replay_.calls[flatten.call];
            need(Need::LayoutCanChange, !flatten.gathers);
            // Gathering and scattering happen at the call, and not when the GPU gets to the copy.
            need(Need::InputsKnownAhead, flatten.gathers && call.work.front().kind == EventKind::Upload &&
                                             states_[flatten.call].unfinished.download);
            need(Need::ResultCanWait,
                 flatten.gathers && call.work.front().kind == EventKind::Download && !call.waits());
          },
          [&](const edit::DropWait& drop) { judge_dropped_wait(drop.call, drop.keeps_order, result); },
          [&](const edit::SkipReadBack& skip) {
            judge_dropped_wait(skip.call, true, result);
            // PyTorch's next upload is a batch from the loader. Elsewhere it is often made from the value.
            need(Need::InputsKnownAhead, !facts_.pytorch && uploads_before_next_kernel(skip.call));
          },
          [&](const edit::SkipUpload& skip) { judge_skipped_upload(replay_.calls[skip.call], result); },
          [&](const edit::SkipDownload&) { need(Need::HostSkipsResult); },
          [&](const edit::CopyOnDevice& copy) {
            need(Need::HostLeavesData,
                 !uploads_changed_with(*replay_.use_of(replay_.calls[copy.call])).only_restore ||
                     lacks_records(replay_));
          },
          [&](const edit::DropConversion& drop) {
            need(drop.is_cast ? Need::CastDoesNotShrink : Need::LayoutCanChange);
          },
          [&](const edit::ReuseMemory& reuse) {
            if (!reuse.keeps_wait && replay_.calls[reuse.call].waits())
              judge_dropped_wait(reuse.call, false, result);
          },
          [&](const edit::Cheapen& cheapen) {
            const CallKind kind = replay_.traits(replay_.calls[cheapen.call]).kind;
            need(Need::SameAnswer, cheapen.is_left_out && kind != CallKind::Lookup);
          },
          [&](const edit::MoveWork&) { need(Need::IndependentParts); },
          [&](const edit::PartThreads&) { need(Need::IndependentParts); },
          [&](const edit::Pipeline& pipeline) { judge_pipeline(pipeline, result); },
          [&](const edit::JoinGraph&) { need(Need::SameLaunches); },
          [&](const edit::Prefetch& prefetch) { need(Need::HostLeavesPages, prefetch.stays); },
          // A forked worker cannot use CUDA.
          [&](const edit::ShortenPause& shorten) {
            need(Need::LoaderLeavesGpu, shorten.by_workers && facts_.loader_uses_gpu);
          },
          // These prescribe no change to the code.
          [](const edit::Retime&) {}, [](const edit::Quicken&) {}, [](const edit::HalveBytes&) {}},
      edit);
  return result;
}

Legality Judge::judge(const std::vector<Edit>& edits) const {
  Legality all;
  for (const Edit& each : edits) all.add(judge(each));
  return all;
}

}  // namespace copyscope
