#include "engine/cuda/devices.h"

#include <algorithm>
#include <fstream>
#include <limits>

#include <fmt/core.h>

#include "engine/cuda/handles.h"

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

/// The number after `key` in a file of keys and numbers; with no key, the file's first word as a number.
std::optional<std::int64_t> read_system_number(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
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

Bytes available_host_memory() {
  Bytes available = read_system_number("/proc/meminfo", "MemAvailable:").value_or(tebibyte) * kibibyte;
  // A container or a batch job is killed at its group's limit, or at that of any group above it.
  std::string group;
  std::getline(std::ifstream("/proc/self/cgroup"), group);
  if (!group.starts_with("0::")) return available;
  for (std::string folder = "/sys/fs/cgroup" + group.substr(3); folder != "/sys/fs";
       folder.erase(folder.rfind('/'))) {
    if (const auto limit = read_system_number(folder + "/memory.max")) {
      available =
          std::min(available, *limit - read_system_number(folder + "/memory.stat", "anon").value_or(0));
    }
  }
  return available;
}

}  // namespace copyscope
