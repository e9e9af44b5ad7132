#include "profiling/cupti/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "profiling/base/error.h"

namespace copyscope {
namespace {

CuptiLibrary load_cupti() {
  const std::string soname = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  void* handle = dlopen(soname.c_str(), RTLD_NOW | RTLD_NODELETE);
  if (handle == nullptr) {
    throw run_failed(fmt::format(
        "CUPTI could not be loaded ({}). It comes with the CUDA Toolkit; add its folder to LD_LIBRARY_PATH.",
        dlerror()));
  }
  const auto find = [&]<class Function>(Function& function, const char* name) {
    void* found = dlsym(handle, name);
    if (found != nullptr) function = reinterpret_cast<Function>(found);
  };
  const auto resolve = [&](auto& function, const char* name) {
    find(function, name);
    if (function == nullptr)
      throw run_failed(fmt::format("{} lacks {}. Update the CUDA Toolkit.", soname, name));
  };
  CuptiLibrary library;
  resolve(library.result_string, "cuptiGetResultString");
  resolve(library.subscribe, "cuptiSubscribe");
  resolve(library.set_thread_id_type, "cuptiSetThreadIdType");
  resolve(library.register_callbacks, "cuptiActivityRegisterCallbacks");
  resolve(library.set_attribute, "cuptiActivitySetAttribute");
  resolve(library.enable, "cuptiActivityEnable");
  resolve(library.disable, "cuptiActivityDisable");
  find(library.enable_runtime_call, "cuptiActivityEnableRuntimeApi");
  find(library.enable_driver_call, "cuptiActivityEnableDriverApi");
  resolve(library.enable_callback, "cuptiEnableCallback");
  find(library.enable_all_sync_records, "cuptiActivityEnableAllSyncRecords");
  resolve(library.configure_migrations, "cuptiActivityConfigureUnifiedMemoryCounter");
  resolve(library.flush_all, "cuptiActivityFlushAll");
  resolve(library.next_record, "cuptiActivityGetNextRecord");
  resolve(library.dropped_records, "cuptiActivityGetNumDroppedRecords");
  resolve(library.callback_name, "cuptiGetCallbackName");
  resolve(library.timestamp, "cuptiGetTimestamp");
  resolve(library.stream_id, "cuptiGetStreamIdEx");
  find(library.enable_event_times, "cuptiActivityEnableCudaEventDeviceTimestamps");
  decltype(&cuptiGetVersion) version = nullptr;
  resolve(version, "cuptiGetVersion");
  version(&library.loaded_version);
  if (library.loaded_version < oldest_cupti)
    throw run_failed(fmt::format(
        "The {} that is loaded is older than CUDA 12.4's. If it came with PyTorch, update that.", soname));
  return library;
}

}  // namespace

void CuptiLibrary::check(CUptiResult result, const char* what) const {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw run_failed(
        "Another profiler or debugger holds CUPTI, which serves one at a time. Run without that one.");
  }
  throw run_failed(fmt::format("CUPTI could not {}: {}.", what, reason_for(result)));
}

const char* CuptiLibrary::reason_for(CUptiResult result) const {
  const char* reason = "an unknown error";
  result_string(result, &reason);
  return reason;
}

const CuptiLibrary& cupti_library() {
  static const CuptiLibrary library = load_cupti();
  return library;
}

}  // namespace copyscope
