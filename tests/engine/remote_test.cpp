// --via, through a real sshd on loopback whose "GPU" replays a recording.
#include <csignal>
#include <iterator>
#include <sstream>
#include <thread>

#include <arpa/inet.h>
#include <fmt/core.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/remote_messages.h"
#include "engine/app/use_cases/run_sweep.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

int free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe, reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
  close(probe);
  return ntohs(address.sin_port);
}

bool comes_true(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000 && !condition(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return condition();
}

class Remote : public Command {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists("/usr/sbin/sshd")) GTEST_SKIP() << "There is no sshd";
    std::error_code ignored;
    std::filesystem::create_directories("/run/sshd", ignored);  // As root, sshd insists on it.
    ASSERT_EQ(std::system(fmt::format("ssh-keygen -q -t ed25519 -N '' -f {}", scratch / "key").c_str()), 0);
    scratch.worker("none");
    const int port = free_port();
    const std::string settings = fmt::format(
        "ListenAddress 127.0.0.1:{1}\nHostKey {0}/key\nAuthorizedKeysFile {0}/key.pub\nPidFile "
        "none\nStrictModes no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nBanner {2}\n"
        "SetEnv COPYSCOPE_WORKER={0}/worker XDG_CACHE_HOME={0} TMPDIR={0} HOME={0}\n"
        "ForceCommand echo 'Welcome. CSPL'; eval \"$SSH_ORIGINAL_COMMAND\"\n",
        scratch.path().string(), port, scratch.write("banner", "Authorized use only.\n"));
    server.emplace(
        std::vector<std::string>{"/usr/sbin/sshd", "-D", "-e", "-f", scratch.write("sshd", settings)});
    ASSERT_TRUE(comes_true([&] {
      server->read(std::chrono::milliseconds(1));
      return server->last_errors().find("listening") != std::string_view::npos;
    })) << server->last_errors();
    scratch.write("known", fmt::format("[127.0.0.1]:{} {}", port, file_text(scratch / "key.pub")));
    ssh = fmt::format(
        "ssh -F none -o BatchMode=yes -o IdentitiesOnly=yes -o IdentityAgent=none -o "
        "UserKnownHostsFile={0}/known -i {0}/key -p {1} 127.0.0.1",
        scratch.path().string(), port);
  }

  int through(const std::string& launcher, const std::string& command, const std::string& more = "") {
    return copyscope(fmt::format("{} --via '{}' {}", command, launcher, more));
  }

  bool workers_end() const {
    return comes_true([&] {
      std::istringstream pids(file_text(scratch / "worker.pids"));
      return std::all_of(std::istream_iterator<int>(pids), {}, [](int pid) { return kill(pid, 0) != 0; });
    });
  }

  Sweep sweep_until_second(const std::string& launcher, const std::function<void()>& then,
                           const std::stop_token& stop) {
    scratch.worker("stall-second");
    const auto on_activity = [&](std::size_t, std::size_t point, std::string_view) {
      point == 1 ? then() : void();
    };
    return run_sweep(experiment_from(file_text(experiment)),
                     *choose_runner("0", {.via = {launcher}}, stop).runner, {.on_activity = on_activity},
                     stop);
  }

  std::optional<ChildProcess> server;
  std::string ssh;
  std::string experiment = source_file("tests/data/recorded.yaml");
};

TEST_F(Remote, ASweepGivesWhatItWouldLocally) {
  ASSERT_EQ(through(ssh, "run --json -o far.copyscope " + experiment), 0) << err;
  const nlohmann::json far = runs();
  EXPECT_EQ(far[1]["source"], "measured");
  EXPECT_THAT(err, HasSubstr("[2/2]"));
  EXPECT_TRUE(workers_end());
  EXPECT_THAT(file_text(scratch / "far.copyscope"), Not(HasSubstr("127.0.0.1")));
  prefix = "COPYSCOPE_WORKER=" + scratch / "worker";
  ASSERT_EQ(copyscope("run --json " + experiment), 0) << err;
  EXPECT_EQ(runs(), far);

  // As srun: it waits in a queue, runs its words with no shell, and passes on only whole lines.
  const std::string srun = scratch.script("srun", "echo 'job queued' >&2; sleep 0.3; \"$@\" | sed -u ''");
  ASSERT_EQ(through(srun, "run --json " + experiment), 0) << err;
  EXPECT_EQ(runs(), far);
  EXPECT_THAT(err, HasSubstr("job queued"));
}

TEST_F(Remote, StopEndsTheFarWorkersAndKeepsTheFinishedRuns) {
  std::stop_source stop;
  const Sweep sweep = sweep_until_second(ssh, [&] { stop.request_stop(); }, stop.get_token());
  ASSERT_EQ(sweep.runs.size(), 1);
  EXPECT_EQ(sweep.runs[0].verified, true);
  EXPECT_TRUE(workers_end());
}

