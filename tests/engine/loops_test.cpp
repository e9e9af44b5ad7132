// Phases and loops, and what rests on them: verdicts, subjects, comparisons and predictions for long runs.
#include <random>

#include "engine/app/report/comparison.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "engine/app/session/session_file.h"
#include "tests/support/advice.h"
#include "tests/support/made_program.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

Structure structure_of_made(Trace trace, const Subject& subject = {}) {
  return Structure(std::make_shared<const Trace>(std::move(trace)), subject);
}

Sweep studied_sweep(const Trace& trace, const Subject& subject = {}) {
  Session session{
      .sweeps = {{.source = Source::Recorded, .planned_runs = 1, .runs = {run_of_trace("made", trace)}}}};
  study_runs(session, subject);
  return session.sweeps.front();
}

void pageable_step(MadeProgram& program, int /*iteration*/) {
  program.copy(EventKind::Upload, 10'000'000, MemoryKind::Pageable);
  program.kernel("step", 100 * microsecond);
  program.copy(EventKind::Download, 4, MemoryKind::Pageable);
}

RC_GTEST_PROP(Loops, AreFoundWhateverComesBeforeAndAfterAndVariesWithin, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const std::size_t iterations = 5 + random() % 60;
  const std::size_t kinds = 1 + random() % 20;
  const bool inner_count_varies = random() % 2 == 0;
  const std::size_t every = 7 + random() % 5;
  MadeProgram program;
  program.call("cudaFree", 150 * millisecond);
  for (auto weights = random() % 200; weights > 0; --weights) {
    program.call("cudaMalloc", 10 * microsecond);
    program.copy(EventKind::Upload, 4096, MemoryKind::Pageable);
  }
  for (std::size_t i = 0; i < iterations; ++i) {
    program.copy(EventKind::Upload, static_cast<Bytes>(100'000 + random() % 900'000), MemoryKind::Pageable);
    for (auto layer = inner_count_varies && kinds < 10 ? 2 + random() % 4 : 3; layer > 0; --layer) {
      for (std::size_t kind = 0; kind < kinds; ++kind)
        program.kernel(("layer" + std::to_string(kind)).c_str(), 50 * microsecond);
    }
    program.kernel("loss", 20 * microsecond);
    if (i % every == every - 1) program.copy(EventKind::Download, 4, MemoryKind::Pageable);
  }
  program.sync();
  for (auto frees = random() % 50; frees > 0; --frees) program.sync("cudaFree");
  const Structure structure = structure_of_made(std::move(program).finish());
  RC_ASSERT(structure.lead().start_up == 150 * millisecond);
  RC_ASSERT(structure.lead().loops.size() == 1U);
  RC_ASSERT(structure.lead().loops[0].iterations() == iterations);
  Nanoseconds reached = 0;
  for (const Phase& phase : structure.lead().phases())
    RC_ASSERT(std::exchange(reached, phase.time.end) == phase.time.start);
  RC_ASSERT(reached == structure.trace().length());
}

std::vector<std::size_t> iterations_in(Trace trace) {
  const Structure structure = structure_of_made(std::move(trace));
  std::vector<std::size_t> counts;
  std::ranges::transform(structure.lead().loops, std::back_inserter(counts), &Loop::iterations);
  return counts;
}

TEST(Loops, EachIterationStartsAtItsUploadHoweverManyLayersItHas) {
  const std::vector<int> layers{5, 2, 5, 4, 2, 2, 2, 5};
  std::vector<Nanoseconds> starts;
  const Structure structure = structure_of_made(made_loop(8, [&](MadeProgram& program, int i) {
    starts.push_back(program.now());
    program.copy(EventKind::Upload, mebibyte, MemoryKind::Pageable);
    for (int layer = 0; layer < layers[i]; ++layer) {
      for (const char* name : {"a", "b", "c", "d", "e"}) program.kernel(name, 50 * microsecond);
    }
    program.kernel("loss", 20 * microsecond);
    if (i == 6) program.copy(EventKind::Download, 4, MemoryKind::Pageable);
  }));
  ASSERT_EQ(structure.lead().loops.size(), 1);
  const Loop& loop = structure.lead().loops[0];
  ASSERT_EQ(loop.iterations(), starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i) EXPECT_NEAR(loop.issued[i], starts[i], microsecond) << i;
}

TEST(Loops, ThatShareKernelsAreToldApart) {
  const Trace trace = made_loop(500, [](MadeProgram& program, int i) {
    program.kernel("integrate", 5 * microsecond);
    program.kernel("force", 60 * microsecond);
    program.kernel("integrate", 5 * microsecond);
    if (i < 300) program.kernel("thermostat", 5 * microsecond);
  });
  EXPECT_THAT(iterations_in(trace), testing::ElementsAre(300, testing::AnyOf(199, 200)));
}

