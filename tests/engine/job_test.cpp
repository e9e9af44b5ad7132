// What is said of a job: where each rank's time went, who is late, and what a fix would gain the whole of it.
#include <bitset>
#include <random>
#include <span>

#include "engine/app/report/comparison.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "engine/app/session/session_file.h"
#include "tests/support/advice.h"
#include "tests/support/command.h"
#include "tests/support/made_job.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

Session session_of_job(const Trace& trace) {
  return {.sweeps = {{.name = "job",
                      .source = Source::Recorded,
                      .planned_runs = 1,
                      .runs = {run_of_trace("job", trace)}}}};
}

Run studied_job(const Trace& trace, const Subject& subject = {}) {
  Session session = session_of_job(trace);
  study_runs(session, subject);
  return session.run({});
}

double iteration_of(const Advisor& advisor) {
  return static_cast<double>(advisor.structure().lead().loops.at(0).time.median);
}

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

TEST(Straggler, IsNamedAndTheJobIsPredictedAsItRunsWithoutTheDelay) {
  // The long job is played in pieces, and of its ranks only some.
  for (const auto& [ranks, iterations] : {std::pair{2, 12}, {20, 1500}}) {
    SCOPED_TRACE(ranks);
    const Advisor advisor = advisor_of_trace(job_with_late_rank(ranks, 1, iterations).finish());
    const Finding& first = advisor.advice().findings.at(0);
    EXPECT_EQ(first.rule, "straggler");
    EXPECT_EQ(words_of(advisor.advice(), first).title.substr(0, 6), "Rank 1");
    const double twin = iteration_of(advisor_of_trace(job_with_late_rank(ranks, none, iterations).finish()));
    EXPECT_NEAR(static_cast<double>(first.predicted_iteration.value()) / twin, 1, 0.02);
    EXPECT_NEAR(ratio(first.saving, 10 * millisecond * iterations), 1, 0.03);
    EXPECT_NEAR(advisor.advice().replay_error, 0, 0.01);
  }
}

TEST(Straggler, AThreadThatOnlyLooksOnDoesNotHoldThePredictionBack) {
  MadeJob job = job_with_late_rank(2, 1);
  for (MadeProgram& rank : job.ranks) {
    for (Nanoseconds time = millisecond; time < rank.now(); time += 3 * millisecond) rank.look_on(time);
  }
  EXPECT_NEAR(advisor_of_trace(std::move(job).finish()).advice().findings.at(0).iteration_saving.value(),
              10 * millisecond, 200 * microsecond);
}

TEST(Straggler, ASlowMachineIsLateByItsKernelsAndAllItsRanksCatchUp) {
  const auto job = [](Nanoseconds slow) {
    return advisor_of_trace(
        made_training(8, 12, [slow](MadeProgram& program, std::size_t rank, int iteration) {
          program.kernel("step", (rank >= 6 ? slow : 5 * millisecond) +
                                     static_cast<Nanoseconds>((rank + iteration) % 2) * 20 * microsecond);
        }).finish());
  };
  const Advisor advisor = job(8 * millisecond);
  const Finding& first = advisor.advice().findings.at(0);
  EXPECT_NEAR(static_cast<double>(first.predicted_iteration.value()) / iteration_of(job(5 * millisecond)), 1,
              0.02);
  EXPECT_THAT(words_of(advisor.advice(), first).happened,
              AllOf(HasSubstr("Its kernels and copies take"), HasSubstr("is about as late")));
}

TEST(Straggler, PointsAtTheKernelThatIsSlowerThanOnTheOtherRanks) {
  const Advisor advisor =
      advisor_of_trace(made_training(4, 12, [](MadeProgram& program, std::size_t rank, int) {
                         // This call is the longest, and a little longer on the late rank.
                         program.call("cudaMalloc", (rank == 2 ? 300 : 200) * microsecond);
                         program.site("allocation");
                         for (int layer = 0; layer < 6; ++layer) {
                           program.kernel("layer", (rank == 2 && layer == 4 ? 9 : 1) * millisecond);
                           program.site("layer " + std::to_string(layer));
                         }
                       }).finish());
  const Finding& finding = advisor.advice().findings.at(0);
  const Trace& trace = advisor.structure().trace();
  EXPECT_EQ(finding.site, "layer 4");
  EXPECT_THAT(trace.text(trace.event(finding.event).name), testing::AnyOf("layer", "cudaLaunchKernel"));
}