TEST_F(Remote, ADroppedConnectionKeepsTheFinishedRuns) {
  const std::string launcher = scratch.script("launch", "echo $$ >\"$0.pid\"; exec " + ssh + " \"$@\"");
  const Sweep sweep =
      sweep_until_second(launcher, [&] { kill(std::stoi(file_text(launcher + ".pid")), SIGKILL); }, {});
  ASSERT_EQ(sweep.runs.size(), 2);
  EXPECT_EQ(sweep.runs[0].devices.at(0).copies, 10);
  EXPECT_TRUE(sweep.runs[1].has_diagnostic("connection-lost"));
  EXPECT_TRUE(workers_end());
}

TEST_F(Remote, WhatIsMissingThereIsExplainedAndNeverSimulated) {
  const std::string old = scratch.script("old", "exec " + scratch / "worker");
  const std::initializer_list<std::pair<std::string, const char*>> cases{
      {ssh + " env COPYSCOPE_PROGRAM=/nowhere", "/nowhere is not a program there"},
      {ssh + " env COPYSCOPE_PROGRAM=" + old, "Both must be the same. To install it there"},
      {"ssh -tt" + ssh.substr(3), "leave out -t"},
      {"ssh -l no-such-user" + ssh.substr(3), "Permission denied"},
      {"no-such-launcher", "not on this machine's PATH"}};
  for (const auto& [launcher, message] : cases) {
    EXPECT_EQ(through(launcher, "run overlap"), 3) << launcher;
    EXPECT_THAT(err, HasSubstr(message));
  }
  EXPECT_EQ(through(ssh, "calibrate --device 5"), 3);
  EXPECT_THAT(err, HasSubstr("has 1 GPU"));
  for (const char* launcher : {"ssh $(touch ran)", "ssh", ""})
    EXPECT_EQ(through(launcher, "run overlap"), 2) << launcher;
  EXPECT_FALSE(std::filesystem::exists(scratch / "ran"));
}

TEST_F(Remote, ARecordingKeepsItsArgumentsOutputCodeAndSignals) {
  SKIP_WITHOUT_CUDA();
  // With no GPU, a stand-in leaves the spool that a program left on one.
  const std::string leave_spool =
      "cp " + source_file("tests/data/program.spool").string() + " $COPYSCOPE_RECORD_FOLDER\n";
  scratch.script("program", leave_spool + "printf '%s|' \"$@\"; echo own >&2; exit 7");
  EXPECT_EQ(through(ssh, "record -o far.copyscope --in '~'", "-- ./program 'a b' '$(x)' ''"), 7) << err;
  EXPECT_EQ(out, "a b|$(x)||");
  EXPECT_THAT(err, HasSubstr("own\n"));
  EXPECT_EQ(load_session(scratch / "far.copyscope").run({}).devices.at(0).kernels, 2);

  scratch.script("program", leave_spool + "kill -INT -$(cat group); exec sleep 600");
  prefix = scratch.script("leader", "echo $$ >group; exec \"$@\"");
  EXPECT_EQ(through(ssh, "record -o stopped.copyscope --in '~'", "-- ./program"), 130) << err;
  EXPECT_NE(load_session(scratch / "stopped.copyscope").run({}).trace, nullptr);
  EXPECT_EQ(through(ssh, "record", "-- no-such-program"), 2);
}

/// The far machine has no Copyscope, and its home is the scratch folder.
class BareRemote : public Remote {
 protected:
  void SetUp() override {
    Remote::SetUp();
    if (IsSkipped()) return;
    // On loopback the far side would find our own program, so this hides it. It ends as srun does.
    bare = scratch.script(
        "bare", fmt::format("{{ read -r script; printf '%s\\n' \"$script\" | sed 's,{},/absent,; "
                            "s,-v copyscope,-v absent,'; cat; }} | {{ {} \"$@\" || echo 'task failed' >&2; "
                            "kill $$; }}",
                            sibling_program("copyscope").string(), ssh));
    make_archive("exec " + sibling_program("copyscope").string() + " \"$@\"");
    prefix = "COPYSCOPE_ARCHIVE=archive.tar.gz";
  }

  /// Its program is this script. Random bytes make it larger than any pipe holds.
  void make_archive(const std::string& program) {
    std::filesystem::create_directories(scratch / "tree/bin");
    scratch.script("tree/bin/copyscope", program);
    const std::string pack = "head -c 3000000 /dev/urandom >tree/data && tar -czf archive.tar.gz tree";
    ASSERT_EQ(std::system(fmt::format("cd {} && {}", scratch.path().string(), pack).c_str()), 0);
  }

  /// Whether the far home has a copy, whole or not.
  bool has_copy() const {
    return std::ranges::any_of(std::filesystem::directory_iterator(scratch.path()), [](const auto& entry) {
      const std::string name = entry.path().filename();
      return name.starts_with(".copyscope-") || (name == "copyscope" && exists(entry.path() / "bin"));
    });
  }

  /// Runs the command in a terminal, and types `keys` once the question is asked.
  int answering(const std::string& keys, const std::string& command) {
    std::filesystem::remove(scratch / "screen");
    prefix = "COPYSCOPE_ARCHIVE=archive.tar.gz " +
             scratch.script("terminal",
                            fmt::format("{{ for i in $(seq 600); do grep -qs y/N screen && break; sleep 0.1; "
                                        "done; printf '{}'; }} | script -qefc \"exec $*\" screen",
                                        keys));
    return through(bare, command);
  }

