#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/prediction/edits/call_edits.h"

namespace copyscope {
namespace {

class Applier {
 public:
  explicit Applier(Replay& replay) : replay_(replay), profile_(replay.profile) {}

  void operator()(const edit::Pin& pin) {
    ReplayCall& call = replay_.calls[pin.call];
    const bool waited = call.waits();
    const double before = call.work.front().duration;
    call.work.front().memory = MemoryKind::Pinned;
    // A pageable upload's source could be refilled once the call returned, and a download's target read.
    retime_copy(call, pin.wait == edit::Pin::Wait::Kept || (waited && !replay_.traits(call).is_async));
    // A copy this large was limited by its staging, so pinning cannot slow it, whatever the profile says.
    constexpr Bytes limited_by_staging = 4 * mebibyte;
    if (ReplayWork& copy = call.work.front(); copy.bytes >= limited_by_staging)
      copy.duration = std::min(copy.duration, before);
  }

  void operator()(const edit::Merge& merge) {
    // The loop and the tracer take about this much between two calls. More is the program's own work.
    constexpr double between_calls = 4 * microsecond;
    const auto remove = [&](ReplayCall& call) {
      call.removed = true;
      call.pause = std::max(0.0, call.pause - between_calls);
    };
    const bool packs = merge.packs && !lie_side_by_side(replay_, merge.calls);
    Bytes bytes = 0;
    for (const std::size_t i : merge.calls) {
      bytes += replay_.calls[i].work.front().bytes;
      if (i == merge.kept) continue;
      remove(replay_.calls[i]);
      if (ReplayCall* sync = sync_after(i); sync != nullptr && i != merge.calls.back() && !sync->closing)
        remove(*sync);
    }
    ReplayCall& kept = replay_.calls[merge.kept];
    const double packing = packs ? packing_time(bytes, std::ssize(merge.calls)) : 0;
    kept.work.front().bytes = bytes;
    retime_copy(kept, kept.waits());
    // An upload is packed before its call, and a download is unpacked after its wait.
    (kept.work.front().kind == EventKind::Upload || !kept.waits() ? kept.pause : kept.tail) += packing;
  }

  void operator()(const edit::MergeWithinCall& merge) {
    std::vector<ReplayWork>& pieces = replay_.calls[merge.call].work;
    ReplayWork whole = pieces.front();
    whole.event = pieces.back().event;
    whole.id = pieces.back().id;
    whole.bytes = 0;
    for (const ReplayWork& piece : pieces) whole.bytes += piece.bytes;
    whole.duration = replay_.link(whole).pinned.at(whole.bytes);
    pieces = {whole};
  }

  void operator()(const edit::Flatten& flatten) {
    ReplayCall& call = replay_.calls[flatten.call];
    const Bytes bytes = call.work.front().bytes;
    // Where the width was not recorded, a copy this slow has short rows.
    constexpr Bytes short_row = 64;
    const Bytes width =
        std::max<Bytes>(1, replay_.trace->detail(call.event, Detail::Width).value_or(short_row));
    retime_copy(call, call.waits());
    if (flatten.gathers) call.pause += packing_time(bytes, bytes / width);
  }

  void operator()(const edit::DropWait& drop) {
    ReplayCall& call = replay_.calls[drop.call];
    for (ReplayWork& copy : call.work) {
      if (copy.kind == EventKind::Download && copy.memory == MemoryKind::Pageable)
        copy.memory = MemoryKind::Pinned;
    }
    if (call.waits()) dropped_.emplace(drop.call, drop.keeps_order);
    stop_waiting(replay_, call);
  }

  void operator()(const edit::SkipReadBack& skip) {
    replay_.calls[skip.call].removed = true;
    dropped_.emplace(skip.call, true);
  }

  void operator()(const edit::SkipUpload& skip) { skip_copy(skip.call); }
  void operator()(const edit::SkipDownload& skip) { skip_copy(skip.call); }

