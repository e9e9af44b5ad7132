// Shapes, rings, variants and lifetimes, and the checks that teach.
#include <random>

#include <fmt/core.h>

#include "engine/app/report/explanation.h"
#include "engine/app/use_cases/doctor.h"
#include "engine/app/use_cases/open.h"
#include "engine/experiment/format/yaml.h"
#include "engine/experiment/verify/access.h"
#include "engine/experiment/verify/plan_checks.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

Plan plan_of(const std::string& steps) {
  return experiment_from(with_buffers(steps)).plan(0);
}

TEST(Ways, AllRunOnTheSimulatorWithNoWarning) {
  const std::string yaml = file_text(source_file("tests/data/ways.yaml"));
  EXPECT_EQ(read_experiment(write_experiment(read_experiment(yaml, "")), ""), read_experiment(yaml, ""));
  const Session session = simulated_session(yaml);
  EXPECT_GT(session.sweeps[0].runs.size(), 20);
  for (const copyscope::Run& run : session.sweeps[0].runs) {
    for (const Diagnostic& each : run.diagnostics)
      EXPECT_EQ(each.code, "not-simulated") << run.name << ": " << each.message;
    EXPECT_EQ(run.devices.size(), 1) << run.name;
  }
}

RC_GTEST_PROP(Ways, EveryMethodMovesTheSameBox, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  std::array<std::array<Bytes, 4>, 3> dimensions{};
  auto& [array, box, corner] = dimensions;
  for (std::size_t i = 0; i < 4; ++i) {
    box.at(i) = 1 + static_cast<Bytes>(random() % 3);
    corner.at(i) = static_cast<Bytes>(random() % 2);
    array.at(i) = box.at(i) + corner.at(i) + static_cast<Bytes>(random() % 2);
  }
  std::vector<Bytes> wanted;
  for (Bytes element = 0; element < array[0] * array[1] * array[2] * array[3]; ++element) {
    bool inside = true;
    for (Bytes axis = 0, rest = element; axis < 4; rest /= array.at(axis++)) {
      inside = inside && rest % array.at(axis) >= corner.at(axis) &&
               rest % array.at(axis) < corner.at(axis) + box.at(axis);
    }
    if (inside) wanted.push_back(element);
  }
  const auto text = [](const auto& sizes) {
    return fmt::format("{}x{}x{}x{}", sizes[0], sizes[1], sizes[2], sizes[3]);
  };
  for (const char* method : {"rows", "2d", "3d", "batch"}) {
    const Plan plan =
        plan_of(fmt::format("copy: {{from: in, to: a, element: 1, array: {}, box: {}, at: {}, method: {}}}",
                            text(array), text(box), text(corner), method));
    std::vector<Bytes> moved;
    for (const Op& op : plan.ops) {
      plan.each_piece(op, [&](Bytes from, Bytes to, Bytes bytes) {
        RC_ASSERT(to == std::ssize(moved));
        for (Bytes i = 0; i < bytes; ++i) moved.push_back(from + i);
      });
    }
    RC_ASSERT(moved == wanted);
  }
}

TEST(Ways, ARingReusesItsSlotsAndUploadsTheHalo) {
  const Plan plan = experiment_from(
                        "buffers: {h: {memory: pinned, size: 25}, d: {memory: device, size: 28}}\n"
                        "steps: [{chunks: {size: 10, slots: 2, halo: 2}, steps: [copy: {from: h, to: d}, "
                        "copy: {from: d, to: h}]}]")
                        .plan(0);
  std::vector<std::array<Bytes, 3>> copies(plan.ops.size());
  std::ranges::transform(plan.ops, copies.begin(), [](const Op& op) {
    return std::array{op.source_offset, op.target_offset, op.bytes};
  });
  EXPECT_EQ(copies, (std::vector<std::array<Bytes, 3>>{
                        {0, 2, 12}, {2, 0, 10}, {8, 14, 14}, {16, 10, 10}, {18, 0, 7}, {2, 20, 5}}));
}

