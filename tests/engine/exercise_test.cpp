#include "engine/app/use_cases/exercise.h"

#include <random>

#include <fmt/core.h>

#include "engine/app/use_cases/open.h"
#include "engine/experiment/format/yaml.h"
#include "engine/experiment/verify/expected_data.h"
#include "engine/experiment/verify/same_job.h"
#include "tests/support/command.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

using Changes = std::vector<std::pair<std::string, std::string>>;

class Exercises : public Command {
 protected:
  /// Runs a bundled exercise with some of its text replaced, as a student would.
  int answer(const std::string& name, const Changes& changes, const std::string& flags = "") {
    std::string text = file_text(source_file("resources/exercises/" + name + ".yaml"));
    for (const auto& [from, to] : changes) {
      EXPECT_THAT(text, HasSubstr(from));
      for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    }
    scratch.write("answer.yaml", text);
    return copyscope("run answer.yaml " + flags);
  }

  const std::pair<std::string, std::string> pin{"memory: pageable", "memory: pinned"};
  const std::pair<std::string, std::string> in_chunks{
      "\nsteps:\n", "\nsteps:\n- chunks: {size: 4 MiB, streams: 4}\n  steps:\n"};
};

TEST_F(Exercises, EachIsMissedAsItIsGivenAndMetByItsAnswerButNotByHalfOfIt) {
  const std::map<std::string, std::vector<Changes>> answers{
      {"exercise-overlap", {{pin}, {in_chunks}}},
      {"exercise-pieces", {{pin}, {{"blocking: true", "method: 2d"}}}},
      {"exercise-round-trip",
       {{{"      - copy: {from: grid, to: work}\n", ""},
         {"  - repeat", "  - copy: {from: grid, to: work}\n  - repeat"}},
        {{"      - copy: {from: work", "  - copy: {from: work"}}}},
      {"exercise-scratch", {{{"memory: device", "memory: pool"}}}},
      {"exercise-stall", {{{", blocking: true", ""}}, {{"streams: blocking", "streams: non-blocking"}}}}};
  ASSERT_EQ(exercises().size(), answers.size());
  for (const auto& [name, parts] : answers) {
    SCOPED_TRACE(name);
    Changes all;
    for (const Changes& part : parts) {
      EXPECT_EQ(answer(name, all), 1);
      EXPECT_THAT(out, HasSubstr("Not yet. The job is the same"));
      all.insert(all.end(), part.begin(), part.end());
    }
    EXPECT_EQ(answer(name, all), 0) << out << err;
    EXPECT_THAT(out, HasSubstr("Target met"));
  }
}

TEST_F(Exercises, AShortCutIsNotTheSameJob) {
  for (const auto& [from, to, why] :
       {std::tuple{"rounds: 1500", "rounds: 1499", "another number of multiply-adds"},
        {"64 MiB", "32 MiB", "Not all of the input"},
        {"input: {memory: pinned", "input: {memory: device", "Not all of the input"},
        {"output: {memory: pinned", "output: {memory: device", "Not all of the input"},
        {"to: output}", "to: output, size: 1 MiB}", "Not all of the input"},
        {"to: output}", "to: input}", "no step writes to it"}}) {
    EXPECT_EQ(answer("exercise-overlap", {pin, in_chunks, {from, to}}), 1) << to;
    EXPECT_THAT(out, AllOf(HasSubstr("not the same job"), HasSubstr(why))) << to;
  }
  EXPECT_EQ(answer("exercise-overlap",
                   {pin, {"to: output}", "to: output, stream: 1}"}, {"1500}", "1500, stream: 2}"}}),
            1);
  EXPECT_THAT(out, HasSubstr("nothing to order them"));
  EXPECT_EQ(answer("exercise-stall", {{"5 µs", "1 µs"}}), 1);
  EXPECT_THAT(out, HasSubstr("kernels of a fixed time"));
  EXPECT_EQ(answer("exercise-overlap", {pin, in_chunks}, "--device sim:h100"), 1);
  EXPECT_THAT(out, HasSubstr("another device"));
}

