#include "engine/app/use_cases/serve.h"

#include <climits>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <fstream>
#include <future>
#include <iostream>
#include <thread>

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/gpu_runner.h"
#include "engine/app/use_cases/remote_messages.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/files.h"
#include "profiling/base/version.h"
#include "profiling/spool/writer.h"

namespace copyscope {
namespace {

using nlohmann::json;

/// Stdin and stdout, for any thread. It sends a sign of life each second.
class Connection {
 public:
  Connection() {
    utsname machine{};
    uname(&machine);
    send({{"hello",
           {{"protocol", remote_protocol},
            {"version", version()},
            {"host", std::string(machine.nodename)},
            {"program", sibling_program("copyscope")}}}});
    reader_ = std::jthread([this] {
      for (std::string line; std::getline(std::cin, line); changed_.notify_all()) {
        const std::scoped_lock lock(mutex_);
        requests_.push_back(json::parse(line, nullptr, false));
      }
      closed_.request_stop();
    });
    pulse_ = std::jthread([this] {
      while (!closed().stop_requested()) {
        send({{"alive", true}});
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, closed(), std::chrono::seconds(1), [] { return false; });
      }
    });
  }

  std::stop_token closed() const { return closed_.get_token(); }

  /// Null if there is none within `patience`.
  json receive(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, closed(), patience, [this] { return !requests_.empty(); })) return {};
    json request = std::move(requests_.front());
    requests_.pop_front();
    return request;
  }

  void send(const json& message) { send(BlockType::Message, json_text(message)); }
  void send(BlockType type, std::string_view payload) {
    const std::scoped_lock lock(writing_);
    // srun holds output back until a line ends.
    write_all(STDOUT_FILENO, encode_block(type, payload) + '\n');
  }

 private:
  std::mutex mutex_;
  std::mutex writing_;
  std::condition_variable_any changed_;
  std::deque<json> requests_;
  std::stop_source closed_;
  std::jthread reader_;
  std::jthread pulse_;
};

class Server {
 public:
  void serve() {
    while (!connection_.closed().stop_requested()) {
      const json request = connection_.receive(std::chrono::seconds(1));
      try {
        if (request.contains("open")) connection_.send({{"done", open(request["open"])}});
        if (request.contains("run")) connection_.send({{"done", run(request["run"])}});
        if (request.contains("record")) connection_.send({{"done", record(request["record"])}});
        if (request.contains("received")) connection_.send({{"done", discard_records()}});
        if (request.contains("record_trial"))
          connection_.send({{"done", record_trial(request["record_trial"])}});
        if (request.contains("trial")) connection_.send({{"done", trial(request["trial"])}});
      } catch (const Error& error) {
        connection_.send({{"failed", {{"code", error.failure()}, {"message", error.what()}}}});
      } catch (const std::exception& error) {
        connection_.send({{"failed", {{"code", Failure::RunFailed}, {"message", error.what()}}}});
      }
    }
  }

 private:
  /// Small enough that a slow connection still delivers one well within its patience.
  static constexpr std::size_t piece_size = 64 * kibibyte;

  json open(const json& request) {
    runner_.emplace(request.at("device"),
                    WorkerOptions{.timeout = request.at("timeout").get<std::optional<Nanoseconds>>(),
                                  .read_link = request.at("read_link")},
                    connection_.closed());
    return runner_->blank_sweep().device;
  }

  json run(const json& request) {
    if (const std::string yaml = request.at("experiment"); yaml != yaml_) {
      experiment_ = require_valid(read_experiment(yaml, "request"), "request");
      yaml_ = yaml;
    }
    const std::size_t point = request.at("point");
    if (!runner_ || point >= experiment_.runs.size()) throw bad_input("There is no such GPU or point.");
    Run made;
    runner_->effort = request.at("effort");
    runner_->run(
        experiment_, point, made,
        [this](std::string_view activity) { connection_.send({{"activity", activity}}); },
        connection_.closed());
    send_result({.runs = {std::move(made)}});
    return {{"link", runner_->link()}, {"cupti_version", runner_->cupti_version()}};
  }

