#include <algorithm>
#include <utility>

#include "engine/prediction/edits/call_edits.h"

namespace copyscope {
namespace {

class Pipeliner {
 public:
  Pipeliner(Replay& replay, int stream) : replay_(replay) {
    for (int& each : streams_) each = replay.add_stream(stream);
  }

  /// The host goes on after the job or, if it ends a pass, waits for all the streams.
  void set_waits(const edit::Job& job) {
    for (const std::size_t i : job.calls) {
      ReplayCall& call = replay_.calls[i];
      if (!call.waits()) continue;
      if (call.closing || (job.ends_pass && i == job.calls.back())) {
        call.wait = {HostWait::Device, streams_[0]};
      } else {
        stop_waiting(replay_, call);
      }
    }
  }

  void deal(const edit::Job& job) {
    const int stream = next_stream();
    for (const std::size_t i : job.calls) {
      for (ReplayWork& work : replay_.calls[i].work) move_work(replay_, work, stream);
    }
  }

  /// Its first call issues all the pieces, one chunk after another, and pays for a call for each.
  void split(const edit::Job& job) {
    constexpr Bytes most_pieces = 16;
    // A smaller piece would lose more to its calls than it gains by overlapping.
    constexpr Bytes smallest_piece = 2 * mebibyte;
    const Bytes pieces = std::clamp<Bytes>(job.bytes / smallest_piece, 2, most_pieces);
    std::vector<ReplayWork> whole;
    for (const std::size_t i : job.calls)
      std::ranges::move(std::exchange(replay_.calls[i].work, {}), std::back_inserter(whole));
    ReplayCall& first = replay_.calls[job.calls.front()];
    for (Bytes piece = 0; piece < pieces; ++piece) {
      const int stream = next_stream();
      for (ReplayWork work : whole) {
        move_work(replay_, work, stream);
        work.launch += call_cost(replay_) * static_cast<double>(first.work.size());
        work.duration = work.duration / static_cast<double>(pieces) + replay_.profile.kernel.sweep.at(1);
        work.hidden /= static_cast<double>(pieces);
        work.bytes = work.bytes > 0 ? work.bytes / pieces : work.bytes;
        first.work.push_back(std::move(work));
      }
    }
    replay_.calls[job.calls[1]].pause +=
        call_cost(replay_) * static_cast<double>(first.work.size() - whole.size());
  }

  /// The job before issues this one's uploads with its own first kernel. With two sets of buffers, they wait
  /// only for the job before that.
  void send_ahead(const edit::Job& job) {
    std::vector<ReplayWork> uploads;
    ReplayCall* first_kernel = nullptr;
    WorkId last_work = none;
    for (const std::size_t i : job.calls) {
      ReplayCall& call = replay_.calls[i];
      if (!call.work.empty() && call.work.front().kind != EventKind::Upload) {
        if (first_kernel == nullptr) first_kernel = &call;
        last_work = call.work.back().id;
      } else if (first_kernel == nullptr && issuer_ != nullptr) {
        std::ranges::move(std::exchange(call.work, {}), std::back_inserter(uploads));
        stop_waiting(replay_, call);
      }
    }
    for (ReplayWork& upload : uploads) {
      move_work(replay_, upload, streams_[0]);
      upload.after = {buffers_free_};
      if (first_kernel != nullptr) first_kernel->work.front().after.push_back(upload.id);
      issuer_->work.push_back(std::move(upload));
    }
    if (first_kernel == nullptr) return;
    first_kernel->pause += 2 * call_cost(replay_);
    issuer_ = first_kernel;
    buffers_free_ = std::exchange(last_work_, last_work);
  }

  /// Each piece of work waits, by an event, for the latest of the engines that come before its own.
  void sort_by_engine(const edit::Job& job) {
    for (const std::size_t i : job.calls) {
      ReplayCall& call = replay_.calls[i];
      if (call.waits()) call.wait = {HostWait::Device, streams_[0]};
      for (ReplayWork& work : call.work) {
        std::size_t step = work.engine() == Engine::Upload ? 0 : 1;
        if (work.engine() == Engine::Download) step = 2;
        move_work(replay_, work, streams_.at(step));
        for (std::size_t before = 0; before < step; ++before) {
          if (latest_.at(before) != none) work.after.push_back(latest_.at(before));
        }
        if (step > 0) call.pause += call_cost(replay_);
        latest_.at(step) = work.id;
      }
    }
  }

  /// A later wait for the one stream must now be for all of them.
  void widen_next_wait(std::size_t last_call, int stream) {
    for (ReplayCall& call : std::span(replay_.calls).subspan(last_call)) {
      if (call.removed || !call.waits() || call.wait.stream != stream) continue;
      call.wait = {HostWait::Device, stream};
      return;
    }
  }

 private:
  int next_stream() { return streams_.at(dealt_++ % streams_.size()); }

  Replay& replay_;
  std::array<int, pipeline_streams> streams_{};
  std::size_t dealt_ = 0;
  ReplayCall* issuer_ = nullptr;
  WorkId last_work_ = none;
  WorkId buffers_free_ = none;
  std::array<WorkId, 3> latest_{none, none, none};  ///< Upload, kernel and download.
};

}  // namespace

void apply_pipeline(Replay& replay, const edit::Pipeline& pipeline) {
  using Way = edit::Pipeline::Way;
  Pipeliner pipeliner(replay, pipeline.stream);
  for (const edit::Job& job : pipeline.jobs) {
    switch (pipeline.way) {
      case Way::SendAhead: pipeliner.send_ahead(job); continue;
      case Way::ByEngine: pipeliner.sort_by_engine(job); continue;
      case Way::Deal: pipeliner.deal(job); break;
      case Way::Split: pipeliner.split(job); break;
    }
    pipeliner.set_waits(job);
  }
  if (pipeline.way != Way::SendAhead)
    pipeliner.widen_next_wait(pipeline.jobs.back().calls.back(), pipeline.stream);
}

}  // namespace copyscope
