#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// A job with more kernels is a step of a computation, whose kernels need all its data and those of the job
/// before.
constexpr int most_chunk_kernels = 4;

/// The streams that have nearly all the work of their device, and both copies and other work.
std::vector<int> lone_streams(const RuleInput& search) {
  const Replay& replay = search.replay;
  std::vector<std::array<double, 3>> busy(replay.streams.size());
  std::map<int, double> of_device;
  for (const std::size_t i : search.calls_where([](const ReplayCall& call) { return !call.work.empty(); })) {
    for (const ReplayWork& work : replay.calls[i].work) {
      busy[work.stream].at(static_cast<std::size_t>(work.engine())) += work.duration;
      of_device[replay.streams[work.stream].device] += work.duration;
    }
  }
  constexpr double nearly_all = 0.85;
  std::vector<int> streams;
  for (int stream = 0; stream < std::ssize(busy); ++stream) {
    const auto& [up, down, compute] = busy[stream];
    if (up + down + compute >= nearly_all * of_device[replay.streams[stream].device] &&
        std::ranges::count(busy[stream], 0) < 2)
      streams.push_back(stream);
  }
  return streams;
}

/// Only jobs that move bulk data, all of it pinned. At first, each that ends in a sync ends a pass.
std::vector<edit::Job> jobs_in(const RuleInput& search, int stream) {
  const Replay& replay = search.replay;
  std::vector<edit::Job> jobs;
  Engine last = Engine::Upload;
  for (const std::size_t i : search.calls_where([](const ReplayCall& call) { return call.event != none; })) {
    const ReplayCall& call = replay.calls[i];
    if (call.work.empty()) {
      if (jobs.empty() || !replay.is_sync(call) ||
          replay.streams[call.wait.stream].device != replay.streams[stream].device)
        continue;
      jobs.back().calls.push_back(i);
      jobs.back().ends_pass = true;
      continue;
    }
    if (call.work.front().stream != stream) continue;
    // A value that is read back or sent between kernels does not start a job.
    const bool is_value = is_transfer(call.work.front().kind) && call.work.front().bytes <= scalar_copy;
    const Engine engine = is_value ? last : call.work.front().engine();
    if (jobs.empty() || (engine != last && (engine == Engine::Upload || last == Engine::Download)))
      jobs.emplace_back();
    edit::Job& job = jobs.back();
    job.calls.push_back(i);
    job.ends_pass = false;
    if (!is_value) last = call.work.back().engine();
    for (const ReplayWork& work : call.work) {
      job.kernels += work.kind == EventKind::Kernel ? 1 : 0;
      job.bytes += is_transfer(work.kind) && work.memory != MemoryKind::Managed ? work.bytes : 0;
    }
  }
  std::erase_if(jobs, [&](const edit::Job& job) {
    return job.bytes <= scalar_copy || std::ranges::any_of(job.calls, [&](std::size_t i) {
             return std::ranges::any_of(replay.calls[i].work, [](const ReplayWork& work) {
               return is_transfer(work.kind) && work.memory != MemoryKind::Pinned && work.bytes > scalar_copy;
             });
           });
  });
  return jobs;
}

}  // namespace

std::vector<Candidate> detect_no_overlap(const RuleInput& search) {
  using Way = edit::Pipeline::Way;
  Candidate deal{Form::DealJobs};
  Candidate split{Form::SplitJobs};
  Candidate ahead{Form::SendAhead};
  Candidate by_engine{Form::StreamForEachEngine};
  for (const int stream : lone_streams(search)) {
    std::vector<edit::Job> jobs = jobs_in(search, stream);
    if (search.machine.program.chunks.use != ChunkUse::MayShare && jobs.size() > 1 &&
        !search.replay.communicates)
      by_engine.edits.emplace_back(edit::Pipeline{jobs, stream, Way::ByEngine});
    const auto is_step = [](const edit::Job& job) { return job.kernels > most_chunk_kernels; };
    // The ranks of a job must keep their collectives whole, and in one order.
    if (search.machine.program.pytorch || search.replay.communicates ||
        2 * std::ranges::count_if(jobs, is_step) > std::ssize(jobs)) {
      if (jobs.size() > 1) ahead.edits.emplace_back(edit::Pipeline{jobs, stream, Way::SendAhead});
      continue;
    }
    // A sync after several jobs ends a pass, and stays. With few jobs, there is only their inside to overlap.
    constexpr std::size_t enough_to_deal = 8;
    constexpr std::int64_t fewest_in_a_pass = 3;
    // Less than this would make fewer than two pieces that are worth their calls.
    constexpr Bytes enough_to_split = 4 * mebibyte;
    const auto syncs = std::ranges::count_if(jobs, &edit::Job::ends_pass);
    const bool has_passes = std::ssize(jobs) >= fewest_in_a_pass * std::max<std::int64_t>(1, syncs);
    const std::size_t in_all =
        search.loop == nullptr ? jobs.size() : std::max(jobs.size(), search.loop->iterations());
    if (in_all < enough_to_deal && (!has_passes || syncs == 0)) {
      std::erase_if(jobs, [&](const edit::Job& job) {
        return job.bytes < enough_to_split || job.calls.size() < 2 || is_step(job);
      });
      for (edit::Job& job : jobs) job.ends_pass = true;
      if (!jobs.empty()) split.edits.emplace_back(edit::Pipeline{jobs, stream, Way::Split});
      continue;
    }
    for (edit::Job& job : jobs) job.ends_pass = (job.ends_pass && has_passes) || &job == &jobs.back();
    if (!jobs.empty()) deal.edits.emplace_back(edit::Pipeline{jobs, stream, Way::Deal});
  }
  return {deal, split, ahead, by_engine};
}

}  // namespace copyscope
