// For every rule, a program that has its pattern and needs it, and one that can be fixed.
#include "tests/support/advice.h"
#include "tests/support/made_program.h"

namespace copyscope {
namespace {

constexpr EventKind going_up = EventKind::Upload;
constexpr EventKind going_down = EventKind::Download;

template <class Body>
Advice advice_on(const Body& body, int iterations = 60, const Answers& answers = {}) {
  return advisor_of_trace(made_loop(iterations, body), {}, answers).advice();
}

/// The rule's finding must ask its question, and command nothing.
void expect_asks(const Advice& advice, const char* rule, Need need) {
  const Finding* finding = advice.find(rule);
  ASSERT_NE(finding, nullptr) << advice_report(advice);
  EXPECT_THAT(finding->needs, testing::Contains(need)) << rule;
  EXPECT_FALSE(finding->is_counted());
  const FindingWords words = words_of(advice, *finding);
  EXPECT_THAT(words.question, testing::EndsWith("?"));
  EXPECT_THAT(words.title, testing::EndsWith("?"));
  EXPECT_THAT(words.advice(std::nullopt),
              AllOf(testing::StartsWith("If yes: "), HasSubstr(" If no: " + words.if_not)));
  EXPECT_THAT(words.if_not, Not(IsEmpty()));
}

void expect_first_and_checked(const Advice& advice, const char* rule) {
  ASSERT_THAT(advice.findings, Not(IsEmpty())) << rule;
  EXPECT_EQ(advice.findings[0].rule, rule) << advice_report(advice);
  EXPECT_TRUE(advice.findings[0].is_checked()) << advice_report(advice);
}

void convergence_test(MadeProgram& program, int /*iteration*/) {
  program.kernel("step", 20 * microsecond);
  program.copy(going_down, 4, MemoryKind::Pageable);
}

TEST(Rules, ASyncIsDroppedOnlyIfItCompletesNothingThatTheHostUses) {
  const auto kernel_then_sync = [](const char* first_call) {
    return advice_on([=](MadeProgram& program, int i) {
      if (i == 0) program.call(first_call);
      program.kernel("step", 20 * microsecond);
      program.sync();
    });
  };
  expect_first_and_checked(kernel_then_sync("cudaMalloc"), "blocking-sync");
  expect_asks(kernel_then_sync("cudaMallocManaged"), "blocking-sync", Need::NoHostAccess);
  expect_asks(kernel_then_sync("cudaHostAlloc"), "blocking-sync", Need::NoHostAccess);
  expect_asks(kernel_then_sync("cudaIpcGetMemHandle"), "blocking-sync", Need::NoOutsideReader);
  expect_asks(advice_on(convergence_test), "blocking-sync", Need::ResultCanWait);
  expect_asks(advice_on([](MadeProgram& program, int) {
                program.copy(going_up, 512 * kibibyte, MemoryKind::Pinned, "cudaMemcpyAsync");
                program.kernel("step", 20 * microsecond);
                program.sync();
                program.pause(30 * microsecond);
              }),
              "blocking-sync", Need::SourceIsKept);
  expect_asks(advice_on([](MadeProgram& program, int) {
                program.kernel("step", 20 * microsecond);
                program.sync();
                program.call("cudaEventElapsedTime");
              }),
              "blocking-sync", Need::TimingCanWait);
}

TEST(Rules, AnAnswerCountsAFindingOrWithdrawsIt) {
  const std::string key = advice_on(convergence_test).findings.at(0).key;
  const Advice yes = advice_on(convergence_test, 60, {{key, true}});
  EXPECT_TRUE(yes.findings.at(0).is_counted());
  EXPECT_THAT(advice_report(yes), AllOf(HasSubstr("you answered yes"), Not(HasSubstr("If no"))));
  const Advice no = advice_on(convergence_test, 60, {{key, false}});
  EXPECT_EQ(no.find("blocking-sync"), nullptr);
  EXPECT_THAT(advice_report(no), AllOf(HasSubstr("Not advised"), HasSubstr("Keep the waits")));
}

TEST(Rules, HiddenWorkIsNotSavedByDroppingTheWaitForIt) {
  for (const char* call : {"cudaGraphLaunch", "cudaLaunchHostFunc", "cudaStreamWaitValue32"}) {
    const Advice advice = advice_on([=](MadeProgram& program, int) {
      program.kernel("step", 100 * microsecond);
      program.hidden(call, 5 * millisecond);
      program.sync();
    });
    EXPECT_EQ(advice.outlook(), "cannot-tell") << call << advice_report(advice);
  }
}

TEST(Rules, PinningKeepsTheWaitThatARefillReliesOn) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    program.pause(2 * millisecond);
    program.copy(going_up, 50 * mebibyte, MemoryKind::Pageable, "cudaMemcpyAsync");
    program.kernel("step", 100 * microsecond);
  });
  expect_first_and_checked(advice, "pageable-memory");
  const Finding& pin = advice.findings.at(0);
  EXPECT_THAT(words_of(advice, pin).change, HasSubstr("cudaStreamSynchronize"));
  EXPECT_GT(pin.iteration_time - pin.iteration_saving.value(), 2900 * microsecond)
      << "the refill and the copy take turns";
  EXPECT_EQ(pin.pinning.bytes, 50 * mebibyte);
}

