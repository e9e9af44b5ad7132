#include <array>
#include <cstring>

#include "tests/programs/driver/scenes.h"

namespace driver_program {
namespace {

/// Copies of this size are never staged, so the library allocates nothing for itself.
constexpr std::size_t block_bytes = mebibyte;

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cuda.cuMemGetInfo(&free, &total));
  return free;
}

/// After this, the library holds a device block, a pinned block and the pool's memory of this size.
void allocate_and_free_twice(std::size_t bytes) {
  for (int round = 0; round < 2; ++round) {
    check(cuda.cuMemFree(device_memory(bytes)));
    check(cuda.cuMemFreeHost(pinned_memory(bytes)));
    CUdeviceptr pooled = 0;
    check(cuda.cuMemAllocAsync(&pooled, bytes, nullptr));
    check(cuda.cuMemFreeAsync(pooled, nullptr));
    check(cuda.cuStreamSynchronize(nullptr));
  }
}

}  // namespace

// It makes ten allocations of each of four kinds. It expects new memory to be zero, which CUDA does not
// promise.
void allocation_loop() {
  use_gpu();
  CUstream stream = make_stream();
  for (int round = 0; round < 10; ++round) {
    const CUdeviceptr device = device_memory(block_bytes);
    if (round % 2 == 0) expect(read(device, block_bytes) == Data(block_bytes));
    // Nothing orders this stream after the clearing of a reused block, so that must be over.
    check(cuda.cuMemsetD8Async(device, 1, block_bytes, stream));
    check(cuda.cuStreamSynchronize(stream));
    expect(read(device, block_bytes) == Data(block_bytes, 1));

    void* with_flags = nullptr;
    check(cuda.cuMemHostAlloc(&with_flags, block_bytes, CU_MEMHOSTALLOC_PORTABLE));
    for (void* pinned : {pinned_memory(block_bytes), with_flags}) {
      expect(std::memcmp(pinned, Data(block_bytes).data(), block_bytes) == 0);
      fill(pinned, block_bytes, round);
      check(cuda.cuMemFreeHost(pinned));
    }

    CUdeviceptr pooled = 0;
    check(cuda.cuMemAllocAsync(&pooled, block_bytes, nullptr));
    check(cuda.cuMemFreeAsync(pooled, nullptr));
    check(cuda.cuStreamSynchronize(nullptr));
    check(cuda.cuMemFree(device));
  }
}

// It uses a free as its only sync. Then it makes the mistakes that the driver refuses.
void free_waits() {
  use_gpu();
  CUstream stream = make_stream();
  void* result = pinned_memory(block_bytes);
  CUdeviceptr device = 0;
  void* pinned = nullptr;
  for (std::uint8_t round = 1; round <= 6; ++round) {
    device = device_memory(block_bytes);
    pinned = pinned_memory(2 * block_bytes);
    check(cuda.cuMemsetD8Async(device, round, block_bytes, stream));
    check(cuda.cuMemcpyDtoHAsync(result, device, block_bytes, stream));
    check(round % 2 == 0 ? cuda.cuMemFree(device) : cuda.cuMemFreeHost(pinned));
    expect(std::memcmp(result, Data(block_bytes, round).data(), block_bytes) == 0);
    check(round % 2 == 0 ? cuda.cuMemFreeHost(pinned) : cuda.cuMemFree(device));
  }
  expect(cuda.cuMemFree(device) == CUDA_ERROR_INVALID_VALUE);
  expect(cuda.cuMemFreeHost(pinned) == CUDA_ERROR_INVALID_VALUE);
  expect(cuda.cuMemFree(address_of(result)) == CUDA_ERROR_INVALID_VALUE);
  expect(cuda.cuMemAlloc(nullptr, block_bytes) == CUDA_ERROR_INVALID_VALUE);
  expect(cuda.cuMemAllocHost(nullptr, block_bytes) == CUDA_ERROR_INVALID_VALUE);
  check(cuda.cuMemFree(0));
}

// Each of its eight blocks is shared with another process, or marked as it would be for a network card.
void shared_blocks() {
  use_gpu();
  for (int round = 0; round < 8; ++round) {
    const CUdeviceptr device = device_memory(block_bytes);
    CUipcMemHandle handle{};
    const unsigned on = 1;
    check(round % 2 == 0 ? cuda.cuIpcGetMemHandle(&handle, device + 256)
                         : cuda.cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, device));
    check(cuda.cuMemFree(device));
  }
}

// The library does not see cuMemFreeAsync, and a managed block then gets the freed block's address.
void unseen_free() {
  use_gpu();
  check(cuda.cuMemFree(device_memory(block_bytes)));
  const CUdeviceptr device = device_memory(block_bytes);
  check(cuda.cuMemFreeAsync(device, nullptr));
  check(cuda.cuStreamSynchronize(nullptr));
  CUdeviceptr managed = 0;
  check(cuda.cuMemAllocManaged(&managed, block_bytes, CU_MEM_ATTACH_GLOBAL));
  expect(managed == device);
  check(cuda.cuMemFree(managed));
}

// The second GPU is still reading a pinned block when the first one's thread frees it.
void two_contexts() {
  CUcontext second = use_gpu(1);
  const CUdeviceptr device = device_memory(3 * block_bytes);
  CUcontext first = use_gpu(0);
  for (int round = 0; round < 4; ++round) {
    void* pinned = pinned_memory(3 * block_bytes);
    fill(pinned, 3 * block_bytes, round);
    check(cuda.cuCtxSetCurrent(second));
    check(cuda.cuMemcpyHtoDAsync(device, pinned, 3 * block_bytes, nullptr));
    check(cuda.cuCtxSetCurrent(first));
    check(cuda.cuMemFreeHost(pinned));
    expect(read(device_memory(3 * block_bytes), 3 * block_bytes) == Data(3 * block_bytes));
    check(cuda.cuCtxSetCurrent(second));
    expect(read(device, 3 * block_bytes) == data(3 * block_bytes, round));
    check(cuda.cuCtxSetCurrent(first));
  }
}

