// A connection to `copyscope serve` on another machine, through a launcher such as ssh or srun.
//
// The launcher starts /bin/sh, whose input finds Copyscope and replaces the shell with it. So nothing depends
// on whether a launcher passes its words through a shell. We then write one JSON request a line, and read
// blocks: messages with one key (hello, alive, activity, done or failed), a program's output, and results as
// a session. If there is no Copyscope and the user agrees, the launcher is started again to unpack one.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/app/process/block_stream.h"

namespace copyscope {

/// Changes with the requests and messages. Both ends must also be of one version of Copyscope.
constexpr int remote_protocol = 4;

struct Launcher {
  std::string command{};  ///< As the user typed it; empty for this machine. It never comes from a session.
  /// With the last line that it has printed, while we wait for it, as for a place in a queue.
  std::function<void(std::string_view line)> on_waiting{};
  /// Puts a question to the user: may Copyscope be copied to a machine that lacks it? Empty means no.
  std::function<bool(std::string_view question, const std::stop_token& stop)> may_install{};
};

/// Splits a command as a shell would, but runs nothing. Throws an Error.
std::vector<std::string> launcher_words(const std::string& command);

/// The launcher failed, or no fitting Copyscope answered.
class Unreachable : public Error {
 public:
  explicit Unreachable(const std::string& message) : Error(Failure::DeviceUnavailable, message) {}
};

/// For one thread at a time. The other end stops all its work when this is destroyed.
class RemoteLink {
 public:
  /// Waits for as long as the launcher does, unless there is a `timeout`. Throws Unreachable or Stopped.
  RemoteLink(const Launcher& launcher, std::optional<Nanoseconds> timeout, const std::stop_token& stop);

  struct Listener {
    std::function<void(std::string_view activity)> on_activity{};
    std::function<void(int descriptor, std::string_view bytes)> on_output{};
    std::function<void()> meanwhile{};
  };
  /// Returns what is `done`. Throws the other end's Error, WorkerLost if the connection drops, or Stopped.
  nlohmann::json ask(const nlohmann::json& request, const std::stop_token& stop, const Listener& listener);
  /// A request that has no answer.
  void tell(const nlohmann::json& request);
  /// The session file that came with the last answer.
  const std::string& session() const { return session_; }

 private:
  /// Starts the launcher, and returns the first message of the Copyscope that `script` starts. `upload` is
  /// sent once the script says that it is ready for it.
  nlohmann::json greet(const Launcher& launcher, const std::string& script, std::string_view upload,
                       std::optional<Nanoseconds> timeout, const std::stop_token& stop);

  std::optional<BlockStream> stream_;
  Nanoseconds patience_;
  std::string session_;
};

}  // namespace copyscope
