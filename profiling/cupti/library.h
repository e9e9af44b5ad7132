#pragma once

#include <cstdint>

#include "profiling/cupti/records.h"

namespace copyscope {

/// The functions of libcupti that we call. It is loaded on first use and never unloaded, so a process that
/// does not trace never has it, and a machine without it can still time runs.
struct CuptiLibrary {
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;
  decltype(&cuptiGetStreamIdEx) stream_id = nullptr;
  std::uint32_t loaded_version = 0;
  CUptiResult (*enable_event_times)(std::uint8_t) = nullptr;  ///< Null where the library has no such switch.

  // These only spare records that we do not want. They do nothing where the library is too old to have them.
  CUptiResult (*enable_runtime_call)(CUpti_CallbackId, std::uint8_t) = [](auto, auto) {
    return CUPTI_SUCCESS;
  };
  CUptiResult (*enable_driver_call)(CUpti_CallbackId, std::uint8_t) = enable_runtime_call;
  CUptiResult (*enable_all_sync_records)(std::uint8_t) = [](auto) { return CUPTI_SUCCESS; };

  const char* reason_for(CUptiResult result) const;
  /// Throws an Error that names `what` and CUPTI's reason, unless `result` is success.
  void check(CUptiResult result, const char* what) const;
};

/// Throws an Error if the library cannot be loaded.
const CuptiLibrary& cupti_library();

}  // namespace copyscope