TEST(Straggler, IsNamedWithItsIterationsAndNotWhereRanksTakeTurns) {
  const auto job = [](const auto& is_late) {
    return studied_job(made_training(4, 12, [&](MadeProgram& program, std::size_t rank, int iteration) {
                         program.pause(is_late(rank, iteration) ? 4 * millisecond : 0);
                         program.kernel("step", 5 * millisecond);
                       }).finish());
  };
  const copyscope::Run some = job(
      [](std::size_t rank, int iteration) { return rank == 2 && (iteration / 3 == 1 || iteration == 9); });
  EXPECT_EQ(lateness_text(*job_of(some)), "Rank 2 holds the job up in 4 of 12 iterations: 4–6, 10.");
  EXPECT_NEAR(job_of(some)->ranks[2].cells.at(9).held_up, 4 * millisecond, 50 * microsecond);
  EXPECT_NEAR(job_of(some)->ranks[0].cells.at(9).waited, 4 * millisecond, 50 * microsecond);
  const copyscope::Run in_turns = job([](std::size_t rank, int iteration) { return rank == iteration % 4U; });
  EXPECT_EQ(job_of(in_turns)->straggler, std::nullopt);
  EXPECT_THAT(verdict(in_turns), HasSubstr("the average rank waits for others"));
}

TEST(Straggler, IsNotAnUnluckyRankButIsFoundAmongUnevenOnes) {
  const auto times_named = [](int iterations, Nanoseconds extra) {
    int named = 0;
    for (std::uint32_t seed = 0; seed < 20; ++seed) {
      std::mt19937 random(seed);
      std::exponential_distribution<double> loading(1.0 / (3 * millisecond));
      const Structure job(std::make_shared<const Trace>(
          made_training(8, iterations, [&](MadeProgram& program, std::size_t rank, int /*iteration*/) {
            program.pause(std::llround(loading(random)) + (rank == 5 ? extra : 0));
            program.kernel("step", 20 * millisecond);
          }).finish()));
      if (extra == 0 ? job.straggler().has_value() : job.straggler() == 5) ++named;
    }
    return named;
  };
  for (const int iterations : {3, 5, 20}) {
    EXPECT_LE(times_named(iterations, 0), 2) << iterations;
    EXPECT_GE(times_named(iterations, 20 * millisecond), 19) << iterations;
  }
  EXPECT_GE(times_named(20, 5 * millisecond), 19);
}

/// Rank 1 is 10 ms late in each iteration. The trace of `cut` has only the first or the last 35% of those.
Trace job_with_cut_trace(std::size_t count, int iterations, std::size_t cut, bool keeps_last) {
  const auto traces = [&](int kept, Nanoseconds start) {
    MadeJob job = job_with_late_rank(count, 1, kept);
    job.identify(count);
    job.clocks[cut] = start;
    return std::move(job).traces();
  };
  const int kept = iterations * 35 / 100;
  std::vector<RankTrace> ranks = traces(iterations, 0);
  const Nanoseconds start = keeps_last ? ranks[cut].trace.length() / iterations * (iterations - kept) : 0;
  ranks[cut] = std::move(traces(kept, start)[cut]);
  ImportFacts facts;
  return join_ranks(std::move(ranks), facts);
}

void expect_the_same_straggler(std::size_t count, int iterations, std::size_t cut, bool keeps_last) {
  SCOPED_TRACE(testing::PrintToString(std::tuple(count, iterations, cut, keeps_last)));
  const Advisor advisor = advisor_of_trace(job_with_cut_trace(count, iterations, cut, keeps_last));
  EXPECT_THAT(advisor.structure().late(), ElementsAre(1));
  const Finding& finding = advisor.advice().findings.at(0);
  EXPECT_NEAR(finding.iteration_saving.value(), 10 * millisecond, 600 * microsecond);
  // It saves only where the trace has both the late rank and one that is on time.
  const double compared = cut == 1 || count == 2 ? 0.35 : 1;
  EXPECT_NEAR(ratio(finding.saving, 10 * millisecond * iterations), compared, 0.05);
}

TEST(Straggler, AndItsDelayStayTheSameWhereOneTraceBeginsLateOrEndsEarly) {
  for (const bool keeps_last : {false, true}) {
    // The longer job is played in pieces.
    for (const int iterations : {20, 4000}) {
      for (const std::size_t cut : {1, 2, 3}) expect_the_same_straggler(4, iterations, cut, keeps_last);
      for (const std::size_t cut : {0, 1}) expect_the_same_straggler(2, iterations, cut, keeps_last);
    }
  }
}

TEST(Straggler, WaitingForItOutsideItsTraceIsNotTakenForMovingData) {
  for (const std::size_t count : {2, 4}) {
    for (const bool keeps_last : {false, true}) {
      const Advisor advisor = advisor_of_trace(job_with_cut_trace(count, 20, 1, keeps_last), {.rank = 0});
      const Loop& loop = advisor.structure().lead().loops.at(0);
      const JobSummary job = summarize_job(advisor.structure(), loop.steady(), &loop);
      const CollectiveTotals& totals = job.collectives.at(0);
      EXPECT_NEAR(ratio(totals.moving, totals.count), millisecond, 50 * microsecond);
      EXPECT_NEAR(ratio(job.ranks[1].time.compute, job.ranks[0].time.compute), 1, 0.2);
      EXPECT_THAT(lateness_text(job), HasSubstr("The trace of rank 1 has only a part of the job"));
      const Finding* hide = advisor.advice().find("exposed-communication");
      EXPECT_LE(hide == nullptr ? 0 : hide->saving, 21 * millisecond);
    }
  }
}

