// The real program, as a script would call it.
#include <fcntl.h>
#include <unistd.h>

#include "engine/app/use_cases/terminal_progress.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

class Cli : public Command {
 protected:
  std::string pipeline = scratch.write("pipeline.yaml", small_pipeline());
};

TEST_F(Cli, RunWithNoGpuSimulatesAndSaysSo) {
  ASSERT_EQ(copyscope("run pipeline.yaml"), 0) << err;
  EXPECT_THAT(err, HasSubstr("simulated"));
  EXPECT_THAT(err, HasSubstr("[6/6] chunk 16 MiB, streams 4"));
  EXPECT_THAT(out, HasSubstr("Simulated from a profile of NVIDIA H200, 6 runs."));
  EXPECT_THAT(out, HasSubstr("fastest"));
  EXPECT_EQ(copyscope("run pipeline.yaml --device 0"), 3);
  EXPECT_THAT(out, IsEmpty());
}

TEST_F(Cli, CompareJudgesAndServesACiJob) {
  ASSERT_EQ(copyscope("compare overlap --run-a 13 --run-b 15"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("B is faster: "), HasSubstr("Kernels and transfers")));
  EXPECT_EQ(copyscope("compare overlap overlap --fail-if-slower 0%"), 0);
  ASSERT_EQ(copyscope("run pipeline.yaml -o a.copyscope"), 0);
  std::string heavier = small_pipeline();
  scratch.write("pipeline.yaml", heavier.replace(heavier.find("rounds: 1000"), 12, "rounds: 1100"));
  ASSERT_EQ(copyscope("run pipeline.yaml -o b.copyscope"), 0);
  EXPECT_EQ(copyscope("compare a.copyscope b.copyscope --fail-if-slower 1% --json"), 1);
  EXPECT_EQ(nlohmann::json::parse(out)["comparisons"][0]["verdict"], "slower");
  EXPECT_EQ(copyscope("compare a.copyscope b.copyscope --fail-if-slower '20 %'"), 0) << err;
  EXPECT_EQ(copyscope("compare b.copyscope a.copyscope --fail-if-slower 1%"), 0);
  EXPECT_EQ(copyscope("compare a.copyscope b.copyscope --fail-if-slower 0.05"), 2);
}

TEST_F(Cli, ReportSaysWhereTheTimeWent) {
  ASSERT_EQ(copyscope("report hidden-sync --run 3"), 0);
  EXPECT_THAT(out, HasSubstr("GPU idle: Blocked in cudaFree"));
  ASSERT_EQ(copyscope("report hidden-sync --run 3 --json"), 0);
  const nlohmann::json run = runs()[0];
  double sum = 0;
  for (const nlohmann::json& share : run["devices"][0]["time_went"]) sum += share["ns"].get<double>();
  EXPECT_NEAR(sum / run["traced_time_ns"].get<double>(), 1, 0.01);
}

TEST_F(Cli, VectorPicturesNeedNoDisplayAndNoFonts) {
  prefix = "FONTCONFIG_FILE=" + scratch.write("fonts.conf", "<fontconfig></fontconfig>");
  ASSERT_EQ(
      copyscope(
          "export overlap -o a.SVG --run 13 --with-run 15 --size Slide --theme GRAY --from 1ms --to '9 ms'"),
      0)
      << err;
  EXPECT_THAT(file_text(scratch / "a.SVG"), HasSubstr("B is faster"));
  ASSERT_EQ(copyscope("export box -o box.pdf --view handout"), 0) << err;
  EXPECT_THAT(file_text(scratch / "box.pdf"), AllOf(HasSubstr("Inter"), Not(HasSubstr("/Subtype /Image"))));
}

TEST_F(Cli, JsonFollowsTheContractAndSurvivesTheSession) {
  ASSERT_EQ(copyscope("run --set chunk=4MiB pipeline.yaml --device sim:h100 --json -o s.copyscope"), 0)
      << err;
  EXPECT_EQ(nlohmann::json::parse(out)["format"], 1);
  ASSERT_EQ(runs().size(), 2);
  const nlohmann::json run = runs()[1];
  EXPECT_EQ(run["source"], "simulated");
  EXPECT_EQ(run["parameters"], nlohmann::json({{"chunk", 4194304}, {"streams", 4}}));
  EXPECT_TRUE(run.at("verified").is_null());
  EXPECT_TRUE(run.at("findings").is_array() && run.at("diagnostics").is_array());
  for (const char* key : {"median", "low", "high", "samples"}) EXPECT_GT(run["time_ns"].at(key), 0) << key;
  for (const char* key : {"span_ns", "idle_ns", "kernel_ns", "transfer_ns", "overlap_ns"})
    EXPECT_GT(run["devices"][0].at(key), 0) << key;
  EXPECT_EQ(run["devices"][0]["copies"], 32);
  EXPECT_EQ(run["devices"][0]["upload_bytes"], 64 * mebibyte);

  const std::string printed = out;
  ASSERT_EQ(copyscope("report s.copyscope --json"), 0);
  EXPECT_EQ(out, printed);
  ASSERT_EQ(copyscope("export s.copyscope -o again.YAML"), 0);
  ASSERT_EQ(copyscope("run again.YAML --device sim:h100 --json"), 0);
  EXPECT_EQ(out, printed);
}

