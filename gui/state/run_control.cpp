#include "gui/state/run_control.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/model/calibration.h"
#include "engine/run/calibrate_device.h"
#include "engine/run/profile_cache.h"
#include "engine/run/tune.h"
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
               [this](const Hello& hello) {
                 gpus_ = hello.devices;
                 emit gpus_found(hello);
               },
               [this](const QString& message) { emit gpus_found({.no_gpu_reason = message.toStdString()}); });
}

void RunControl::choose_device(const QString& device) {
  device_ = device;
  try {
    if (device.startsWith("sim:")) {
      profile_ = load_profile(device.mid(4).toStdString());
    } else if (device.toInt() < std::ssize(gpus_)) {
      gpu_ = device.toInt();
      profile_ = profile_of(gpus_[gpu_].name).value_or(load_profile(default_profile));
    }
  } catch (const Error& error) {
    emit failed(error.what());
  }
  emit device_changed();
}

void RunControl::add_profile(const DeviceProfile& profile) {
  cache_profile(profile);
  const QString device = QString::fromStdString("sim:" + cached_profile_path(profile.device.name).string());

  choose_device(device);
}

void RunControl::begin(std::function<QString(int, const std::stop_token&)> work) {
  if (running_) return;
  running_ = true;
  emit started();
  emit progressed(0, 0, "Starting");
  thread_ =
      std::jthread([this, work = std::move(work), generation = generation_](const std::stop_token& stop) {
        QString summary = "Stopped.";
        QString failure;
        try {
          summary = work(generation, stop);
        } catch (const std::exception& error) {
          if (!stop.stop_requested()) summary = failure = error.what();
        }
        post(generation, [this, summary, failure] {
          finish(summary);
          if (!failure.isEmpty()) emit failed(failure);
        });
      });
}

void RunControl::start(Points points) {
  begin([this, experiment = document_.draft().checked(), name = device_.toStdString(), points](
            int generation, const std::stop_token& stop) {
    return run_on_thread(experiment, name, points, generation, stop);
  });
}

void RunControl::calibrate() {
  begin([this, gpu = gpu_](int generation, const std::stop_token& stop) {
    const auto show = [&](std::size_t done) {
      post(generation, [this, done] {
        emit progressed(static_cast<int>(done), static_cast<int>(calibration_run_count()), "Calibrating");
      });
    };
    cache_profile(calibrate_device(*choose_runner(std::to_string(gpu), {}, stop).runner, show, stop));
    post(generation, [this] {
      choose_device(device_);
      emit calibrated();
    });
    return QString("Calibrated. Predictions for this GPU now use its own profile.");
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

QString RunControl::run_on_thread(const CheckedExperiment& experiment, const std::string& device,
                                  Points points, int generation, const std::stop_token& stop) {
  const std::size_t total =
      points == Points::All ? experiment.runs.size() : tuning_runs(experiment.runs.size());
  // The sweep joins the document with its first run, so one that is stopped at once leaves nothing behind.
  std::optional<Sweep> unannounced;
  const SweepObserver observer{
      .on_start = [&](const Sweep& blank) { unannounced = blank; },
      .on_activity =
          [&](std::size_t done, std::size_t point, std::string_view activity) {
            const auto what =
                QString::fromStdString(fmt::format("{}: {}", experiment.run_name(point), activity));
            post(generation, [this, done, what, total] {
              emit progressed(static_cast<int>(done), static_cast<int>(total), what);
            });
          },
      .on_run =
          [&](const Run& run) {
            post(generation, [this, run, blank = std::exchange(unannounced, std::nullopt)] {
              if (blank) document_.add_sweep(*blank);
              document_.add_run(run);
            });
          }};
  const ChosenRunner chosen = choose_runner(device, {}, stop);
  if (points == Points::All)
    return sweep_summary(run_sweep(experiment, *chosen.runner, observer, stop), chosen.fallback_notice);
  const Sweep sweep = tune(experiment, *chosen.runner, std::nullopt, observer, stop);
  return sweep_summary(sweep, tuning_summary(sweep, experiment.runs.size()) + ' ' + chosen.fallback_notice);
}

}  // namespace copyscope
