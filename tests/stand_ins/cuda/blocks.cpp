#include "tests/stand_ins/cuda/blocks.h"

#include <cstdint>
#include <deque>

#include <fmt/core.h>

#include "tests/stand_ins/cuda/call_log.h"
#include "tests/stand_ins/cuda/cuda_runtime.h"
#include "tests/stand_ins/cuda/streams.h"

namespace stand_in {
namespace {

/// The bits of an address above these hold its block's number, from 1.
constexpr int offset_bits = 41;

struct AddressSpace {
  std::deque<Block> blocks{};
  int device = 0;
  bool peer_access = false;
  bool pool_keeps_memory = false;
  bool steps_have_allocated = false;
} space;

std::size_t offset_in_block(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % (1UL << offset_bits);
}

Block* block_around(const void* address) {
  const std::size_t index = (reinterpret_cast<std::uintptr_t>(address) >> offset_bits) - 1;
  return index < space.blocks.size() && space.blocks[index].live ? &space.blocks[index] : nullptr;
}

}  // namespace

char* allocate_block(const std::string& kind, std::size_t bytes, const std::string& freed_by,
                     const std::string& suffix) {
  space.blocks.push_back({call_log.new_name("buffer"), kind, bytes, freed_by});
  space.steps_have_allocated = space.steps_have_allocated || call_log.pass > 0;
  call_log.add(fmt::format("allocate {}, {} bytes of {}{}", space.blocks.back().name, bytes, kind, suffix));
  return reinterpret_cast<char*>(space.blocks.size() << offset_bits);  // NOLINT(performance-no-int-to-ptr)
}

void free_block(void* data, const std::string& function, const std::string& suffix) {
  Block* block = block_at(data);
  if (block == nullptr || block->freed_by != function || !block->registration.empty())
    return call_log.add_misuse(fmt::format("{} of {}", function, address_name(data)));
  call_log.add(fmt::format("free {}{}", block->name, suffix));
  block->live = false;
}

Block* block_at(const void* data) {
  return offset_in_block(data) == 0 ? block_around(data) : nullptr;
}

std::string address_name(const void* address) {
  const Block* block = block_around(address);
  return block == nullptr ? "no buffer" : block->name + '+' + std::to_string(offset_in_block(address));
}

void log_memory_at_start_of_pass() {
  if (space.pool_keeps_memory) call_log.add("the pool keeps its memory");
  for (Block& block : space.blocks) {
    if (!block.live) continue;
    call_log.add(fmt::format("holds {}, {} bytes of {}{}{}", block.name, block.bytes, block.kind,
                             block.registration, block.at_home ? ", paged in" : ""));
    if (block.kind == "managed") block.at_home = false;
  }
}

bool steps_have_allocated() {
  return space.steps_have_allocated;
}

void forget_memory() {
  space = {};
}

}  // namespace stand_in

cudaError_t cudaSetDevice(int device) {
  stand_in::space.device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int device, unsigned /*flags*/) {
  stand_in::space.peer_access = device == 1 && stand_in::space.device == 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int /*device*/) {
  *pool = nullptr;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* value) {
  stand_in::space.pool_keeps_memory = *static_cast<unsigned long long*>(value) == ~0ULL;
  return cudaSuccess;
}

cudaError_t cudaMalloc(char** data, std::size_t bytes) {
  const char* kind = "device";
  if (stand_in::space.device != 0) kind = stand_in::space.peer_access ? "peer" : "remote";
  *data = stand_in::allocate_block(kind, bytes, "cudaFree");
  return cudaSuccess;
}

cudaError_t cudaMallocAsync(char** data, std::size_t bytes, cudaStream_t stream) {
  *data = stand_in::allocate_block("pool", bytes, "cudaFreeAsync", stand_in::on_stream(stream));
  return cudaSuccess;
}

cudaError_t cudaMallocManaged(char** data, std::size_t bytes) {
  *data = stand_in::allocate_block("managed", bytes, "cudaFree");
  return cudaSuccess;
}

cudaError_t cudaMallocHost(char** data, std::size_t bytes) {
  return cudaHostAlloc(data, bytes, 0);
}

cudaError_t cudaHostAlloc(char** data, std::size_t bytes, unsigned flags) {
  const char* kind = "pinned";
  if (flags == cudaHostAllocMapped) kind = "mapped";
  if (flags == cudaHostAllocWriteCombined) kind = "write-combined";
  *data = stand_in::allocate_block(kind, bytes, "cudaFreeHost");
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  stand_in::free_block(data, "cudaFree");
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  stand_in::free_block(data, "cudaFreeAsync", stand_in::on_stream(stream));
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* data) {
  stand_in::free_block(data, "cudaFreeHost");
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void* data, std::size_t bytes, unsigned flags) {
  stand_in::Block* block = stand_in::block_at(data);
  if (block == nullptr || block->bytes != bytes || !block->registration.empty()) {
    stand_in::call_log.add_misuse("cudaHostRegister of " + stand_in::address_name(data));
    return cudaSuccess;
  }
  block->registration = flags == cudaHostRegisterMapped ? ", registered and mapped" : ", registered";
  stand_in::call_log.add("pin " + block->name + block->registration);
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* data) {
  stand_in::Block* block = stand_in::block_at(data);
  stand_in::call_log.add("unpin " + (block == nullptr ? "no buffer" : block->name));
  // In the steps the log shows the mistake, and an error would end the process before the log is read.
  if (block == nullptr || block->registration.empty())
    return stand_in::call_log.pass > 0 ? cudaSuccess : cudaErrorHostMemoryNotRegistered;
  block->registration.clear();
  return cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void* data, std::size_t bytes, cudaMemLocation place,
                                 unsigned /*flags*/, cudaStream_t stream) {
  const bool home = place.type == cudaMemLocationTypeHost;
  if (stand_in::Block* block = stand_in::block_at(data); block != nullptr && stand_in::call_log.pass == 0)
    block->at_home = home && bytes == block->bytes;
  stand_in::enqueue(stream, fmt::format("prefetch {} bytes at {} to {}", bytes, stand_in::address_name(data),
                                        home ? "the host" : fmt::format("GPU {}", place.id)));
  return cudaSuccess;
}