TEST_F(Exercises, MarkingGoesByTheLecturersOwnFile) {
  const Changes easier{{"target: 2.6 ms", "target: 1 s"}};
  EXPECT_EQ(answer("exercise-overlap", easier), 0);
  EXPECT_EQ(answer("exercise-overlap", easier, "--exercise exercise-overlap --json"), 1);
  EXPECT_EQ(runs()[0]["target_met"], false);
  EXPECT_EQ(answer("exercise-overlap", {{"device: h200", "device: /etc/passwd"}}), 2);
  EXPECT_THAT(err, HasSubstr("cannot be for the device"));
}

TEST_F(Exercises, OneIsSetFromALessonAndHidesItsAnswerUntilAsked) {
  EXPECT_EQ(copyscope("exercise pinned --target 10ms -o set.yaml"), 2);
  EXPECT_THAT(err, HasSubstr("--run N"));
  ASSERT_EQ(copyscope("exercise pinned --run 1 --target 30ms --device pcie3-x16 --answer 'Use "
                      "cudaHostAlloc.' -o set.yaml"),
            0)
      << err;
  EXPECT_THAT(file_text(scratch / "set.yaml"),
              AllOf(Not(HasSubstr("variant")), Not(HasSubstr("memory: pinned"))));
  EXPECT_EQ(copyscope("run set.yaml -o mine.copyscope"), 1);
  for (const char* flag : {"", " --json"}) {
    copyscope(std::string("report mine.copyscope") + flag);
    EXPECT_THAT(
        out, AllOf(HasSubstr("Not yet"), Not(HasSubstr("cudaHostAlloc")), Not(HasSubstr("pageable-memory"))));
  }
  copyscope("report mine.copyscope --reveal");
  EXPECT_THAT(out, AllOf(HasSubstr("Use cudaHostAlloc."), HasSubstr("pageable-memory")));
  EXPECT_EQ(copyscope("exercise pinned --run 1 --target 1s -o easy.yaml"), 2);
  EXPECT_THAT(err, HasSubstr("meets the target already"));
  EXPECT_EQ(copyscope("exercise split-copy --run 2 --target 1ms -o wrong.yaml"), 2);
  EXPECT_THAT(err, HasSubstr("never arrived"));
}

/// The bytes that a plan leaves in its second buffer, which is "out".
std::vector<std::byte> result_bytes(const Plan& plan) {
  ExpectedData data(plan.buffers.size());
  data.apply(plan);
  std::vector<std::byte> bytes(plan.buffers[1].size);
  data.after(1, 0, bytes);
  return bytes;
}

RC_GTEST_PROP(SameJob, HoldsExactlyWhenTheResultsBytesAreTheSame, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const auto plan = [&] {
    const auto one_of = [&](std::initializer_list<int> values) {
      return values.begin()[random() % values.size()];
    };
    return experiment_from(
               fmt::format(
                   "buffers: {{in: {{memory: pinned, size: 256}}, out: {{memory: pinned, size: 256}}, a: "
                   "{{memory: device, size: 256}}}}\n"
                   "steps: [{{chunks: {}, steps: [{{copy: {{from: in, to: a}}}}, {{kernel: {{buffer: a, "
                   "rounds: {}}}}}]}},\n"
                   "  {{kernel: {{buffer: a, rounds: {}, size: {}}}}}, {{copy: {{from: a, to: out}}}}]",
                   one_of({16, 64, 256}), one_of({1, 2}), one_of({1, 2}), one_of({128, 256, 256})))
        .plan(0);
  };
  const Plan given = plan();
  const Plan changed = plan();
  RC_ASSERT(job_difference(exercise_with_job_of(given), changed).empty() ==
            (result_bytes(given) == result_bytes(changed)));
}

}  // namespace
}  // namespace copyscope
