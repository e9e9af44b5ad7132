// NVTX ranges. They are taken here and not through CUPTI, so that those before CUDA starts are not lost, and
// so that a range can open the gate at once.
#define NVTX_NO_IMPL
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include "profiling/base/thread_id.h"
#include "profiling/cupti/program_clock.h"
#include "profiling/inject/nvtx_payloads.h"
#include "profiling/inject/process.h"

namespace copyscope {
namespace {

struct OpenRange {
  RecordedProcess* process = nullptr;  ///< A forked child inherits its parent's, and must not end them.
  Record record;
  bool spooled = false;
  bool opens_gate = false;
};

std::atomic<std::uint32_t> last_range = 0;

std::string narrowed(const wchar_t* text) {
  std::string narrow;
  for (; text != nullptr && *text != 0; ++text) narrow += *text < 128 ? static_cast<char>(*text) : '?';
  return narrow;
}

/// A registered string's handle is our copy of it.
std::string message_of(const nvtxEventAttributes_t* attributes) {
  if (attributes == nullptr || attributes->messageType == NVTX_MESSAGE_UNKNOWN ||
      attributes->message.ascii == nullptr)
    return "";
  return attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE ? narrowed(attributes->message.unicode)
                                                              : attributes->message.ascii;
}

OpenRange begin_range(std::string_view name) {
  constexpr std::size_t longest_name = 1000;
  RecordedProcess* process = RecordedProcess::current();
  if (process == nullptr) return {};
  const Nanoseconds now = program_time();
  OpenRange range{process,
                  {.start = now,
                   .place = {process->id(), static_cast<std::uint32_t>(this_thread_id())},
                   .correlation = ++last_range,
                   .type = RecordType::RangeBegin,
                   .kind = EventKind::Range}};
  Gate& gate = process->gate();
  range.opens_gate = gate.is_its_range(name);
  if (range.opens_gate) gate.enter_range(now);
  range.spooled = gate.is_open(now);
  // One that begins before a delay is over may last beyond it.
  if (range.spooled || now < gate.from())
    range.record.name = process->spool().name(name.substr(0, longest_name));
  if (range.spooled) process->spool().add(range.record);
  return range;
}

void end_range(OpenRange range) {
  if (range.process == nullptr || range.process != RecordedProcess::current()) return;
  Gate& gate = range.process->gate();
  const Nanoseconds now = program_time();
  const bool outlasted_delay =
      range.record.start < gate.from() && now > gate.from() && (range.opens_gate || !gate.has_range());
  if (range.opens_gate) gate.leave_range(now);
  if (!range.spooled && !outlasted_delay) return;
  range.record.start = std::max(range.record.start, gate.from());
  range.record.end = std::min(now, gate.until());
  range.record.type = range.spooled ? RecordType::RangeEnd : RecordType::Event;
  range.process->spool().add(range.record);
}

/// Deeper ones are only counted, so that a program that never pops costs no memory.
struct RangeStack {
  std::array<OpenRange, 128> ranges;
  std::array<nvtxDomainHandle_t, 128> domains{};
  std::size_t depth = 0;
};
thread_local RangeStack range_stack;

int push_in(nvtxDomainHandle_t domain, std::string_view name) {
  RangeStack& stack = range_stack;
  if (stack.depth < stack.ranges.size()) {
    stack.ranges.at(stack.depth) = begin_range(name);
    stack.domains.at(stack.depth) = domain;
  }
  return static_cast<int>(stack.depth++);
}

/// Each domain nests by itself, so its innermost range need not be the last that was pushed.
int pop_in(nvtxDomainHandle_t domain) {
  RangeStack& stack = range_stack;
  if (stack.depth > stack.ranges.size()) return static_cast<int>(--stack.depth);
  for (auto level = static_cast<std::ptrdiff_t>(stack.depth); level-- > 0;) {
    if (stack.domains.at(level) != domain) continue;
    end_range(stack.ranges.at(level));
    std::shift_left(stack.ranges.begin() + level, stack.ranges.begin() + stack.depth, 1);
    std::shift_left(stack.domains.begin() + level, stack.domains.begin() + stack.depth, 1);
    return static_cast<int>(--stack.depth);
  }
  return -1;
}

/// Ranges that start on one thread and may end on another, domains, and registered strings. Never destroyed.
struct SharedNvtx {
  std::mutex mutex;
  std::map<nvtxRangeId_t, OpenRange> started;
  std::set<std::string> strings;
};
SharedNvtx* shared_nvtx = nullptr;

nvtxRangeId_t start_range(std::string_view name) {
  constexpr std::size_t most_open = 1 << 16;
  const OpenRange range = begin_range(name);
  const std::scoped_lock lock(shared_nvtx->mutex);
  if (shared_nvtx->started.size() >= most_open) shared_nvtx->started.erase(shared_nvtx->started.begin());
  shared_nvtx->started[range.record.correlation] = range;
  return range.record.correlation;
}

void stop_range(nvtxRangeId_t id) {
  std::unique_lock lock(shared_nvtx->mutex);
  const auto range = shared_nvtx->started.extract(id);
  lock.unlock();
  if (range) end_range(range.mapped());
}

template <class Handle>
Handle handle_of(const std::string& text) {
  const std::scoped_lock lock(shared_nvtx->mutex);
  return reinterpret_cast<Handle>(const_cast<char*>(shared_nvtx->strings.insert(text).first->c_str()));
}

const char* or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

void name_thread(std::uint32_t thread, const char* name) {
  if (RecordedProcess* process = RecordedProcess::current())
    process->spool().add({.place = {process->id(), thread},
                          .name = process->spool().name(or_empty(name)),
                          .type = RecordType::HostName});
}

void name_stream(void* stream, const char* name) {
  if (RecordedProcess* process = RecordedProcess::current()) process->name_stream(stream, or_empty(name));
}

void name_stream_wide(void* stream, const wchar_t* name) {
  name_stream(stream, narrowed(name).c_str());
}

void install(const NvtxExportTableCallbacks& tables, NvtxCallbackModule module,
             std::initializer_list<std::pair<unsigned, NvtxFunctionPointer>> functions) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (tables.GetModuleFunctionTable(module, &table, &size) == 0) return;
  for (const auto& [id, function] : functions) {
    if (id < size) *table[id] = function;
  }
}

template <class Lambda>
NvtxFunctionPointer erased(Lambda lambda) {
  return reinterpret_cast<NvtxFunctionPointer>(+lambda);
}

void install_all(const NvtxExportTableCallbacks& tables) {
  using Attributes = const nvtxEventAttributes_t*;
  using Domain = nvtxDomainHandle_t;
  install(
      tables, NVTX_CB_MODULE_CORE,
      {{NVTX_CBID_CORE_RangePushA, erased([](const char* name) { return push_in(nullptr, or_empty(name)); })},
       {NVTX_CBID_CORE_RangePushW,
        erased([](const wchar_t* name) { return push_in(nullptr, narrowed(name)); })},
       {NVTX_CBID_CORE_RangePushEx,
        erased([](Attributes given) { return push_in(nullptr, message_of(given)); })},
       {NVTX_CBID_CORE_RangePop, erased([] { return pop_in(nullptr); })},
       {NVTX_CBID_CORE_RangeStartA, erased([](const char* name) { return start_range(or_empty(name)); })},
       {NVTX_CBID_CORE_RangeStartW, erased([](const wchar_t* name) { return start_range(narrowed(name)); })},
       {NVTX_CBID_CORE_RangeStartEx, erased([](Attributes given) { return start_range(message_of(given)); })},
       {NVTX_CBID_CORE_RangeEnd, erased([](nvtxRangeId_t id) { stop_range(id); })},
       {NVTX_CBID_CORE_NameOsThreadA, erased(name_thread)}});
  install(tables, NVTX_CB_MODULE_CUDA,
          {{NVTX_CBID_CUDA_NameCuStreamA, erased(name_stream)},
           {NVTX_CBID_CUDA_NameCuStreamW, erased(name_stream_wide)}});
  install(tables, NVTX_CB_MODULE_CUDART,
          {{NVTX_CBID_CUDART_NameCudaStreamA, erased(name_stream)},
           {NVTX_CBID_CUDART_NameCudaStreamW, erased(name_stream_wide)}});
  install(tables, NVTX_CB_MODULE_CORE2,
          {{NVTX_CBID_CORE2_DomainRangePushEx,
            erased([](Domain domain, Attributes given) { return push_in(domain, message_of(given)); })},
           {NVTX_CBID_CORE2_DomainRangePop, erased([](Domain domain) { return pop_in(domain); })},
           {NVTX_CBID_CORE2_DomainRangeStartEx,
            erased([](Domain, Attributes given) { return start_range(message_of(given)); })},
           {NVTX_CBID_CORE2_DomainRangeEnd, erased([](Domain, nvtxRangeId_t id) { stop_range(id); })},
           {NVTX_CBID_CORE2_DomainCreateA,
            erased([](const char* name) { return handle_of<Domain>(or_empty(name)); })},
           {NVTX_CBID_CORE2_DomainCreateW,
            erased([](const wchar_t* name) { return handle_of<Domain>(narrowed(name)); })},
           {NVTX_CBID_CORE2_DomainRegisterStringA,
            erased([](Domain, const char* text) { return handle_of<nvtxStringHandle_t>(or_empty(text)); })},
           {NVTX_CBID_CORE2_DomainRegisterStringW, erased([](Domain, const wchar_t* text) {
              return handle_of<nvtxStringHandle_t>(narrowed(text));
            })}});
}

}  // namespace
}  // namespace copyscope

/// Each part of a program that uses NVTX calls this first, in the library that NVTX_INJECTION64_PATH names.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t export_table) {
  using copyscope::shared_nvtx;
  static const bool ready = [] {
    shared_nvtx = new copyscope::SharedNvtx;
    const auto unlock = [] { shared_nvtx->mutex.unlock(); };
    return pthread_atfork([] { shared_nvtx->mutex.lock(); }, unlock, unlock) == 0;
  }();
  const auto* tables = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (ready && tables != nullptr) copyscope::install_all(*tables);
  return 1;
}

/// After that, each extension of NVTX that the program uses calls this.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(void* module) {
  using namespace copyscope;
  if (shared_nvtx != nullptr) install_payload_ranges(module, {push_in, pop_in, start_range, stop_range});
  return 1;
}
