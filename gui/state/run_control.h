#pragma once

#include <thread>

#include "engine/app/use_cases/run_sweep.h"
#include "engine/experiment/protocol/messages.h"
#include "engine/prediction/model/profile.h"
#include "gui/state/document.h"
#include "gui/state/job.h"
#include "gui/state/threads.h"

namespace copyscope {

/// Runs the draft on a thread of its own, and adds each run to the document as it finishes.
class RunControl : public QObject {
  Q_OBJECT

 public:
  explicit RunControl(Document& document);
  ~RunControl() override;

  /// Looks for GPUs, and then sends gpus_found.
  void find_gpus();

  /// As for `copyscope run --device` and `--via`. A launcher is not started until there is work for it.
  void choose_device(const QString& device, const QString& via = {});
  const QString& via() const { return via_; }
  WorkerOptions worker_options() const { return {.via = {via_.toStdString()}}; }
  const QString& device() const { return device_; }
  bool has_gpu() const { return !gpus_.empty() || !via_.isEmpty(); }
  /// The GPU that the user chose last, for whatever needs a real one.
  int gpu() const { return gpu_; }
  /// The chosen device's, or else the default one.
  const DeviceProfile& profile() const { return profile_; }
  /// Keeps it, and chooses it as a simulated device. Throws an Error.
  void add_profile(const DeviceProfile& profile);

  enum class Points { All, Best };
  bool running() const { return running_; }
  /// The draft must have no mistakes.
  void start(Points points = Points::All);
  /// Measures the GPU into the cached profile of its kind.
  void calibrate();
  /// The runs that have finished are kept.
  void stop();

 signals:
  void gpus_found(const copyscope::Hello& hello);
  void device_changed();
  void calibrated();

  void started();
  void progressed(int done, int total, const QString& what);
  /// `summary` says how it went, for the status bar.
  void finished(const QString& summary);
  /// Nothing could be run, as with a GPU that has gone away.
  void failed(const QString& message);

 private:
  /// Runs `work` on the thread, with the runner for `device`. It returns the summary.
  void begin(
      const std::string& device,
      std::function<QString(const ChosenRunner& chosen, int generation, const std::stop_token& stop)> work);
  QString run_on_thread(const CheckedExperiment& experiment, const ChosenRunner& chosen, Points points,
                        int generation, const std::stop_token& stop);
  /// Has the window's thread do `action`, unless the document has been replaced by then.
  void post(int generation, std::function<void()> action);
  void finish(const QString& summary);

  Document& document_;
  bool running_ = false;
  QString device_ = "auto";
  QString via_;
  std::map<QString, std::string> remote_gpus_;  ///< The name of the GPU that each launcher last reached.
  std::vector<DeviceInfo> gpus_;
  DeviceProfile profile_ = load_profile(default_profile);
  int gpu_ = 0;
  int generation_ = 0;
  Inbox inbox_;
  Job probe_;
  std::stop_source stop_probe_;
  std::jthread thread_;  ///< Last, so that it is joined first.
};

}  // namespace copyscope
