#include "engine/experiment/format/edits.h"

#include "engine/experiment/format/schema.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(Edits, AStepWalksThroughBlocksAndBack) {
  const Experiment start =
      experiment_from(with_buffers("sync, {repeat: 2, steps: [{memset: a}]}, {memset: b}")).experiment;
  Experiment experiment = start;
  std::vector<StepPath> visited{{0}};
  while (const auto next = next_position(experiment, visited.back(), true))
    visited.push_back(move_step(experiment, visited.back(), *next));
  EXPECT_EQ(visited, (std::vector<StepPath>{{0}, {0, 0}, {0, 1}, {1}, {2}}));
  StepPath path = visited.back();
  while (const auto next = next_position(experiment, path, false)) path = move_step(experiment, path, *next);
  EXPECT_EQ(experiment, start);
}

TEST(Edits, ABlockCannotMoveIntoItself) {
  const Experiment start = experiment_from(small_pipeline()).experiment;
  Experiment experiment = start;
  EXPECT_EQ(move_step(experiment, {0}, {0, 1}), StepPath{0});
  EXPECT_EQ(experiment, start);
}

TEST(Edits, RenamingFollowsEveryUse) {
  Experiment experiment = experiment_from(small_pipeline()).experiment;
  rename_parameter(experiment, 0, "piece");
  rename_buffer(experiment, 3, "work");
  EXPECT_EQ(check_experiment(experiment).plan(0).ops, experiment_from(small_pipeline()).plan(0).ops);
  EXPECT_EQ(experiment.steps[0].fields.text("size"), "$piece");
  EXPECT_THAT(error_of([&] { rename_buffer(experiment, 0, "WORK"); }), HasSubstr("taken"));
  EXPECT_THAT(error_of([&] { rename_buffer(experiment, 0, "two words"); }), HasSubstr("cannot be a name"));
}

TEST(Edits, EverySuggestedStepThatStandsAloneWorksAsItIs) {
  constexpr std::array needing_others{StepKind::Prefetch, StepKind::Wait,     StepKind::Alloc,
                                      StepKind::Free,     StepKind::Register, StepKind::Unregister,
                                      StepKind::Every};
  for (const StepSpec& spec : step_specs()) {
    if (std::ranges::count(needing_others, spec.kind) > 0) continue;
    Experiment experiment = starter_experiment();
    Step step = suggested_step(experiment, spec.kind, {});
    if (spec.is_block) step.steps = experiment.steps;
    insert_step(experiment, {1}, step);
    EXPECT_EQ(error_of([&] { require_valid(experiment, spec.name); }), "no error");
  }
}

}  // namespace
}  // namespace copyscope