TEST(Loops, ATrainingStepIsTheIterationEvenIfEveryTenthDoesMuchMore) {
  const Trace trace = made_loop(80, [](MadeProgram& program, int i) {
    for (const std::uint32_t thread : {1, 2}) {
      program.switch_to(thread);
      program.kernel(thread == 1 ? "forward" : "backward", millisecond);
    }
    program.switch_to(1);
    for (const char* name : {"plot", "gradient", "laplacian"}) {
      if (i % 10 == 5) program.kernel(name, 5 * millisecond);
    }
  });
  EXPECT_THAT(iterations_in(trace), testing::ElementsAre(80));
}

TEST(Loops, AnIterationMayMakeEveryCallSeveralTimesInARow) {
  const Trace trace = made_loop(12, [](MadeProgram& program, int) {
    for (int array = 0; array < 2; ++array) program.call("cudaMallocManaged");
    program.pause(15 * millisecond);
    for (int repeat = 0; repeat < 10; ++repeat) program.kernel("add", 100 * microsecond);
    program.pause(10 * millisecond);
    for (int array = 0; array < 2; ++array) program.sync("cudaFree");
  });
  EXPECT_THAT(iterations_in(trace), testing::ElementsAre(12));
}

TEST(Loops, StartUpIsNoPartOfAFirstIterationThatHoldsIt) {
  MadeProgram program;
  for (int i = 0; i < 10; ++i) {
    program.call("cudaMalloc", i == 0 ? 150 * millisecond : 10 * microsecond);
    program.kernel("step", (20 + 40 * (i % 5)) * millisecond);
    program.sync("cudaFree");
  }
  const Structure structure = structure_of_made(std::move(program).finish());
  EXPECT_EQ(structure.lead().start_up, 150 * millisecond);
  EXPECT_NEAR(structure.lead().loops.at(0).iteration(0).length(), 20 * millisecond, millisecond);
}

TEST(Loops, AnIterationLastsUntilItsWorkIsDone) {
  const Structure structure = structure_of_made(made_loop(50, [](MadeProgram& program, int i) {
    program.kernel("step", i == 0 ? 9 * millisecond : millisecond);
  }));
  const Loop& loop = structure.lead().loops.at(0);
  EXPECT_EQ(loop.iterations(), 50);
  EXPECT_EQ(loop.warm_up, 1);
  EXPECT_NEAR(loop.time.median, millisecond, 5 * microsecond) << "the host issues each in 5 µs";
}

TEST(Loops, TheSlowestIterationSaysWhatItDidDifferently) {
  const Structure structure = structure_of_made(made_loop(40, [](MadeProgram& program, int i) {
    const Nanoseconds start = program.now();
    if (i == 25) program.call("cudaMalloc", 7 * millisecond);
    pageable_step(program, i);
    program.range("frame " + std::to_string(i), start);
  }));
  const Loop& loop = structure.lead().loops.at(0);
  EXPECT_EQ(loop.range, "frame");
  ASSERT_EQ(loop.slowest(), 25);
  EXPECT_EQ(difference_text(differences_of_iteration(structure, loop, 25).at(0)),
            "cudaMalloc: 1× in 7.00 ms, usually none");
}

TEST(Loops, TheVerdictIsAboutAnIterationAndNotAboutTheStartUp) {
  EXPECT_EQ(verdict(studied_sweep(made_loop(20, pageable_step)).runs[0]),
            "Each iteration takes 1.12 ms; 90% of it goes to pageable uploads.");
}

TEST(Loops, TheVerdictBlamesStagingThoughEachGapIsShort) {
  const auto verdict_on = [](Bytes bytes) {
    const auto upload = [&](MadeProgram& program, int) {
      program.copy(EventKind::Upload, bytes, MemoryKind::Pageable);
    };
    return verdict(studied_sweep(made_loop(50, upload)).runs[0]);
  };
  EXPECT_THAT(verdict_on(64 * kibibyte), testing::HasSubstr("goes to pageable uploads"));
  EXPECT_THAT(verdict_on(kibibyte), testing::HasSubstr("waits for the host's next call"));
}

TEST(Subjects, ARangeHoldsTheWorkThatItIssued) {
  const Trace trace = made_loop(10, [](MadeProgram& program, int) {
    program.kernel("before", 3 * millisecond);
    const Nanoseconds start = program.now();
    program.kernel("inside", millisecond);
    program.range("forward", start);
    program.sync();
  });
  const copyscope::Run run = studied_sweep(trace, {"forward"}).runs[0];
  EXPECT_EQ(run.devices.at(0).kernels, 10);
  EXPECT_EQ(run.devices.at(0).kernel, 10 * millisecond);
  EXPECT_EQ(run.budgets.at(0).total(), run.time()->median);
  EXPECT_NEAR(run.time()->median, 10 * millisecond, 100 * microsecond);
}

