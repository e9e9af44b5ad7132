#include "profiling/inject/python_line.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include <dlfcn.h>
#include <fmt/core.h>

#include "profiling/base/own_thread.h"

namespace copyscope {
namespace {

/// The little of Python's C interface that names a line, found in the program if it is there.
class PythonInterface {
 public:
  /// Null for a thread that runs no Python.
  void* own_thread() const { return complete_ && is_initialized_() != 0 ? own_state_() : nullptr; }
  /// Whether taking the interpreter's lock cannot mean waiting for another thread.
  bool is_free_for(void* thread) const {
    return holds_lock_() != 0 ||
           (first_thread_(interpreter_of_(thread)) == thread && next_thread_(thread) == nullptr);
  }
  int take_lock() const { return take_lock_(); }
  void give_lock(int lock) const { give_lock_(lock); }

  /// It needs the interpreter's lock.
  std::string line_of(void* thread) const {
    std::string line;
    // An exception of the program's may be on its way.
    void* type = nullptr;
    void* value = nullptr;
    void* traceback = nullptr;
    take_error_(&type, &value, &traceback);
    // Making a frame's object must not set off a collection, which would run the program's destructors here.
    const bool collected = stop_collecting_ != nullptr && stop_collecting_() != 0;
    for (void* frame = frame_of_(thread); frame != nullptr;) {
      void* code = code_of_(frame);
      const std::string file = text_of(code, "co_filename");
      const bool installed =
          file.find("-packages/") != std::string::npos || file.find("/lib/python3") != std::string::npos;
      if (line.empty() || !installed)
        line = fmt::format("{}:{} in {}", file.substr(file.rfind('/') + 1), line_number_(frame),
                           text_of(code, "co_name"));
      release_(code);
      release_(std::exchange(frame, installed ? caller_of_(frame) : nullptr));
    }
    if (collected) collect_again_();
    restore_error_(type, value, traceback);
    return line;
  }

 private:
  template <class Function>
  Function* find(const char* name, bool is_needed = true) {
    void* symbol = dlsym(RTLD_DEFAULT, name);
    complete_ = complete_ && (symbol != nullptr || !is_needed);
    return reinterpret_cast<Function*>(symbol);
  }

  std::string text_of(void* code, const char* name) const {
    void* value = attribute_(code, name);
    const char* text = value == nullptr ? nullptr : utf8_(value);
    std::string copy = text == nullptr ? "" : text;
    if (value != nullptr) release_(value);
    return copy;
  }

  bool complete_ = true;
  int (*is_initialized_)() = find<int()>("Py_IsInitialized");
  void* (*own_state_)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*holds_lock_)() = find<int()>("PyGILState_Check");
  int (*take_lock_)() = find<int()>("PyGILState_Ensure");
  void (*give_lock_)(int) = find<void(int)>("PyGILState_Release");
  void* (*interpreter_of_)(void*) = find<void*(void*)>("PyThreadState_GetInterpreter");
  void* (*first_thread_)(void*) = find<void*(void*)>("PyInterpreterState_ThreadHead");
  void* (*next_thread_)(void*) = find<void*(void*)>("PyThreadState_Next");
  void* (*frame_of_)(void*) = find<void*(void*)>("PyThreadState_GetFrame");
  void* (*caller_of_)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*code_of_)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*line_number_)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute_)(void*, const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  const char* (*utf8_)(void*) = find<const char*(void*)>("PyUnicode_AsUTF8");
  void (*take_error_)(void**, void**, void**) = find<void(void**, void**, void**)>("PyErr_Fetch");
  void (*restore_error_)(void*, void*, void*) = find<void(void*, void*, void*)>("PyErr_Restore");
  void (*release_)(void*) = find<void(void*)>("Py_DecRef");
  // Python 3.9 lacks these two, and makes no objects for its frames.
  int (*stop_collecting_)() = find<int()>("PyGC_Disable", false);
  int (*collect_again_)() = find<int()>("PyGC_Enable", false);
};

/// Reads the line of a thread that waits for the answer, for one thread at a time. It is never destroyed.
class LineReader {
 public:
  explicit LineReader(const PythonInterface& python) : python_(python) {
    const SignalsBlocked blocked;
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, serve, this) == 0) pthread_detach(thread);
  }

  std::string line_of(void* thread) {
    constexpr std::chrono::milliseconds patience(20);
    std::unique_lock lock(mutex_);
    if (is_busy_ || asker_ != nullptr) return "";
    is_busy_ = true;
    asker_ = thread;
    changed_.notify_all();
    changed_.wait_for(lock, patience, [this] { return !is_busy_; });
    asker_ = nullptr;
    return std::exchange(answer_, "");
  }

 private:
  /// An interpreter that is shutting down ends any thread that asks for its lock, by unwinding it with the
  /// program's C++ library. So nothing with a destructor may be alive here, as it would be in a std::thread.
  static void* serve(void* self) {
    for (auto& reader = *static_cast<LineReader*>(self);;) {
      reader.wait_for_asker();
      const int lock = reader.python_.take_lock();
      reader.answer();
      reader.python_.give_lock(lock);
    }
  }

  void wait_for_asker() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_busy_; });
  }

  void answer() {
    const std::scoped_lock lock(mutex_);
    if (asker_ != nullptr) answer_ = python_.line_of(asker_);
    is_busy_ = false;
    changed_.notify_all();
  }

  const PythonInterface& python_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_busy_ = false;
  void* asker_ = nullptr;  ///< Null once it has stopped waiting.
  std::string answer_;
};

}  // namespace

std::string current_python_line() {
  static const PythonInterface python;
  void* thread = python.own_thread();
  if (thread == nullptr) return "";
  if (!python.is_free_for(thread)) {
    static auto* const reader = new LineReader(python);
    return reader->line_of(thread);
  }
  const int lock = python.take_lock();
  std::string line = python.line_of(thread);
  python.give_lock(lock);
  return line;
}

}  // namespace copyscope
