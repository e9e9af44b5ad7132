// Machines that we do not have, played by stand-ins that act as NVIDIA's and Slurm's sources describe them.

#include "engine/app/use_cases/calibrate_device.h"
#include "engine/app/use_cases/doctor.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/simulated_runner.h"
#include "engine/experiment/format/memory_budget.h"
#include "profiling/analysis/event_query.h"
#include "profiling/base/text.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

class StandInCupti : public Command {
 protected:
  void SetUp() override { SKIP_WITHOUT_CUDA(); }

  void record(const std::string& words, const std::string& scene, const std::string& options = "") {
    // LeakSanitizer fails where no descriptor is free.
    prefix = "ASAN_OPTIONS=detect_leaks=0 STAND_IN=" + words;
    std::filesystem::remove(scratch / "s.copyscope");
    ASSERT_EQ(copyscope("record -o s.copyscope " + options + " -- " + program + ' ' + scene), 0) << err;
    run = open_results({scratch / "s.copyscope"}).run({});
    trace = run.trace ? unpack_trace(*run.trace) : Trace();
  }

  Interval time_of(const char* query) const {
    const Event event = trace.event(EventQuery(query).find_in(trace).at(0));
    return {event.start, event.end};
  }

  std::string program = sibling_program("stand-in-program");
  copyscope::Run run;
  Trace trace;
};

TEST_F(StandInCupti, UnderWslRangesAndDelaysLineUpWithTheWork) {
  record("wsl", "ranges");
  EXPECT_EQ(run.traffic.upload, 3000);
  EXPECT_LT(trace.length(), 60 * second);
  ASSERT_EQ(copyscope("report s.copyscope --range step --json"), 0) << err;
  EXPECT_EQ(runs()[0]["devices"][0]["copies"], 2);

  record("wsl", "ranges", "--range step");
  EXPECT_EQ(run.traffic.upload, 2000);
  record("wsl", "ranges", "--delay 0.45");
  EXPECT_GE(run.traffic.upload, 2000);
}

TEST_F(StandInCupti, RefusedMigrationsAreReportedOnlyToThoseWhoUseManagedMemory) {
  record("no-migrations", "managed");
  EXPECT_THAT(err, HasSubstr("refused to trace page migrations"));
  EXPECT_EQ(run.lost_records(), std::nullopt);
  record("no-migrations", "ranges");
  EXPECT_EQ(run.lost_records(), 0);
  record("", "managed");
  EXPECT_THAT(run.diagnostics, IsEmpty());
  ASSERT_EQ(std::ranges::count(trace.columns().kind, EventKind::PeerCopy), 1);
  const Event pages = trace.event(std::ranges::find(trace.columns().kind, EventKind::PeerCopy) -
                                  trace.columns().kind.begin());
  EXPECT_EQ(std::pair(pages.from_device, pages.to_device), std::pair(0U, 1U));
}

