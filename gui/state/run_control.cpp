#include "gui/state/run_control.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/run/run_sweep.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

QString sweep_summary(const Sweep& sweep, const std::string& notice) {
  const std::string planned = counted(sweep.planned_runs, "run");
  std::string text = std::ssize(sweep.runs) < sweep.planned_runs
                         ? fmt::format("Stopped after {} of {}.", sweep.runs.size(), planned)
                         : fmt::format("Finished {}.", planned);
  if (const auto failures = std::ranges::count_if(sweep.runs, &Run::failed); failures > 0)
    text += fmt::format(" {} failed.", failures);
  return QString::fromStdString(text + ' ' + notice).trimmed();
}

}  // namespace

RunControl::RunControl(Document& document) : document_(document) {
  connect(&document, &Document::was_reset, this, [this] {
    ++generation_;
    stop();
    finish("");
  });
}

RunControl::~RunControl() {
  stop_probe_.request_stop();
}

void RunControl::find_gpus() {
  probe_.start([stop = stop_probe_.get_token()](const Task& /*task*/) { return probe_gpus({}, stop); },
               [this](const Hello& hello) { emit gpus_found(hello); },
               [this](const QString& message) { emit gpus_found({.no_gpu_reason = message.toStdString()}); });
}

void RunControl::start(const QString& device) {
  if (running_) return;
  running_ = true;
  emit started();
  emit progressed(0, 0, "Starting");
  thread_ = std::jthread([this, experiment = document_.draft().checked(), name = device.toStdString(),
                          generation = generation_](const std::stop_token& stop) {
    run_on_thread(experiment, name, generation, stop);
  });
}

void RunControl::stop() {
  thread_.request_stop();
}

void RunControl::post(int generation, std::function<void()> action) {
  QMetaObject::invokeMethod(
      this,
      [this, generation, action = std::move(action)] {
        if (generation == generation_) action();
      },
      Qt::QueuedConnection);
}

void RunControl::finish(const QString& summary) {
  running_ = false;
  emit finished(summary);
}

void RunControl::run_on_thread(const CheckedExperiment& experiment, const std::string& device, int generation,
                               const std::stop_token& stop) {
  // The sweep joins the document with its first run, so one that is stopped at once leaves nothing behind.
  std::optional<Sweep> unannounced;
  const SweepObserver observer{
      .on_start = [&](const Sweep& blank) { unannounced = blank; },
      .on_activity =
          [&](std::size_t point, std::string_view activity) {
            const auto what =
                QString::fromStdString(fmt::format("{}: {}", experiment.run_name(point), activity));
            post(generation, [this, point, what, total = experiment.runs.size()] {
              emit progressed(static_cast<int>(point), static_cast<int>(total), what);
            });
          },
      .on_run =
          [&](const Run& run) {
            post(generation, [this, run, blank = std::exchange(unannounced, std::nullopt)] {
              if (blank) document_.add_sweep(*blank);
              document_.add_run(run);
            });
          }};
  QString summary = "Stopped.";
  QString failure;
  try {
    const ChosenRunner chosen = choose_runner(device, {}, stop);
    summary = sweep_summary(run_sweep(experiment, *chosen.runner, observer, stop), chosen.fallback_notice);
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) summary = failure = error.what();
  }
  post(generation, [this, summary, failure] {
    finish(summary);
    if (!failure.isEmpty()) emit failed(failure);
  });
}

}  // namespace copyscope