TEST(Rules, APinnedUploadSharesALaterWaitOnlyIfNothingCouldUseItsBufferFirst) {
  using Wait = edit::Pin::Wait;
  const auto wait_of_upload = [](const std::function<void(MadeProgram&)>& between) {
    const Advisor advisor = advisor_of_trace(made_loop(60, [&](MadeProgram& program, int) {
      program.copy(going_up, 4 * mebibyte, MemoryKind::Pageable, "cudaMemcpyAsync");
      between(program);
      program.copy(going_down, 4 * mebibyte, MemoryKind::Pageable, "cudaMemcpyAsync");
    }));
    expect_first_and_checked(advisor.advice(), "pageable-memory");
    const ProcessStructure& lead = advisor.structure().lead();
    const Replay replay = advisor.fixed({}, lead, {0, lead.reach.end + 1});
    const std::vector<Edit> edits = advisor.edits_of(advisor.advice().findings.at(0), replay, lead);
    const edit::Pin upload = std::get<edit::Pin>(edits.at(0));
    const edit::Pin download = std::get<edit::Pin>(edits.at(1));
    EXPECT_EQ(download.wait, Wait::Kept);
    const Judge judge(replay, {});
    EXPECT_EQ(judge.judge(edit::Pin{upload.call, Wait::Shared}).needs.empty(), upload.wait == Wait::Shared);
    EXPECT_THAT(judge.judge(edit::Pin{download.call, Wait::Shared}).needs, ElementsAre(Need::ResultCanWait));
    return upload.wait;
  };
  EXPECT_EQ(wait_of_upload([](MadeProgram& program) { program.kernel("step", 30 * microsecond); }),
            Wait::Shared);
  const auto refills = [](MadeProgram& program) {
    program.kernel("step", 30 * microsecond);
    program.pause(100 * microsecond);
  };
  EXPECT_EQ(wait_of_upload(refills), Wait::Kept);
  const auto uses_another_stream = [](MadeProgram& program) { program.kernel("step", 30 * microsecond, 2); };
  EXPECT_EQ(wait_of_upload(uses_another_stream), Wait::Kept);
  const auto has_another_thread = [thread = 2U](MadeProgram& program) mutable {
    program.switch_to(std::exchange(thread, 1));
    program.kernel("step", 30 * microsecond);
    program.switch_to(1);
  };
  EXPECT_EQ(wait_of_upload(has_another_thread), Wait::Kept);
}

TEST(Rules, MergingCountsItsPackingAndAsksBeforeItDelaysARead) {
  const auto rows = [](EventKind direction, Bytes bytes, const char* call) {
    return advice_on(
        [=](MadeProgram& program, int) {
          for (int piece = 0; piece < 100; ++piece) program.copy(direction, bytes, MemoryKind::Pinned, call);
          program.kernel("step", 20 * microsecond);
          program.sync();
        },
        10);
  };
  expect_first_and_checked(rows(going_up, 64, "cudaMemcpy"), "small-copies");
  expect_asks(rows(going_down, 64, "cudaMemcpy"), "small-copies", Need::ResultCanWait);
  // Packing pieces of this size takes longer than copying them one by one.
  const Advice large = rows(going_up, 128 * kibibyte, "cudaMemcpyAsync");
  EXPECT_EQ(large.find("pack-copies@loop1"), nullptr);
  expect_asks(large, "small-copies", Need::LayoutCanChange);
}