  void operator()(const edit::CopyOnDevice& copy) {
    ReplayCall& call = replay_.calls[copy.call];
    ReplayWork& work = call.work.front();
    work.memory = MemoryKind::Pinned;
    retime_copy(call, call.waits());
    work.kind = EventKind::DeviceCopy;
    work.memory = MemoryKind::Unknown;
    work.duration = profile_.device_copy.at(work.bytes);
  }

  void operator()(const edit::DropConversion& drop) {
    (*this)(drop.pause);
    (*this)(drop.release);
    ReplayCall& call = replay_.calls[drop.call];
    call.is_converted = true;
    if (!drop.is_cast) return;
    // The cast is one more launch, whose kernel reads and writes the data as a copy on the device does.
    call.pause += call_cost(replay_) + profile_.device_copy.at(call.work.front().bytes);
    ReplayWork& upload = call.work.front();
    const Bytes wide = std::exchange(upload.bytes, upload.bytes / drop.widening);
    double share = 1.0 / drop.widening;
    // The narrower data may fit in the CPU's cache, from which the driver stages them faster.
    if (const std::optional<Curve>& curve = profile_.upload_by_footprint;
        curve && upload.memory == MemoryKind::Pageable && upload.bytes >= curve->points.front().first)
      share = std::min(share, curve->at(upload.bytes) / curve->at(wide));
    // The driver's staging, which shrinks too, is in each of these.
    for (double* time : {&upload.duration, &upload.launch, &call.lead, &call.tail}) *time *= share;
  }

  void operator()(const edit::ReuseMemory& reuse) {
    ReplayCall& call = replay_.calls[reuse.call];
    if (reuse.first_touch > 0) (*this)(edit::ShortenPause{reuse.call + 1, reuse.first_touch});
    if (reuse.keeps_wait && call.waits()) {
      cheapen(call, std::min(reuse.saved, call.lead + call.tail - profile_.latency.wake));
      call.retimed = true;
      return;
    }
    // Any time that is left was a library's start or the tracer's, and stays in the call.
    call.removed = call.lead + call.tail <= reuse.saved;
    cheapen(call, reuse.saved);
    call.wait.kind = HostWait::Nothing;
    call.retimed = true;
  }

  void operator()(const edit::Cheapen& edit) { cheapen(replay_.calls[edit.call], edit.saved); }

  void operator()(const edit::MoveWork& move) {
    for (ReplayWork& work : replay_.calls[move.call].work) move_work(replay_, work, move.stream);
  }

  void operator()(const edit::PartThreads& part) {
    std::map<std::pair<int, int>, int> own;
    for (const std::size_t i : part.calls) {
      ReplayCall& call = replay_.calls[i];
      const int legacy = call.work.empty() ? call.wait.stream : call.work.front().stream;
      const auto [entry, added] = own.try_emplace({call.thread, legacy});
      if (added) entry->second = replay_.add_stream(legacy);
      call.wait.stream = entry->second;
      if (!added) call.follows = none;
      for (ReplayWork& work : call.work) move_work(replay_, work, entry->second);
    }
  }

  void operator()(const edit::Pipeline& pipeline) { apply_pipeline(replay_, pipeline); }

  void operator()(const edit::ShortenPause& shorten) {
    double& pause = replay_.calls[shorten.call].pause;
    pause = std::max(0.0, pause - shorten.saved);
  }

  void operator()(const edit::JoinGraph& graph) {
    // What the launch of a graph takes for each of its kernels, and the gap between two of them, on an H200.
    constexpr double node_cost = 0.3 * microsecond;
    constexpr double node_gap = 0.15 * microsecond;
    const auto nodes = static_cast<double>(graph.calls.size());
    // The tracer spends about a fifth as much on a node as on a launch.
    const double tracing = nodes * profile_.tracing.launch_call / 5;
    ReplayCall& first = replay_.calls[graph.calls.front()];
    first.lead += call_cost(replay_) + node_cost * nodes + tracing;
    first.tracer_inside += tracing;
    for (const std::size_t i : graph.calls) {
      ReplayCall& call = replay_.calls[i];
      call.in_graph = true;
      if (&call == &first) continue;
      call.pause = call.lead = call.tail = call.tracer = call.tracer_inside = 0;
      call.wait = {};
      for (ReplayWork& work : call.work) {
        work.gap = node_gap;
        work.launch = std::min(work.launch, profile_.latency.start);
      }
    }
  }

