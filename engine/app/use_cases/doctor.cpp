#include "engine/app/use_cases/doctor.h"

#include <array>

#include <fmt/core.h>

#include "engine/app/use_cases/run_sweep.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr const char* link_experiment = R"(
buffers:
  plain: {memory: pageable, size: 128 MiB}
  input: {memory: pinned, size: 128 MiB}
  output: {memory: pinned, size: 128 MiB}
  arriving: {memory: device, size: 128 MiB}
  leaving: {memory: device, size: 128 MiB}
steps:
  - {variant: pageable, steps: [copy: {from: plain, to: arriving}]}
  - {variant: up, steps: [copy: {from: input, to: arriving}]}
  - {variant: down, steps: [copy: {from: leaving, to: output}]}
  - {variant: both, steps: [copy: {from: input, to: arriving}, copy: {from: leaving, to: output, stream: 1}]}
)";

/// GB/s each way, after line coding and before packet headers. 0 if it is unknown.
double theoretical_bandwidth(int generation, int width) {
  constexpr std::array lane{0.0, 0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
  return generation > 0 && generation < std::ssize(lane) ? lane.at(generation) * width : 0;
}

/// NVML reports a link even for a GPU whose copies do not use it: an integrated one, or one on NVLink-C2C.
bool bypasses_pcie(const Examination& found) {
  const double peak = theoretical_bandwidth(found.link.generation, found.link.width);
  return found.link.integrated || (peak > 0 && std::max(found.upload, found.download) > peak);
}

/// Of the link that the copies use. 0 if that is not known.
double link_peak(const Examination& found) {
  return bypasses_pcie(found) ? 0 : theoretical_bandwidth(found.link.generation, found.link.width);
}

std::string link_description(const Examination& found) {
  if (found.link.integrated) return "none: the GPU shares the host's memory";
  if (bypasses_pcie(found)) return "not the PCIe link that NVML reports";
  if (link_peak(found) == 0) return "unknown";
  return fmt::format("PCIe {}.0 ×{}, {} each way in theory", found.link.generation, found.link.width,
                     format_bandwidth(link_peak(found)));
}

std::string numa_description(const LinkState& link) {
  if (link.numa_nodes == 0) return "unknown";
  if (link.numa_nodes == 1) return "one node";
  const auto node = [](int number) {
    return number < 0 ? "an unknown node" : "node " + std::to_string(number);
  };
  return fmt::format("{} nodes; the GPU is on {}, and this ran on {}", link.numa_nodes,
                     node(link.gpu_numa_node), node(link.cpu_numa_node));
}

std::vector<Fact> machine_facts(const Examination& found) {
  const LinkState& link = found.link;
  const double peak = link_peak(found);
  const auto rate = [&](double measured) {
    return format_bandwidth(measured) +
           (peak > 0 ? ", " + format_percent(measured / peak) + " of the link" : "");
  };

  return {{"GPU", fmt::format("{}, compute capability {}, {}", found.device.name,
                              found.device.compute_capability, format_size(found.device.memory_bytes))},
          {"Driver", fmt::format("{}, for CUDA {}", link.driver.empty() ? "version unknown" : link.driver,
                                 found.device.cuda_driver)},
          {"CUPTI", found.no_trace_reason.empty() ? fmt::format("works, version {}", found.cupti_version)
                                                  : "does not work"},
          {"Copy engines", std::to_string(found.device.copy_engines)},
          {"NUMA", numa_description(link)},
          {"Link, under load", link_description(found)},
          {"Upload, pinned", rate(found.upload)},
          {"Download, pinned", rate(found.download)},
          {"Both at once, each way", rate(found.both)},
          {"Upload, pageable", rate(found.pageable_upload)}};
}

std::string no_gpu_advice(const std::string& reason) {
  if (reason.find("driver") == std::string::npos) return "`nvidia-smi` lists the GPUs that the driver sees.";
  return "Check that `nvidia-smi` shows a GPU and a driver for this build's CUDA version. In a container or "
         "a batch job, ask for the GPU to be passed in.";
}

}  // namespace

