#include "profiling/cupti/program_recorder.h"

#include <array>
#include <atomic>
#include <mutex>
#include <set>
#include <utility>

#include <unistd.h>

#include "profiling/base/thread_id.h"
#include "profiling/cupti/call_readers.h"
#include "profiling/cupti/collector.h"
#include "profiling/cupti/library.h"
#include "profiling/cupti/program_clock.h"

namespace copyscope {
namespace {

struct ProgramRecorder {
  SpoolWriter& spool;
  ProgramHooks hooks;
  CUpti_SubscriberHandle subscriber = nullptr;
  /// The calls whose callbacks listen_to_work switches.
  std::vector<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> work_calls{};
  bool listens = true;
  const GraphTally* graphs = nullptr;
  std::array<std::vector<CallType>, 2> types{};  ///< Of the runtime's calls and the driver's, by id.
  std::atomic<bool> managed = false;
  std::atomic<CUptiResult> migrations = CUPTI_ERROR_NOT_INITIALIZED;  ///< Whether they are traced.
  std::atomic_flag said_no_migrations{};
  std::atomic<bool> stopped = false;
  std::atomic<std::uint32_t> last_wait = 0;    ///< The correlation id of the last sync that returned.
  std::atomic<std::uint32_t> last_record = 0;  ///< The highest that a call's record had.
  std::atomic<std::uint32_t> own_thread = 0;
  std::atomic<bool> discards = false;
  std::mutex own_mutex{};  ///< This guards the two sets, which hold correlation ids.
  std::set<std::uint32_t> discarded_calls{};
  /// The copies of the recorder's own thread whose records are still to come.
  std::set<std::uint32_t> own_copies{};
};

thread_local bool is_own_thread = false;

/// Never destroyed, like the collector.
ProgramRecorder* program = nullptr;

bool is_own(const Record& record) {
  if (record.type != RecordType::Event || program->own_thread == 0) return false;
  if (record.kind != EventKind::Download) return record.place.thread == program->own_thread;
  const std::scoped_lock lock(program->own_mutex);
  return program->own_copies.erase(record.correlation) > 0;
}

bool is_discarded(const Record& record) {
  if (!program->discards || record.type != RecordType::Event || !is_gpu_work(record.kind)) return false;
  const std::scoped_lock lock(program->own_mutex);
  return program->discarded_calls.contains(record.correlation);
}

/// A call of the runtime makes calls of the driver, which have its correlation id and must not count again.
/// The callbacks of calls that issue work may be switched between a call's entry and its exit. So those calls
/// are left out of the depth, and an inner one is known by the id alone.
struct Nesting {
  int depth = 0;
  std::uint32_t outermost = 0;
  bool lacks_arguments = false;  ///< The outermost is a copy whose addresses only the driver's call has.
};

void pass_on(const CallType& type, CallInProgress call, const CUpti_CallbackData& data) {
  call.context = data.context;
  if (type.read != nullptr && data.functionParams != nullptr) type.read(data.functionParams, call);
  program->hooks.on_call(call);
}

/// The outputs of a call that makes a graph are valid only once it has succeeded.
void pass_on_making_of_graph(const CallType& type, CallInProgress call, const CUpti_CallbackData& data) {
  call.correlation = data.correlationId;
  if (call.has_returned && *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS)
    return pass_on(type, call, data);
  program->hooks.on_call(call);
}

void on_api_call(bool of_driver, CUpti_CallbackId id, const CUpti_CallbackData& data) {
  using Does = CallInProgress::Does;
  const CallType& type = program->types.at(of_driver ? 1 : 0).at(id);
  const bool enters = data.callbackSite == CUPTI_API_ENTER;
  if (is_own_thread) {
    const std::scoped_lock lock(program->own_mutex);
    if (enters && type.does == Does::Copy) program->own_copies.insert(data.correlationId);
    return;
  }
  thread_local Nesting nesting;
  CallInProgress call{.does = type.does, .correlation = nesting.outermost, .of_runtime = !of_driver};
  if (!enters) {
    if (!call.issues_work()) nesting.depth = std::max(0, nesting.depth - 1);
    if (type.does == Does::Wait && nesting.depth == 0 && !program->stopped)
      program->last_wait = data.correlationId;
    call.has_returned = true;
    if (type.does == Does::MakeGraph) pass_on_making_of_graph(type, call, data);
    if (type.does == Does::EndCapture || (type.does == Does::LaunchGraph && !of_driver))
      pass_on(type, call, data);
    return;
  }
  call.is_inner = nesting.depth > 0 || data.correlationId == nesting.outermost;
  if (!call.issues_work()) ++nesting.depth;
  if (type.does == Does::MakeGraph) pass_on_making_of_graph(type, call, data);
  if (call.is_inner) {
    if (type.does == Does::Launch || type.does == Does::BeginCapture ||
        (type.does == Does::Copy && std::exchange(nesting.lacks_arguments, false)))
      pass_on(type, call, data);
    return;
  }
  call.correlation = nesting.outermost = data.correlationId;
  nesting.lacks_arguments = type.does == Does::Copy && type.read == nullptr;
  if (type.traits.allocator == Allocator::Managed) program->managed = true;
  if (!of_driver && id == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020) collect_records(false);
  if (type.does != Does::EndCapture && type.does != Does::MakeGraph) pass_on(type, call, data);
}

void CUPTIAPI on_cupti_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) try {
  if (is_forked_child()) return;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    program->migrations = enable_migrations(std::nullopt);
  } else if (domain == CUPTI_CB_DOMAIN_STATE) {
    const char* reason = static_cast<const CUpti_StateData*>(data)->notification.message;
    program->spool.add(status_record(
        ProcessStatus::Refused,
        program->spool.name(std::string("CUPTI gave up: ") + (reason == nullptr ? "" : reason))));
  } else {
    on_api_call(domain == CUPTI_CB_DOMAIN_DRIVER_API, id, *static_cast<const CUpti_CallbackData*>(data));
  }
} catch (...) {
  // Nothing may be thrown into the program.
  program->spool.add({.type = RecordType::Dropped});
}

