// Following a program's data: the recorder on the stand-in for the driver, and the analysis on made traces.
#include <fstream>
#include <random>

#include <fmt/core.h>

#include "engine/app/report/buffer_report.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/formats/recording.h"
#include "tests/support/advice.h"
#include "tests/support/data_flow_cases.h"
#include "tests/support/made_program.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

class StandInDataFlow : public DataFlowRecording {};

TEST_P(StandInDataFlow, IsFollowed) {
  SKIP_WITHOUT_CUDA();
  expect_its_evidence("stand-in-data-flow");
}

TEST_P(StandInDataFlow, IsSampledByAPlainRecording) {
  SKIP_WITHOUT_CUDA();
  expect_its_sample("stand-in-data-flow");
}

INSTANTIATE_TEST_SUITE_P(Scenes, StandInDataFlow, testing::ValuesIn(data_flow_cases));

class FollowedProgram : public Command {
 protected:
  void SetUp() override { SKIP_WITHOUT_CUDA(); }

  nlohmann::json record(const std::string& options, const std::string& program, const std::string& scene) {
    EXPECT_EQ(copyscope("record -o s.copyscope " + options + " -- '" + sibling_program(program).string() +
                        "' " + scene),
              0)
        << err;
    EXPECT_EQ(copyscope("report --json s.copyscope"), 0) << err;
    return runs()[0];
  }
};

TEST_F(FollowedProgram, ItsBuffersHaveTheirNamesLinesAndLives) {
  const nlohmann::json run = record("--hash --stacks", "stand-in-data-flow", "round-trip");
  const nlohmann::json& image = run["buffers"][0];
  EXPECT_THAT(image["site"].get<std::string>(), testing::MatchesRegex("scenes.cpp:[0-9]+ in Scenes"));
  EXPECT_EQ(image["life"], nlohmann::json({"↑ back unchanged", "add changes it", "↓ to host"}));
  EXPECT_EQ(run["buffers"][1]["life"], nlohmann::json({"add keeps it"}))
      << "Its address is inside the kernel's structure.";
  EXPECT_THAT(run["findings"][0]["site"].get<std::string>(), testing::EndsWith(" in round_trip"));
  EXPECT_EQ(run["later_findings"][0]["key"], "skip-downloads@loop1");
  EXPECT_EQ(run["later_findings"][0]["safety"], "conditional");

  ASSERT_EQ(copyscope("export s.copyscope --view data -o b.csv"), 0) << err;
  EXPECT_THAT(file_text(scratch / "b.csv"), HasSubstr(",device,262144,1,5505024,5505024,4980736,0\r\n"));
  ASSERT_EQ(copyscope("export s.copyscope -o t.json"), 0) << err;
  ASSERT_EQ(copyscope("report --json t.json"), 0) << err;
  for (const char* field : {"needless_bytes", "life"})
    EXPECT_EQ(runs()[0]["buffers"][0][field], image[field]) << "The export keeps the evidence.";
}

TEST_F(FollowedProgram, APlainRecordingHasLinesAndASampleOfItsUploads) {
  const nlohmann::json run = record("", "stand-in-data-flow", "rare-change");
  const nlohmann::json& image = run["buffers"][0];
  EXPECT_EQ(image["name"], "image");
  EXPECT_EQ(image["uploaded_bytes"], 256 * kibibyte * 121);
  EXPECT_THAT(image["uncompared_uploads"].get<int>(), testing::AllOf(testing::Gt(80), testing::Lt(118)));
  EXPECT_THAT(run["loops"][0]["watched_iterations"].get<int>(),
              testing::AllOf(testing::Gt(0), testing::Lt(100)));
  EXPECT_THAT(run["findings"][0]["site"].get<std::string>(), testing::EndsWith(" in round_trip"));
}

