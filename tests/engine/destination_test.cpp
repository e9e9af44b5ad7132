// The rule for every command that writes: no input and no work is ever overwritten, and no secret is kept.
#include "engine/app/use_cases/destination.h"

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/record_program.h"
#include "profiling/base/text.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

class Writing : public Command {
 protected:
  void SetUp() override {
    scratch.write("e.yaml", "# my notes\n" + small_pipeline());
    std::filesystem::copy_file(source_file("tests/data/planted/frames-slow.copyscope"),
                               scratch / "rec.copyscope");
  }

  /// Runs shell commands in which `copyscope` is the program.
  void shell(const std::string& commands) {
    prefix = "bash -c " + shell_word(R"(copyscope() { "$0" "$@"; }; )" + commands);
    copyscope("");
    prefix.clear();
  }

  std::size_t sweeps_in(const std::string& name) const { return load_session(scratch / name).sweeps.size(); }

  std::vector<std::string> files_starting(const std::string& start) const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path())) {
      if (const std::string name = entry.path().filename(); name.starts_with(start)) names.push_back(name);
    }
    return names;
  }

  /// With no GPU, a program that leaves the spool which a real one left.
  std::string stand_in(const std::string& more = "") const {
    return scratch.script("train", "cp " + source_file("tests/data/program.spool").string() +
                                       " $COPYSCOPE_RECORD_FOLDER\n" + more);
  }
};

TEST_F(Writing, NoCommandOverwritesAnInputOrAFileOfAnotherKind) {
  std::filesystem::create_directory(scratch / "ranks");
  ASSERT_EQ(copyscope("export rec.copyscope -o ranks/rank1.json"), 0) << err;
  ASSERT_EQ(copyscope("calibrate --from h200 -o p.json"), 0) << err;
  scratch.write("trace.json", R"({"traceEvents": []})");
  for (const char* name : {"mine.cu", "mine.csv", "mine.png", "mine.svg", "mine.pdf"})
    scratch.write(name, "my own work");
  for (const auto& [command, file] : std::initializer_list<std::pair<std::string, std::string>>{
           {"calibrate --from h200 --link 25", "rec.copyscope"},
           {"calibrate --from h200 --link 25", "trace.json"},
           {"calibrate --from p.json --link 25", "p.json"},
           {"export ranks/", "ranks/rank1.json"},
           {"export rec.copyscope", "trace.json"},
           {"export rec.copyscope", "p.json"},
           {"export overlap", "e.yaml"},
           {"export overlap", "mine.cu"},
           {"export overlap", "mine.csv"},
           {"export overlap", "mine.png"},
           {"export overlap", "mine.svg"},
           {"export overlap", "mine.pdf"},
           {"try rec.copyscope", "e.yaml"},
           {"tune e.yaml", "p.json"},
           {"run e.yaml", "e.yaml"}}) {
    const std::string before = file_text(scratch / file);
    EXPECT_EQ(copyscope(std::string(command).append(" -o ").append(file)), 2) << command << ' ' << file;
    EXPECT_THAT(err, HasSubstr("left alone"));
    EXPECT_EQ(file_text(scratch / file), before) << command << ' ' << file;
  }
}

TEST_F(Writing, AnEmptyInputIsAnInputToo) {
  scratch.write("data.bin", "");
  EXPECT_EQ(copyscope("record -o data.bin -- cat data.bin"), 2);
  EXPECT_THAT(err, HasSubstr("is being read"));
}

TEST_F(Writing, AProcessThatOutlivesTheProgramIsWaitedForOrNamed) {
  SKIP_WITHOUT_CUDA();
  stand_in();
  ASSERT_EQ(copyscope("record -o late.copyscope -- sh -c '(sleep 0.3; ./train) &'"), 0) << err;
  EXPECT_NE(load_session(scratch / "late.copyscope").run({}).trace, nullptr);
  ASSERT_EQ(copyscope("record -o daemon.copyscope -- sh -c './train; sleep 10 &'"), 0) << err;
  EXPECT_TRUE(load_session(scratch / "daemon.copyscope").run({}).has_diagnostic("left-running"));
}