  json record(RecordRequest request) {
    const TemporaryFolder logs;
    const SpoolFolder& spools = spools_.emplace();
    request.log = logs.path() / "1";
    request.error_log = logs.path() / "2";
    std::unique_ptr<Recording> program;
    try {
      program = start_recording(request, spools.path());
    } catch (const Error& error) {
      if (error.failure() != Failure::BadInput || !request.directory.empty()) throw;
      throw bad_input(fmt::format(
          "{}\nThat was in {} on the other machine, to which nothing is copied. --in names another folder.",
          error.what(), std::filesystem::current_path().string()));
    }
    connection_.send({{"activity", spools.path()}});
    std::array outputs{std::ifstream(request.log), std::ifstream(request.error_log)};
    std::optional<int> code;
    while (!code) {
      if (const json told = connection_.receive(std::chrono::milliseconds(50)); told.contains("signal"))
        program->signal(told["signal"]);
      if (connection_.closed().stop_requested()) {
        program->signal(SIGHUP);
        throw Stopped();
      }
      code = program->exit_code();
      forward(STDOUT_FILENO, outputs[0], code.has_value());
      forward(STDERR_FILENO, outputs[1], code.has_value());
    }
    send_result(read_records(*program));
    return *code;
  }

  /// If that is slow, the other end is told how far it has come, and its Ctrl-C then leaves the records
  /// unread.
  Sweep read_records(const Recording& program) {
    constexpr std::chrono::seconds patience(1);
    const auto start = std::chrono::steady_clock::now();
    const Task task = Task::watched();
    std::future<Sweep> sweep = std::async(std::launch::async, [&] { return program.result(task); });
    int told_percent = -1;
    while (sweep.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      const bool is_interrupted = connection_.receive({}) == json{{"signal", SIGINT}};
      if (connection_.closed().stop_requested() || (is_interrupted && told_percent >= 0)) task.cancel();
      // Progress goes by quarters, since each change is a line of output.
      const int percent = 25 * static_cast<int>(4 * task.done());
      if (percent == told_percent || std::chrono::steady_clock::now() - start < patience) continue;
      told_percent = percent;
      connection_.send({{"activity", fmt::format("Copyscope: reading the records there: {}%", percent)}});
    }
    try {
      return sweep.get();
    } catch (const Stopped&) {
      throw run_failed("Stopped before the records were read.");
    }
  }

  /// A write succeeds even if the connection has silently dropped, so the records stay until the other end
  /// has them.
  json discard_records() {
    if (spools_) spools_->discard();
    return true;
  }

  json record_trial(const json& request) {
    send_result(record_for_trials(request.at("program"),
                                  request.at("setting").get<std::optional<BoostSetting>>(),
                                  connection_.closed()));
    return true;
  }

  json trial(const json& request) {
    return run_for_trial(request.at("program"), request.at("plan"), request.at("setting"),
                         request.at("purpose"), connection_.closed());
  }

  void forward(char descriptor, std::ifstream& output, bool has_ended) {
    std::string piece(1 + piece_size, descriptor);
    // A program that never stops writing must not keep us from its signals.
    const int most_pieces = has_ended ? INT_MAX : 16;
    output.clear();
    for (int sent = 0; sent < most_pieces && output.read(&piece[1], piece_size).gcount() > 0; ++sent)
      connection_.send(BlockType::Output, std::string_view(piece).substr(0, 1 + output.gcount()));
  }

  void send_result(Sweep sweep) {
    const std::string bytes = session_bytes({.sweeps = {std::move(sweep)}});
    for (std::size_t at = 0; at < bytes.size(); at += piece_size)
      connection_.send(BlockType::Session, std::string_view(bytes).substr(at, piece_size));
  }

  Connection connection_;
  std::optional<SpoolFolder> spools_;  ///< Of the last recording.
  std::optional<GpuRunner> runner_;
  std::string yaml_;
  CheckedExperiment experiment_;
};

}  // namespace

void serve() {
  std::signal(SIGPIPE, SIG_IGN);
  // Under a launcher such as env we share the other end's terminal. Ctrl-C is that end's to handle.
  std::signal(SIGINT, SIG_IGN);
  Server().serve();
}

}  // namespace copyscope