TEST(Ways, MistakesAreExplained) {
  const auto mistake = [](const std::string& steps) { return error_of([&] { plan_of(steps); }); };
  EXPECT_THAT(mistake("alloc: a, free: a, memset: a"), HasSubstr("'a' is not allocated here"));
  EXPECT_THAT(mistake("{repeat: 2, steps: [alloc: a]}"), HasSubstr("Each round must free"));
  EXPECT_THAT(mistake("register: in"), HasSubstr("Only pageable"));
  EXPECT_THAT(mistake("record: done, wait: dnoe"), HasSubstr("Did you mean 'done'?"));
  EXPECT_THAT(mistake("{graph: {}, steps: [sync]}"), HasSubstr("A graph can hold only"));
  EXPECT_THAT(mistake("copy: {from: in, to: a, array: 9x9, box: 5x5, at: 5x0}"), HasSubstr("dimension 1"));
  EXPECT_THAT(mistake("copy: {from: in, to: a, array: 1e9x1e9, box: 1x1}"),
              HasSubstr("larger than the limit"));
  EXPECT_THAT(mistake("copy: {from: in, to: a, sizes: [1, 2], method: 2d}"), HasSubstr("one size"));
  EXPECT_THAT(mistake("copy: {from: in, to: a, from_offset: 64M}"), HasSubstr("do not fit"));
  EXPECT_THAT(mistake("{chunks: {size: 40M, slots: 2}, steps: [copy: {from: in, to: a}]}"),
              HasSubstr("2 slots of 40 MiB do not fit"));
  EXPECT_THAT(mistake("{variant: x, steps: [sync]}, {variant: X, steps: [sync]}"), HasSubstr("Two variants"));
  EXPECT_THAT(mistake("{repeat: 1e15, steps: [{every: 1e15, steps: [sync]}]}"), HasSubstr("over the limit"));
  EXPECT_THAT(error_of([] { experiment_from("environment: {LD_PRELOAD: x}"); }),
              HasSubstr("Unknown environment field"));
}

/// Follows every edge of the order, and tries every pair of operations.
bool races_by_brute_force(const Plan& plan) {
  const std::size_t count = plan.ops.size();
  std::vector<std::vector<bool>> after(count, std::vector<bool>(count));
  std::optional<std::size_t> recorded;
  bool races = false;
  for (std::size_t late = 0; late < count; ++late) {
    const Op& op = plan.ops[late];
    for (std::size_t early = 0; early < late; ++early) {
      const Op& other = plan.ops[early];
      const bool held_host = other.kind == OpKind::SyncStream || other.kind == OpKind::SyncDevice;
      if (!held_host && other.stream != op.stream && op.kind != OpKind::SyncDevice &&
          (op.kind != OpKind::Wait || early != recorded))
        continue;
      after[late][early] = true;
      for (std::size_t earlier = 0; earlier < early; ++earlier)
        after[late][earlier] = after[late][earlier] || after[early][earlier];
    }
    if (op.kind == OpKind::Record) recorded = late;
    for (std::size_t early = 0; early < late; ++early) {
      each_access(plan, op, [&](const Access& one) {
        each_access(plan, plan.ops[early], [&](const Access& two) {
          races = races || (!after[late][early] && one.buffer == two.buffer && (one.writes || two.writes) &&
                            one.from < two.to && two.from < one.to);
        });
      });
    }
  }
  return races;
}

RC_GTEST_PROP(Races, AreFoundExactlyWhereBruteForceFindsThem, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  std::string steps = "record: e";
  for (auto count = random() % 9; count > 0; --count) {
    const auto stream = random() % 3;
    const auto offset = 4 * (random() % 3);
    const std::array choices{
        fmt::format("copy: {{from: in, to: a, size: 8, to_offset: {}, stream: {}}}", offset, stream),
        fmt::format("copy: {{from: a, to: out, size: 4, from_offset: {0}, to_offset: {0}, stream: {1}}}",
                    offset, stream),
        fmt::format("record: {{event: e, stream: {}}}", stream),
        fmt::format("wait: {{event: e, stream: {}}}", stream), fmt::format("sync: {{stream: {}}}", stream)};
    steps += ", " + choices.at(random() % choices.size());
  }
  const Plan plan = plan_of(steps);
  RC_ASSERT(find_races(plan).empty() != races_by_brute_force(plan));
}

TEST(Races, KnowTheHostAndTheLegacyStream) {
  EXPECT_EQ(find_races(plan_of("copy: {from: in, to: a}, host: {from: paged, to: in}")).size(), 1);
  EXPECT_THAT(find_races(plan_of("copy: {from: paged, to: a}, host: {from: in, to: paged}")), IsEmpty());
  EXPECT_EQ(find_races(plan_of("memset: a, {streams: legacy, steps: [memset: a]}")).size(), 1);
  EXPECT_THAT(
      find_races(plan_of("{streams: blocking, steps: [memset: a]}, {streams: legacy, steps: [memset: a]}")),
      IsEmpty());
}