TEST(Rules, RoundsOverlapOnlyIfTheyAreIndependent) {
  const auto rounds = [](bool with_addresses) {
    return advice_on([=](MadeProgram& program, int) {
      program.copy(going_up, 16 * mebibyte, MemoryKind::Pinned, "cudaMemcpyAsync");
      if (with_addresses) program.detail(Detail::SourceAddress, 4096);
      program.kernel("step", 300 * microsecond);
      program.copy(going_down, 16 * mebibyte, MemoryKind::Pinned, "cudaMemcpyAsync");
      if (with_addresses) program.detail(Detail::TargetAddress, 4096);
    });
  };
  expect_asks(rounds(false), "no-overlap", Need::IndependentParts);
  const Advice time_steps = rounds(true);
  EXPECT_EQ(time_steps.find("no-overlap"), nullptr);
  EXPECT_EQ(time_steps.not_advised.at(0).refutation, Refutation::FeedsNextUpload);
}

TEST(Rules, TheDefaultStreamMayBeABarrier) {
  const Advice advice = advice_on([](MadeProgram& program, int i) {
    for (const std::uint32_t stream : {1, 2}) {
      if (i == 0) program.make_blocking(stream);
    }
    program.copy(going_up, 16 * mebibyte, MemoryKind::Pinned, "cudaMemcpyAsync", 1 + i % 2);
    program.kernel("sum_of_all_chunks", 300 * microsecond);
  });
  expect_asks(advice, "default-stream", Need::IndependentParts);
}

TEST(Rules, ARepeatedUploadMayResetItsBuffer) {
  const auto resets = [](bool reads_back) {
    return advice_on([=](MadeProgram& program, int i) {
      program.copy(going_up, 16 * mebibyte, MemoryKind::Pinned);
      program.detail(Detail::TargetAddress, 4096);
      if (i > 0) program.detail(Detail::Repeated, static_cast<int>(Repeat::InPlace));
      program.kernel("accumulate", 300 * microsecond);
      program.copy(going_down, 64, MemoryKind::Pinned);
      program.detail(Detail::SourceAddress, reads_back ? 4096 : 0);
    });
  };
  expect_asks(resets(false), "repeated-transfer", Need::DeviceCopyUnchanged);
  EXPECT_EQ(resets(true).find("repeated-transfer"), nullptr);
  EXPECT_EQ(resets(true).not_advised.at(0).refutation, Refutation::ChangedOnDevice);
}

TEST(Rules, ReusingMemoryKeepsTheWaitOfTheFree) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    program.call("cudaMalloc", 300 * microsecond);
    program.kernel("step", 100 * microsecond);
    program.copy(going_down, 64, MemoryKind::Pinned, "cudaMemcpyAsync");
    program.sync("cudaFree", 300 * microsecond);
  });
  expect_first_and_checked(advice, "allocation-in-loop");
  EXPECT_THAT(words_of(advice, advice.findings.at(0)).change,
              HasSubstr("cudaDeviceSynchronize where each free was"));
  expect_first_and_checked(advice_on([](MadeProgram& program, int) {
                             for (const char* name : {"cuMemCreate", "cuMemMap", "cuMemSetAccess"})
                               program.call(name, 200 * microsecond);
                             program.kernel("step", 100 * microsecond);
                             program.sync();
                             for (const char* name : {"cuMemUnmap", "cuMemRelease"})
                               program.call(name, 200 * microsecond);
                           }),
                           "allocation-in-loop");
}

TEST(Rules, ASyncThatIsSlowBecauseOfThePoolIsThePools) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    program.call("cudaMallocAsync", 200 * microsecond);
    program.kernel("step", 100 * microsecond);
    program.copy(going_down, 64, MemoryKind::Pinned, "cudaMemcpyAsync");
    program.call("cudaFreeAsync");
    program.sync("cudaStreamSynchronize", 300 * microsecond);
  });
  expect_first_and_checked(advice, "pool-release");
  EXPECT_NEAR(advice.findings.at(0).iteration_saving.value(), 500 * microsecond, 25 * microsecond);
}

