#include "profiling/inject/stacks.h"

#include <array>
#include <filesystem>
#include <span>
#include <utility>

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <xxhash.h>

namespace copyscope {
namespace {

/// The little of Python's C interface that names a line, found in the program if it is there.
class PythonInterface {
 public:
  /// The innermost line that is not in an installed package. Empty for a thread that runs no Python.
  std::string current_line() const {
    if (!complete_ || is_initialized_() == 0 || own_state_() == nullptr) return "";
    const int lock = take_lock_();
    std::string line;
    void* frame = current_frame_();
    if (frame != nullptr) hold_(frame);
    while (frame != nullptr) {
      void* code = code_of_(frame);
      const std::string file = text_of(code, "co_filename");
      const bool installed =
          file.find("-packages/") != std::string::npos || file.find("/lib/python3") != std::string::npos;
      if (line.empty() || !installed)
        line = fmt::format("{}:{} in {}", file.substr(file.rfind('/') + 1), line_of_(frame),
                           text_of(code, "co_name"));
      release_(code);
      release_(std::exchange(frame, installed ? caller_of_(frame) : nullptr));
    }
    give_lock_(lock);
    return line;
  }

 private:
  template <class Function>
  Function* find(const char* name) {
    void* symbol = dlsym(RTLD_DEFAULT, name);
    complete_ = complete_ && symbol != nullptr;
    return reinterpret_cast<Function*>(symbol);
  }

  std::string text_of(void* code, const char* name) const {
    void* value = attribute_(code, name);
    const char* text = value == nullptr ? nullptr : utf8_(value);
    std::string copy = text == nullptr ? "" : text;
    if (text == nullptr) clear_error_();
    if (value != nullptr) release_(value);
    return copy;
  }

  bool complete_ = true;
  int (*is_initialized_)() = find<int()>("Py_IsInitialized");
  void* (*own_state_)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*take_lock_)() = find<int()>("PyGILState_Ensure");
  void (*give_lock_)(int) = find<void(int)>("PyGILState_Release");
  void* (*current_frame_)() = find<void*()>("PyEval_GetFrame");
  void* (*caller_of_)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*code_of_)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*line_of_)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute_)(void*, const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  const char* (*utf8_)(void*) = find<const char*(void*)>("PyUnicode_AsUTF8");
  void (*clear_error_)() = find<void()>("PyErr_Clear");
  void (*hold_)(void*) = find<void(void*)>("Py_IncRef");
  void (*release_)(void*) = find<void(void*)>("Py_DecRef");
};

std::string describe_stack(std::span<void* const> frames) {
  std::string text;
  for (const void* frame : frames) {
    Dl_info ignored{};
    link_map* module = nullptr;
    if (dladdr1(frame, &ignored, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) continue;
    std::error_code no_path;
    const std::string path =
        std::filesystem::canonical(*module->l_name == '\0' ? "/proc/self/exe" : module->l_name, no_path);
    // A return address is just past its call.
    text += fmt::format("\n{:x} {}", reinterpret_cast<std::uintptr_t>(frame) - module->l_addr - 1, path);
  }
  return text;
}

}  // namespace

StackTaker::StackTaker(SpoolWriter& spool) : spool_(spool) {
  // Its first use loads a library, which is better done here than inside a CUDA call.
  std::array<void*, 1> frame{};
  backtrace(frame.data(), frame.size());
}

std::uint32_t StackTaker::take(bool may_wait, bool of_runtime) {
  constexpr std::size_t most_known = 1 << 16;
  static const PythonInterface python;
  if (const std::string line = may_wait ? python.current_line() : ""; !line.empty()) return spool_.name(line);
  std::array<void*, 40> frames{};
  const std::span taken(frames.data(), backtrace(frames.data(), frames.size()));
  const std::uint64_t hash = XXH3_64bits(std::as_bytes(taken).data(), taken.size_bytes());
  if (const std::scoped_lock lock(mutex_); known_.contains(hash)) return known_[hash];
  const std::uint32_t name = spool_.name((of_runtime ? "\nruntime" : "") + describe_stack(taken));
  const std::scoped_lock lock(mutex_);
  if (known_.size() >= most_known) known_.clear();
  return known_[hash] = name;
}

}  // namespace copyscope