TEST(Races, TwoThreadsRaceEvenOnOneStream) {
  const std::string upload = "{thread: 1, steps: [copy: {from: in, to: a}]}, ";
  EXPECT_THAT(find_races(plan_of(upload + "memset: a")).at(0).message, HasSubstr("from thread 1"));
  EXPECT_THAT(find_races(plan_of(upload + "sync: threads, memset: a")), IsEmpty());
}

TEST(MissingData, AVariantThatForgetsTheUploadIsWarnedOf) {
  const Sweep sweep =
      simulated_session(with_buffers("{variant: with, steps: [copy: {from: in, to: a}]}, {variant: without, "
                                     "steps: [sync]}, kernel: {buffer: a, rounds: 1}"))
          .sweeps[0];
  EXPECT_THAT(sweep.runs[0].diagnostics, IsEmpty());
  EXPECT_EQ(sweep.runs[1].diagnostics.at(0).code, "no-upload");
}

TEST(MissingData, FailsARunUnlessItIsExpectedAndIsNeverTheFastest) {
  const auto sweep = [](const std::string& expect) {
    return simulated_session(
               with_buffers("{variant: {name: half, expect: " + expect +
                            "}, steps: [copy: {from: in, to: a, size: 32M}]}, "
                            "{variant: all, steps: [copy: {from: in, to: a}]}, copy: {from: a, to: out}"))
        .sweeps[0];
  };
  const Sweep unexpected = sweep("complete");
  EXPECT_TRUE(unexpected.runs[0].failed());
  EXPECT_THAT(unexpected.runs[0].diagnostics.at(0).message, HasSubstr("32 MiB of 'a' (50%) never arrived"));
  const Sweep expected = sweep("incomplete");
  EXPECT_FALSE(expected.runs[0].failed());
  EXPECT_EQ(expected.runs[0].verified, false);
  EXPECT_EQ(expected.fastest(), 1);
  EXPECT_THAT(find_missing_data(plan_of("copy: {from: a, to: out}")), IsEmpty())
      << "a buffer that is read first is a source";
}

TEST(Lessons, EachHasAQuestionASoundRecordingOfItselfAndAnExplanation) {
  for (const Lesson& lesson : lessons()) {
    SCOPED_TRACE(lesson.name);
    const Sweep recorded = open_lesson(lesson.name).session.sweeps.at(0);
    EXPECT_EQ(recorded.source, Source::Measured);
    EXPECT_THAT(lesson.experiment.description, HasSubstr("?"));
    Experiment ran = read_experiment(recorded.experiment, "");
    ran.description = lesson.experiment.description;
    ran.explanation = lesson.experiment.explanation;
    EXPECT_EQ(ran, lesson.experiment) << "record it again";
    for (const copyscope::Run& run : recorded.runs) {
      for (const Diagnostic& each : run.diagnostics) EXPECT_EQ(each.severity, Severity::Note) << each.message;
      EXPECT_EQ(run.verified, run.name != "16 copies with the bug") << run.name;
    }
    for (const Sweep& sweep : {recorded, simulated_session(write_experiment(lesson.experiment)).sweeps[0]}) {
      EXPECT_THAT(explanation_of(lesson.experiment, sweep),
                  testing::AllOf(Not(IsEmpty()), Not(HasSubstr("{"))));
    }
  }
}

TEST(Doctor, ExplainsALowFigure) {
  Examination found{.device = {.copy_engines = 2},
                    .link = {.generation = 5, .width = 16, .gpu_generation = 5, .most_width = 16},
                    .upload = 55,
                    .download = 55,
                    .both = 48,
                    .pageable_upload = 40};
  EXPECT_THAT(diagnose(found).advice, ElementsAre(HasSubstr("healthy")));
  found.upload = 25;
  found.link.gpu_numa_node = 1;
  found.link.cpu_numa_node = 0;
  EXPECT_THAT(diagnose(found).advice,
              ElementsAre(HasSubstr("numactl -N 1"), HasSubstr("uploads reach only 40%")));
  found.upload = found.download = found.both = 13;
  found.link = {.generation = 4, .width = 8, .gpu_generation = 5, .most_width = 16};
  EXPECT_THAT(diagnose(found).advice, ElementsAre(HasSubstr("8 of its 16 lanes"), HasSubstr("runs at 4.0")));
}

}  // namespace
}  // namespace copyscope