TEST_F(Cli, RunsWhoseSizesRoundAlikeAreToldApart) {
  scratch.write("edge.yaml",
                "parameters: {size: [65535, 65537, 99999]}\nbuffers: {a: {memory: device, size: "
                "$size}}\nsteps: [{memset: a}]");
  ASSERT_EQ(copyscope("run edge.yaml -o s.copyscope"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("size 65535 B"), HasSubstr("size 65537 B"), HasSubstr("size 97.7 KiB")));
  ASSERT_EQ(copyscope("export s.copyscope --run 2 -o second.cu"), 0) << err;
  EXPECT_THAT(file_text(scratch / "second.cu"), HasSubstr("cudaMemsetAsync(d_a, 0, 65537,"));
}

TEST_F(Cli, AFailedPointIsReportedAndTheSweepGoesOn) {
  scratch.write(
      "big.yaml",
      "parameters: {size: [900G, 1M]}\nbuffers: {a: {memory: device, size: $size}}\nsteps: [{memset: a}]");
  EXPECT_EQ(copyscope("run big.yaml --json -o s.copyscope"), 1);
  EXPECT_TRUE(runs()[0]["time_ns"].is_null());
  EXPECT_EQ(runs()[0]["diagnostics"][0]["code"], "out-of-memory");
  EXPECT_GT(runs()[1]["time_ns"]["median"], 0);
  EXPECT_EQ(copyscope("report s.copyscope"), 0);
  EXPECT_THAT(out, HasSubstr("Error in run 1: Out of device memory"));
  EXPECT_EQ(copyscope("export s.copyscope --run 1 --view timeline -o x.png"), 2);
}

TEST_F(Cli, AnInterruptSavesTheFinishedRuns) {
  // The worker that is asked for the second run interrupts its parent, as Ctrl-C would.
  const std::string worker =
      scratch.write("worker",
                    "#!/bin/sh\nwhile read -r request; do case $request in *'\"run\":1'*) kill -INT $PPID;; "
                    "*) printf '%s\\n' \"$request\";; esac; done | '" +
                        sibling_program("replay-worker").string() + "' '" +
                        source_file("tests/data/recorded").string() + "' none \"$@\"");
  std::filesystem::permissions(worker, std::filesystem::perms::owner_all);
  prefix = "COPYSCOPE_WORKER=./worker";
  EXPECT_EQ(
      copyscope("run '" + source_file("tests/data/recorded.yaml").string() + "' --device 0 -o s.copyscope"),
      1)
      << err;
  ASSERT_EQ(copyscope("report s.copyscope"), 0) << err;
  EXPECT_THAT(out, HasSubstr("Stopped after 1 of 2 runs"));
}

TEST_F(Cli, ExportsPicturesAndTablesWithNoDisplay) {
  for (const char* view :
       {"", "--view timeline --run 2", "--view Bandwidth --against streams --figure time_ms"}) {
    ASSERT_EQ(copyscope(std::string("export overlap -o picture.png ") + view), 0) << err;
    EXPECT_THAT(err, IsEmpty());
    EXPECT_THAT(file_text(scratch / "picture.png"), testing::StartsWith("\x89PNG"));
    std::filesystem::remove(scratch / "picture.png");
  }
  ASSERT_EQ(copyscope("run pipeline.yaml -o s.copyscope"), 0);
  ASSERT_EQ(copyscope("export s.copyscope -o runs.csv"), 0);
  EXPECT_EQ(std::ranges::count(file_text(scratch / "runs.csv"), '\n'), 1 + 6);
  EXPECT_THAT(file_text(scratch / "runs.csv"),
              HasSubstr("\n1,\"chunk 1 MiB, streams 1\",simulated,NVIDIA H200,"));
  ASSERT_EQ(copyscope("export s.copyscope -o events.csv --run 6"), 0);
  EXPECT_EQ(std::ranges::count(file_text(scratch / "events.csv"), '\n'), 1 + 4 * 3 * 2 + 1);
}