TEST_F(FollowedProgram, ARankOfAJobIsNeverHeldAndWhatWasNotComparedIsUnknown) {
  prefix = "WORLD_SIZE=2";
  const nlohmann::json buffer = record("", "stand-in-data-flow", "constant")["buffers"][0];
  EXPECT_EQ(buffer["uploaded_bytes"], 256 * kibibyte * 21);
  EXPECT_TRUE(buffer["needless_bytes"].is_null());
  EXPECT_EQ(buffer["uncompared_uploads"], 19);
}

// The second thread holds the interpreter's lock until the first one's call has returned.
constexpr const char* python_threads = R"(
import ctypes, sys, threading, time
gpu = ctypes.CDLL(sys.argv[1])
gpu._ZN12stand_in_gpu5startEv()
def alone():
    gpu.cuCtxSynchronize()
def beside_another():
    gpu.cuCtxSynchronize()
alone()
go = threading.Event()
def hold():
    go.wait()
    ctypes.PyDLL(None).sleep(2)
other = threading.Thread(target=hold)
other.start()
time.sleep(0.2)
for _ in range(5):
    beside_another()
go.set()
while other.is_alive():
    gpu.cuCtxSynchronize()
    time.sleep(0)
)";

TEST_F(FollowedProgram, PythonsLinesAreTakenWithoutWaitingForItsLock) {
  if (std::system("python3 -c 'import ctypes' 2>/dev/null") != 0) GTEST_SKIP() << "Python is not installed";
  if (!std::string_view(COPYSCOPE_SANITIZE).empty())
    GTEST_SKIP() << "Python cannot load a sanitized stand-in";
  const std::filesystem::path stand_ins =
      sibling_program("copyscope").parent_path().parent_path() / "stand-ins";
  const std::string spools = scratch / "spools";
  std::filesystem::create_directory(spools);
  ASSERT_EQ(std::system(fmt::format("COPYSCOPE_RECORD_STACKS=1 COPYSCOPE_RECORD_FOLDER='{}' "
                                    "CUDA_INJECTION64_PATH='{}' python3 '{}' '{}'",
                                    spools, sibling_program("libcopyscope-inject.so").string(),
                                    scratch.write("threads.py", python_threads),
                                    (stand_ins / "recorded/libcuda.so.1").string())
                            .c_str()),
            0);
  ImportFacts facts;
  const Trace trace =
      read_recording({std::filesystem::directory_iterator(spools)->path()}, facts).traces.at(0);
  EXPECT_THAT(trace.tables().names,
              testing::IsSupersetOf({"threads.py:6 in alone", "threads.py:8 in beside_another"}));
  for (EventId id = 0; id < trace.size(); ++id) ASSERT_LT(trace.event(id).duration(), 3 * second / 2);
}

TEST_F(FollowedProgram, WithNoSymbolsEachCopyStillHasItsOwnSite) {
  std::set<std::string> sites;
  const nlohmann::json run = record("--stacks", "stand-in-data-flow-stripped", "round-trip");
  for (const nlohmann::json& each : run["call_sites"]) {
    if (each["call"] == "cudaMemcpy") sites.insert(each["site"].get<std::string>());
  }
  EXPECT_EQ(sites.size(), 5);
}

constexpr std::int64_t image_address = std::int64_t{1} << 40;

void upload_seen_as(MadeProgram& program, std::optional<Repeat> repeat, const char* call = "cudaMemcpy") {
  program.copy(EventKind::Upload, 16 * mebibyte, MemoryKind::Pinned, call);
  program.detail(Detail::TargetAddress, image_address);
  if (repeat) program.detail(Detail::Repeated, static_cast<std::int64_t>(*repeat));
}

TEST(NeedlessUploads, ASampleNeverShowsAlways) {
  const Advice advice = advisor_of_trace(made_loop(100, [](MadeProgram& program, int i) {
                          upload_seen_as(program, i % 10 == 5 ? std::optional(Repeat::Same) : std::nullopt);
                          program.kernel("use", 50 * microsecond);
                        })).advice();
  const Finding* finding = advice.find("repeated-transfer");
  ASSERT_NE(finding, nullptr);
  EXPECT_FALSE(finding->is_checked());
  const FindingWords words = words_of(advice, *finding);
  EXPECT_THAT(words.happened, HasSubstr("all 10 uploads that the recorder compared. Another 89 may differ"));
  EXPECT_THAT(words.change, HasSubstr("only when the host has changed"));
}

