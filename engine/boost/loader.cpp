#include "engine/boost/loader.h"

#include <atomic>

#include <dlfcn.h>

namespace copyscope::boosting {
namespace {

// Since glibc 2.34 dlsym has a second version, but every glibc still has the architecture's first one.
#if defined(__x86_64__)
constexpr const char* first_glibc_version = "GLIBC_2.2.5";
#elif defined(__aarch64__)
constexpr const char* first_glibc_version = "GLIBC_2.17";
#endif

/// Two threads may both look it up, and find the same. A lock could deadlock with the dynamic loader's own.
template <class Pointer, class Find>
Pointer remembered(std::atomic<Pointer>& known, const Find& find) {
  if (known == nullptr) known = reinterpret_cast<Pointer>(find());
  return known;
}

Dlsym glibc_dlsym() {
  static std::atomic<Dlsym> known = nullptr;
  return remembered(known, [] { return dlvsym(RTLD_NEXT, "dlsym", first_glibc_version); });
}

/// A lookup of ours that fails must not leave a message for the program's next call of dlerror.
void* without_error(void* found) {
  if (found == nullptr) dlerror();
  return found;
}

}  // namespace

Dlsym next_dlsym() {
  static std::atomic<Dlsym> known = nullptr;
  return remembered(known, [] { return glibc_dlsym()(RTLD_NEXT, "dlsym"); });
}

void* next_symbol(const char* symbol) {
  return without_error(glibc_dlsym()(RTLD_NEXT, symbol));
}

void* driver_symbol(const char* symbol) {
  // The handle is never closed, so the addresses stay valid even if the program closes its own.
  static std::atomic<void*> known = nullptr;
  void* library =
      remembered(known, [] { return without_error(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)); });
  return library == nullptr ? nullptr : without_error(glibc_dlsym()(library, symbol));
}

}  // namespace copyscope::boosting