TEST_F(StandInCupti, RecordsThatCannotBeWrittenAreTriedAgainOrCounted) {
  record("", "descriptors-return");
  EXPECT_EQ(run.traffic.upload, 11'000);
  EXPECT_EQ(run.lost_records(), 0);
  record("", "no-descriptors");
  EXPECT_EQ(run.traffic.upload, 1000);
  EXPECT_THAT(run.lost_records(), testing::Optional(testing::Ge(20)));
  EXPECT_THAT(err, HasSubstr("could not be written"));
}

TEST_F(StandInCupti, PayloadRangesNestWithPlainOnesAndStreamsKeepTheirNames) {
  record("", "payloads");
  EXPECT_EQ(trace.stream_name(trace.place(EventQuery("upload").find_in(trace).at(0))), "loader");
  if (out.empty()) GTEST_SKIP() << "This toolkit's NVTX has no payload ranges";
  EXPECT_LT(time_of("batch").end, time_of("upload").start);
  EXPECT_GT(time_of("outer").end, time_of("upload").start);
}

TEST_F(StandInCupti, AProfilerOfTheProgramsOwnIsNoticedAlsoWhenTheDurationEnds) {
  record("", "own-profiler", "--duration 1");
  EXPECT_THAT(err, HasSubstr("a profiler of its own"));
}

TEST_F(StandInCupti, CudaEventsAreNeverTimedOnTheGpu) {
  record("", "events");
  EXPECT_EQ(out, "10") << "recorded, and not timed";
  record("12.8", "events");
  EXPECT_EQ(out, "00");
}

TEST_F(StandInCupti, TheChildrenOfOneRankHaveDifferentNames) {
  gpus += " SLURM_PROCID=0";
  program = scratch.script("twice", program + " $1; " + program + " $1");
  record("", "managed");
  std::set<std::string> names;
  for (const Place& place : trace.tables().places) names.insert(trace.host_name(place.process));
  EXPECT_THAT(names,
              ElementsAre(testing::StartsWith("Rank 0, process"), testing::StartsWith("Rank 0, process")));
}

/// Like the worker under WSL2, it refuses to prefetch.
class RunnerWithoutPrefetch : public SimulatedRunner {
 public:
  using SimulatedRunner::SimulatedRunner;

  void run(const CheckedExperiment& experiment, std::size_t point, Run& run, const OnActivity& on_activity,
           const std::stop_token& stop) override {
    if (std::ranges::count(experiment.plan(point).ops, OpKind::Prefetch, &Op::kind) == 0)
      return SimulatedRunner::run(experiment, point, run, on_activity, stop);
    run.diagnostics = {{Severity::Error, "unsupported", "No prefetching."}};
  }
};

TEST(OtherMachines, CalibrationEstimatesWhatTheMachineLacksAndSaysSo) {
  RunnerWithoutPrefetch runner(load_profile("h200"));
  const DeviceProfile found =
      read_profile(write_profile(calibrate_device(runner, [](std::size_t) {}, {})), "");
  EXPECT_EQ(found.derived, "estimated times for prefetching");
  EXPECT_EQ(found.memory.prefetch, found.memory.fault);
  EXPECT_EQ(found.upload.pinned, load_profile("h200").upload.pinned);
}

TEST(OtherMachines, DoctorDoesNotJudgeALinkThatTheCopiesDoNotUse) {
  const auto all_text = [](const Checkup& checkup) {
    std::string text = join_words(checkup.advice);
    for (const Fact& fact : checkup.facts) text += fact.value + '\n';
    return text;
  };
  Examination found{.device = {.copy_engines = 2},
                    .link = {.generation = 1, .width = 1, .gpu_generation = 5, .most_width = 16},
                    .upload = 58,
                    .download = 58,
                    .both = 50,
                    .pageable_upload = 58};
  const auto silent_on_pcie =
      AllOf(Not(HasSubstr("of the link")), Not(HasSubstr("badly seated")), Not(HasSubstr("riser")));
  EXPECT_THAT(all_text(diagnose(found)), AllOf(silent_on_pcie, HasSubstr("another way")));
  found.link = {.generation = 5, .width = 16, .integrated = true};
  found.upload = found.download = 20;
  EXPECT_THAT(all_text(diagnose(found)), AllOf(silent_on_pcie, HasSubstr("integrated")));
}

TEST(OtherMachines, AnIntegratedGpuHasOneBudgetThatIncludesThePageCache) {
  const Footprint spare = spare_memory({.host = 100 * gibibyte, .device = 2 * gibibyte}, true);
  EXPECT_EQ(lack_of_memory({30 * gibibyte, 30 * gibibyte}, spare, true), "");
  EXPECT_THAT(lack_of_memory({50 * gibibyte, 50 * gibibyte}, spare, true), HasSubstr("share"));
}

TEST(OtherMachines, AJobsMemoryLimitIsFoundInEveryKindOfControlGroup) {
  const Scratch root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/memory/slurm/job", "sys/fs/cgroup/unit"})
    std::filesystem::create_directories(root / folder);
  root.write("proc/meminfo", "MemTotal: 9 kB\nMemAvailable: 1000 kB\n");
  root.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "5000\n");
  root.write("sys/fs/cgroup/memory/slurm/memory.stat", "rss 1\ntotal_rss 1000\n");
  root.write("sys/fs/cgroup/unit/memory.max", "7000\n");
  root.write("sys/fs/cgroup/memory.max", "max\n");
  const auto available_in = [&](const char* groups) {
    root.write("proc/self/cgroup", groups);
    return available_host_memory(root.path());
  };
  EXPECT_EQ(available_in("0::/\n"), 1000 * kibibyte);
  EXPECT_EQ(available_in("0::/unit\n"), 7000);
  EXPECT_EQ(available_in("12:cpu,cpuacct:/\n4:memory:/slurm/job\n0::/\n"), 4000);
}

using Slurm = Command;

TEST_F(Slurm, AnUnbufferedLauncherIsAcceptedAndATerminalForInputIsNot) {
  // For `srun -u`, Slurm gives the task a terminal for its output only. `script` can make the same.
  if (!std::filesystem::exists("/usr/bin/script")) GTEST_SKIP() << "There is no `script` program";
  prefix = "COPYSCOPE_WORKER=" + scratch.worker("none");
  const std::string run =
      "run " + source_file("tests/data/recorded.yaml").string() + " --device 0 --json --via ";
  scratch.script(
      "srun",
      "mkfifo input; exec 3<&0; cat <&3 >input &\nexec script -qec \"exec $* <input\" /dev/null </dev/null");
  ASSERT_EQ(copyscope(run + "./srun"), 0) << err;
  EXPECT_EQ(runs()[1]["verified"], true);
  scratch.script("pty", "exec script -qec \"$*\" /dev/null");
  EXPECT_EQ(copyscope(run + "./pty"), 3);
  EXPECT_THAT(err, HasSubstr("made a terminal"));
}

TEST_F(StandInCupti, RanksThatAreStartedTogetherFillOneFolderWhichOpensAsAJob) {
  prefix = scratch.script("launcher", "for rank in 0 1 2; do SLURM_PROCID=$rank \"$@\" & done; wait");
  // The second time, the first one's files are kept and do not count.
  for (int twice = 0; twice < 2; ++twice)
    ASSERT_EQ(copyscope("record -o out/job -- " + program + " ranges"), 0) << err;
  EXPECT_THAT(err, HasSubstr("copyscope report out/job"));
  EXPECT_TRUE(std::filesystem::exists(scratch / "out/job/rank-2.old.copyscope"));
  prefix.clear();
  ASSERT_EQ(copyscope("report out/job --json"), 0) << err;
  EXPECT_EQ(runs()[0]["source"], "recorded");
  EXPECT_EQ(runs()[0]["devices"][0]["ranks"], nlohmann::json({0, 1, 2}));
  EXPECT_EQ(runs()[0]["devices"][0]["copies"], 9);
}

}  // namespace
}  // namespace copyscope