Checkup diagnose(const Examination& found) {
  const LinkState& link = found.link;
  const double peak = link_peak(found);
  const double slower = std::min(found.upload, found.download);
  std::vector<std::string> advice;
  if (peak > 0 && link.width < link.most_width) {
    advice.push_back(
        fmt::format("The link has {} of its {} lanes. The slot may be wired narrow or share lanes with "
                    "another card, or the card may be badly seated.",
                    link.width, link.most_width));
  }
  if (peak > 0 && link.generation < link.gpu_generation) {
    advice.push_back(
        fmt::format("The GPU can do PCIe {}.0, and the link runs at {}.0. The board, a riser or a firmware "
                    "setting holds it back.",
                    link.gpu_generation, link.generation));
  }
  if (link.gpu_numa_node >= 0 && link.cpu_numa_node >= 0 && link.gpu_numa_node != link.cpu_numa_node) {
    advice.push_back(
        fmt::format("This ran on another NUMA node than the GPU's, which can halve the speed. Start programs "
                    "with `numactl -N {0} -m {0}`.",
                    link.gpu_numa_node));
  }
  // Packet headers take a tenth to a fifth of any link.
  constexpr double least_healthy_share = 0.7;
  if (slower < least_healthy_share * peak) {
    advice.push_back(
        fmt::format("Pinned {}s reach only {} of the link, where 75% to 90% is usual. Look for other users "
                    "of the GPU or of the host's memory, a PCIe switch that GPUs share, or an IOMMU.",
                    found.upload < found.download ? "upload" : "download", format_percent(slower / peak)));
  }
  // If the directions took turns, each would get half its own speed.
  constexpr double least_share_both_ways = 0.6;
  if (found.device.copy_engines < 2) {
    advice.emplace_back("With one copy engine, uploads and downloads take turns.");
  } else if (found.both < least_share_both_ways * slower && !link.integrated) {
    advice.emplace_back(
        "Both directions at once gain little here: the host's side of the link cannot feed both.");
  }
  if (link.integrated) {
    advice.emplace_back(
        "This GPU is integrated, so a copy only moves bytes within one memory. Mapped memory avoids the "
        "copy.");
  } else if (bypasses_pcie(found)) {
    advice.emplace_back(
        "The copies are faster than the PCIe link that NVML reports, so they take another way, such as "
        "NVLink-C2C. That link is not judged.");
  } else if (peak == 0) {
    advice.emplace_back("NVML did not tell the link's state, so the rates cannot be held against it.");
  }
  if (advice.empty())
    advice.emplace_back("The link is healthy. Packet headers take the rest of its theoretical speed.");
  constexpr double pageable_share_to_mention = 0.6;
  if (found.pageable_upload < pageable_share_to_mention * found.upload) {
    advice.push_back(fmt::format(
        "Pageable memory is {}× slower than pinned, which is normal. The lesson 'pinned' shows what helps.",
        format_significant(found.upload / found.pageable_upload)));
  }
  if (!found.no_trace_reason.empty()) advice.push_back(found.no_trace_reason);
  return {true, machine_facts(found), advice};
}

Checkup check_machine(int device, WorkerOptions options, const std::stop_token& stop,
                      const std::function<void(double done)>& on_progress) {
  options.read_link = true;
  std::unique_ptr<MeasuringRunner> runner;
  try {
    runner = open_gpu(device, options, stop);
  } catch (const Unreachable& error) {
    return {.advice = {error.what()}};
  } catch (const Error& error) {
    return {.advice = {fmt::format("GPU {} cannot be used: {}.", device, error.what()),
                       no_gpu_advice(error.what()), "Until then, experiments run on the simulator."}};
  }
  const CheckedExperiment experiment = require_valid(read_experiment(link_experiment, "doctor"), "doctor");
  const auto on_activity = [&](std::size_t done, std::size_t /*point*/, std::string_view /*activity*/) {
    if (on_progress) on_progress(ratio(static_cast<std::int64_t>(done), std::ssize(experiment.runs)));
  };
  const Sweep sweep = run_sweep(experiment, *runner, {.on_activity = on_activity}, stop);
  if (stop.stop_requested()) throw Stopped();
  Examination found{sweep.device, runner->link(), runner->cupti_version()};
  const std::array rates{&found.pageable_upload, &found.upload, &found.download, &found.both};
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const Run& run = sweep.runs.at(i);
    if (run.failed())
      return {.facts = {{"GPU", sweep.device.name}},
              .advice = {"A plain copy failed. " + run.diagnostics.front().message}};
    if (!run.trace) found.no_trace_reason = run.diagnostics.front().message;
    *rates.at(i) = ratio(std::max(run.traffic.upload, run.traffic.download), run.time()->median);
  }
  return diagnose(found);
}

}  // namespace copyscope
