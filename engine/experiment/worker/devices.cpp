#include "engine/experiment/worker/devices.h"

#include <array>

#include <dlfcn.h>
#include <fmt/core.h>
#include <numa.h>

#include "engine/experiment/worker/handles.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string explain_no_gpu(cudaError_t status, int driver) {
  if (driver == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver serves CUDA {}, and this build needs {}", cuda_version_text(driver),
                       cuda_version_text(CUDART_VERSION));
  }
  if (status == cudaErrorNoDevice || status == cudaSuccess)
    return "the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES set?)";
  return fmt::format("CUDA does not start: {}", cudaGetErrorString(status));
}

}  // namespace

Hello describe_devices() {
  Hello hello;
  int driver = 0;
  int count = 0;
  cudaDriverGetVersion(&driver);
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    hello.no_gpu_reason = explain_no_gpu(status, driver);
    return hello;
  }
  for (int id = 0; id < count; ++id) {
    cudaDeviceProp properties{};
    int mode = 0;
    check(cudaGetDeviceProperties(&properties, id), "describe a GPU");
    check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, id), "describe a GPU");
    hello.devices.push_back({.id = id,
                             .name = properties.name,
                             .compute_capability = fmt::format("{}.{}", properties.major, properties.minor),
                             .cuda_driver = cuda_version_text(driver),
                             .memory_bytes = static_cast<Bytes>(properties.totalGlobalMem),
                             .multiprocessors = properties.multiProcessorCount,
                             .copy_engines = properties.asyncEngineCount,
                             .exclusive = mode != cudaComputeModeDefault});
  }
  return hello;
}

LinkState read_link_state(int device, int cpu) {
  std::array<char, 96> text{};
  check(cudaDeviceGetPCIBusId(text.data(), text.size(), device), "find the GPU's bus");
  const std::string bus = lower(text.data());
  LinkState link{.gpu_numa_node = static_cast<int>(
                     read_system_number("/sys/bus/pci/devices/" + bus + "/numa_node").value_or(-1))};
  int integrated = 0;
  check(cudaDeviceGetAttribute(&integrated, cudaDevAttrIntegrated, device), "describe a GPU");
  link.integrated = integrated != 0;
  if (numa_available() >= 0)
    std::tie(link.cpu_numa_node, link.numa_nodes) =
        std::pair(numa_node_of_cpu(cpu), numa_num_configured_nodes());

  // Not every toolkit has NVML's header, and these few calls need none.
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  const auto call = [nvml]<class... Arguments>(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(nvml, name));
    return function != nullptr && function(arguments...) == 0;
  };
  void* handle = nullptr;
  if (nvml == nullptr || !call("nvmlInit_v2") ||
      !call("nvmlDeviceGetHandleByPciBusId_v2", bus.c_str(), &handle))
    return link;
  if (call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size())))
    link.driver = text.data();
  call("nvmlDeviceGetCurrPcieLinkGeneration", handle, &link.generation);
  call("nvmlDeviceGetCurrPcieLinkWidth", handle, &link.width);
  call("nvmlDeviceGetGpuMaxPcieLinkGeneration", handle, &link.gpu_generation);
  call("nvmlDeviceGetMaxPcieLinkWidth", handle, &link.most_width);
  return link;
}

bool device_has(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "name its GPU");
  check(cudaDeviceGetAttribute(&value, attribute, device), "describe a GPU");
  return value != 0;
}

}  // namespace copyscope