// It never holds more than one block, of about 1 MiB, but it has forty sizes.
void many_blocks() {
  use_gpu();
  for (int round = 0; round < 3; ++round) {
    for (std::size_t size = 0; size < 40; ++size) check(cuda.cuMemFree(device_memory(block_bytes - size)));
  }
}

// It asks for all the memory that there is, with the call that SHORT_OF names.
void short_of_memory() {
  use_gpu();
  const std::size_t all = free_bytes();
  const CUdeviceptr device = device_memory(3 * block_bytes);
  read(device, 3 * block_bytes);
  check(cuda.cuMemFree(device));
  allocate_and_free_twice(block_bytes);
  expect(free_bytes() == all);

  const std::string call = std::getenv("SHORT_OF");
  CUdeviceptr address = 0;
  if (call == "device") device_memory(all);
  if (call == "pinned") pinned_memory(all);
  if (call == "managed") check(cuda.cuMemAllocManaged(&address, all, CU_MEM_ATTACH_GLOBAL));
  if (call == "pool") check(cuda.cuMemAllocAsync(&address, all, nullptr));
  if (call == "launch") {
    address = device_memory(all - 2 * block_bytes);
    mix(address, address, 4, nullptr);
  }
  if (call == "capture") {
    CUstream stream = make_stream();
    CUgraph graph = nullptr;
    address = device_memory(all - 2 * block_bytes);
    check(cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    mix(address, address, 4, stream);
    check(cuda.cuStreamEndCapture(stream, &graph));
  }
  expect(cuda.cuMemAlloc(&address, all + 1) == CUDA_ERROR_OUT_OF_MEMORY);
}

// It fills most of the GPU, and then allocates four blocks from the GPU and four from the pool.
void nearly_full() {
  use_gpu();
  device_memory(free_bytes() / 10 * 9);
  allocate_and_free_twice(block_bytes);
  allocate_and_free_twice(block_bytes);
}

// It reads the pool's threshold, and sets it to 0, after two of its four allocations from the pool.
void own_threshold() {
  use_gpu();
  allocate_and_free_twice(block_bytes);
  CUmemoryPool pool = nullptr;
  cuuint64_t threshold = 1;
  check(cuda.cuDeviceGetDefaultMemPool(&pool, 0));
  check(cuda.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  expect(threshold == 0);
  check(cuda.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  check(cuda.cuCtxSynchronize());
  allocate_and_free_twice(block_bytes);

  threshold = 12345;
  check(cuda.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  check(cuda.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  expect(threshold == 12345);
}

// It sets the pool's threshold to 0 before its two allocations from the pool.
void threshold_first() {
  use_gpu();
  CUmemoryPool pool = nullptr;
  cuuint64_t threshold = 0;
  check(cuda.cuDeviceGetDefaultMemPool(&pool, 0));
  check(cuda.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  allocate_and_free_twice(block_bytes);
}

// Each of its six iterations launches one kernel, downloads its scratch block in one of two streams, and
// relies on the wait in that block's free. It does not check its own bytes. FIRST_VALUE changes them.
void scratch_loop() {
  use_gpu();
  const std::array streams{make_stream(), make_stream()};
  const char* first = std::getenv("FIRST_VALUE");
  std::vector<void*> results(6);
  for (void*& result : results) result = pinned_memory(block_bytes);
  for (std::size_t round = 0; round < results.size(); ++round) {
    CUstream stream = streams.at(round % 2);
    const CUdeviceptr scratch = device_memory(block_bytes);
    check(cuda.cuMemsetD8Async(scratch, round + (first == nullptr ? 1 : std::stoi(first)), block_bytes,
                               stream));
    mix(scratch, scratch, block_bytes, stream);
    check(cuda.cuMemcpyDtoHAsync(results[round], scratch, block_bytes, stream));
    check(cuda.cuMemFree(scratch));
  }
  check(cuda.cuCtxSynchronize());
}

// A reset takes away all that the library holds, and new blocks then get the same addresses.
void reset() {
  for (int life = 0; life < 3; ++life) {
    use_gpu();
    CUdeviceptr managed = 0;
    check(cuda.cuMemAllocManaged(&managed, 3 * block_bytes, CU_MEM_ATTACH_GLOBAL));
    check(cuda.cuMemsetD8Async(managed, 9, 3 * block_bytes, nullptr));
    for (int round = 0; round < 3; ++round) {
      const CUdeviceptr device = device_memory(3 * block_bytes);
      const Data sent = data(3 * block_bytes, round);
      check(cuda.cuMemcpyHtoD(device, sent.data(), sent.size()));
      expect(read(device, sent.size()) == sent);
      check(cuda.cuMemFree(device));
    }
    expect(read(managed, block_bytes) == Data(block_bytes, 9));
    check(cuda.cuDevicePrimaryCtxReset(0));
  }
  CUdeviceptr address = 0;
  use_gpu();
  // Another process may free memory meanwhile, so this asks for far more than any GPU has.
  expect(cuda.cuMemAlloc(&address, std::size_t{1} << 42) == CUDA_ERROR_OUT_OF_MEMORY);
}

}  // namespace driver_program