TEST_F(Writing, ExportingAgainReplacesTheLastExport) {
  for (const char* ending : {"png", "svg", "pdf", "csv", "json", "yaml", "cu"}) {
    for (int time = 0; time < 2; ++time)
      ASSERT_EQ(copyscope(std::string("export pinned -o out.") + ending), 0) << err;
  }
  EXPECT_EQ(files_starting("out.").size(), 7);
  const std::string edited = file_text(scratch / "out.cu") + "// my change\n";
  scratch.write("out.cu", edited);
  ASSERT_EQ(copyscope("export pinned -o out.cu"), 0);
  EXPECT_THAT(err, HasSubstr("out.old.cu"));
  EXPECT_EQ(file_text(scratch / "out.old.cu"), edited);
}

TEST_F(Writing, ASessionThatHoldsWorkIsAddedToOrKept) {
  const std::string recording = file_text(scratch / "rec.copyscope");
  ASSERT_EQ(copyscope("run e.yaml -o rec.copyscope"), 0) << err;
  EXPECT_THAT(err, HasSubstr("kept as rec.old.copyscope"));
  EXPECT_EQ(file_text(scratch / "rec.old.copyscope"), recording);
  ASSERT_EQ(copyscope("run e.yaml -o rec.copyscope"), 0) << err;
  EXPECT_EQ(files_starting("rec.").size(), 2) << "a bare simulation is simply replaced";

  Session noted = load_session(scratch / "rec.copyscope");
  noted.sweeps[0].runs[0].markup.notes.push_back({.text = "mine"});
  save_session(noted, scratch / "rec.copyscope");
  ASSERT_EQ(copyscope("export pinned -o rec.copyscope"), 0) << err;
  EXPECT_EQ(load_session(scratch / "rec.old-2.copyscope").run({}).markup.notes.size(), 1);

  ASSERT_EQ(copyscope("try rec.old.copyscope --range work -o rec.old.copyscope"), 0) << err;
  const Session both = load_session(scratch / "rec.old.copyscope");
  EXPECT_EQ(both.sweeps.size(), 2);
  EXPECT_EQ(both.sweeps[both.first_to_show()->sweep].source, Source::Recorded);
}

TEST_F(Writing, ATrialThatIsAddedToASessionKeepsAnExperimentThatWasNeverRun) {
  Session edited = load_session(scratch / "rec.copyscope");
  edited.experiment = small_pipeline();
  save_session(edited, scratch / "rec.copyscope");
  ASSERT_EQ(copyscope("try rec.copyscope --range work -o rec.copyscope"), 0) << err;
  EXPECT_EQ(sweeps_in("rec.copyscope"), 2);
  EXPECT_EQ(load_session(scratch / "rec.copyscope").experiment, edited.experiment);
}

TEST_F(Writing, TwoWritersLoseNothing) {
  ASSERT_EQ(copyscope("run e.yaml -o s.copyscope"), 0);
  shell("for i in 1 2 3 4 5; do copyscope run s.copyscope -o s.copyscope & done; wait");
  EXPECT_EQ(sweeps_in("s.copyscope"), 6);

  const Destination first(scratch / "t.copyscope", OutputKind::Session);
  const Destination other(scratch / "t.copyscope", OutputKind::Session);
  const Session session = simulated_session(small_pipeline());
  EXPECT_EQ(first.save(session).path, scratch / "t.copyscope");
  EXPECT_EQ(other.save(session).path, scratch / "t-2.copyscope");
}

TEST_F(Writing, EveryRankOfALauncherKeepsItsRecording) {
  SKIP_WITHOUT_CUDA();
  stand_in("sleep 0.3");
  shell(
      "for i in 1 2 3 4 5 6; do copyscope record -- ./train & copyscope record -o job.copyscope -- ./train & "
      "done; wait");
  EXPECT_EQ(files_starting("train").size(), 1 + 6) << err;
  EXPECT_EQ(files_starting("job").size(), 6) << err;
  for (const std::string& name : files_starting("job")) EXPECT_EQ(sweeps_in(name), 1);
}

TEST_F(Writing, AClosedPipeLosesNoResults) {
  shell(
      "copyscope run chunk-size --json -o a.copyscope | true; copyscope run overlap -o b.copyscope 2>&1 | "
      "true");
  EXPECT_EQ(load_session(scratch / "a.copyscope").sweeps.at(0).runs.size(),
            open_lesson("chunk-size").session.sweeps[0].runs.size());
  EXPECT_EQ(sweeps_in("b.copyscope"), 1);
}

