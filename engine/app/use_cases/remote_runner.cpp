#include "engine/app/use_cases/remote_runner.h"

#include "engine/app/session/session_file.h"
#include "engine/experiment/format/yaml.h"
#include "engine/experiment/protocol/json.h"

namespace copyscope {

RemoteRunner::RemoteRunner(int device, const WorkerOptions& options, const std::stop_token& stop)
    : remote_(options.via, options.timeout, stop) {
  try {
    device_ = remote_.ask(
        {{"open", {{"device", device}, {"timeout", options.timeout}, {"read_link", options.read_link}}}},
        stop, {});
  } catch (const WorkerLost& error) {
    throw Unreachable(error.what());
  }
}

Sweep RemoteRunner::blank_sweep() const {
  return measured_sweep(device_);
}

void RemoteRunner::run(const CheckedExperiment& experiment, std::size_t point, Run& run,
                       const OnActivity& on_activity, const std::stop_token& stop) {
  try {
    const nlohmann::json state = remote_.ask(
        {{"run",
          {{"experiment", write_experiment(experiment.experiment)}, {"point", point}, {"effort", effort}}}},
        stop, {on_activity});
    Run made = load_session_bytes(remote_.session(), "The other machine's result").run({});
    made.name = std::move(run.name);
    made.parameters = std::move(run.parameters);
    run = std::move(made);
    link_ = state.at("link");
    cupti_version_ = state.at("cupti_version");
  } catch (const WorkerLost& error) {
    lost_ = true;
    run.diagnostics = {loss_of(error.code(), error)};
  } catch (const Error& error) {
    run.diagnostics = {loss_of("worker-died", error)};
  }
}

}  // namespace copyscope