TEST(Straggler, WithASlowLinkIsToldOfItsCopies) {
  const Advisor advisor = advisor_of_trace(
      made_training(4, 12, [](MadeProgram& program, std::size_t rank, int /*iteration*/) {
        program.copy(EventKind::Upload, rank == 2 ? 400'000'000 : 50'000'000, MemoryKind::Pinned);
        program.kernel("step", 5 * millisecond);
      }).finish());
  const FindingWords words = words_of(advisor.advice(), *advisor.advice().find("straggler"));
  EXPECT_THAT(words.happened, AllOf(HasSubstr("Its copies take"), HasSubstr("move at 50.0 GB/s")));
  EXPECT_THAT(words.change, HasSubstr("its link"));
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

/// As PyTorch does it: the collective has a stream of its own, and the trace does not say what the waits
/// between the streams are for.
Advisor job_with_own_stream(Nanoseconds late_host, Nanoseconds late_kernel) {
  constexpr std::uint32_t of_nccl = 20;
  MadeJob job(3);
  for (int i = 0; i < 12; ++i) {
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
      job.ranks[rank].pause(100 * microsecond + (rank == 1 ? late_host : 0));
      job.ranks[rank].kernel("step", 5 * millisecond + (rank == 1 ? late_kernel : 0));
      job.ranks[rank].wait_in(of_nccl, MadeProgram::legacy);
    }
    job.all_reduce(millisecond, of_nccl);
    for (MadeProgram& rank : job.ranks) {
      rank.wait_in(MadeProgram::legacy, of_nccl);
      rank.kernel("update", 500 * microsecond);
      rank.copy(EventKind::Download, 4, MemoryKind::Pinned);
    }
  }
  return advisor_of_trace(std::move(job).finish());
}

TEST(Straggler, IsPredictedWhereTheTraceLacksWhatStreamsWaitFor) {
  const double twin = iteration_of(job_with_own_stream(0, 0));
  for (const Advisor& late :
       {job_with_own_stream(3 * millisecond, 0), job_with_own_stream(0, 3 * millisecond)})
    EXPECT_NEAR(static_cast<double>(late.advice().find("straggler")->predicted_iteration.value()) / twin, 1,
                0.02);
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

/// Each stage passes eight batches on to the next, through a stream of that pair's own.
MadeJob pipeline_of(const std::vector<Nanoseconds>& stages) {
  MadeJob job(stages.size());
  job.identify(2);
  std::mt19937 random(3);
  for (int step = 0; step < 6; ++step) {
    for (int batch = 0; batch < 8; ++batch) {
      for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
        job.ranks[stage].kernel("stage", stages[stage] + static_cast<Nanoseconds>(random() % 40'000));
        if (stage + 1 == stages.size()) break;
        const std::uint32_t stream = 20 + stage;
        const std::span pair = std::span(job.ranks).subspan(stage, 2);
        for (MadeProgram& rank : pair) rank.wait_in(stream, MadeProgram::legacy);
        const Event kernel{.end = std::max(pair[0].ready_in(stream), pair[1].ready_in(stream)) +
                                  100 * microsecond};
        for (MadeProgram& rank : pair) {
          rank.collective(kernel, "ncclDevKernel_SendRecv", "", stream);
          rank.wait_in(MadeProgram::legacy, stream);
        }
      }
    }
    job.all_reduce(100 * microsecond, MadeProgram::legacy, 0, 2);
    for (MadeProgram& rank : job.ranks) rank.sync();
  }
  return job;
}

TEST(Pipeline, HasAStragglerOnlyIfAStageIsSlowAndItsClocksAreAlignedByItsSends) {
  const std::vector<Nanoseconds> even(4, 2 * millisecond);
  const copyscope::Run balanced = studied_job(pipeline_of(even).finish());
  EXPECT_EQ(job_of(balanced)->straggler, std::nullopt);
  EXPECT_EQ(
      job_of(studied_job(
                 pipeline_of({2 * millisecond, 2 * millisecond, 4 * millisecond, 2 * millisecond}).finish()))
          ->straggler,
      2);
  MadeJob skewed = pipeline_of(even);
  skewed.clocks = {0, 0, 5 * millisecond, 5 * millisecond};
  EXPECT_EQ(job_of(studied_job(std::move(skewed).finish()))->ranks[2].time.waiting,
            job_of(balanced)->ranks[2].time.waiting);
}

}  // namespace
}  // namespace copyscope
