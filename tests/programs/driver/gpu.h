// An ordinary program of the driver API, which uses none of our code. It runs on the stand-in driver and,
// where a scene says so, on a real one.
#pragma once

#include <cstdint>
#include <source_location>
#include <string>
#include <vector>

#include "tests/stand_ins/driver/functions.h"

namespace driver_program {

constexpr std::size_t mebibyte = 1 << 20;

#define DRIVER_MEMBER(name, ...) decltype(&::name) name = nullptr;
struct Functions {
  DRIVER_FUNCTIONS(DRIVER_MEMBER, DRIVER_MEMBER)
};
inline Functions cuda;
inline void* driver_library = nullptr;
inline bool has_per_thread_streams = false;

/// Fills in `cuda` by one of the routes that main.cpp lists.
void find_functions(const std::string& route);

/// These end the process with code 1, and say where.
void expect(bool holds, std::source_location where = std::source_location::current());
void check(CUresult result, std::source_location where = std::source_location::current());

/// Initializes the driver, and makes that GPU's primary context current.
CUcontext use_gpu(CUdevice device = 0);
CUstream make_stream(unsigned flags = CU_STREAM_NON_BLOCKING);
CUdeviceptr device_memory(std::size_t bytes);
void* pinned_memory(std::size_t bytes);

/// Sets each word of the target to three times itself plus the source's word. On a real GPU it first waits
/// for this many clock cycles.
void mix(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream stream, std::uint32_t delay = 0);

using Data = std::vector<std::uint8_t>;
/// Bytes that differ with the seed, and that do not repeat along a buffer.
void fill(void* memory, std::size_t bytes, std::uint64_t seed);
Data data(std::size_t bytes, std::uint64_t seed);
/// A synchronous download.
Data read(CUdeviceptr address, std::size_t bytes);

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace driver_program
