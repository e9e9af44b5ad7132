// The ways in which programs reach the driver's functions.
#include <filesystem>
#include <functional>

#include <cudaTypedefs.h>
#include <dlfcn.h>

#include "tests/programs/driver/gpu.h"

namespace driver_program {
namespace {

struct Wanted {
  const char* name = nullptr;
  int version = 0;
  std::string symbol;
};

void find_each(const std::function<void*(const Wanted&)>& find) {
  const auto take = [&]<class Pointer>(Pointer& pointer, const Wanted& wanted) {
    pointer = reinterpret_cast<Pointer>(find(wanted));
    expect(pointer != nullptr);
  };
#define FIND_ONE(name, version) take(cuda.name, {#name, version, DRIVER_SYMBOL(name)});
#define FIND_TWO(name, version, suffix) \
  take(cuda.name,                       \
       {#name, version, std::string(DRIVER_SYMBOL(name)) + (has_per_thread_streams ? #suffix : "")});
  DRIVER_FUNCTIONS(FIND_ONE, FIND_TWO)
}

void find_linked() {
  const auto path =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("libdriver-program-linked.so");
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  expect(module != nullptr);
  reinterpret_cast<void (*)(Functions&, bool)>(dlsym(module, "take_linked_functions"))(
      cuda, has_per_thread_streams);
}

}  // namespace

void find_functions(const std::string& route) {
  driver_library = dlopen("libcuda.so.1", RTLD_NOW | (route == "global" ? RTLD_GLOBAL : RTLD_LOCAL));
  expect(driver_library != nullptr);
  const cuuint64_t flags =
      has_per_thread_streams ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_DEFAULT;
  void* found = nullptr;
  if (route == "linked") {
    find_linked();
  } else if (route == "dlsym" || route == "global") {
    void* where = route == "global" ? RTLD_DEFAULT : driver_library;
    find_each([&](const Wanted& wanted) { return dlsym(where, wanted.symbol.c_str()); });
  } else if (route == "proc-address") {
    const auto resolve =
        reinterpret_cast<PFN_cuGetProcAddress_v11030>(dlsym(driver_library, "cuGetProcAddress"));
    find_each([&](const Wanted& wanted) {
      // The per-thread forms came with CUDA 7.
      check(resolve(wanted.name, &found, std::max(wanted.version, 7000), flags));
      return found;
    });
  } else {
    expect(route == "runtime");
    auto resolve =
        reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(driver_library, "cuGetProcAddress_v2"));
    check(resolve("cuGetProcAddress", &found, 12000, CU_GET_PROC_ADDRESS_DEFAULT, nullptr));
    resolve = reinterpret_cast<PFN_cuGetProcAddress_v12000>(found);
    find_each([&](const Wanted& wanted) {
      check(resolve(wanted.name, &found, 12040, flags, nullptr));
      return found;
    });
  }
}

}  // namespace driver_program
