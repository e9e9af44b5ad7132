#include "profiling/inject/call_watch.h"

#include "profiling/base/thread_id.h"
#include "profiling/cupti/program_clock.h"
#include "profiling/cupti/program_recorder.h"

namespace copyscope {
namespace {

using Does = CallInProgress::Does;

bool is_large_upload(const CallInProgress& call) {
  constexpr Bytes smallest_worth_narrowing = 64 * kibibyte;
  const DriverFunctions* driver = loaded_driver();
  return call.does == Does::Copy && call.bytes >= smallest_worth_narrowing && driver != nullptr &&
         memory_at(*driver, call.source).kind == MemoryAt::Kind::Host &&
         memory_at(*driver, call.target).kind == MemoryAt::Kind::Device;
}

}  // namespace

CallWatch::CallWatch(SpoolWriter& spool, std::uint32_t process, WantedOfAll wanted, bool has_partners)
    : spool_(spool),
      process_(process),
      wanted_(wanted),
      has_partners_(has_partners),
      start_(program_time()),
      stacks_(spool) {}

TransferWatch* CallWatch::transfers() {
  std::call_once(transfers_made_, [this] {
    if (loaded_driver() != nullptr && (wanted_.hashes || !has_partners_))
      transfers_ = new TransferWatch(*loaded_driver(), wanted_.hashes, start_);
  });
  return transfers_;
}

bool CallWatch::looks_before(Nanoseconds time) {
  const TransferWatch* watch = transfers_;
  return wanted_.arguments || wanted_.stacks || time >= rests_until_ || graphs_.needs_every_call(time) ||
         (watch != nullptr && watch->is_in_window());
}

void CallWatch::start() {
  // A whole graph would hide a rank's collectives.
  if (!wanted_.arguments && !has_partners_) graphs_.start_with_wholes();
}

void CallWatch::finish(Nanoseconds end) {
  if (TransferWatch* watch = transfers_) add_overhead(evidence_window, watch->close_window(end));
}

void CallWatch::on_call(const CallInProgress& call, bool is_recorded, Nanoseconds now) {
  // A capture or a graph from before the gate opened is there all the same.
  if (call.does == Does::BeginCapture || call.does == Does::EndCapture) {
    if (transfers() != nullptr) transfers()->note_capture(call);
    return;
  }
  if (call.does == Does::MakeGraph)
    return call.has_returned ? graphs_.end_making(call) : graphs_.begin_making();
  if (call.does == Does::LaunchGraph && call.has_returned) return note_graph_return(is_recorded, now);
  if (call.issues_work()) graphs_.note_work(call, is_recorded, now);
  const bool launches = call.does == Does::Launch || call.does == Does::LaunchGraph;
  if (!is_recorded || call.does > Does::Free || (launches && call.handle == nullptr)) return;
  const bool in_sample = is_sampled(call, now);
  if (in_sample || wanted_.arguments || (wanted_.stacks && !launches)) look_at(call, in_sample, now);
}

bool CallWatch::is_sampled(const CallInProgress& call, Nanoseconds now) {
  // The set-up's allocations are all looked at, as their lines name the buffers.
  constexpr int in_set_up = 256;
  if (call.does == Does::Allocate && allocations_ < in_set_up) {
    ++allocations_;
    return true;
  }
  const TransferWatch* watch = transfers_;
  return now >= rests_until_ || (watch != nullptr && watch->is_in_window());
}

void CallWatch::look_at(const CallInProgress& call, bool in_sample, Nanoseconds start) {
  auto line = reinterpret_cast<std::uintptr_t>(call.handle);
  // A copy's inner call has the stack of its outer one.
  thread_local StackTaker::Stack stack;
  if (call.handle == nullptr && (in_sample || wanted_.stacks)) {
    if (!call.is_inner) {
      stack = stacks_.take(call);
      spool_.add({.place = {.process = process_},
                  .correlation = call.correlation,
                  .name = stack.name,
                  .count = call.does == Does::Allocate ? 1U : 0U,
                  .type = RecordType::Site});
    }
    line = stack.name;
    if (stack.is_of_python && is_large_upload(call)) {
      if (const int times = widening_of(call.source, call.bytes); times > 1)
        add_detail(call.correlation, Detail::Widened, times);
    }
  }
  Addresses addresses;
  if (in_sample || wanted_.arguments) {
    add_arguments(call);
    addresses = add_addresses(call);
  }
  // Findings must not count this time as the program's.
  const Interval looking{start, program_time()};
  if (looking.length() > microsecond) add_overhead(looking_at_call, looking);
  if (!in_sample && !wanted_.hashes) return;
  if (transfers() != nullptr) add_sighting(call, transfers()->note(call, line, addresses));
  // A look during a rest, as in a window, must not make the rest longer.
  if (start < rests_until_) return;
  const std::scoped_lock lock(looks_mutex_);
  looks_.note_look(line, looking);
  rests_until_ = looks_.rests_until();
}

void CallWatch::note_graph_return(bool is_recorded, Nanoseconds now) {
  const std::optional<GraphWatch::WindowLaunch> launch = graphs_.note_return(now);
  if (!launch || !is_recorded) return;
  add_overhead(evidence_window, launch->time);
  if (launch->tracing != GraphTracing::Nodes) add_overhead(untimed_graph, launch->time);
}

Addresses CallWatch::add_addresses(const CallInProgress& call) {
  if (loaded_driver() == nullptr) return {};
  if (call.does == Does::Launch) {
    Addresses addresses = addresses_in_arguments(*loaded_driver(), call);
    for (const void* address : addresses) add_address(call.correlation, Detail::PointsAt, address);
    return addresses;
  }
  const GivenBuffers buffers = call.does == Does::LaunchGraph ? graphs_.buffers_of(call.handle)
                                                              : buffers_of_batch(*loaded_driver(), call);
  for (std::int64_t i = 0; i < std::ssize(buffers); ++i) {
    const auto& [start, uploaded, downloaded] = buffers[i];
    add_address(call.correlation, Detail::PointsAt, start);
    if (uploaded > 0) add_detail(call.correlation, Detail::Uploaded, BufferShare{i, uploaded}.value());
    if (downloaded > 0) add_detail(call.correlation, Detail::Downloaded, BufferShare{i, downloaded}.value());
  }
  return {};
}

void CallWatch::add_arguments(const CallInProgress& call) {
  if (call.source != nullptr) add_address(call.correlation, Detail::SourceAddress, call.source);
  if (call.target != nullptr) add_address(call.correlation, Detail::TargetAddress, call.target);
  if (!call.shape) return;
  add_detail(call.correlation, Detail::Width, call.shape->width);
  add_detail(call.correlation, Detail::Height, call.shape->height);
  if (call.shape->depth > 1) add_detail(call.correlation, Detail::Depth, call.shape->depth);
  add_detail(call.correlation, Detail::SourcePitch, call.shape->source_pitch);
  add_detail(call.correlation, Detail::TargetPitch, call.shape->target_pitch);
}

void CallWatch::add_sighting(const CallInProgress& call, const TransferWatch::Sighting& seen) {
  if (seen.repeat) add_detail(call.correlation, Detail::Repeated, static_cast<std::int64_t>(*seen.repeat));
  if (seen.was_sent_before) add_detail(call.correlation, Detail::SentBefore, 1);
  for (const auto& [address, has_changed] : seen.changes)
    add_address(seen.launch, has_changed ? Detail::Changed : Detail::Unchanged, address);
  add_overhead(evidence_window, seen.closed_window);
  add_overhead(waiting_for_gpu, seen.waiting);
  // The ranks of a job must keep one clock, so no time may be cut from a rank's.
  add_overhead(has_partners_ ? "tracing: comparing data" : reading_back, seen.reading);
}

void CallWatch::add_detail(std::uint32_t correlation, Detail key, std::int64_t value) {
  spool_.add(detail_record(process_, correlation, key, value));
}

void CallWatch::add_address(std::uint32_t correlation, Detail key, const void* address) {
  add_detail(correlation, key, reinterpret_cast<std::intptr_t>(address));
}

void CallWatch::add_overhead(std::string_view name, const std::optional<Interval>& time) {
  if (!time) return;
  spool_.add({.start = time->start,
              .end = time->end,
              .place = {process_, static_cast<std::uint32_t>(this_thread_id())},
              .name = spool_.name(name),
              .kind = EventKind::Overhead});
}

}  // namespace copyscope
