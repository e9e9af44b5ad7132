// A job of many ranks: where each rank's time goes, what its fixes save, and its reports.
#include <bitset>
#include <random>
#include <span>

#include "engine/app/report/comparison.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "engine/app/session/session_file.h"
#include "tests/support/command.h"
#include "tests/support/property.h"
#include "tests/support/studied_job.h"

namespace copyscope {
namespace {

RC_GTEST_PROP(RankTimes, AgreeWithCountingEveryMicrosecond, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const auto some = [&](std::uint32_t most) {
    return static_cast<Nanoseconds>(1 + random() % most) * microsecond;
  };
  MadeJob job(3);
  job.identify(3);
  for (int i = 0; i < 2; ++i) {
    for (MadeProgram& rank : job.ranks) {
      rank.pause(some(300));
      rank.copy(EventKind::Upload, 50 * some(200), MemoryKind::Pinned, "cudaMemcpyAsync", 9);
      rank.kernel("step", some(400));
    }
    job.all_reduce(some(300), 8);
  }
  for (MadeProgram& rank : job.ranks) rank.sync();
  const Trace trace = std::move(job).finish();
  const Structure structure(std::make_shared<const Trace>(trace));
  for (const RankSummary& rank : summarize_job(structure, {0, trace.length()}, nullptr).ranks) {
    std::bitset<4000> compute;
    std::bitset<4000> moving;
    std::bitset<4000> waiting;
    std::bitset<4000> copies;
    for (EventId id = 0; id < trace.size(); ++id) {
      const Event event = trace.event(id);
      if (!is_gpu_work(event.kind) || event.place.process != rank.process) continue;
      Nanoseconds last_start = 0;
      for (EventId other = 0; other < trace.size(); ++other) {
        if (trace.is_communication(other) && trace.columns().end[other] == event.end)
          last_start = trace.columns().start[other];
      }
      const auto set_for = [&](Nanoseconds time) -> std::bitset<4000>& {
        if (is_copy(event.kind)) return copies;
        if (!trace.is_communication(id)) return compute;
        return time < last_start ? waiting : moving;
      };
      for (Nanoseconds time = event.start; time < event.end; time += microsecond)
        set_for(time).set(time / microsecond);
    }
    const auto time_of = [](const std::bitset<4000>& set) {
      return static_cast<Nanoseconds>(set.count()) * microsecond;
    };
    RC_ASSERT(rank.time.compute == time_of(compute));
    RC_ASSERT(rank.time.communication == time_of(moving & ~compute));
    RC_ASSERT(rank.time.waiting == time_of(waiting & ~compute));
    RC_ASSERT(rank.time.transfers == time_of(copies & ~(compute | moving | waiting)));
    RC_ASSERT(rank.hidden_communication == time_of(moving & compute));
    RC_ASSERT(rank.hidden_waiting == time_of(waiting & compute));
    RC_ASSERT(rank.time.total() == trace.length());
  }
}

TEST(JobPrediction, AFixThatOnlyLetsRanksWaitLongerGainsNothing) {
  // Rank 0's pageable upload is hidden in its wait for rank 1, whose kernel is longer.
  const auto job = [](Nanoseconds kernel_of_other) {
    return advisor_of_trace(
        made_training(2, 12,
                      [=](MadeProgram& program, std::size_t rank, int /*iteration*/) {
                        if (rank == 0) program.copy(EventKind::Upload, 50'000'000, MemoryKind::Pageable);
                        program.kernel("step", rank == 0 ? 2 * millisecond : kernel_of_other);
                      })
            .finish(),
        {.rank = 0});
  };
  EXPECT_EQ(job(8 * millisecond).advice().find("pageable-memory"), nullptr);
  const Advisor partly = job(5 * millisecond);
  EXPECT_NEAR(partly.advice().find("pageable-memory")->iteration_saving.value(), 2 * millisecond,
              100 * microsecond);
}

MadeJob communicating_job(std::uint32_t stream) {
  MadeJob job(4);
  for (int i = 0; i < 10; ++i) {
    job.all_reduce(4 * millisecond, stream);
    for (MadeProgram& rank : job.ranks) {
      rank.kernel("step", 6 * millisecond);
      rank.sync();
    }
  }
  return job;
}

TEST(ExposedCommunication, IsFoundOnlyWhereNoComputeHidesIt) {
  const Trace trace = communicating_job(MadeProgram::legacy).finish();
  const Finding exposed = advisor_of_trace(trace).advice().findings.at(0);
  EXPECT_EQ(exposed.rule, "exposed-communication");
  EXPECT_TRUE(exposed.is_upper_bound());
  EXPECT_NEAR(exposed.iteration_saving.value(), 4 * millisecond, 50 * microsecond);
  const copyscope::Run run = studied_job(trace);
  EXPECT_EQ(
      verdict(run),
      "Each iteration takes 10.0 ms; for 40% of it the average rank communicates, and computes nothing.");
  // 40 MB in 4 ms, times 2 (n - 1) / n.
  EXPECT_DOUBLE_EQ(job_of(run)->collectives.at(0).bus_bandwidth().value(), 15);
  EXPECT_EQ(advisor_of_trace(communicating_job(8).finish()).advice().find("exposed-communication"), nullptr);
}

TEST(ExposedCommunication, OfOneRankAloneSaysWhatCannotBeKnown) {
  const Trace alone = job_with_late_rank(2, 1).traces().front().trace;
  const Advice advice = advisor_of_trace(alone).advice();
  EXPECT_THAT(advice_report(advice), HasSubstr("First open the traces of all ranks"));
  EXPECT_EQ(advice.find("straggler"), nullptr);
  const copyscope::Run run = studied_job(alone);
  EXPECT_EQ(run.breakdown->job.collectives.at(0).waiting, std::nullopt);
  EXPECT_THAT(collective_report(run), AllOf(HasSubstr("at least"), HasSubstr("cannot be known")));
}

TEST(JobPreview, PlaysTheRanksTogether) {
  const Trace trace = job_with_late_rank(3, 2).finish();
  const Sweep predicted =
      preview(session_of_job(trace).sweeps.front(), advisor_of_trace(trace), {"straggler"});
  EXPECT_NEAR(headline_loop(predicted.runs.front())->time.median, 7150 * microsecond, 100 * microsecond);
  EXPECT_EQ(job_of(predicted.runs.front())->straggler, std::nullopt);
  EXPECT_EQ(job_of(predicted.runs.front())->lead, 2) << "It stays about the rank that was late.";
}

TEST(Kernels, AreTotalledByNameAndByTheInnermostRangeAndCompared) {
  const auto program = [](Nanoseconds gemm) {
    return made_loop(10, [gemm](MadeProgram& made, int i) {
      const Nanoseconds start = made.now();
      made.kernel("void gemm<(int)1>(float*, void (*)(int))", gemm);
      const Nanoseconds inner = made.now();
      made.kernel("relu", 10 * microsecond);
      made.range("activation", inner);
      made.range("step#" + std::to_string(i), start);
      made.sync();
    });
  };
  Session a = session_of_job(program(millisecond));
  Session b = session_of_job(program(3 * millisecond));
  study_runs(a);
  study_runs(b);
  const KernelTable& table = a.run({}).breakdown->kernels;
  const auto row = [](const char* name, Nanoseconds total) {
    return AllOf(testing::Field(&KernelTotals::name, testing::StartsWith(name)),
                 testing::Field(&KernelTotals::count, 10), testing::Field(&KernelTotals::total, total));
  };
  EXPECT_THAT(table.by_name, ElementsAre(row("void gemm", 10 * millisecond), row("relu", 100 * microsecond)));
  EXPECT_THAT(table.by_range,
              ElementsAre(row("step", 10 * millisecond), row("activation", 100 * microsecond)));
  const Difference last =
      compare_runs({a.sweeps.data(), &a.run({})}, {b.sweeps.data(), &b.run({})}).differences.back();
  EXPECT_EQ(last.label, "Kernel gemm<(int)1>");
  EXPECT_EQ(last.change, "×3.00");
}

class JobCommand : public Command {
 protected:
  /// As `record -o job` leaves them.
  void SetUp() override {
    MadeJob job = job_with_late_rank(12, 10);
    job.identify(4);
    std::fill(job.clocks.begin() + 8, job.clocks.end(), 25 * millisecond);
    std::filesystem::create_directory(scratch / "job");
    int number = 0;
    for (const RankTrace& rank : std::move(job).traces())
      save_session(session_of_job(rank.trace),
                   scratch / ("job/rank-" + std::to_string(number++) + ".copyscope"));
  }
};

TEST_F(JobCommand, AFolderOfRanksIsReportedOnOneScreenAndOneRankInDetail) {
  std::filesystem::copy_file(scratch / "job/rank-3.copyscope", scratch / "job/rank-3.old.copyscope");
  ASSERT_EQ(copyscope("report job"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("12 ranks on 12 GPUs"), HasSubstr("the other ranks wait for rank 10"),
                         HasSubstr("add --rank 10")));
  EXPECT_LE(std::ranges::count(out, '\n'), 45);
  ASSERT_EQ(copyscope("report job --rank 3"), 0) << err;
  EXPECT_THAT(out,
              AllOf(HasSubstr("on GPU 3 (rank 3)"), HasSubstr("as seen on rank 3"), Not(HasSubstr("GPU 4"))));
  EXPECT_EQ(copyscope("report job --rank 12"), 2);
  EXPECT_THAT(err, HasSubstr("12 ranks, from 0 to 11"));
}

TEST_F(JobCommand, RanksKernelsAndCollectivesAreInTheJsonAndTheCsvAndSurviveSaving) {
  ASSERT_EQ(copyscope("report job --json"), 0) << err;
  const nlohmann::json run = runs()[0];
  EXPECT_EQ(run["straggler"], 10);
  EXPECT_EQ(run["straggler_iterations"].size(), 12);
  EXPECT_EQ(run["devices"][10]["rank"], 10);
  EXPECT_EQ(run["devices"][10]["compute_ns"], 12 * (5100 * microsecond));
  EXPECT_EQ(run["devices"][10]["exposed_communication_ns"], 12 * millisecond);
  EXPECT_EQ(run["ranks"][10]["waiting_ns"], 0);
  EXPECT_EQ(run["kernels"][1]["name"], "backward");
  EXPECT_EQ(run["kernels"][1]["total_ns"], 3 * millisecond * 12 * 12);
  EXPECT_EQ(run["collectives"][0]["group_size"], 12);
  ASSERT_EQ(copyscope("export job -o job/whole.copyscope"), 0) << err;
  for (const char* source : {"job/whole.copyscope", "job"}) {
    ASSERT_EQ(copyscope(std::string("report --json ") + source), 0) << err;
    EXPECT_EQ(runs()[0], run);
  }
  for (int twice = 0; twice < 2; ++twice)
    ASSERT_EQ(copyscope("export job --view kernels --rank 2 -o t.csv"), 0) << err;
  EXPECT_THAT(file_text(scratch / "t.csv"), HasSubstr("\r\nbackward,12,36000000,3000000,3000000,false\r\n"));
  ASSERT_EQ(copyscope("export job --view ranks -o t.csv"), 0) << err;
  EXPECT_EQ(std::ranges::count(file_text(scratch / "t.csv"), '\n'), 13);
  EXPECT_EQ(copyscope("export job --view kernels -o t.png"), 2);
}

TEST_F(JobCommand, ARankThatCannotBeReadIsNamedAndTheRestOpen) {
  scratch.write("job/rank-4.copyscope", "");
  ASSERT_EQ(copyscope("report job"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("11 ranks on 11 GPUs"), HasSubstr("rank-4.copyscope is empty"),
                         HasSubstr("wait for rank 10")));
}

TEST(JobComparison, IsOfTheRankThatHoldsEitherUpAndNamesIt) {
  Session a = session_of_job(job_with_late_rank(4, none).finish());
  Session b = session_of_job(job_with_late_rank(4, 2).finish());
  study_runs(a);
  study_runs(b);
  EXPECT_THAT(comparison_text(pair_runs(a, b)),
              AllOf(HasSubstr("In B, rank 2 holds up"), HasSubstr("of GPU 2 (rank 2) in A"),
                    testing::ContainsRegex("Exposed communication .* same")));
}

TEST(ExposedCommunication, IsNotBlamedOnTheLinkWhereARankIsMissing) {
  std::vector<RankTrace> ranks = job_with_late_rank(4, 3).traces();
  ranks.pop_back();
  ImportFacts facts;
  const Trace trace = join_ranks(std::move(ranks), facts);
  EXPECT_THAT(advice_report(advisor_of_trace(trace).advice()),
              HasSubstr("First open the traces of all ranks"));
  EXPECT_THAT(collective_report(studied_job(trace)),
              AllOf(HasSubstr("moving or waiting"), HasSubstr("at least")));
}

TEST(Collectives, TakeTheirOperationFromTheRangeAroundTheLaunchAndRangesAreOfTheChosenRank) {
  MadeJob job(2);
  for (MadeProgram& rank : job.ranks)
    rank.collective({.end = millisecond}, "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", "",
                    MadeProgram::legacy);
  for (MadeProgram& rank : job.ranks) rank.range("nccl:all_gather", 0);
  const copyscope::Run run = studied_job(std::move(job).finish(), {.rank = 1});
  EXPECT_EQ(run.breakdown->job.collectives.at(0).operation, "all_gather");
  EXPECT_EQ(run.breakdown->ranges.at(0).count, 1);
}

}  // namespace
}  // namespace copyscope
