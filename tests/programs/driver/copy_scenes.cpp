#include <atomic>
#include <cstring>
#include <thread>
#include <utility>

#include <dlfcn.h>

#include "tests/programs/driver/scenes.h"

namespace driver_program {
namespace {

constexpr std::size_t copy_bytes = 3 * mebibyte;

/// Holds up a stream until the host opens it.
class Gate {
 public:
  explicit Gate(CUstream stream) {
    *flag_ = 0;
    check(cuda.cuStreamWaitValue32(stream, address_of(flag_), 1, CU_STREAM_WAIT_VALUE_GEQ));
  }
  void open() { std::atomic_ref<std::uint32_t>(*flag_).store(1); }

 private:
  std::uint32_t* flag_ = static_cast<std::uint32_t*>(pinned_memory(sizeof(std::uint32_t)));
};

void expect_round_trip(CUdeviceptr device, std::size_t bytes, std::uint64_t seed) {
  const Data sent = data(bytes, seed);
  check(cuda.cuMemcpyHtoD(device, sent.data(), bytes));
  expect(read(device, bytes) == sent);
}

}  // namespace

// It makes four uploads and four downloads of 3 MiB.
void every_copy() {
  use_gpu();
  const CUdeviceptr device = device_memory(copy_bytes);
  expect_round_trip(device, copy_bytes, 0);
  for (int way = 1; way <= 3; ++way) {
    const Data sent = data(copy_bytes, way);
    Data got(copy_bytes);
    if (way == 1) {
      check(cuda.cuMemcpy(device, address_of(sent.data()), copy_bytes));
      check(cuda.cuMemcpy(address_of(got.data()), device, copy_bytes));
    } else if (way == 2) {
      check(cuda.cuMemcpyHtoDAsync(device, sent.data(), copy_bytes, nullptr));
      check(cuda.cuMemcpyDtoHAsync(got.data(), device, copy_bytes, nullptr));
    } else {
      check(cuda.cuMemcpyAsync(device, address_of(sent.data()), copy_bytes, nullptr));
      check(cuda.cuMemcpyAsync(address_of(got.data()), device, copy_bytes, nullptr));
    }
    check(cuda.cuStreamSynchronize(nullptr));
    expect(got == sent);
  }
}

// Copies in the legacy stream come after the work in a blocking stream, also where that work writes the
// source.
void implicit_order() {
  use_gpu();
  CUstream blocking = make_stream(CU_STREAM_DEFAULT);
  const CUdeviceptr device = device_memory(copy_bytes);
  for (std::uint8_t round = 1; round <= 4; ++round) {
    Data host(copy_bytes);
    check(cuda.cuLaunchHostFunc(blocking, [](void* bytes) { fill(bytes, copy_bytes, 7); }, host.data()));
    check(cuda.cuMemcpyHtoD(device, host.data(), copy_bytes));
    expect(read(device, copy_bytes) == data(copy_bytes, 7));
    check(cuda.cuMemsetD8Async(device, round, copy_bytes, blocking));
    expect(read(device, copy_bytes) == Data(copy_bytes, round));
  }
}

// With per-thread streams, a copy does not wait for a blocking stream. One in a non-blocking stream does not
// wait for the legacy stream either.
void own_stream() {
  use_gpu();
  const CUdeviceptr device = device_memory(copy_bytes);
  CUstream independent = make_stream();
  Gate gate(make_stream(CU_STREAM_DEFAULT));
  expect_round_trip(device, copy_bytes, 1);
  const Data sent = data(copy_bytes, 2);
  check(cuda.cuMemcpyHtoDAsync(device, sent.data(), copy_bytes, nullptr));
  expect(read(device, copy_bytes) == sent);

  Gate legacy_gate(CU_STREAM_LEGACY);
  Data got(copy_bytes);
  check(cuda.cuMemcpyDtoHAsync(got.data(), device, copy_bytes, independent));
  check(cuda.cuStreamSynchronize(independent));
  expect(got == sent);
  gate.open();
  legacy_gate.open();
}

// It relies on a driver that returns from an asynchronous upload while the stream is held up.
void held_stream() {
  use_gpu();
  CUstream stream = make_stream();
  const CUdeviceptr device = device_memory(copy_bytes);
  for (int round = 0; round < 6; ++round) {
    const Data sent = data(copy_bytes, round);
    Gate gate(stream);
    check(cuda.cuMemcpyHtoDAsync(device, sent.data(), copy_bytes, stream));
    gate.open();
    check(cuda.cuStreamSynchronize(stream));
    expect(read(device, copy_bytes) == sent);
  }
}

// Each of its twelve asynchronous uploads follows a fill of the same buffer.
void busy_stream() {
  use_gpu();
  CUstream stream = make_stream();
  const CUdeviceptr device = device_memory(copy_bytes);
  for (int round = 0; round < 12; ++round) {
    const Data sent = data(copy_bytes, round);
    check(cuda.cuMemsetD8Async(device, 1, copy_bytes, stream));
    check(cuda.cuMemcpyHtoDAsync(device, sent.data(), copy_bytes, stream));
    check(cuda.cuStreamSynchronize(stream));
    expect(read(device, copy_bytes) == sent);
  }
}

// One thread's copy waits for a stream that is opened only after another thread's copy has ended.
void two_threads() {
  CUcontext context = use_gpu();
  const CUdeviceptr first = device_memory(copy_bytes);
  const CUdeviceptr second = device_memory(copy_bytes);
  std::atomic<Gate*> gate = nullptr;
  std::thread held([&] {
    check(cuda.cuCtxSetCurrent(context));
    Gate own(CU_STREAM_PER_THREAD);
    gate = &own;
    expect_round_trip(first, copy_bytes, 1);
  });
  const auto has_blocked = reinterpret_cast<bool (*)()>(dlsym(driver_library, "stand_in_has_blocked"));
  while (!has_blocked()) std::this_thread::yield();
  expect_round_trip(second, copy_bytes, 2);
  gate.load()->open();
  held.join();
}

// These are large enough to be tried in slices. In the second, a slice would start in memory that is
// registered.
void large_copies() {
  use_gpu();
  constexpr std::size_t bytes = 130 * mebibyte + 12345;
  const CUdeviceptr device = device_memory(bytes);
  Data host = data(bytes, 1);
  check(cuda.cuMemcpyHtoD(device, host.data(), bytes));
  const Data sent = std::exchange(host, Data(bytes));
  check(cuda.cuMemHostRegister(&host[31 * mebibyte], 2 * mebibyte, 0));
  check(cuda.cuMemcpyDtoH(host.data(), device, bytes));
  expect(host == sent);
}

// None of these is for staging.
void odd_copies() {
  use_gpu();
  const CUdeviceptr device = device_memory(copy_bytes);
  const Data host = data(2 * copy_bytes, 1);
  expect(cuda.cuMemcpyHtoD(device + 1, host.data(), copy_bytes) == CUDA_ERROR_INVALID_VALUE);
  expect(cuda.cuMemcpyHtoD(device, nullptr, copy_bytes) == CUDA_ERROR_INVALID_VALUE);
  expect(read(device, mebibyte) == Data(mebibyte));

  void* pinned = pinned_memory(copy_bytes);
  check(cuda.cuMemcpy(address_of(pinned), address_of(host.data()), copy_bytes));
  check(cuda.cuMemcpyHtoD(device, pinned, copy_bytes));
  CUdeviceptr managed = 0;
  check(cuda.cuMemAllocManaged(&managed, copy_bytes, CU_MEM_ATTACH_GLOBAL));
  check(cuda.cuMemcpy(managed, device, copy_bytes));
  expect(read(managed, copy_bytes) == data(copy_bytes, 1));
  use_gpu(1);
  expect(read(device, copy_bytes) == data(copy_bytes, 1));
}

}  // namespace driver_program