TEST(NeedlessUploads, OneNeededUploadCountsThoughItIsNotPlayed) {
  const auto is_checked = [](int changed) {
    const Advice advice = advisor_of_trace(made_loop(40'000, [changed](MadeProgram& program, int i) {
                            upload_seen_as(program, i == changed ? Repeat::Changes : Repeat::Same);
                            program.kernel("use", 50 * microsecond);
                          })).advice();
    return advice.is_estimated && advice.findings.at(0).rule == "repeated-transfer" &&
           advice.findings.at(0).is_checked();
  };
  EXPECT_TRUE(is_checked(0));
  for (const int changed : {1, 12'345, 39'999}) EXPECT_FALSE(is_checked(changed)) << changed;
}

TEST(NeedlessUploads, ALostRecordMayHaveBeenANeededOne) {
  for (const int lost : {0, 1}) {
    const Advice advice = advisor_of_trace(made_loop(20, [lost](MadeProgram& program, int /*i*/) {
                            upload_seen_as(program, Repeat::Same);
                            program.kernel("use", 50 * microsecond);
                            program.builder().add_lost({.dropped = lost});
                          })).advice();
    EXPECT_EQ(advice.findings.at(0).rule, "repeated-transfer");
    EXPECT_EQ(advice.findings.at(0).is_checked(), lost == 0);
  }
}

TEST(NeedlessUploads, TheWaitThatAnUploadGaveIsKept) {
  const Advice advice = advisor_of_trace(made_loop(50, [](MadeProgram& program, int /*i*/) {
                          program.kernel("use", millisecond);
                          upload_seen_as(program, Repeat::Same);
                          program.pause(millisecond);
                        })).advice();
  const Finding* finding = advice.find("repeated-transfer");
  ASSERT_NE(finding, nullptr);
  // Without the wait the host's pause would hide behind the kernel, and a whole millisecond more would go.
  EXPECT_NEAR(finding->iteration_saving.value_or(0), 336 * microsecond, 30 * microsecond);
}

TEST(NeedlessUploads, TheRecordersOwnWaitsAreNotTheProgramsAndCanBeTried) {
  for (const char* call : {"cudaMemcpyAsync", "cudaMemcpy"}) {
    const Trace trace = made_loop(50, [call](MadeProgram& program, int /*i*/) {
      program.kernel("use", millisecond);
      program.trace_for(millisecond + 10 * microsecond);
      program.pause(millisecond + 10 * microsecond);
      upload_seen_as(program, Repeat::Same, call);
      program.pause(millisecond);
    });
    const Advisor advisor(std::make_shared<const Structure>(std::make_shared<const Trace>(trace)),
                          {.profile = h200()});
    // Without the recorder, an asynchronous upload lets the host's pause hide behind the GPU's work.
    const double iteration = traits_of(call).is_async ? 1.35 : 2.35;
    EXPECT_NEAR(ratio(advisor.advice().unchanged.own_time() - 200 * millisecond, 50 * millisecond), iteration,
                0.05);
    EXPECT_NO_THROW(trial_of(advisor, {"repeated-transfer"}, "made")) << call;
  }
}