  void operator()(const edit::Prefetch& prefetch) {
    ReplayCall& call = replay_.calls[prefetch.call];
    if (const Faults faults = std::exchange(call.faults, {}); faults.bytes > 0) {
      // The host computed between its faults too: at least one pass over those bytes.
      const double least = prefetch.stays ? profile_.host_copy.at(faults.bytes)
                                          : profile_.memory.prefetch_back.at(faults.bytes);
      call.pause -= std::max(0.0, faults.time - least);
      call.prefetched = prefetch.stays ? 0 : faults.bytes;
    }
    std::vector<ReplayWork> with_prefetches;
    for (ReplayWork& work : call.work) {
      if (const Faults faults = std::exchange(work.faults, {}); faults.bytes > 0) {
        if (!prefetch.stays) {
          call.lead += call_cost(replay_);
          with_prefetches.push_back({.kind = EventKind::Upload,
                                     .memory = MemoryKind::Managed,
                                     .bytes = faults.bytes,
                                     .stream = work.stream,
                                     .duration = profile_.memory.prefetch.at(faults.bytes),
                                     .launch = work.launch});
        }
        work.duration =
            std::min(work.duration, std::max({work.duration - faults.time,
                                              profile_.kernel.sweep.at(faults.bytes), prefetch.kernel_time}));
      }
      with_prefetches.push_back(std::move(work));
    }
    call.work = std::move(with_prefetches);
  }

  void operator()(const edit::Retime& retime) {
    replay_.calls[retime.call].work.front().duration = retime.duration;
  }

  void operator()(const edit::Quicken& quicken) {
    double& duration = replay_.calls[quicken.call].work[quicken.work].duration;
    duration = std::max(0.0, duration - quicken.saved);
  }

  void operator()(const edit::HalveBytes& halve) {
    for (ReplayWork& work : replay_.calls[halve.call].work) {
      if (!is_transfer(work.kind) || work.bytes < large_copy) continue;
      work.bytes /= 2;
      work.duration /= 2;
    }
  }

  /// Work that a dropped wait ordered stays ordered, by an event where it is in another stream.
  void restore_order() {
    if (dropped_.empty()) return;
    // The last work of each stream since the last dropped wait, and the last that this wait completed.
    std::map<int, const ReplayWork*> unwaited;
    std::map<int, const ReplayWork*> barrier;
    std::vector<bool> is_ordered(replay_.streams.size());
    bool keeps_order = true;
    // Work that was issued more calls than this before the first dropped wait is taken to be done by then.
    constexpr std::size_t look_back = 1000;
    const std::size_t first_drop = dropped_.begin()->first;
    for (std::size_t i = first_drop - std::min(first_drop, look_back); i < replay_.calls.size(); ++i) {
      ReplayCall& call = replay_.calls[i];
      for (ReplayWork& work : call.work) {
        if (call.removed) break;
        if (!is_ordered[work.stream] && !barrier.empty()) {
          order_after(barrier, keeps_order, call, work);
          // It started on an idle GPU, which says nothing of its gap in a busy stream.
          work.gap.reset();
        }
        is_ordered[work.stream] = true;
        unwaited[work.stream] = &work;
      }
      if (const auto drop = dropped_.find(i); drop != dropped_.end()) {
        if (!unwaited.empty()) barrier = std::exchange(unwaited, {});
        keeps_order = drop->second;
        is_ordered.assign(is_ordered.size(), false);
      }
    }
  }

