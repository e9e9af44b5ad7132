// Which rank holds a job up, and what its catching up would save.
#include <random>

#include "engine/app/report/comparison.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "tests/support/studied_job.h"

namespace copyscope {
namespace {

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
  // A long job whose only punctual rank ends early is predicted less well, about 5% too low.
  const bool is_rough = iterations > 20 && count == 2 && cut == 0 && !keeps_last;
  EXPECT_NEAR(finding.iteration_saving.value(), 10 * millisecond, (is_rough ? 600 : 300) * microsecond);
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