  std::string bare;
};

TEST_F(BareRemote, NothingIsCopiedWithoutConsent) {
  scratch.write("yes", "y\n");
  EXPECT_EQ(through(bare, "run overlap", "<yes"), 3);
  EXPECT_THAT(err, HasSubstr("copyscope doctor --install --via " + bare));
  EXPECT_EQ(answering("\\n", "run overlap"), 3);
  EXPECT_THAT(out, HasSubstr("archive.tar.gz to ~/copyscope there? [y/N]"));
  EXPECT_EQ(answering("\\003", "run overlap"), 1);
  EXPECT_THAT(out, HasSubstr("Stopped."));
  EXPECT_FALSE(has_copy());
}

TEST_F(BareRemote, AYesCopiesTheArchiveAndTheRunGoesOn) {
  ASSERT_EQ(answering("y\\n", "run -o far.copyscope " + experiment), 0) << out;
  EXPECT_EQ(load_session(scratch / "far.copyscope").sweeps.at(0).source, Source::Measured);
  EXPECT_TRUE(has_copy());
  EXPECT_TRUE(file_text(scratch / "copyscope/data") == file_text(scratch / "tree/data"));
  prefix = "";
  EXPECT_EQ(through(bare, "run " + experiment), 0) << err;
}

TEST_F(BareRemote, AFailedCopyLeavesNothingAndReplacesNothing) {
  const auto fails_with = [&](const char* message) {
    EXPECT_EQ(through(bare, "run overlap --install"), 3);
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_FALSE(has_copy()) << message;
  };
  std::filesystem::resize_file(scratch / "archive.tar.gz", 2000000);
  fails_with("Copyscope could not be installed there");
  make_archive("echo 'GLIBC_2.28 not found' >&2; exit 1");
  fails_with("GLIBC_2.28 not found");
  make_archive("echo copyscope 0.0.1");
  fails_with("The archive is of copyscope 0.0.1");
  std::filesystem::create_directory(scratch / "copyscope");
  fails_with("copyscope exists, and is not Copyscope");
  prefix = "COPYSCOPE_ARCHIVE=none.tar.gz";
  fails_with("COPYSCOPE_ARCHIVE");
}

using Launchers = Command;

TEST_F(Launchers, CtrlCKeepsARecordingWhoseLauncherSharesOurTerminal) {
  SKIP_WITHOUT_CUDA();
  scratch.script("program", "cp " + source_file("tests/data/program.spool").string() +
                                " $COPYSCOPE_RECORD_FOLDER\nkill -INT -$(cat group); exec sleep 600");
  prefix = scratch.script("leader", "echo $$ >group; exec \"$@\"");
  EXPECT_EQ(copyscope("record --via env -o stopped.copyscope -- ./program"), 130) << err;
  EXPECT_NE(load_session(scratch / "stopped.copyscope").run({}).trace, nullptr);
}

TEST_F(Launchers, FarRecordsAreKeptUntilTheyHaveArrived) {
  SKIP_WITHOUT_CUDA();
  scratch.script("program",
                 "cp " + source_file("tests/data/program.spool").string() + " $COPYSCOPE_RECORD_FOLDER");
  const std::filesystem::path far = scratch / "far";
  std::filesystem::create_directory(far);
  const std::string launcher = "env TMPDIR=" + far.string();
  ASSERT_EQ(copyscope("record --via '" + launcher + "' -- ./program"), 0) << err;
  EXPECT_TRUE(std::filesystem::is_empty(far));

  // This end vanishes when the other has sent everything.
  std::string folder;
  RemoteLink({launcher}, std::nullopt, {})
      .ask({{"record", RecordRequest{.command = {scratch / "program"}}}}, {},
           {[&](std::string_view activity) {
             if (folder.empty()) folder = activity;
           }});
  EXPECT_EQ(open_results({folder}).run({}).devices.at(0).kernels, 2);
}

TEST_F(Launchers, NothingInASessionOrAnExperimentIsEverRun) {
  Session session = simulated_session(small_pipeline());
  const std::string command = "touch " + scratch / "ran";
  session.view = {{"via", command}, {"device", "0 " + command}, {"recovery_of", command}};
  session.sweeps[0].device.name = "$(" + command + ')';
  save_session(session, scratch / "s.copyscope");
  EXPECT_EQ(copyscope("run s.copyscope"), 0) << err;
  for (const std::string& line :
       std::vector<std::string>{"via: " + command, "environment: {LD_PRELOAD: x.so}",
                                "environment: {CUDA_LAUNCH_BLOCKING: '1; " + command + "'}"}) {
    scratch.write("e.yaml", small_pipeline() + line);
    EXPECT_EQ(copyscope("run e.yaml --via env"), 2) << line;
  }
  EXPECT_FALSE(std::filesystem::exists(scratch / "ran"));
}

}  // namespace
}  // namespace copyscope