TEST(Rules, ASlowCallIsHoistedOnlyIfItsAnswerCannotChange) {
  const auto asking = [](const char* name) {
    return advice_on([=](MadeProgram& program, int) {
      program.call(name, millisecond);
      program.kernel("step", 100 * microsecond);
    });
  };
  expect_first_and_checked(asking("cudaGetDeviceProperties"), "slow-call");
  expect_asks(asking("cudaMemGetInfo"), "slow-call", Need::SameAnswer);
}

TEST(Rules, LaunchesBecomeAGraphOnlyIfTheGpuWaitsForThem) {
  const auto launching = [](Nanoseconds time) {
    return advice_on([=](MadeProgram& program, int) {
      for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) program.kernel(name, time);
    });
  };
  expect_asks(launching(microsecond), "launch-bound", Need::SameLaunches);
  EXPECT_EQ(launching(100 * microsecond).outlook(), "nothing-to-fix");
}

TEST(Rules, PagesThatGoBackAndForthMayBeNeededOnTheHost) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    const Nanoseconds start = program.now() + 10 * microsecond;
    program.kernel("step", 2 * millisecond);
    program.migrate(going_up, {start, start + 1900 * microsecond});
    program.sync();
    program.migrate(going_down, {program.now(), program.now() + millisecond});
    program.pause(millisecond);
  });
  expect_first_and_checked(advice, "page-faults");
  EXPECT_THAT(words_of(advice, advice.findings.at(0)).happened, HasSubstr("back and forth"));
}

TEST(Rules, GatheringShortRowsIsCountedAndANewLayoutIsAskedFor) {
  const Advice advice = advisor_of(planted("one-field-slow"), "work").advice();
  expect_asks(advice, "strided-copy", Need::LayoutCanChange);
}

TEST(Rules, PausesOfUnknownCauseAreABoundThatPrescribesNothing) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    program.pause(10 * millisecond);
    program.copy(going_up, 30 * mebibyte, MemoryKind::Pageable);
    program.kernel("step", 100 * microsecond);
  });
  ASSERT_EQ(advice.findings.size(), 2) << advice_report(advice);
  EXPECT_EQ(advice.findings[0].rule, "pageable-memory") << "a prediction comes before a larger bound";
  EXPECT_FALSE(advice.findings[1].is_counted());
  EXPECT_THAT(saving_text(advice, advice.findings[1]), HasSubstr("up to"));
  EXPECT_THAT(words_of(advice, advice.findings[1]).change, HasSubstr("No change can be named"));
  EXPECT_FALSE(advice.together);
}

TEST(Rules, AWaitByPollingIsNoWorkOfTheHost) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    program.kernel("step", 2 * millisecond);
    program.pause(2 * millisecond + 5 * microsecond);
  });
  EXPECT_EQ(advice.outlook(), "nothing-to-fix") << advice_report(advice);
}

TEST(Rules, AnIterationsSavingIsNotThatOfItsWarmUp) {
  const Advice advice = advice_on([](MadeProgram& program, int i) {
    program.copy(going_up, (i == 0 ? 500 : 10) * mebibyte, MemoryKind::Pageable);
    program.kernel("step", 100 * microsecond);
    program.sync();
  });
  // 10 MiB take 195 µs from pinned memory.
  EXPECT_NEAR(advice.findings.at(0).predicted_iteration.value(), 320 * microsecond, 25 * microsecond);
}

TEST(Rules, WhatOnlyEveryNthIterationDoesIsNotSaidOfEach) {
  const Advice advice = advice_on(
      [](MadeProgram& program, int i) {
        if (i % 10 == 9) program.copy(going_down, 50 * mebibyte, MemoryKind::Pageable);
        program.kernel("step", millisecond);
        program.copy(going_down, 4, MemoryKind::Pageable);
      },
      200);
  expect_first_and_checked(advice, "pageable-memory");
  EXPECT_THAT(saving_text(advice, advice.findings.at(0)), Not(HasSubstr("each")));
}

TEST(Rules, KernelsThatAreLoadedLateAreNoSlowCalls) {
  const Advice advice = advice_on([](MadeProgram& program, int i) {
    for (int load = 0; i % 9 == 8 && load < 5; ++load) program.call("cuLibraryLoadData", 5 * millisecond);
    program.kernel("step", millisecond);
  });
  EXPECT_EQ(advice.find("slow-call"), nullptr);
}

