#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include <cudaTypedefs.h>

namespace copyscope::boosting {

/// What a call means for the timing of a trial.
enum class Role { Other, Launch, Wait, Free };

constexpr Role role_of(std::string_view name) {
  if (name.starts_with("cuLaunch") || name == "cuGraphLaunch") return Role::Launch;
  if (name.ends_with("Synchronize") || name == "cuMemcpyDtoH" || name == "cuMemcpyHtoD") return Role::Wait;
  return name == "cuMemFree" || name == "cuMemFreeHost" ? Role::Free : Role::Other;
}

/// One version of a driver function that this library stands in front of.
struct Hook {
  const char* symbol = nullptr;  ///< As the driver exports it: "cuMemcpyHtoD_v2_ptds".
  const char* name = nullptr;    ///< As cuGetProcAddress knows it: "cuMemcpyHtoD".
  int version = 0;               ///< The CUDA version that introduced this signature.
  bool is_per_thread = false;    ///< Whether the null stream means the calling thread's own stream.
  Role role = role_of(name);
  mutable std::atomic<void*> known_target = nullptr;

  /// What the program would call without this library. Null if there is no such function.
  void* target() const;
  /// Whether the target is the driver's function, and not that of another preloaded library.
  bool leads_to_driver() const;

  /// The stream that a handle means in a call of this function, as a handle that means the same in any call.
  CUstream stream_meant(CUstream stream) const {
    if (stream != nullptr) return stream;
    return is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }
};

/// A hook that can be called, with the signature of one of the pointer types in cudaTypedefs.h.
template <class Pointer>
struct Original;
template <class... Arguments>
struct Original<CUresult (*)(Arguments...)> : Hook {
  CUresult operator()(Arguments... arguments) const {
    const auto function = reinterpret_cast<CUresult (*)(Arguments...)>(target());
    return function == nullptr ? CUDA_ERROR_NOT_INITIALIZED : function(arguments...);
  }
};

struct EntryPoint {
  const Hook* hook = nullptr;
  void* (*address)() = nullptr;  ///< Returns our function.
};
std::span<const EntryPoint> entry_points();

}  // namespace copyscope::boosting
