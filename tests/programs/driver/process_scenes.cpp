#include <csignal>
#include <thread>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/driver/scenes.h"

namespace driver_program {
namespace {

constexpr std::size_t work_bytes = 3 * mebibyte;

/// Makes three uploads and three downloads of 3 MiB, each pair with a block of its own.
void some_work() {
  for (int round = 0; round < 3; ++round) {
    const CUdeviceptr device = device_memory(work_bytes);
    const Data sent = data(work_bytes, round);
    check(cuda.cuMemcpyHtoD(device, sent.data(), work_bytes));
    expect(read(device, work_bytes) == sent);
    check(cuda.cuMemFree(device));
  }
}

void in_child(void (*action)()) {
  const pid_t child = fork();
  if (child == 0) {
    action();
    std::exit(0);
  }
  int status = 0;
  expect(waitpid(child, &status, 0) == child && status == 0);
}

}  // namespace

// A captured upload reads its source when the graph runs. A free during a relaxed capture does not spoil it.
void capture() {
  CUcontext context = use_gpu();
  some_work();
  CUstream stream = make_stream();
  const CUdeviceptr device = device_memory(work_bytes + 4);
  for (const CUstreamCaptureMode mode : {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED}) {
    Data host(work_bytes);
    const CUdeviceptr scratch = device_memory(work_bytes);
    check(cuda.cuStreamBeginCapture(stream, mode));
    check(cuda.cuMemcpyHtoDAsync(device, host.data(), work_bytes, stream));
    if (mode == CU_STREAM_CAPTURE_MODE_RELAXED) {
      std::thread([&] {
        check(cuda.cuCtxSetCurrent(context));
        check(cuda.cuMemFree(scratch));
        some_work();
      }).join();
    }
    CUgraph graph = nullptr;
    CUgraphExec runnable = nullptr;
    check(cuda.cuStreamEndCapture(stream, &graph));
    check(cuda.cuGraphInstantiateWithFlags(&runnable, graph, 0));
    fill(host.data(), work_bytes, mode);
    check(cuda.cuGraphLaunch(runnable, stream));
    check(cuda.cuStreamSynchronize(stream));
    expect(read(device, work_bytes) == host);
  }
  // A capture that is refused is not one.
  expect(cuda.cuStreamBeginCapture(CU_STREAM_LEGACY, CU_STREAM_CAPTURE_MODE_GLOBAL) != CUDA_SUCCESS);
  some_work();
}

// A child that is forked before cuInit may use CUDA, and one that is forked after it may not.
void forks() {
  in_child([] {
    use_gpu();
    some_work();
  });
  use_gpu();
  some_work();
  in_child([] {
    CUdeviceptr address = 0;
    expect(cuda.cuMemAlloc(&address, work_bytes) == CUDA_ERROR_NOT_INITIALIZED);
    expect(cuda.cuMemcpyHtoD(1, Data(work_bytes).data(), work_bytes) == CUDA_ERROR_NOT_INITIALIZED);
  });
  some_work();

  // A signal that this thread blocks must wait for it, and not end the process on some other thread.
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  kill(getpid(), SIGUSR1);
  some_work();
  expect(sigwaitinfo(&signals, nullptr) == SIGUSR1);
}

void no_context() {
  CUdeviceptr address = 0;
  expect(cuda.cuMemAlloc(&address, work_bytes) == CUDA_ERROR_NOT_INITIALIZED);
  use_gpu();
  some_work();
  const CUdeviceptr device = device_memory(work_bytes);
  check(cuda.cuMemFree(device_memory(work_bytes)));
  std::thread([&] {
    expect(cuda.cuMemAlloc(&address, work_bytes) == CUDA_ERROR_INVALID_CONTEXT);
    expect(cuda.cuMemAllocAsync(&address, work_bytes, nullptr) == CUDA_ERROR_INVALID_CONTEXT);
    expect(cuda.cuMemcpyHtoD(device, Data(work_bytes).data(), work_bytes) == CUDA_ERROR_INVALID_CONTEXT);
    expect(cuda.cuMemFree(device) == CUDA_ERROR_INVALID_CONTEXT);
  }).join();
  check(cuda.cuMemFree(device));
  some_work();
}

// It starts with no driver loaded.
void lookups() {
  for (void* where : {RTLD_DEFAULT, dlopen(nullptr, RTLD_NOW), dlopen("libm.so.6", RTLD_NOW)}) {
    expect(dlsym(where, "cuMemAlloc_v2") == nullptr && dlerror() != nullptr);
    expect(dlsym(where, "getpid") != nullptr && dlerror() == nullptr);
  }
  // After the main program comes whatever is preloaded. A dlsym that lost its caller would skip itself.
  expect(dlsym(RTLD_NEXT, "dlsym") == dlsym(RTLD_DEFAULT, "dlsym"));

  find_functions("dlsym");
  expect(dlerror() == nullptr);
  for (const char* absent : {"cuMemAlloc_v", "cuMemAlloc_v22", "cuArrayCreate_v2"})
    expect(dlsym(driver_library, absent) == nullptr && dlerror() != nullptr);
  void* found = driver_library;
  check(cuda.cuGetProcAddress("cuArrayCreate", &found, 12000, CU_GET_PROC_ADDRESS_DEFAULT, nullptr));
  expect(found == nullptr && dlerror() == nullptr);
}

// It asks for the function that STAND_IN_NEWER names, in a version that nobody knows yet.
void newer_version() {
  void* found = nullptr;
  check(cuda.cuGetProcAddress(std::getenv("STAND_IN_NEWER"), &found, 99000, CU_GET_PROC_ADDRESS_DEFAULT,
                              nullptr));
  expect(reinterpret_cast<CUresult (*)()>(found)() == CUDA_ERROR_UNKNOWN);
  use_gpu();
  some_work();
}

// It closes stderr, and its file "results" then gets that number.
void reopened_stderr() {
  use_gpu();
  some_work();
  close(STDERR_FILENO);
  expect(open("results", O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR) == STDERR_FILENO);
}

}  // namespace driver_program
