// A stand-in for CUDA's driver, for the recorder to look at. It has one stream, whose work runs late on a
// thread of its own, and memory that the host cannot reach. It reports to the stand-in for CUPTI.
#pragma once

#include <vector>

#include "tests/stand_ins/cupti.h"

namespace stand_in_gpu {

struct Kernel {
  const char* name = "";
  std::vector<std::size_t> parameter_sizes{};
  /// Is given the bytes of its arguments, one after another.
  std::function<void(const char* arguments)> run{};
};

/// Loads the recorder, as the driver does, if the program is being recorded.
void start();
CUcontext context();

/// Where kernels find the bytes at an address of the device.
char* bytes_at(const void* address);

// These are the bodies of the runtime's calls, whose correlation number they take.
/// Memory that was freed is handed out again as it was left. Fresh memory is zero.
void* allocate(std::size_t bytes, std::uint32_t call);
void release(void* address, std::uint32_t call);
void copy(void* target, const void* source, std::size_t bytes, std::uint32_t call);
void launch(const Kernel& kernel, void** arguments);
void wait();

/// While it captures, work is dropped, and any wait spoils the capture.
void begin_capture();
/// Returns whether the capture was left unspoiled.
bool end_capture();

}  // namespace stand_in_gpu