/// Random allocations, frees, kernels and uploads of overlapping parts, from two lines to two buffers whose
/// bytes the test knows. Then the program runs again, changed as a checked finding says.
RC_GTEST_PROP(NeedlessUploads, FollowingCheckedAdviceToTheLetterKeepsTheDeviceAsItWas, (std::uint32_t seed)) {
  constexpr int unwritten = -1;
  constexpr int cells = 4;
  using Cells = std::array<int, cells>;
  struct Step {
    enum class Kind { Allocate, Kernel, Upload } kind;
    int buffer, line, first, end, value;
  };
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  MadeProgram program;
  std::vector<Step> steps;
  std::array<Cells, 2> held{};  // It outlasts a free.
  const int count = 3 + below(12);
  for (int i = 0; i < count; ++i) {
    const int first = below(cells);
    const int kind = i < 2 ? 0 : std::min(2, below(12));
    const Step step{static_cast<Step::Kind>(kind),    i < 2 ? i : below(2), below(2), first,
                    first + 1 + below(cells - first), below(6) / 5};
    steps.push_back(step);
    const std::int64_t address = image_address + step.buffer * gibibyte;
    const std::span part = std::span(held.at(step.buffer)).subspan(first, step.end - first);
    if (step.kind == Step::Kind::Allocate) {
      for (const char* call : {"cudaFree", "cudaMalloc"}) {
        program.call(call);
        program.detail(Detail::TargetAddress, address);
        program.detail(Detail::Size, cells * mebibyte + step.buffer);
      }
      continue;
    }
    if (step.kind == Step::Kind::Kernel) {
      program.kernel("write", microsecond);
    } else {
      program.copy(EventKind::Upload, std::ssize(part) * mebibyte, MemoryKind::Pinned);
      program.site("line " + std::to_string(step.line));
      program.detail(Detail::TargetAddress, address + first * mebibyte);
      const bool same = std::ranges::count(part, step.value) == std::ssize(part);
      program.detail(Detail::Repeated, static_cast<std::int64_t>(same ? Repeat::Same : Repeat::Changes));
    }
    std::ranges::fill(part, step.value);
  }
  const DataFlow flow(std::move(program).finish());

  auto use = flow.uses().begin();
  std::array<Cells, 2> original{};
  std::array<Cells, 2> changed{};
  std::array<std::array<Cells, 2>, 2> sent{};  // By buffer and line, since the allocation.
  for (const Step& step : steps) {
    const auto part = [&](Cells& all) { return std::span(all).subspan(step.first, step.end - step.first); };
    if (step.kind == Step::Kind::Allocate) {
      for (auto* device : {&original, &changed}) device->at(step.buffer).fill(unwritten);
      sent.at(step.buffer) = {};
      continue;
    }
    bool is_left_out = false;
    if (step.kind == Step::Kind::Upload) {
      const UploadHabit& habit = flow.habits().at((use++)->habit);
      const std::span own = part(sent.at(step.buffer).at(step.line));
      is_left_out = habit.uploads.unchanged() == habit.uploads.all() &&
                    (!habit.keeps_openings || std::ranges::count(own, 1) > 0);
      std::ranges::fill(own, 1);
    }
    std::ranges::fill(part(original.at(step.buffer)), step.value);
    if (!is_left_out) std::ranges::fill(part(changed.at(step.buffer)), step.value);
    RC_ASSERT(changed == original);
  }
}

TEST(NeedlessUploads, OnlyALineAllOfWhoseUploadsAreNeedlessIsChecked) {
  const auto advice_on = [](const char* kernel) {
    MadeProgram program;
    for (const char* name : {"weights", "state"}) {
      program.call("cudaMalloc");
      program.detail(Detail::TargetAddress, name[0] * image_address);
      program.detail(Detail::Size, 32 * mebibyte);
      program.detail(Detail::Variable, program.builder().intern(name));
    }
    for (int i = 0; i < 30; ++i) {
      for (const auto& [site, address, repeat] :
           {std::tuple{"a.cu:5", 'w' * image_address, Repeat::Same},
            {"a.cu:5", 's' * image_address, Repeat::Changes},
            {"a.cu:12", 's' * image_address + 16 * mebibyte, Repeat::Same}}) {
        program.copy(EventKind::Upload, 16 * mebibyte, MemoryKind::Pinned);
        program.site(site);
        program.detail(Detail::TargetAddress, address);
        program.detail(Detail::Repeated, static_cast<std::int64_t>(repeat));
      }
      program.kernel(kernel, 50 * microsecond);
    }
    const Advice advice = advisor_of_trace(std::move(program).finish()).advice();
    const Finding* finding = advice.find("upload-once@loop1");
    return finding == nullptr ? "" : words_of(advice, *finding).change;
  };
  EXPECT_THAT(advice_on("use"),
              AllOf(HasSubstr("uploads to 'state' at a.cu:12, keep"), Not(HasSubstr("a.cu:5"))));
  EXPECT_THAT(advice_on("at::native::use"), AllOf(HasSubstr("a.cu:12"), Not(HasSubstr("a.cu:5"))));
}