 private:
  /// With independent streams, only a chunk's next stage needs an event: its kernel after its upload, and its
  /// download after its kernel.
  void order_after(const std::map<int, const ReplayWork*>& barrier, bool keeps_order, ReplayCall& call,
                   ReplayWork& work) const {
    for (const auto& [stream, before] : barrier) {
      const bool is_next_stage = before->kind == EventKind::Upload ? work.kind != EventKind::Upload
                                                                   : before->kind != EventKind::Download &&
                                                                         work.kind == EventKind::Download;
      if (stream == work.stream || before->id == none || !(keeps_order || is_next_stage)) continue;
      work.after.push_back(before->id);
      call.pause += 2 * profile_.latency.copy_call;
    }
  }

  /// Where the copy was also the wait for earlier work, an empty copy stands for the sync that replaces it.
  void skip_copy(std::size_t position) {
    ReplayCall& call = replay_.calls[position];
    const auto earlier = std::span(replay_.calls).first(position) | std::views::reverse;
    const auto last =
        !call.waits() ? earlier.end() : std::ranges::find_if(earlier, [](const ReplayCall& each) {
          return !each.removed && (each.waits() || !each.work.empty());
        });
    call.removed = last == earlier.end() || last->waits();
    if (call.removed) return;
    call.work.front().bytes = 0;
    call.work.front().memory = MemoryKind::Pinned;
    retime_copy(call, true);
    call.work.front().duration = 0;
  }

  /// Copying scattered pieces into one buffer, on one core.
  double packing_time(Bytes bytes, std::int64_t pieces) const {
    constexpr double cache_miss = 10;
    return profile_.host_copy.at(bytes) + cache_miss * static_cast<double>(pieces);
  }

  /// The next call of its thread, if that is a sync.
  ReplayCall* sync_after(std::size_t call) const {
    constexpr std::size_t farthest = 64;
    for (std::size_t i = call + 1; i < std::min(replay_.calls.size(), call + farthest); ++i) {
      if (replay_.calls[i].thread == replay_.calls[call].thread)
        return replay_.is_sync(replay_.calls[i]) ? &replay_.calls[i] : nullptr;
    }
    return nullptr;
  }

  /// Gives a call's lone transfer the times of an ordinary copy of its size and memory.
  void retime_copy(ReplayCall& call, bool waits) const {
    ReplayWork& work = call.work.front();
    const bool pageable = work.memory == MemoryKind::Pageable;
    move_work(replay_, work, work.stream);
    call.retimed = true;
    call.lead = call_cost(replay_) + call.tracer_inside;
    work.duration =
        pageable ? replay_.link(work).pageable_call.at(work.bytes) : replay_.link(work).pinned.at(work.bytes);
    call.wait = {pageable || waits ? HostWait::OwnWork : HostWait::Nothing, work.stream};
    call.tail = waits && !pageable ? profile_.latency.wake + profile_.tracing.copy_call : 0;
  }

  static void cheapen(ReplayCall& call, double saved) {
    const double of_tail = std::clamp(saved, 0.0, std::max(0.0, call.tail));
    call.tail -= of_tail;
    call.lead -= std::clamp(saved - of_tail, 0.0, call.lead);
  }

  Replay& replay_;
  const DeviceProfile& profile_;
  /// The calls that no longer wait, and for each whether all the order that it gave is kept.
  std::map<std::size_t, bool> dropped_;
};

}  // namespace

void stop_waiting(const Replay& replay, ReplayCall& call) {
  call.wait.kind = HostWait::Nothing;
  call.wait.work = none;
  call.tail = 0;
  call.removed = call.removed || (call.work.empty() && replay.is_sync(call));
}

void move_work(const Replay& replay, ReplayWork& work, int stream) {
  work.stream = stream;
  work.launch = replay.profile.latency.start;
  work.gap.reset();
}

double call_cost(const Replay& replay) {
  return replay.profile.latency.copy_call + replay.profile.tracing.copy_call;
}

void apply_edits(Replay& replay, const std::vector<Edit>& edits) {
  Applier applier(replay);
  for (const Edit& each : edits) std::visit(applier, each);
  applier.restore_order();
}

}  // namespace copyscope