TEST_F(Writing, ResultsThatCannotBeSavedAreKeptElsewhere) {
  std::filesystem::create_directory(scratch / "gone");
  const Destination destination(scratch / "gone/s.copyscope", OutputKind::Session);
  std::filesystem::remove(scratch / "gone");
  const std::string message =
      error_of([&] { destination.save_results(simulated_session(small_pipeline())); });
  const std::size_t path_at = message.find("kept in ") + 8;
  const std::filesystem::path rescued = message.substr(path_at, message.size() - path_at - 1);
  ASSERT_EQ(load_session(rescued).sweeps.size(), 1) << message;
  std::filesystem::remove_all(rescued.parent_path());
}

TEST_F(Writing, ASignalLeavesNoTemporaryFile) {
  ASSERT_EQ(copyscope("run overlap --set chunk=8K --set streams=4 -o big.copyscope"), 0) << err;
  // The export is frozen while its temporary file is there, so that the signal cannot come too late.
  shell(
      "\"$0\" export big.copyscope -o big.json & until compgen -G '.copyscope-*' || [[ -e big.json ]]; do :; "
      "done; "
      "kill -STOP $!; kill -TERM $!; kill -CONT $!; wait $!; echo $?");
  EXPECT_THAT(out, HasSubstr("143"));
  EXPECT_THAT(files_starting(".copyscope-"), IsEmpty());

  scratch.write("r.nsys-rep", "NVIDIA Tegra Profiler Report");
  scratch.script("nsys", "echo partial >\"$5\"; kill -TERM $PPID; sleep 1");
  prefix = "TMPDIR=$PWD PATH=$PWD:$PATH";
  EXPECT_NE(copyscope("report r.nsys-rep"), 0);
  EXPECT_THAT(files_starting("copyscope-"), IsEmpty());
}

TEST_F(Writing, ARunsNameKeepsNoSecret) {
  scratch.write("data.bin", "");
  const auto name = [&](const std::vector<std::string>& command) {
    return name_without_secrets(command, scratch.path());
  };
  EXPECT_EQ(name({"/home/alice/train", "--hf-token", "hf_FAKE", "--db", "postgres://alice:FAKEpw@db.corp",
                  "--pw", "hunter2"}),
            "train");
  EXPECT_EQ(name({"env", "TOKEN=123", "--out=" + scratch.path().string(), "--password", "9876",
                  "1234567890123456"}),
            "env");
  EXPECT_EQ(name({"db", "--otp", "123456", "--credential=42", "db.password", "7777", "-p", "1234"}), "db");
  EXPECT_EQ(name({"./solve", "--size=4096", "-r", "1e-3", "--in", scratch / "data.bin", "e.yaml"}),
            "solve 4096 1e-3 data.bin e.yaml");

  SKIP_WITHOUT_CUDA();
  stand_in();
  ASSERT_EQ(copyscope("record -o s.copyscope -- ./train --hf-token hf_FAKE 12"), 0) << err;
  EXPECT_THAT(file_text(scratch / "s.copyscope"), AllOf(HasSubstr("train 12"), Not(HasSubstr("hf_FAKE"))));
  ASSERT_EQ(copyscope("record -o named.copyscope --name 'train, fp16' -- ./train"), 0) << err;
  EXPECT_EQ(load_session(scratch / "named.copyscope").run({}).name, "train, fp16");
}

TEST_F(Writing, WithoutTheWindowOnlyPicturesFailAndNameIt) {
  std::filesystem::copy_file(sibling_program("copyscope"), scratch / "alone");
  shell("./alone export overlap -o a.png; echo $?; ./alone export overlap -o a.csv; echo $?");
  EXPECT_EQ(out, "1\n0\n");
  EXPECT_THAT(err, AllOf(HasSubstr("copyscope-gui, which is missing"), HasSubstr("Qt 6")));
}

TEST_F(Writing, AMissingPartIsNamedAsMissing) {
  SKIP_WITHOUT_CUDA();
  std::filesystem::copy_file(sibling_program("copyscope"), scratch / "alone");
  shell("./alone record -- true; echo $?; ./alone run overlap --device 0; echo $?");
  EXPECT_EQ(out, "3\n3\n");
  EXPECT_THAT(err, AllOf(HasSubstr("libcopyscope-inject.so is missing"),
                         HasSubstr("copyscope-worker is missing"), Not(HasSubstr("Toolkit"))));
}

}  // namespace
}  // namespace copyscope
