// The words around an experiment: explanations that stay true at any sizes, and comments that are kept.
#include "engine/app/report/explanation.h"
#include "engine/app/report/verdict.h"
#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/open.h"
#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/typed_values.h"
#include "engine/experiment/format/yaml.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

std::string explained_at(const char* lesson, const std::vector<std::string>& settings) {
  Experiment experiment = open_lesson(lesson).experiment;
  for (const std::string& setting : settings) apply_setting(experiment, setting);
  return explanation_of(experiment, simulated_session(write_experiment(experiment)).sweeps.at(0));
}

TEST(Explanations, FollowTheAskersOwnSizes) {
  EXPECT_THAT(explained_at("box", {"box=20x20x20x3"}),
              AllOf(HasSubstr("1,200 rows of 80 bytes"), HasSubstr("takes longer than gathering"),
                    Not(HasSubstr("sending more"))));
  EXPECT_THAT(explained_at("box", {"array=200x200x200", "box=10x10x10"}), HasSubstr("100 rows of 40 bytes"));
  std::string many = "arrays=1 kB + 2kB";
  for (int i = 0; i < 60; ++i) many += "+1K";
  EXPECT_THAT(explained_at("ten-arrays", {many}),
              AllOf(HasSubstr("merging them helps"), Not(HasSubstr("saves only"))));
  EXPECT_THAT(explained_at("small-copies", {"piece=4MiB", "pieces=10"}),
              HasSubstr("costs more than it saves:"));
  EXPECT_THAT(explained_at("grid-slices", {"grid=4GB", "slice=3kB", "time_steps=10000"}),
              HasSubstr("1,333,334 slices"));
}

TEST(Explanations, KeepTheirAnswerWhateverValuesAreSwept) {
  EXPECT_THAT(explained_at("ten-arrays", {"kernels=2, 20"}),
              AllOf(HasSubstr("Pinning changes"), HasSubstr("with the last")));
  EXPECT_THAT(explained_at("allocation", {"small=16MiB", "large=4MiB"}), HasSubstr("cudaFree waits"));
}

TEST(Findings, NoneFollowsOnFixesThatAreAlternatives) {
  Session session = open_lesson("box").session;
  const Advice advice = advise_all(session).at(&session.run(*session.first_to_show()));
  for (const Finding& later : advice.later)
    EXPECT_LT(later.saving, advice.together.value().own_time()) << later.rule;
  EXPECT_GE(advice.findings.size(), 2);
}

TEST(Explanations, TheSplitCopyHasItsBugAtAnySize) {
  Experiment experiment = open_lesson("split-copy").experiment;
  apply_setting(experiment, "total=1MiB");
  const Sweep sweep = simulated_session(write_experiment(experiment)).sweeps.at(0);
  EXPECT_TRUE(sweep.runs[1].has_diagnostic("incomplete"));
  EXPECT_EQ(2 * sweep.runs[1].traffic.upload, sweep.runs[0].traffic.upload);
  EXPECT_EQ(sweep.runs[2].devices.at(0).upload.copies, 16);
}

TEST(Explanations, TheBreakEvenIsWhereTheTwoReallyCross) {
  const std::string text = explained_at("gpu-or-cpu", {});
  const int size = std::stoi(text.substr(text.find("about N = ") + 10));
  Experiment experiment = open_lesson("gpu-or-cpu").experiment;
  apply_setting(experiment, "n=" + std::to_string(size * 85 / 100) + ", " + std::to_string(size * 115 / 100));
  const Sweep near = simulated_session(write_experiment(experiment)).sweeps.at(0);
  EXPECT_GT(near.runs[0].time()->median, near.runs[2].time()->median);
  EXPECT_LT(near.runs[1].time()->median, near.runs[3].time()->median);
  EXPECT_THAT(explained_at("gpu-or-cpu", {"n=256, 512"}), Not(HasSubstr("about N")));
}

TEST(Standing, HoldsAVariantOnlyAgainstThoseAtItsOwnParameters) {
  const Sweep sweep = open_lesson("ten-arrays").session.sweeps.at(0);
  EXPECT_THAT(standing(sweep, *sweep.run_called("Separate, kernels 100")), HasSubstr("Pinned × 100 kernels"));
}

constexpr const char* commented = R"(# Week 3
name: "Chunks # not a comment"  # its title
description: >-
  # Neither is this.
parameters:
  # Try 1 too.
  n: 4  # streams
buffers:  # all pinned
  a: {memory: device,  # on the GPU
      size: 1 MiB}
steps:
  # The loop
  - repeat: $n
    steps:
      - kernel: {buffer: a, rounds: 1}  # tiny
      # - sync
)";

TEST(Comments, StayWithTheirPartsThroughEditsAndAnyEncoding) {
  Experiment experiment = read_experiment(commented, "");
  EXPECT_EQ(experiment.name, "Chunks # not a comment");
  EXPECT_EQ(read_experiment(write_experiment(experiment), ""), experiment);
  std::string windows = "\xFF\xFE";
  for (const char letter : std::string(commented))
    windows.append(letter == '\n' ? std::string("\r\0", 2) : "").append({letter, '\0'});
  EXPECT_EQ(read_experiment(windows, ""), experiment);

  move_step(experiment, {0, 0}, {0});
  EXPECT_EQ(write_experiment(experiment), R"(# Week 3
name: "Chunks # not a comment"  # its title
description: "# Neither is this."
parameters:
  # Try 1 too.
  n: 4  # streams
buffers:  # all pinned
  a: {memory: device, size: 1 MiB}  # on the GPU
steps:
  - kernel: {buffer: a, rounds: 1}  # tiny
  # The loop
  - repeat: $n
      # - sync
)");
}

TEST(Comments, AtTheEndOfABlockStayInIt) {
  constexpr const char* text = R"(buffers:
  a: {memory: device, size: 1 MiB}
  # b: {memory: pinned}
steps:
  - repeat: 2
    steps:
      - repeat: 3
        steps:
          - memset: a
          # Ends the inner loop
      # Ends the outer loop
  # About the next step
  - memset: a
  # Ends the steps
# Ends the file
)";
  Experiment experiment = read_experiment(text, "");
  EXPECT_EQ(write_experiment(experiment), text);
  move_step(experiment, {1}, {0, 1});
  EXPECT_THAT(write_experiment(experiment),
              HasSubstr("      # About the next step\n      - memset: a\n      # Ends the outer loop\n"));
  EXPECT_EQ(read_experiment(write_experiment(experiment), ""), experiment);
}

TEST_F(Command, CommentsSurviveASession) {
  scratch.write("mine.yaml", commented);
  ASSERT_EQ(copyscope("run mine.yaml --device sim -o mine.copyscope"), 0) << err;
  ASSERT_EQ(copyscope("export mine.copyscope -o again.yaml"), 0) << err;
  EXPECT_EQ(read_experiment(file_text(scratch / "again.yaml"), ""), read_experiment(commented, ""));
}

}  // namespace
}  // namespace copyscope