class ExperimentBuffers : public Command {};

TEST_F(ExperimentBuffers, ComeFromThePlan) {
  std::ofstream(scratch / "e.yaml") << R"(name: Back again
buffers:
  host: {memory: pinned, size: 4 MiB}
  image: {memory: device, size: 4 MiB}
steps:
  - repeat: 5
    steps:
      - copy: {from: host, to: image}
      - kernel: {buffer: image, rounds: 1}
      - copy: {from: image, to: host}
)";
  ASSERT_EQ(copyscope("run e.yaml --device sim -o e.copyscope"), 0) << err;
  ASSERT_EQ(copyscope("report --json e.copyscope"), 0) << err;
  const nlohmann::json buffers = runs()[0]["buffers"];
  ASSERT_EQ(buffers.size(), 1);
  EXPECT_EQ(buffers[0]["name"], "image");
  EXPECT_EQ(buffers[0]["uploaded_bytes"], 20 * mebibyte);
  EXPECT_EQ(buffers[0]["needless_bytes"], 16 * mebibyte);
  EXPECT_EQ(buffers[0]["life"],
            nlohmann::json({"↑ new bytes", "↑ back unchanged ×4", "kernel ×5", "↓ to host ×5"}));
}

Trace uploads_after(const char* conversion, EventKind direction = EventKind::Upload) {
  return made_loop(30, [=](MadeProgram& program, int /*i*/) {
    const Nanoseconds start = program.now();
    program.pause(microsecond);
    program.pause(5 * millisecond);
    program.range(conversion, start + microsecond);
    program.call("cudaStreamIsCapturing");
    program.copy(direction, 48 * mebibyte, MemoryKind::Pageable, "cudaMemcpyAsync");
    program.sync("cudaStreamSynchronize");
    program.range("aten::copy_", start);
    program.kernel("at::native::step", millisecond);
  });
}

TEST(HostConversion, IsFoundWithinTheCopyAndComesBeforePinning) {
  for (const auto& [range, need] :
       {std::pair{"aten::to", Need::CastDoesNotShrink}, {"aten::contiguous", Need::LayoutCanChange}}) {
    const Advisor advisor = advisor_of_trace(uploads_after(range));
    ASSERT_THAT(rules_in(advisor), Not(IsEmpty()));
    const Finding& first = advisor.advice().findings[0];
    EXPECT_EQ(first.rule, "host-conversion");
    EXPECT_THAT(first.needs, ElementsAre(need));
    EXPECT_NEAR(first.iteration_saving.value_or(0), 4 * millisecond, 200 * microsecond);
    EXPECT_EQ(advisor.advice().find("pageable-memory"), nullptr) << "Pinning does not reach the temporary.";
    const Advice mended = advisor_of_trace(uploads_after(range), {}, {{first.key, true}}).advice();
    EXPECT_NE(mended.find("pageable-memory"), nullptr);
  }
  EXPECT_EQ(advisor_of_trace(uploads_after("aten::add")).advice().find("host-conversion"), nullptr);
  EXPECT_EQ(advisor_of_trace(uploads_after("aten::to", EventKind::Download)).advice().find("host-conversion"),
            nullptr);
}

}  // namespace
}  // namespace copyscope
