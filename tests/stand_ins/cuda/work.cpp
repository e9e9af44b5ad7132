// The stand-in's copies, memsets and kernels. A copy is logged as the contiguous pieces that CUDA would move.
#include <array>

#include <fmt/ranges.h>

#include "tests/stand_ins/cuda/blocks.h"
#include "tests/stand_ins/cuda/call_log.h"
#include "tests/stand_ins/cuda/streams.h"

namespace stand_in {
namespace {

std::string copy_heading(const char* form, cudaMemcpyKind kind) {
  constexpr std::array directions{"on the host", "up", "down", "on the device", "by address"};
  return fmt::format("{} {}", form, directions.at(kind));
}

std::string piece_text(const void* to, const void* from, std::size_t bytes) {
  return fmt::format(", {} bytes from {} to {}", bytes, address_name(from), address_name(to));
}

void enqueue_rows(const char* form, const cudaMemcpy3DParms& copy, cudaStream_t stream) {
  std::string work = copy_heading(form, copy.kind);
  for (const cudaPitchedPtr& side : {copy.dstPtr, copy.srcPtr}) {
    if (side.pitch < copy.extent.width || side.ysize < copy.extent.height)
      call_log.add_misuse("a box is larger than its array");
  }
  for (std::size_t plane = 0; plane < copy.extent.depth; ++plane) {
    for (std::size_t row = 0; row < copy.extent.height; ++row) {
      const auto start = [&](const cudaPitchedPtr& side) {
        return static_cast<char*>(side.ptr) + (plane * side.ysize + row) * side.pitch;
      };
      work += piece_text(start(copy.dstPtr), start(copy.srcPtr), copy.extent.width);
    }
  }
  enqueue(stream, work);
}

}  // namespace

std::string argument(const void* address) {
  return address_name(address);
}

std::string argument(long number) {
  return std::to_string(number);
}

void log_launch(const char* name, long blocks, long threads, cudaStream_t stream,
                const std::vector<std::string>& arguments) {
  enqueue(stream,
          fmt::format("{}({}) in {} blocks of {}", name, fmt::join(arguments, ", "), blocks, threads));
}

}  // namespace stand_in

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  stand_in::enqueue(cudaStreamLegacy,
                    stand_in::copy_heading("blocking copy", kind) + stand_in::piece_text(to, from, bytes));
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  stand_in::enqueue(stream, stand_in::copy_heading("copy", kind) + stand_in::piece_text(to, from, bytes));
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  stand_in::enqueue_rows("2D copy",
                         {.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
                          .dstPtr = {to, to_pitch, width, height},
                          .extent = {width, height, 1},
                          .kind = kind},
                         stream);
  return cudaSuccess;
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  stand_in::enqueue_rows("3D copy", *copy, stream);
  return cudaSuccess;
}

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const std::size_t* sizes,
                                 std::size_t count, cudaMemcpyAttributes* attributes, std::size_t* firsts,
                                 std::size_t attribute_count, cudaStream_t stream) {
  if (attribute_count != 1 || *firsts != 0 || attributes->srcAccessOrder != cudaMemcpySrcAccessOrderStream)
    stand_in::call_log.add_misuse("a batch is not in stream order");
  std::string work = stand_in::copy_heading("batch", cudaMemcpyDefault);
  for (std::size_t i = 0; i < count; ++i) work += stand_in::piece_text(to[i], from[i], sizes[i]);
  stand_in::enqueue(stream, work);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, std::size_t bytes, cudaStream_t stream) {
  stand_in::enqueue(stream,
                    fmt::format("set {} bytes at {} to {}", bytes, stand_in::address_name(data), value));
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, void (* /*kernel*/)(long),
                                               std::size_t /*shared_bytes*/, int most_threads) {
  stand_in::call_log.add_if_repeated("ask what fills the GPU");
  *blocks = stand_in::blocks_that_fill;
  *threads = most_threads;
  return cudaSuccess;
}
