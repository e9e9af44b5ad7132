#include "engine/app/use_cases/remote_recording.h"

#include <fstream>
#include <iostream>

#include <fmt/core.h>
#include <unistd.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/profile_cache.h"
#include "engine/app/use_cases/remote_messages.h"

namespace copyscope {

RemoteRecording::RemoteRecording(RecordRequest request) {
  launcher_words(request.via.command);
  // Whoever shows the log opens it at once.
  if (!request.log.empty()) std::ofstream(request.log).flush();
  session_ = std::async(std::launch::async, &RemoteRecording::follow, this, std::move(request));
}

std::string RemoteRecording::follow(RecordRequest request) {
  std::ofstream log(request.log);
  const auto write = [&](int descriptor, std::string_view bytes) {
    std::ostream& terminal = descriptor == STDOUT_FILENO ? std::cout : std::cerr;
    (log.is_open() ? log : terminal) << bytes << std::flush;
  };
  request.via.on_waiting = [&](std::string_view line) { write(STDERR_FILENO, fmt::format("{}\n", line)); };
  std::string folder;
  try {
    RemoteLink remote(request.via, request.timeout, stop_.get_token());
    connected_ = true;
    const auto pass_signal = [&] {
      if (const int number = signal_.exchange(0); number != 0) remote.tell({{"signal", number}});
    };
    // The first activity names the folder of the records, and the others are progress.
    const auto on_activity = [&](std::string_view activity) {
      if (folder.empty()) {
        folder = activity;
      } else {
        request.via.on_waiting(activity);
      }
    };
    code_ = remote.ask({{"record", request}}, stop_.get_token(), {on_activity, write, pass_signal});
    std::string session = remote.session();
    try {
      remote.ask({{"received", true}}, stop_.get_token(), {});
    } catch (const WorkerLost&) {
      write(STDERR_FILENO,
            fmt::format("Copyscope: a copy of the records may be left on that machine in {}.\n", folder));
    }
    return session;
  } catch (const Stopped&) {
    throw run_failed("Stopped before the program was started.");
  } catch (const Error& error) {
    if (folder.empty()) throw;
    throw run_failed(
        fmt::format("{}\nIf the program had started CUDA, its records are kept on that machine in {}, which "
                    "opens like a session.",
                    error.what(), folder));
  }
}

void RemoteRecording::signal(int number) {
  signal_ = number;
  if (!connected_) stop_.request_stop();
}

std::optional<int> RemoteRecording::exit_code() {
  return session_.wait_for(std::chrono::seconds(0)) == std::future_status::ready ? std::optional(code_)
                                                                                 : std::nullopt;
}

Sweep RemoteRecording::result(const Task& /*task*/) const {
  return recording_from(session_.get());
}

Sweep recording_from(const std::string& session) {
  Sweep sweep = load_session_bytes(session, "The other machine's recording").sweeps.at(0);
  if (sweep.profile.empty()) sweep.profile = cached_profile_text(sweep.device.name);
  return sweep;
}

}  // namespace copyscope