TEST(Subjects, AStretchOfTimeGetsItsOwnFindings) {
  const Trace trace = made_loop(40, [](MadeProgram& program, int i) {
    i < 20 ? pageable_step(program, i) : program.kernel("long", millisecond);
  });
  const Nanoseconds middle = 222 * millisecond;
  EXPECT_THAT(rules_in(advisor_of_trace(trace, {"", Interval{200 * millisecond, middle}})),
              ElementsAre("pageable-memory"));
  EXPECT_THAT(rules_in(advisor_of_trace(trace, {"", Interval{middle + 2 * millisecond, end_of_any_run}})),
              IsEmpty());
  EXPECT_THAT(error_of([&] { Scope(trace, {"", Interval{second, 2 * second}}); }),
              HasSubstr("has no time from 1.00 s"));
}

TEST(Comparing, GoesByIterationAndLeavesOutTheStartUp) {
  const auto program_of = [](Nanoseconds start_up, int iterations, const char* kernel, Nanoseconds time) {
    MadeProgram program;
    program.call("cudaMalloc", start_up);
    for (int i = 0; i < iterations; ++i) program.kernel(kernel, time);
    program.sync();
    return studied_sweep(std::move(program).finish());
  };
  const auto compare = [](const Sweep& a, const Sweep& b) {
    return compare_runs({&a, a.runs.data()}, {&b, b.runs.data()});
  };
  const Sweep before = program_of(100 * millisecond, 20, "step", 2 * millisecond);
  const Comparison same_loop = compare(before, program_of(900 * millisecond, 30, "step", millisecond));
  EXPECT_EQ(same_loop.basis, Basis::Iteration);
  EXPECT_EQ(same_loop.brief, "2.00× as fast");
  EXPECT_THAT(same_loop.caveats, testing::Contains("A has 20 iterations and B has 30."));
  const Comparison other_loop = compare(before, program_of(900 * millisecond, 10, "other", 2 * millisecond));
  EXPECT_EQ(other_loop.basis, Basis::Work);
  EXPECT_EQ(other_loop.brief, "2.00× as fast");
  EXPECT_THAT(other_loop.caveats, testing::Contains(HasSubstr("The work is unequal")));
}

TEST(Comparing, SmallerChunksAreNotTheSameIterations) {
  const auto chunks = [](int count) {
    return studied_sweep(made_loop(count,
                                   [=](MadeProgram& program, int) {
                                     program.copy(EventKind::Upload, 800 * mebibyte / count,
                                                  MemoryKind::Pinned);
                                     program.kernel("step", 80 * millisecond / count);
                                   }))
        .runs.front();
  };
  EXPECT_EQ(compared_times(chunks(20), chunks(160)).basis, Basis::Work);
}

TEST(LongRuns, APredictionCoversEveryPhaseWhereverItLies) {
  constexpr int iterations = 40'000;
  for (const int first_slow : {0, iterations / 2, iterations - iterations / 10}) {
    const auto run = [=](MemoryKind memory) {
      return made_loop(iterations, [=](MadeProgram& program, int i) {
        const bool is_slow = i >= first_slow && i < first_slow + iterations / 10;
        program.copy(EventKind::Upload, 2 * mebibyte, is_slow ? memory : MemoryKind::Pinned);
        program.kernel("step", 30 * microsecond);
      });
    };
    const Advisor advisor = advisor_of_trace(run(MemoryKind::Pageable));
    const Nanoseconds truth = advisor.advice().unchanged.time - run(MemoryKind::Pinned).length();
    ASSERT_NE(advisor.advice().find("pageable-memory"), nullptr) << first_slow;
    EXPECT_TRUE(advisor.advice().is_estimated);
    EXPECT_NEAR(ratio(advisor.advice().find("pageable-memory")->saving, truth), 1, 0.1) << first_slow;
  }
}

TEST(Answers, AreSavedWithTheirRun) {
  Session session{
      .sweeps = {studied_sweep(made_loop(5, pageable_step)), studied_sweep(made_loop(5, pageable_step))},
      .view = {{"run", "2"}}};
  session.sweeps[1].runs[0].markup.answers = {{"drop-waits@loop1", false}, {"graph@loop1", true}};
  const Session again = load_session_bytes(session_bytes(session), "");
  EXPECT_THAT(again.sweeps[0].runs[0].markup.answers, IsEmpty());
  EXPECT_EQ(again.sweeps[1].runs[0].markup, session.sweeps[1].runs[0].markup);
  EXPECT_EQ(again.view, session.view);
}

