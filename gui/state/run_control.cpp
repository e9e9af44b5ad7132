#include "gui/state/run_control.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/app/use_cases/calibrate_device.h"
#include "engine/app/use_cases/profile_cache.h"
#include "engine/app/use_cases/tune.h"
#include "engine/prediction/model/calibration.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

QString sweep_summary(const Sweep& sweep, const std::string& notice) {
  const std::string planned = counted(sweep.planned_runs, "run");
  if (!sweep.runs.empty() && sweep.runs.back().has_diagnostic("connection-lost"))
    return QString::fromStdString(
        fmt::format("The connection was lost after {} of {}.", sweep.runs.size() - 1, planned));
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

void RunControl::choose_device(const QString& device, const QString& via) {
  if (via != via_) gpu_ = 0;
  device_ = device;
  via_ = via;
  try {
    if (!via.isEmpty()) {
      gpu_ = device.toInt();
      profile_ = profile_of(remote_gpus_[via]).value_or(load_profile(default_profile));
    } else if (device.startsWith("sim:")) {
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
  choose_device(QString::fromStdString("sim:" + cached_profile_path(profile.device.name).string()));
}

void RunControl::begin(const std::string& device,
                       std::function<QString(const ChosenRunner&, int, const std::stop_token&)> work) {
  if (running_) return;
  running_ = true;
  document_.set_receiving_runs(true);
  emit started();
  emit progressed(0, 0, via_.isEmpty() ? "Starting" : "Waiting for " + via_);
  WorkerOptions options = worker_options();
  options.via.on_waiting = [this, generation = generation_](std::string_view line) {
    post(generation, [this, text = QString::fromStdString(printable(line))] { emit progressed(0, 0, text); });
  };
  thread_ = std::jthread(
      [this, device, options, work = std::move(work), generation = generation_](const std::stop_token& stop) {
        QString summary = "Stopped.";
        QString failure;
        try {
          const ChosenRunner chosen = choose_runner(device, options, stop);
          post(generation, [this, via = QString::fromStdString(options.via.command),
                            name = chosen.runner->blank_sweep().device.name] {
            if (via.isEmpty()) return;
            remote_gpus_[via] = name;
            choose_device(device_, via_);
          });
          summary = work(chosen, generation, stop);
        } catch (const std::exception& error) {
          if (!stop.stop_requested()) failure = error.what();
          if (!failure.isEmpty()) summary = failure.section('\n', 0, 0);
        }
        post(generation, [this, summary, failure] {
          finish(summary);
          if (!failure.isEmpty()) emit failed(failure);
        });
      });
}

void RunControl::start(Points points) {
  // The draft's warnings are of any of its runs, and each run finds its own.
  begin(device_.toStdString(), [this, experiment = check_experiment(document_.draft().experiment()), points](
                                   const ChosenRunner& chosen, int generation, const std::stop_token& stop) {
    return run_on_thread(experiment, chosen, points, generation, stop);
  });
}

void RunControl::calibrate() {
  begin(
      std::to_string(gpu_), [this](const ChosenRunner& chosen, int generation, const std::stop_token& stop) {
        const auto show = [&](std::size_t done) {
          post(generation, [this, done] {
            emit progressed(static_cast<int>(done), static_cast<int>(calibration_run_count()), "Calibrating");
          });
        };
        cache_profile(calibrate_device(*chosen.runner, show, stop));
        post(generation, [this] {
          choose_device(device_, via_);
          emit calibrated();
        });
        return QString("Calibrated. Predictions for this GPU now use its own profile.");
      });
}

void RunControl::stop() {
  thread_.request_stop();
}

void RunControl::post(int generation, std::function<void()> action) {
  inbox_.post([this, generation, action = std::move(action)] {
    if (generation == generation_) action();
  });
}

void RunControl::finish(const QString& summary) {
  running_ = false;
  document_.set_receiving_runs(false);
  emit finished(summary);
}

QString RunControl::run_on_thread(const CheckedExperiment& experiment, const ChosenRunner& chosen,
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
  if (points == Points::All)
    return sweep_summary(run_sweep(experiment, *chosen.runner, observer, stop), chosen.fallback_notice);
  const Sweep sweep = tune(experiment, *chosen.runner, std::nullopt, observer, stop);
  return sweep_summary(sweep, tuning_summary(sweep, experiment.runs.size()) + ' ' + chosen.fallback_notice);
}

}  // namespace copyscope
