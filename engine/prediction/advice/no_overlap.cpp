#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

constexpr int pipeline_streams = 4;
/// A job with more kernels is an iteration, whose kernels need all its data and those of the job before.
constexpr int most_chunk_kernels = 4;

/// Uploads, then kernels, then downloads, with the waits among and after them.
struct Job {
  std::vector<std::size_t> calls;
  int kernels = 0;
  Bytes bytes = 0;
  bool pageable = false;
  bool ends_in_sync = false;
  Engine last = Engine::Upload;
};

/// The streams that have nearly all the work of their device, and both copies and other work.
std::vector<int> lone_streams(const Replay& replay) {
  std::vector<std::array<double, 3>> busy(replay.streams.size());
  std::map<int, double> of_device;
  for (const std::size_t i : calls_where(replay, [](const ReplayCall&) { return true; })) {
    for (const ReplayWork& work : replay.calls[i].work) {
      busy[work.stream].at(static_cast<std::size_t>(work.engine())) += work.duration;
      of_device[replay.streams[work.stream].device] += work.duration;
    }
  }
  std::vector<int> streams;
  for (int stream = 0; stream < std::ssize(busy); ++stream) {
    const auto& [up, down, compute] = busy[stream];
    if (up + down + compute >= 0.85 * of_device[replay.streams[stream].device] &&
        std::ranges::count(busy[stream], 0) < 2)
      streams.push_back(stream);
  }
  return streams;
}

std::vector<Job> jobs_in(const Replay& replay, int stream) {
  std::vector<Job> jobs;
  for (const std::size_t i : calls_where(replay, [](const ReplayCall&) { return true; })) {
    const ReplayCall& call = replay.calls[i];
    if (call.work.empty()) {
      if (jobs.empty() || !is_sync(replay, call) ||
          replay.streams[call.stream].device != replay.streams[stream].device)
        continue;
      jobs.back().calls.push_back(i);
      jobs.back().ends_in_sync = true;
      continue;
    }
    if (call.work.front().stream != stream) continue;
    const Engine engine = call.work.front().engine();
    if (jobs.empty() ||
        (engine != jobs.back().last && (engine == Engine::Upload || jobs.back().last == Engine::Download)))
      jobs.emplace_back();
    Job& job = jobs.back();
    job.calls.push_back(i);
    job.last = call.work.back().engine();
    job.ends_in_sync = false;
    for (const ReplayWork& work : call.work) {
      job.kernels += work.kind == EventKind::Kernel ? 1 : 0;
      job.bytes += is_transfer(work.kind) && work.memory != MemoryKind::Managed ? work.bytes : 0;
      job.pageable = job.pageable || (work.memory != MemoryKind::Pinned && is_transfer(work.kind) &&
                                      work.bytes > 4 * kibibyte);
    }
  }
  std::erase_if(jobs, [](const Job& job) { return job.pageable || job.bytes <= 4 * kibibyte; });
  return jobs;
}

class Pipeliner {
 public:
  Pipeliner(Replay& replay, int stream) : replay_(replay) {
    for (int& each : streams_) each = replay.add_stream(stream);
  }

  /// The host goes on after the job or, if it `ends` a group, waits for all the streams.
  void set_waits(const Job& job, bool ends) {
    bool waits = false;
    for (const std::size_t i : job.calls) {
      ReplayCall& call = replay_.calls[i];
      waits = std::exchange(call.wait, ReplayCall::Wait::Nothing) != ReplayCall::Wait::Nothing;
      const bool is_last = i == job.calls.back();
      if (waits && (call.closing || (ends && is_last))) {
        call.wait = ReplayCall::Wait::Device;
        call.stream = streams_[0];
      } else if (waits) {
        stop_waiting(replay_, call);
      }
    }
  }

  void deal(const Job& job) {
    const int stream = next_stream();
    for (const std::size_t i : job.calls) {
      for (ReplayWork& work : replay_.calls[i].work) {
        move_work(replay_, work, stream);
        if (work.engine() != Engine::Compute || job.kernels <= most_chunk_kernels) continue;
        work.after.push_back(std::exchange(last_kernel_, work.event));
      }
    }
  }

