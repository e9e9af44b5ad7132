#pragma once

#include <atomic>
#include <future>

#include "engine/app/use_cases/record_program.h"

namespace copyscope {

/// The recording in a session that another machine has sent.
Sweep recording_from(const std::string& session);

/// A RecordedProgram on another machine, followed by a thread of its own. Its output comes here as it is
/// written.
class RemoteRecording : public Recording {
 public:
  explicit RemoteRecording(RecordRequest request);
  ~RemoteRecording() override { stop_.request_stop(); }

  /// Before the launcher has got through, any signal gives up.
  void signal(int number) override;
  std::optional<int> exit_code() override;
  Sweep result(const Task& task) const override;

 private:
  std::string follow(RecordRequest request);

  std::stop_source stop_;
  std::atomic<bool> connected_ = false;
  std::atomic<int> signal_ = 0;
  int code_ = 0;
  std::shared_future<std::string> session_;  ///< Last, so that its thread ends first.
};

}  // namespace copyscope