void choose_calls(bool of_driver) {
  using Does = CallInProgress::Does;
  const CuptiLibrary& cupti = cupti_library();
  const CUpti_CallbackDomain domain = of_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
  // The loaded CUPTI may know more calls than our headers do.
  constexpr CUpti_CallbackId most_calls = 2048;
  std::vector<CallType>& types = program->types.at(of_driver ? 1 : 0);
  types.resize(most_calls);
  for (CUpti_CallbackId id = 1; id < most_calls; ++id) {
    const char* text = nullptr;
    if (cupti.callback_name(domain, id, &text) != CUPTI_SUCCESS || text == nullptr) continue;
    const std::string_view name = text;
    const CallType& type = types[id] = call_type(name);
    if (type.traits.is_chatter) {
      (of_driver ? cupti.enable_driver_call : cupti.enable_runtime_call)(id, 0);
      continue;
    }
    // Only the driver's launch has a kernel's handle and arguments.
    const bool says_nothing = (type.does == Does::Other && !name.starts_with("cudaDeviceReset")) ||
                              (!of_driver && type.does == Does::Launch);
    if (says_nothing && !program->hooks.wants_every_call) continue;
    cupti.enable_callback(1, program->subscriber, domain, id);
    // The recorder's own copies are known by their callback.
    const bool is_own_copy = of_driver && id == CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2;
    if (type.does <= Does::Launch && !is_own_copy) program->work_calls.emplace_back(domain, id);
  }
}

}  // namespace

void start_program_recorder(SpoolWriter& spool, ProgramHooks hooks) {
  const CuptiLibrary& cupti = cupti_library();
  program = new ProgramRecorder{spool, std::move(hooks)};
  CUpti_SubscriberHandle subscriber = program->subscriber =
      start_collector(spool, Buffering::Prompt, on_cupti_callback);
  std::uint64_t cupti_now = 0;
  cupti.check(cupti.timestamp(&cupti_now), "tell the time");
  with_translator([&](ActivityTranslator& translator) {
    translator.shift_times(follow_cupti_clock(static_cast<Nanoseconds>(cupti_now)));
    program->graphs = &translator.graphs();
    translator.keep([](const Record& record) {
      if (is_own(record) || is_discarded(record)) return false;
      if (record.type == RecordType::Event && record.kind == EventKind::Call &&
          record.correlation > program->last_record)
        program->last_record = record.correlation;
      if (record.source == MemoryKind::Managed) program->managed = true;
      return program->hooks.wanted(record);
    });
  });
  enable_usual_kinds();
  enable_kinds({CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_DEVICE});
  for (const bool of_driver : {false, true}) choose_calls(of_driver);
  cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
  cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
}

void listen_to_work(bool listens) {
  if (std::exchange(program->listens, listens) == listens) return;
  for (const auto& [domain, id] : program->work_calls)
    cupti_library().enable_callback(listens ? 1 : 0, program->subscriber, domain, id);
}

double mean_time_of_whole_graphs() {
  return ratio(program->graphs->time, program->graphs->launches);
}

void trace_whole_graphs(bool as_wholes) {
  if (!program->stopped)
    (as_wholes ? cupti_library().enable : cupti_library().disable)(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

void trace_work(bool traces) {
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMCPY}) {
    if (!program->stopped) (traces ? cupti_library().enable : cupti_library().disable)(kind);
  }
}

void discard_work_of(std::uint32_t correlation) {
  // A program may make new graphs without end. The records of the oldest of these calls came long ago.
  constexpr std::size_t most_remembered = 4096;
  const std::scoped_lock lock(program->own_mutex);
  if (program->discarded_calls.size() >= most_remembered)
    program->discarded_calls.erase(program->discarded_calls.begin());
  program->discarded_calls.insert(correlation);
  program->discards = true;
}

void hide_this_thread() {
  is_own_thread = true;
  program->own_thread = this_thread_id();
}

void collect_records(bool finally) {
  cupti_library().flush_all(finally ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  if (const std::uint32_t dropped = take_dropped_count(); dropped > 0)
    program->spool.add({.count = dropped, .type = RecordType::Dropped});
  if (program->managed && program->migrations != CUPTI_SUCCESS && !program->said_no_migrations.test_and_set())
    program->spool.add(status_record(ProcessStatus::NoMigrations,
                                     program->spool.name(cupti_library().reason_for(program->migrations))));
}

void stop_program_recorder() {
  program->stopped = true;
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
        CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_GRAPH_TRACE})
    cupti_library().disable(kind);
}

std::optional<std::uint32_t> number_of_stream(void* stream) {
  std::uint32_t number = 0;
  return cupti_library().stream_id(nullptr, static_cast<CUstream>(stream), 0, &number) == CUPTI_SUCCESS
             ? std::optional(number)
             : std::nullopt;
}

bool uses_managed_memory() {
  return program->managed;
}

bool records_went_elsewhere() {
  return program->last_wait > program->last_record;
}

}  // namespace copyscope
