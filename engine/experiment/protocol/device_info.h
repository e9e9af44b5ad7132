#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "profiling/base/units.h"

namespace copyscope {

/// A GPU, as CUDA describes it.
struct DeviceInfo {
  int id = 0;  ///< The CUDA ordinal.
  std::string name{};
  std::string compute_capability{};
  std::string cuda_driver{};  ///< The newest CUDA version that the driver serves.
  Bytes memory_bytes = 0;
  int multiprocessors = 0;
  int copy_engines = 0;
  bool exclusive = false;  ///< Only one process at a time may use it.

  bool operator==(const DeviceInfo&) const = default;
};

void to_json(nlohmann::json& json, const DeviceInfo& device);
void from_json(const nlohmann::json& json, DeviceInfo& device);

}  // namespace copyscope