TEST_F(Cli, BadInputIsExitTwoWithAMessage) {
  scratch.write("bad.yaml", "steps:\n  - cpoy: {}\n");
  scratch.write("cut.copyscope", std::string("SQLite format 3\0\x04\0", 18));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"run bad.yaml", "bad.yaml:2: Unknown step 'cpoy'. Did you mean 'copy'?"},
      {"run missing.yaml", "Cannot read missing.yaml"},
      {"run pipeline.yaml --device gpu", "not a device"},
      {"run pipeline.yaml --device sim:a100", "h100"},
      {"run pipeline.yaml -o nowhere/s.copyscope", "folder does not exist"},
      {"run pipeline.yaml -o pipeline.yaml", "left alone"},
      {"run", "EXPERIMENT is required"},
      {"rnu", "Did you mean 'run'?"},
      {"report pipeline.yaml", "no results"},
      {"report cut.copyscope", "damaged"},
      {"report overlap --run 0", "numbered from 1"},
      {"export overlap -o x.bmp", ".png"},
      {"export overlap -o x.csv --view timeline --from 1ms", "limit only a picture"},
      {"compare missing.copyscope", "Name a second file"},
      {"export overlap -o x.png --against chunks", "Did you mean 'chunk'?"},
      {"", "There is no display"}};
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(copyscope(arguments), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_THAT(out, IsEmpty());
  }
  EXPECT_EQ(file_text(pipeline), small_pipeline());
}

TEST_F(Cli, ASessionRunIntoItselfKeepsItsRuns) {
  ASSERT_EQ(copyscope("run pipeline.yaml -o s.copyscope"), 0);
  ASSERT_EQ(copyscope("run s.copyscope --set chunk=2M -o s.copyscope"), 0);
  EXPECT_EQ(copyscope("export pipeline.yaml -o s.copyscope"), 2);
  ASSERT_EQ(copyscope("report s.copyscope --json"), 0);
  EXPECT_EQ(runs().size(), 6 + 2);
}

TEST_F(Cli, ListsLessonsAndExplainsAMissingGpu) {
  ASSERT_EQ(copyscope("lessons --json"), 0);
  const nlohmann::json listed = nlohmann::json::parse(out).at("lessons");
  EXPECT_GE(listed.size(), 12);
  EXPECT_EQ(listed[0].at("title"), "Pinned against pageable");
  EXPECT_EQ(copyscope("run split-copy"), 0) << "a variant that is wrong on purpose does not fail";
  EXPECT_THAT(out, HasSubstr("WRONG"));
  EXPECT_EQ(copyscope("doctor"), 3);
  EXPECT_THAT(out, HasSubstr("GPU 0 cannot be used"));
}

TEST_F(Cli, WarnsOfARaceAtItsLineBeforeRunning) {
  scratch.write("race.yaml", with_buffers("copy: {from: in, to: a},\n  copy: {from: a, to: out, stream: 1}"));
  EXPECT_EQ(copyscope("run race.yaml"), 0);
  EXPECT_THAT(err, testing::StartsWith("race.yaml:3: Warning: Nothing orders"));
}

TEST_F(Cli, HelpAndVersion) {
  EXPECT_EQ(copyscope("--version"), 0);
  EXPECT_THAT(out, testing::MatchesRegex("copyscope [0-9.]+\n"));
  EXPECT_EQ(copyscope("run --help"), 0);
  EXPECT_THAT(out, HasSubstr("--device"));
}

TEST_F(Cli, TheSharedExperimentsRunAsTheyAre) {
  for (const auto& [name, count] :
       {std::pair{"pipeline", 21}, {"chunk-size", 16}, {"kernels-per-copy", 3}, {"staged", 2}}) {
    const std::filesystem::path file = shared_file(std::string("experiments/") + name + ".yaml");
    if (file.empty()) GTEST_SKIP() << "COPYSCOPE_SHARED does not hold the experiments";
    ASSERT_EQ(copyscope("run --json '" + file.string() + "'"), 0) << err;
    EXPECT_EQ(runs().size(), count);
  }
}

TEST(TerminalProgress, ShowsOnlyOnATerminalAndLeavesNothingBehind) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const int saved = dup(STDERR_FILENO);
  const int screen = open(ptsname(terminal), O_RDWR | O_NOCTTY);
  std::string shown;
  const auto read_until = [&](std::string_view end) {
    for (char letter = 0; !shown.ends_with(end) && read(terminal, &letter, 1) == 1;) shown += letter;
  };
  dup2(screen, STDERR_FILENO);
  with_progress("Counting", [&](const Task& task) {
    task.reach(0.5);
    read_until("Counting");
  });
  read_until("\x1b[K");
  dup2(saved, STDERR_FILENO);
  for (const int descriptor : {saved, screen, terminal}) close(descriptor);
  EXPECT_THAT(shown, HasSubstr("██████████░░░░░░░░░░ Counting\r"));

  testing::internal::CaptureStderr();
  const double done = with_progress("Counting", [](const Task& task) {
    task.reach(0.5);
    return task.done();
  });
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(done, 0) << "Nobody watches the task.";
}

TEST(TerminalProgress, AStopCancelsTheTaskWithNoTerminalToo) {
  std::stop_source stop;
  const TerminalProgress progress("Counting", stop.get_token());
  progress.task().reach(0.1);
  stop.request_stop();
  EXPECT_THROW(progress.task().reach(0.2), Stopped);
}

}  // namespace
}  // namespace copyscope
