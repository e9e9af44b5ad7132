#include "engine/boost/lookup.h"

#include <algorithm>
#include <array>
#include <string_view>

#include <dlfcn.h>

#include "engine/boost/loader.h"
#include "engine/boost/process.h"

namespace copyscope::boosting {
namespace {

/// A call of one of these that we did not see could make a fix unsafe.
constexpr std::array<std::string_view, 4> must_be_seen{"cuStreamBeginCapture", "cuStreamBeginCaptureToGraph",
                                                       "cuIpcGetMemHandle", "cuMemGetHandleForAddressRange"};

const EntryPoint* entry_point_exported_as(std::string_view symbol) {
  if (!symbol.starts_with("cu")) return nullptr;
  for (const EntryPoint& entry : entry_points()) {
    if (symbol == entry.hook->symbol) return &entry;
  }
  return nullptr;
}

void* dlsym_in_library(void* library, const char* symbol) {
  const EntryPoint& entry = *entry_point_exported_as(symbol);
  // Our own lookups come first, so that dlerror tells of the program's.
  const void* drivers = entry.hook->leads_to_driver() ? entry.hook->target() : nullptr;
  void* found = next_dlsym()(library, symbol);
  if (found != nullptr && found == drivers) return entry.address();
  // The handle of the main program finds our entry point even if there is nothing behind it.
  if (found == entry.address() && entry.hook->target() == nullptr) {
    next_dlsym()(RTLD_NEXT, symbol);  // This fails, and leaves the message for dlerror.
    return nullptr;
  }
  return found;
}

/// `resolve(version, flags)` is what the real cuGetProcAddress answers for this name.
template <class Resolve>
void* replacement_for(std::string_view name, void* found, const Resolve& resolve) {
  // A legacy function is listed before its per-thread twin, so it wins if the driver has only the one.
  for (const EntryPoint& entry : entry_points()) {
    const Hook& hook = *entry.hook;
    if (name != hook.name || hook.target() == nullptr) continue;
    if (!hook.leads_to_driver()) return found;
    const cuuint64_t flags = hook.is_per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                                : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    // The driver does not promise that cuGetProcAddress returns the address that it exports.
    if (found == hook.target() || found == resolve(hook.version, flags)) return entry.address();
  }
  if (std::ranges::count(must_be_seen, name) > 0)
    stand_aside("the program uses a version of a driver function that boost does not know");
  return found;
}

}  // namespace

CUresult get_proc_address(const Original<PFN_cuGetProcAddress_v11030>& original, const char* name,
                          void** function, int version, cuuint64_t flags) {
  const CUresult result = original(name, function, version, flags);
  if (result != CUDA_SUCCESS || name == nullptr || function == nullptr || *function == nullptr) return result;
  *function = replacement_for(name, *function, [&](int known_version, cuuint64_t known_flags) {
    void* known = nullptr;
    return original(name, &known, known_version, known_flags) == CUDA_SUCCESS ? known : nullptr;
  });
  return result;
}

CUresult get_proc_address(const Original<PFN_cuGetProcAddress_v12000>& original, const char* name,
                          void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  const CUresult result = original(name, function, version, flags, status);
  if (result != CUDA_SUCCESS || name == nullptr || function == nullptr || *function == nullptr) return result;
  *function = replacement_for(name, *function, [&](int known_version, cuuint64_t known_flags) {
    void* known = nullptr;
    return original(name, &known, known_version, known_flags, nullptr) == CUDA_SUCCESS ? known : nullptr;
  });
  return result;
}

/// Chooses the function that answers a call of dlsym.
extern "C" [[gnu::used, gnu::visibility("hidden")]] Dlsym copyscope_choose_dlsym(void* library,
                                                                                 const char* symbol) {
  const EntryPoint* entry = symbol == nullptr ? nullptr : entry_point_exported_as(symbol);
  if (entry == nullptr || library == RTLD_NEXT) return next_dlsym();
  // A program that looks for the driver in this way must not find us in its place.
  if (library == RTLD_DEFAULT && entry->hook->target() != nullptr) return next_dlsym();
  return dlsym_in_library;
}

}  // namespace copyscope::boosting

// What RTLD_NEXT and RTLD_DEFAULT mean depends on the caller, which glibc knows by the return address. So our
// dlsym must jump to the real one, and not call it. GCC promises such a jump only in assembly.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call copyscope_choose_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
#elif defined(__aarch64__)
// "hint 34" marks a target of indirect calls, and x16 is a register through which one may jump to another.
asm(R"(
  .pushsection .text
  .balign 4
  .globl dlsym
  .type dlsym, %function
dlsym:
  .cfi_startproc
  hint 34
  stp x29, x30, [sp, -32]!
  .cfi_adjust_cfa_offset 32
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  mov x29, sp
  stp x0, x1, [sp, 16]
  bl copyscope_choose_dlsym
  mov x16, x0
  ldp x0, x1, [sp, 16]
  ldp x29, x30, [sp], 32
  .cfi_adjust_cfa_offset -32
  .cfi_restore x29
  .cfi_restore x30
  br x16
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
#else
#error "The boost library is written for x86-64 and arm64."
#endif