TEST(Rules, TheWaitAfterAPipelineIsForAllItsStreams) {
  MadeProgram program;
  for (int chunk = 0; chunk < 24; ++chunk) {
    program.copy(going_up, 16 * mebibyte, MemoryKind::Pinned, "cudaMemcpyAsync");
    program.kernel("step", 300 * microsecond);
  }
  program.call("cudaEventCreate");
  program.sync("cudaStreamSynchronize");
  program.pause(50 * millisecond);
  program.call("cudaEventDestroy");
  const Advice advice = advisor_of_trace(std::move(program).finish()).advice();
  EXPECT_GT(advice.find("no-overlap")->predicted.time, 57 * millisecond) << "the uploads, and then the pause";
}

TEST(Rules, ALoopThatAnswersItsDownloadsIsToldToMergeBeforeItIsAskedToSkip) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    for (const Bytes bytes : {400, 80}) program.copy(going_up, bytes, MemoryKind::Pinned, "cudaMemcpyAsync");
    program.kernel("step", 10 * microsecond);
    for (const Bytes bytes : {400, 12}) program.copy(going_down, bytes, MemoryKind::Pageable);
  });
  EXPECT_EQ(advice.findings.at(0).rule, "small-copies") << advice_report(advice);
  expect_asks(advice, "read-less-often@loop1", Need::InputsKnownAhead);
}

TEST(Rules, WaitsForTimersAreToldFromThoseForResults) {
  const Advice advice = advice_on([](MadeProgram& program, int) {
    program.copy(going_up, 4096, MemoryKind::Pageable);
    for (int phase = 0; phase < 6; ++phase) {
      program.kernel("step", 8 * microsecond);
      program.sync("cudaStreamSynchronize");
      program.call("cudaEventElapsedTime", microsecond);
    }
    program.copy(going_down, 4, MemoryKind::Pageable);
  });
  EXPECT_EQ(advice.findings.at(0).form, Form::ReadTimersLater) << advice_report(advice);
  EXPECT_THAT(advice.findings.at(0).needs, testing::ElementsAre(Need::TimingCanWait));
}

TEST(Rules, TheTracersTimeInAFirstAllocationIsNeitherSavedNorAdded) {
  const auto saving = [](Nanoseconds tracing) {
    const Trace trace = made_loop(100, [=](MadeProgram& program, int i) {
      if (i == 0 && tracing > 0) program.trace_for(tracing);
      program.call("cudaMallocManaged", 50 * microsecond + (i == 0 ? tracing : 0));
      program.kernel("step", 100 * microsecond);
      program.sync("cudaFree", 100 * microsecond);
    });
    return Advisor(std::make_shared<const Structure>(std::make_shared<const Trace>(trace)),
                   {.profile = h200()})
        .advice()
        .find("allocation-in-loop")
        ->saving;
  };
  EXPECT_NEAR(saving(10 * millisecond), saving(0), 0.5 * millisecond);
}

TEST(Rules, ThreadsThatShareTheDefaultStreamAreAskedIfTheyAreIndependent) {
  const Advice advice = advice_on([](MadeProgram& program, int i) {
    program.switch_to(1 + i % 2);
    program.copy(i % 2 == 0 ? going_up : going_down, 16 * mebibyte, MemoryKind::Pinned, "cudaMemcpyAsync");
    program.kernel("step", 300 * microsecond);
  });
  expect_asks(advice, "part-threads@loop1", Need::IndependentParts);
}

TEST(Rules, ALoaderThatUsesTheGpuIsNeverToldToForkOrToPinItsBatches) {
  const Advice advice = advisor_of_trace(made_loop(20, [](MadeProgram& program, int /*iteration*/) {
                          const Nanoseconds start = program.now();
                          program.pause(8 * millisecond);
                          program.copy(EventKind::Upload, 40'000'000, MemoryKind::Pageable);
                          program.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", start);
                          program.kernel("at::native::step", millisecond);
                          program.sync();
                        })).advice();
  EXPECT_THAT(advice.find("load-ahead@loop1")->needs, ElementsAre(Need::LoaderLeavesGpu));
  EXPECT_THAT(words_of(advice, *advice.find("pageable-memory")).change,
              HasSubstr("Do not give the DataLoader"));
}

}  // namespace
}  // namespace copyscope