  /// Its first call issues all the pieces, one chunk after another.
  bool split(const Job& job) {
    constexpr Bytes most_pieces = 16;
    const Bytes pieces = std::min(most_pieces, job.bytes / (2 * mebibyte));
    if (pieces < 2 || job.kernels > most_chunk_kernels) return false;
    std::vector<ReplayWork> whole;
    for (const std::size_t i : job.calls)
      std::ranges::move(std::exchange(replay_.calls[i].work, {}), std::back_inserter(whole));
    ReplayCall& first = replay_.calls[job.calls.front()];
    for (Bytes piece = 0; piece < pieces; ++piece) {
      const int stream = next_stream();
      for (ReplayWork work : whole) {
        move_work(replay_, work, stream);
        work.duration = work.duration / static_cast<double>(pieces) + replay_.profile.kernel.sweep.at(1);
        work.bytes = work.bytes > 0 ? work.bytes / pieces : work.bytes;
        first.work.push_back(std::move(work));
      }
    }
    return true;
  }

 private:
  int next_stream() { return streams_.at(dealt_++ % streams_.size()); }

  Replay& replay_;
  std::array<int, pipeline_streams> streams_{};
  std::size_t dealt_ = 0;
  EventId last_kernel_ = none;
};

}  // namespace

Fix fix_no_overlap(Replay& replay, const Machine& machine) {
  Fix fix{.title = "Overlap copies with kernels"};
  bool splits = false;
  bool computes = false;
  std::int64_t count = 0;
  for (const int stream : lone_streams(replay)) {
    const std::vector<Job> jobs = jobs_in(replay, stream);
    const auto syncs = std::ranges::count_if(jobs, &Job::ends_in_sync);
    // A sync after several jobs ends a pass, and stays. With few jobs, there is only their inside to overlap.
    const bool has_passes = std::ssize(jobs) >= 3 * std::max<std::int64_t>(1, syncs);
    splits = jobs.size() < 8 && (!has_passes || syncs == 0);
    Pipeliner pipeline(replay, stream);
    for (const Job& job : jobs) {
      if (splits && !pipeline.split(job)) continue;
      if (!splits) pipeline.deal(job);
      pipeline.set_waits(job, splits || (has_passes && job.ends_in_sync) || &job == &jobs.back());
      fix.calls.insert(fix.calls.end(), job.calls.begin(), job.calls.end());
      computes = computes || job.kernels > 0;
      ++count;
    }
  }
  std::ranges::sort(fix.calls);
  if (!computes) {
    fix.title = "Use both directions at once";
    fix.happened = "Uploads and downloads take turns on one stream, and this GPU has a copy engine for each.";
    fix.change = machine.pytorch ? "Upload and download on two torch.cuda.Stream()s, with non_blocking=True."
                                 : "Put the uploads and the downloads on different non-blocking streams, in "
                                   "chunks if one needs the other.";
    fix.assumes = "A download needs at most its own part of the uploads.";
    return fix;
  }
  const char* can =
      replay.profile.device.copy_engines < 2 ? "a copy and a kernel" : "both directions and a kernel";
  fix.happened = splits ? fmt::format(
                              "The data moves in one piece, so the kernel waits for all of it and the link "
                              "waits for the kernel. This GPU can run {} at once.",
                              can)
                        : fmt::format(
                              "{} queue on one stream, so each upload waits for all the work before it. This "
                              "GPU can run {} at once.",
                              counted(count, "chunk"), can);
  fix.change = machine.pytorch
                   ? "Upload the next batch on a second torch.cuda.Stream() with non_blocking=True while "
                     "this one is computed, and order them with wait_stream."
                   : fmt::format(
                         "{} each chunk's cudaMemcpyAsync calls and kernel on one of {} non-blocking streams "
                         "in turn, and wait once at the end.",
                         splits ? "Cut the data into about 16 chunks. Put" : "Put", pipeline_streams);
  fix.assumes = splits ? "The kernel can work on a part of the data by itself."
                       : "The chunks are independent, and each stream has its own device buffers.";
  return fix;
}

}  // namespace copyscope
