#include "engine/app/use_cases/fix_variant.h"

#include "engine/app/use_cases/open.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/yaml.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(FixVariants, AreFasterAndLeaveTheOtherVariantsAsTheyWere) {
  for (const auto& [lesson, run, rule] : {std::tuple{"pinned", "Pageable", "pageable-memory"},
                                          {"default-stream", "Legacy default stream", "default-stream"},
                                          {"managed", "Page faults", "page-faults"},
                                          {"allocation", "Allocate each time", "allocation-in-loop"},
                                          {"box", "A copy per row", "strided-copy"},
                                          {"small-copies", "Asynchronous and pinned", "small-copies"},
                                          {"exercise-overlap", "", "no-overlap"}}) {
    SCOPED_TRACE(lesson);
    const CheckedExperiment given = require_valid(open_lesson(lesson).experiment, lesson);
    const std::size_t own = run_named(given, run);
    const Sweep before = simulated_session(write_experiment(given.experiment)).sweeps.at(0);
    const Sweep after =
        simulated_session(write_experiment(with_fix_variant(given, own, rule, load_profile(default_profile))))
            .sweeps.at(0);
    ASSERT_EQ(after.runs.size(), before.runs.size() + 1);
    for (std::size_t i = 0; i < before.runs.size(); ++i)
      EXPECT_EQ(after.runs[i].samples, before.runs[i].samples);
    EXPECT_LT(after.runs.back().time()->median, before.runs[own].time()->median);
    EXPECT_FALSE(after.runs.back().moves_other_data_than(before.runs[own]));
  }
}

TEST(FixVariants, NoneIsAddedThatWouldRace) {
  // The CPU refills the buffer that the copy reads, so the wait is needed.
  const CheckedExperiment given = experiment_from(with_buffers(
      "{repeat: 4, steps: [{host: {from: paged, to: in}}, {copy: {from: in, to: a, blocking: true}}]}"));
  EXPECT_THAT(error_of([&] { with_fix_variant(given, 0, "blocking-sync", load_profile(default_profile)); }),
              HasSubstr("No simple change"));
}

TEST(Patterns, EachRunsWithNoWarningAndThePlainOneCallsCudaMemcpy) {
  ASSERT_EQ(starting_patterns().size(), 5);
  for (const Experiment& pattern : starting_patterns()) {
    const Session session = simulated_session(write_experiment(pattern));
    EXPECT_THAT(session.run({}).diagnostics, IsEmpty()) << pattern.name;
  }
  EXPECT_EQ(require_valid(starting_patterns().front(), "").plan(0).ops.front().kind, OpKind::CopyBare);
}

}  // namespace
}  // namespace copyscope
