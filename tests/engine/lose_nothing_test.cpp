// Saves that go wrong, and files of every format that has been written.
#include <csignal>
#include <thread>

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "engine/app/report/json_report.h"
#include "engine/app/session/session_file.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/open.h"
#include "engine/prediction/model/profile.h"
#include "profiling/analysis/breakdown.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

class Saving : public Command {
 protected:
  /// In a child process. Returns its exit code, or -1 if it was killed.
  static int apart(const std::function<int()>& action, const std::function<void(pid_t)>& meanwhile = {}) {
    const pid_t child = fork();
    if (child == 0) _exit(action());
    if (meanwhile) meanwhile(child);
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  /// 0 if saving fails with this reason, and leaves the old file and nothing else.
  int fails_cleanly(const char* reason) const {
    const std::string before = file_text(path);
    const std::string message = error_of([&] { save_session(large, path); });
    const bool is_alone = std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1;
    return message.find(reason) != std::string::npos && file_text(path) == before && is_alone ? 0 : 1;
  }

  std::string path = scratch / "s.copyscope";
  Session small = load_session(source_file("tests/data/formats/session-1.copyscope"));
  Session large = open_lesson(first_lesson).session;
};

TEST_F(Saving, AKillAtAnyMomentLeavesTheOldFileOrTheNew) {
  for (int round = 0; round < 12; ++round) {
    save_session(small, path);
    const auto save_for_ever = [&]() -> int {
      for (;;) save_session(large, path);
    };
    const auto kill_in_a_save = [&](pid_t child) {
      const auto files = [&] {
        return std::distance(std::filesystem::directory_iterator(scratch.path()), {});
      };
      for (const auto before = files(); files() == before && !std::filesystem::is_empty(path) &&
                                        std::filesystem::file_size(path) < 100'000;)
        std::this_thread::yield();
      std::this_thread::sleep_for(std::chrono::milliseconds(round * round / 3));
      kill(child, SIGKILL);
    };
    ASSERT_EQ(apart(save_for_ever, kill_in_a_save), -1);
    EXPECT_THAT(json_report(load_session(path)), testing::AnyOf(json_report(small), json_report(large)));
  }
}

TEST_F(Saving, AFullDiskLeavesTheOldFile) {
  constexpr int cannot_mount = 9;
  const int outcome = apart([&] {
    if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("tmpfs", scratch.path().c_str(), "tmpfs", 0, "size=96k") != 0)
      return cannot_mount;
    save_session(small, path);
    return fails_cleanly("full");
  });
  if (outcome == cannot_mount) GTEST_SKIP() << "A small disk cannot be mounted here";
  EXPECT_EQ(outcome, 0);
}

TEST_F(Saving, AReadOnlyFolderIsNamedAndNothingChanges) {
  save_session(small, path);
  chmod(path.c_str(), 0666);
  chmod(scratch.path().c_str(), 0555);
  constexpr uid_t nobody = 65534;
  EXPECT_EQ(
      apart([&] { return geteuid() == 0 && setuid(nobody) != 0 ? 2 : fails_cleanly("Permission denied"); }),
      0);
  chmod(scratch.path().c_str(), 0700);
}

// These fixtures are never written again: a new format adds its own.
TEST(Formats, ASessionOfFormat1OpensWhole) {
  const Session session = open_results({source_file("tests/data/formats/session-1.copyscope")});
  ASSERT_EQ(session.sweeps.size(), 3);
  EXPECT_THAT(session.experiment, HasSubstr("Every kind of step"));
  EXPECT_EQ(session.sweeps[1].source, Source::Recorded);
  EXPECT_EQ(read_profile(session.sweeps[2].profile, "").device.name, "NVIDIA H200");
  const copyscope::Run& shown = session.run(session.first_to_show().value());
  EXPECT_EQ(shown.name, "streams 2");
  EXPECT_EQ(shown.verified, true);
  EXPECT_EQ(shown.devices.at(0).download.bytes, 16 * mebibyte + 4096);
  EXPECT_EQ(shown.markup.notes.at(0).text, "Both engines work here: größer");
  EXPECT_EQ(shown.markup.views.at(0).tracks.grouping, Grouping::Streams);
  Session studied = session;
  for (const auto& [run, advice] : advise_all(studied)) {
    EXPECT_EQ(device_totals(unpack_trace(*run->trace)), run->devices);
    EXPECT_NEAR(advice.replay_error, 0, 0.03);
  }
  EXPECT_EQ(json_report(load_session_bytes(session_bytes(session), "")), json_report(session));
}

TEST(Formats, AProfileOfFormat1OpensWhole) {
  const std::filesystem::path file = source_file("tests/data/formats/profile-1.json");
  const nlohmann::json now = nlohmann::json::parse(write_profile(load_profile(file))).flatten();
  const nlohmann::json then = nlohmann::json::parse(file_text(file)).flatten();
  EXPECT_GT(then.size(), 100);
  for (const auto& [key, value] : then.items()) EXPECT_TRUE(key == "/format" || now.at(key) == value) << key;
}

TEST(Formats, CommunicationInASessionOfFormat1IsToldFromCompute) {
  const Session session = open_results({source_file("tests/data/formats/session-1-job.copyscope")});
  const DeviceTotals& waiting = session.run({}).devices.at(0);
  EXPECT_EQ(waiting.compute, 4 * (5 * millisecond));
  EXPECT_EQ(waiting.communication, 4 * (11 * millisecond));
  EXPECT_EQ(session.run({}).budgets.at(0).shares.at(1),
            (TimeShare{Cause::Communication, "", waiting.communication}));
}

TEST(Formats, ASessionOfFormat2OpensWhole) {
  Session session = open_results({source_file("tests/data/formats/session-2.copyscope")});
  const Trace trace = unpack_trace(*session.run({}).trace);
  EXPECT_EQ(device_totals(trace), session.run({}).devices);
  EXPECT_EQ(trace.tables().origin, 1'700'000'000 * second);
  EXPECT_EQ(trace.tables().identities.size(), 2);
  study_runs(session);
  const JobSummary& job = session.run({}).breakdown->job;
  EXPECT_EQ(job.straggler, 1);
  EXPECT_EQ(job.collectives.at(0).group, "0 [0, 1]");
  EXPECT_EQ(job.collectives.at(0).bytes, 4 * 4'000'000);
}

}  // namespace
}  // namespace copyscope
