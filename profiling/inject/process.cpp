#include "profiling/inject/process.h"

#include <limits>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "profiling/base/own_thread.h"
#include "profiling/base/thread_id.h"
#include "profiling/cupti/program_clock.h"
#include "profiling/cupti/program_recorder.h"
#include "profiling/inject/kernel_arguments.h"
#include "profiling/inject/settings.h"

namespace copyscope {
namespace {

std::atomic<RecordedProcess*> this_process = nullptr;
std::atomic_flag being_made;
/// This one is not reset by a fork: a child cannot use its parent's CUDA, and would hang in its CUPTI.
std::atomic_flag cuda_started;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Nanoseconds time_variable(const char* name, Nanoseconds otherwise) {
  return variable(name).empty() ? otherwise : std::strtoll(variable(name).c_str(), nullptr, 10);
}

std::string process_name() {
  if (const std::string rank = inject_variable::launchers_rank(); !rank.empty()) return "Rank " + rank;
  return fmt::format("{} ({})", program_invocation_short_name, getpid());
}

}  // namespace

RecordedProcess* RecordedProcess::current() {
  if (RecordedProcess* known = this_process) return known;
  static const std::string folder = variable(inject_variable::folder);
  static const bool watching = !folder.empty() &&
                               pthread_atfork(nullptr, nullptr,
                                              [] {
                                                this_process = nullptr;
                                                being_made.clear();
                                              }) == 0 &&
                               std::atexit([] {
                                 if (RecordedProcess* process = this_process)
                                   process->finish(ProcessStatus::Ended);
                               }) == 0;
  if (!watching) return nullptr;
  while (being_made.test_and_set()) std::this_thread::yield();
  if (this_process == nullptr)
    this_process = new RecordedProcess(fmt::format("{}/{}-{}", folder, program_time(), getpid()));
  being_made.clear();
  return this_process;
}

RecordedProcess::RecordedProcess(const std::string& file_stem)
    : id_(getpid()),
      file_(file_stem),
      spool_([this](std::string_view bytes) { return file_.append(bytes); },
             [this](std::int64_t records) { file_.note_loss(records); }),
      gate_(time_variable(inject_variable::from, 0),
            time_variable(inject_variable::until, std::numeric_limits<Nanoseconds>::max()),
            variable(inject_variable::range)),
      wants_arguments_(!variable(inject_variable::arguments).empty() ||
                       !variable(inject_variable::hash).empty()),
      wants_hashes_(!variable(inject_variable::hash).empty()) {
  spool_.add({.place = {.process = id_}, .name = spool_.name(process_name()), .type = RecordType::HostName});
  if (utsname machine{}; uname(&machine) == 0)
    spool_.add(
        {.place = {.process = id_}, .name = spool_.name(machine.nodename), .type = RecordType::Machine});
  spool_.flush();
  start_own_thread([this] { keep_flushing(); });
}

void RecordedProcess::start_cuda() {
  if (cuda_started.test_and_set()) return;
  if (!variable(inject_variable::stacks).empty()) stacks_ = std::make_unique<StackTaker>(spool_);
  ProgramHooks::Calls calls = stacks_ ? ProgramHooks::Calls::MemoryAndWaits : ProgramHooks::Calls::None;
  if (wants_arguments_) calls = ProgramHooks::Calls::DataFlow;
  if (gate_.has_range()) calls = ProgramHooks::Calls::All;
  try {
    start_program_recorder(spool_, {[this](const Record& record) { return gate_.admits(record); }, calls,
                                    [this](const CallInProgress& call) { on_call(call); }});
    // Handlers run last to first, and this one must come before CUDA's own.
    std::atexit([] {
      if (RecordedProcess* process = this_process) process->finish(ProcessStatus::Ended);
    });
    tracing_ = true;
    spool_.add(status_record(ProcessStatus::Tracing));
  } catch (const std::exception& error) {
    spool_.add(status_record(ProcessStatus::Refused, spool_.name(error.what())));
  }
  spool_.flush();
}

void RecordedProcess::name_stream(void* stream, std::string_view name) {
  if (const std::optional<std::uint32_t> number = tracing_ ? number_of_stream(stream) : std::nullopt)
    spool_.add({.place = {.process = id_, .stream = *number},
                .name = spool_.name(name),
                .type = RecordType::StreamName});
}

TransferWatch* RecordedProcess::transfers() const {
  if (!wants_hashes_ || loaded_driver() == nullptr) return nullptr;
  static auto* const watch = new TransferWatch(*loaded_driver());
  return watch;
}

void RecordedProcess::on_call(const CallInProgress& call) {
  using Does = CallInProgress::Does;
  const Nanoseconds time = program_time();
  const bool is_open = gate_.is_open(time);
  // A capture that began before the gate opened is open all the same.
  const bool is_watched = is_open || call.does == Does::BeginCapture || call.does == Does::EndCapture;
  const std::optional<Repeat> repeat =
      is_watched && transfers() != nullptr ? transfers()->note(call) : std::nullopt;
  if (!is_open) return;
  gate_.note_call(call.correlation);
  if (call.does > Does::Launch) return;
  if (repeat)
    spool_.add(detail_record(id_, call.correlation, Detail::Repeated, static_cast<std::int64_t>(*repeat)));
  if (stacks_ && call.does != Does::Launch) {
    // An allocator may hold a lock that another Python thread is waiting for.
    const std::uint32_t stack =
        stacks_->take(call.does != Does::Allocate && call.does != Does::Free, call.of_runtime);
    spool_.add({.place = {.process = id_},
                .correlation = call.correlation,
                .name = stack,
                .count = call.does == Does::Allocate ? 1U : 0U,
                .type = RecordType::Site});
  }
  if (wants_arguments_) add_arguments(call);
  // Findings must not count this time as the program's.
  if (const Nanoseconds done = program_time(); done - time > 2 * microsecond) {
    spool_.add({.start = time,
                .end = done,
                .place = {id_, static_cast<std::uint32_t>(this_thread_id())},
                .name = spool_.name(wants_hashes_ && call.does == Does::Copy ? "tracing: reading the GPU back"
                                                                             : "tracing: looking at a call"),
                .kind = EventKind::Overhead});
  }
}

void RecordedProcess::add_arguments(const CallInProgress& call) {
  const auto add = [&](Detail key, std::int64_t value) {
    spool_.add(detail_record(id_, call.correlation, key, value));
  };
  if (call.arguments != nullptr && loaded_driver() != nullptr) {
    for (const void* address : addresses_in_arguments(*loaded_driver(), call))
      add(Detail::PointsAt, reinterpret_cast<std::intptr_t>(address));
  }
  if (call.source != nullptr) add(Detail::SourceAddress, reinterpret_cast<std::intptr_t>(call.source));
  if (call.target != nullptr) add(Detail::TargetAddress, reinterpret_cast<std::intptr_t>(call.target));
  if (!call.shape) return;
  add(Detail::Width, call.shape->width);
  add(Detail::Height, call.shape->height);
  if (call.shape->depth > 1) add(Detail::Depth, call.shape->depth);
  add(Detail::SourcePitch, call.shape->source_pitch);
  add(Detail::TargetPitch, call.shape->target_pitch);
}

void RecordedProcess::keep_flushing() {
  constexpr int ticks_in_a_period = 25;
  // Work that was issued in time has a moment to finish.
  constexpr Nanoseconds grace = second / 2;
  for (int tick = 1; program_time() - grace < gate_.until(); tick = tick % ticks_in_a_period + 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (tick < ticks_in_a_period && !(tracing_ && uses_managed_memory())) continue;
    const std::scoped_lock lock(flushing_);
    if (finished_) return;
    if (tracing_) collect_records(false);
    spool_.flush();
  }
  finish(ProcessStatus::TimeIsUp);
}

void RecordedProcess::finish(ProcessStatus how) {
  // A program that exits from a signal handler may be holding what a flush needs.
  const std::unique_lock lock(flushing_, std::chrono::seconds(5));
  if (!lock || std::exchange(finished_, true)) return;
  if (tracing_) {
    if (how == ProcessStatus::TimeIsUp) {
      stop_program_recorder();
      // Work that is still running would be flushed with no time.
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    collect_records(true);
    if (records_went_elsewhere()) spool_.add(status_record(ProcessStatus::Displaced));
  }
  spool_.add(status_record(how));
  spool_.flush();
}

}  // namespace copyscope

/// The driver calls this as it starts, in the library that CUDA_INJECTION64_PATH names.
extern "C" [[gnu::visibility("default")]] int
InitializeInjection() try {  // NOLINT(readability-identifier-naming)
  if (copyscope::RecordedProcess* process = copyscope::RecordedProcess::current()) process->start_cuda();
  return 1;
} catch (...) {
  return 1;
}
