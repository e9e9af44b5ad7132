#include "engine/boost/reuse.h"

#include <chrono>
#include <cstring>

#include "engine/boost/block_cache.h"
#include "engine/boost/capture.h"
#include "engine/boost/closing_words.h"
#include "engine/boost/driver.h"
#include "engine/boost/memory_limits.h"
#include "engine/boost/process.h"
#include "engine/boost/shortage.h"
#include "engine/boost/trial.h"

namespace copyscope::boosting {
namespace {

/// The driver cuts small blocks from larger ones that it already has, in a few microseconds. Clearing a block
/// takes longer than that, so only those that took longer than this to allocate are kept.
constexpr std::chrono::microseconds shortest_allocation_worth_saving(20);

enum class Side { Device, Host };

struct Caches {
  BlockCache device;
  BlockCache pinned;
  /// This is held from taking a block out of a cache until the driver has it back. So a thread that is short
  /// of memory does not try again too early. A profiler may call us from within the driver's call.
  std::recursive_mutex releasing;
};

BlockCache& cache_of(Side side) {
  return side == Side::Device ? lasting<Caches>().device : lasting<Caches>().pinned;
}

bool still_exists(const Block& block) {
  return allocation_at(block.address).id == block.id;
}

void release(Side side, const Block& block) {
  if (!still_exists(block)) return;
  const ContextPushed pushed(block.request.context);
  if (side == Side::Device) {
    driver().free_device(block.address);
  } else {
    driver().free_pinned(as_pointer(block.address));
  }
}

void note_held_if_possible(Side side, const Block& block) {
  try {
    cache_of(side).note_held(block);
  } catch (const std::bad_alloc&) {
    stand_aside("the process ran out of host memory");
  }
}

/// `by_driver(address)` is the program's own call.
template <class Allocate>
CUresult allocate(Side side, Request request, CUdeviceptr& address, const Allocate& by_driver) {
  request.context = context_for(Fix::Reuse);
  if (request.context == nullptr) return retry_when_short(by_driver);

  while (const std::optional<Block> block = cache_of(side).take(request)) {
    if (!still_exists(*block)) continue;
    note_held_if_possible(side, *block);
    address = block->address;
    ++(side == Side::Device ? tally.reused_device_blocks : tally.reused_pinned_blocks);
    return CUDA_SUCCESS;
  }

  const auto start = std::chrono::steady_clock::now();
  const CUresult result = retry_when_short(by_driver);
  if (result != CUDA_SUCCESS) return result;
  const bool is_worth_keeping =
      std::chrono::steady_clock::now() - start >= shortest_allocation_worth_saving &&
      cache_of(side).is_repeated(request);
  note_held_if_possible(side, {request, address, is_worth_keeping ? allocation_at(address).id : 0});
  return result;
}

bool clear(Side side, const Block& block) {
  if (side == Side::Host) {
    std::memset(as_pointer(block.address), 0, block.request.bytes);
    return true;
  }
  // The legacy stream would make the streams of other threads wait for each other.
  return driver().fill(block.address, 0, block.request.bytes, CU_STREAM_PER_THREAD) == CUDA_SUCCESS &&
         driver().synchronize_stream(CU_STREAM_PER_THREAD) == CUDA_SUCCESS;
}

/// Returns false if the driver must free it.
bool keep(Side side, const Block& block) {
  if (!has_one_context()) {
    // Work in another context could still be using the block, and we can wait only for this one.
    tally.why_not_reused = "the program uses several contexts";
    return false;
  }
  const Allocation allocation = allocation_at(block.address);
  if (allocation.id != block.id || allocation.has_synchronous_operations != 0) return false;
  const Bytes limit = side == Side::Device ? most_kept_device_bytes() : most_kept_pinned_bytes();
  if (!cache_of(side).has_room(block, limit)) return false;
  // Asking the driver is slow, so it is asked only when a block would add to what we have kept before.
  if (side == Side::Device && !block.was_kept_before && is_device_nearly_full()) return false;
  if (drops_wait_of_free()) return cache_of(side).keep(block, limit);
  return synchronize_unless_capturing() && clear(side, block) && cache_of(side).keep(block, limit);
}

template <class Free>
CUresult free_block(Side side, CUdeviceptr address, const Free& by_driver) {
  CUcontext context = context_for(Fix::Reuse);
  if (!has_started()) return by_driver();
  BlockCache& cache = cache_of(side);
  try {
    const std::optional<Block> block = cache.note_freed(address);
    if (!block) {
      // The driver refuses a second free of one block, but it does not know that this is the second.
      const std::optional<Block> kept = cache.kept_at(address);
      if (kept && still_exists(*kept)) return CUDA_ERROR_INVALID_VALUE;
    } else if (context == block->request.context) {
      const CaptureRulesRelaxed relaxed;
      // Freeing waits for the GPU, so stale blocks are freed only here, where the program expects to wait.
      if (std::unique_lock lock(lasting<Caches>().releasing, std::try_to_lock); lock) {
        while (const std::optional<Block> stale = cache.take_stale()) release(side, *stale);
      }
      if (block->id != 0 && keep(side, *block)) return CUDA_SUCCESS;
    }
  } catch (const std::bad_alloc&) {
    stand_aside("the process ran out of host memory");
  }
  return by_driver();
}

template <class Allocate>
CUresult allocate_on_host(const Request& request, void** pointer, const Allocate& by_driver) {
  if (pointer == nullptr) return by_driver();
  CUdeviceptr address = 0;
  const CUresult result = allocate(Side::Host, request, address, [&] {
    const CUresult answer = by_driver();
    if (answer == CUDA_SUCCESS) address = as_address(*pointer);
    return answer;
  });
  if (result == CUDA_SUCCESS) *pointer = as_pointer(address);
  return result;
}

}  // namespace

CUresult allocate_device(const Original<PFN_cuMemAlloc_v3020>& original, CUdeviceptr* address,
                         std::size_t bytes) {
  if (address == nullptr) return original(address, bytes);
  return allocate(Side::Device, {.bytes = bytes}, *address, [&] { return original(address, bytes); });
}

CUresult allocate_pinned(const Original<PFN_cuMemAllocHost_v3020>& original, void** pointer,
                         std::size_t bytes) {
  return allocate_on_host({.bytes = bytes}, pointer, [&] { return original(pointer, bytes); });
}

CUresult allocate_pinned(const Original<PFN_cuMemHostAlloc_v2020>& original, void** pointer,
                         std::size_t bytes, unsigned flags) {
  return allocate_on_host({.bytes = bytes, .pinned_flags = flags}, pointer,
                          [&] { return original(pointer, bytes, flags); });
}

CUresult free_device(const Original<PFN_cuMemFree_v3020>& original, CUdeviceptr address) {
  return free_block(Side::Device, address, [&] { return original(address); });
}

CUresult free_pinned(const Original<PFN_cuMemFreeHost_v2000>& original, void* pointer) {
  return free_block(Side::Host, as_address(pointer), [&] { return original(pointer); });
}

void note_exported(CUdeviceptr address) {
  if (!has_started()) return;
  for (const Side side : {Side::Device, Side::Host}) cache_of(side).note_shared(address);
}

Bytes kept_device_bytes(CUcontext context) {
  Bytes bytes = 0;
  for (const Block& block : cache_of(Side::Device).kept()) {
    if (block.request.context == context && still_exists(block))
      bytes += static_cast<Bytes>(block.request.bytes);
  }
  return bytes;
}

bool give_back_blocks() {
  const std::scoped_lock lock(lasting<Caches>().releasing);
  bool had_blocks = false;
  for (const Side side : {Side::Device, Side::Host}) {
    while (const std::optional<Block> block = cache_of(side).take_any_and_close()) {
      release(side, *block);
      had_blocks = true;
    }
  }
  return had_blocks;
}

}  // namespace copyscope::boosting