TEST(Loops, ACopyThatEveryNthIterationAddsStartsNoIteration) {
  for (const int every : {5, 10}) {
    const Structure structure = structure_of_made(made_loop(40, [every](MadeProgram& program, int i) {
      pageable_step(program, i);
      if (i % every == every - 1) program.copy(EventKind::Download, 100'000'000, MemoryKind::Pageable);
    }));
    EXPECT_EQ(structure.lead().loops.at(0).iterations(), 40);
  }
}

/// Steps that PyTorch's profiler marks. One of them may end with a long pause, and an evaluation may follow.
Trace profiled_steps(Nanoseconds stall, int evaluations) {
  MadeProgram program;
  for (int i = 0; i < 30; ++i) {
    const Nanoseconds start = program.now();
    pageable_step(program, i);
    program.pause(i == 20 ? stall : 0);
    program.range("ProfilerStep#" + std::to_string(i), start);
  }
  for (int i = 0; i < evaluations; ++i) {
    program.kernel("evaluate", 500 * microsecond);
    program.copy(EventKind::Download, 4096, MemoryKind::Pageable);
  }
  return std::move(program).finish();
}

TEST(Loops, ALongerLoopBesideTheProfilersStepsIsTheMainOne) {
  EXPECT_EQ(structure_of_made(profiled_steps(0, 500)).lead().loops.at(0).iterations(), 500);
  EXPECT_EQ(structure_of_made(profiled_steps(0, 20)).lead().loops.size(), 1);
}

TEST(Loops, OneStallIsExplainedAndDecidesNoComparison) {
  const Trace trace = profiled_steps(30 * millisecond, 0);
  const Sweep stalled = studied_sweep(trace);
  EXPECT_THAT(verdict(stalled.runs[0]), AllOf(HasSubstr("on average"), HasSubstr("of that")));
  EXPECT_THAT(phase_report(stalled.runs[0], structure_of_made(trace)),
              HasSubstr("before the next iteration: 30.0 ms"));
  const Sweep plain = studied_sweep(profiled_steps(0, 0));
  const Comparison with_stall = compare_runs({&plain, plain.runs.data()}, {&stalled, stalled.runs.data()});
  EXPECT_EQ(with_stall.outcome, Outcome::TooClose);
  EXPECT_THAT(with_stall.caveats, ElementsAre(HasSubstr("B stalls")));
  const Sweep longer = studied_sweep(profiled_steps(0, 20));
  EXPECT_THAT(compare_runs({&plain, plain.runs.data()}, {&longer, longer.runs.data()}).caveats,
              ElementsAre(HasSubstr("Outside that loop B takes 10.")));
}

TEST(Loops, NoPredictedIterationIsShorterThanItsKernels) {
  const Advice advice = advisor_of_trace(made_loop(40, [](MadeProgram& program, int i) {
                          program.copy(EventKind::Upload, 16'000'000, MemoryKind::Pageable);
                          for (const char* name : {"a", "b", "c"}) program.kernel(name, millisecond);
                          program.copy(EventKind::Download, 4, MemoryKind::Pageable);
                          program.pause(i == 23 ? 30 * millisecond : 50 * microsecond);
                        })).advice();
  ASSERT_THAT(advice.later, Not(IsEmpty()));
  for (const Finding& each : advice.later) {
    EXPECT_GE(each.predicted_iteration.value(), 3 * millisecond) << each.key;
    EXPECT_LE(each.saving_range.end, each.stage_time - 40 * (3 * millisecond)) << each.key;
  }
}

TEST(Loops, AFewQuickCallsInAStretchAreNotItsLoop) {
  MadeProgram program;
  program.pause(10 * millisecond);
  for (int i = 0; i < 4; ++i) program.kernel("layer", 10 * microsecond);
  program.pause(10 * millisecond);
  program.sync();
  const Structure structure =
      structure_of_made(std::move(program).finish(), {.stretch = Interval{millisecond, 19 * millisecond}});
  EXPECT_THAT(structure.lead().loops, IsEmpty());
}

TEST(Loops, AStretchHoldsOnlyWholeIterations) {
  const Interval stretch{210 * millisecond, 220 * millisecond};
  const Advisor advisor = advisor_of_trace(made_loop(40, pageable_step), {.stretch = stretch});
  const Loop& loop = advisor.structure().lead().loops.at(0);
  EXPECT_LE(loop.span().end, stretch.end);
  EXPECT_EQ(advisor.advice().findings.at(0).iteration_time, loop.time.median);
}

}  // namespace
}  // namespace copyscope
