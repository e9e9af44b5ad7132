#include "profiling/inject/process.h"

#include <array>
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

std::int64_t number_variable(const char* name, std::int64_t otherwise) {
  return variable(name).empty() ? otherwise : std::strtoll(variable(name).c_str(), nullptr, 10);
}

std::string process_name() {
  if (const std::string rank = inject_variable::launchers_rank(); !rank.empty()) return "Rank " + rank;
  return fmt::format("{} ({})", program_invocation_short_name, getpid());
}

bool is_one_of_several_ranks() {
  return std::ranges::any_of(
      std::array{"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"},
      [](const char* name) { return number_variable(name, 1) > 1; });
}

}  // namespace

RecordedProcess* RecordedProcess::current() {
  if (RecordedProcess* known = this_process) return known;
  static const std::string folder = variable(inject_variable::folder);
  const auto forget_parent = [] {
    this_process = nullptr;
    being_made.clear();
  };
  static std::atomic<bool> can_record = !folder.empty() &&
                                        pthread_atfork(nullptr, nullptr, forget_parent) == 0 &&
                                        std::atexit(finish_at_exit) == 0;
  if (!can_record) return nullptr;
  while (being_made.test_and_set()) std::this_thread::yield();
  try {
    if (this_process == nullptr && can_record)
      this_process = new RecordedProcess(fmt::format("{}/{}-{}", folder, program_time(), getpid()));
  } catch (const std::exception&) {
    // The system has refused a thread or memory. The program must run on, though it is not recorded.
    can_record = false;
  }
  being_made.clear();
  return this_process;
}

void RecordedProcess::finish_at_exit() {
  if (RecordedProcess* process = this_process) process->finish(ProcessStatus::Ended);
}

RecordedProcess::RecordedProcess(const std::string& file_stem)
    : id_(getpid()),
      file_(file_stem),
      spool_([this](std::string_view bytes) { return file_.append(bytes); },
             [this](std::int64_t records) { file_.note_loss(records); }),
      gate_(number_variable(inject_variable::from, 0),
            number_variable(inject_variable::until, std::numeric_limits<Nanoseconds>::max()),
            variable(inject_variable::range)) {
  spool_.add({.place = {.process = id_}, .name = spool_.name(process_name()), .type = RecordType::HostName});
  if (utsname machine{}; uname(&machine) == 0)
    spool_.add(
        {.place = {.process = id_}, .name = spool_.name(machine.nodename), .type = RecordType::Machine});
  spool_.flush();
  start_own_thread([this] { keep_flushing(); });
}

void RecordedProcess::start_cuda() {
  if (cuda_started.test_and_set()) return;
  const auto is_set = [](const char* name) { return !variable(name).empty(); };
  const WantedOfAll wanted{.arguments = is_set(inject_variable::arguments) || is_set(inject_variable::hash),
                           .stacks = is_set(inject_variable::stacks) || is_set(inject_variable::hash),
                           .hashes = is_set(inject_variable::hash)};
  calls_ = std::make_unique<CallWatch>(spool_, id_, wanted, is_one_of_several_ranks());
  try {
    start_program_recorder(spool_,
                           {[this](const Record& record) { return gate_.admits(record); }, gate_.has_range(),
                            [this](const CallInProgress& call) { on_call(call); }});
    // Handlers run last to first, and this one must come before CUDA's own.
    std::atexit(finish_at_exit);
    calls_->start();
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

void RecordedProcess::on_call(const CallInProgress& call) {
  const Nanoseconds time = program_time();
  const bool is_open = gate_.is_open(time);
  if (is_open) gate_.note_call(call.correlation);
  calls_->on_call(call, is_open, time);
}

void RecordedProcess::keep_flushing() {
  constexpr Nanoseconds tick_length = 10 * millisecond;
  constexpr int ticks_in_a_period = 25;
  // Work that was issued in time has a moment to finish.
  constexpr Nanoseconds grace = second / 2;
  for (int tick = 1; program_time() - grace < gate_.until(); tick = tick % ticks_in_a_period + 1) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(tick_length));
    const std::scoped_lock lock(flushing_);
    if (finished_) return;
    // The callbacks are back before they are needed, so that no call is seen by halves.
    if (tracing_)
      listen_to_work(gate_.has_range() || calls_->looks_before(program_time() + tick_length + millisecond));
    if (tick < ticks_in_a_period && !(tracing_ && uses_managed_memory())) continue;
    if (tracing_) collect_records(false);
    spool_.flush();
  }
  finish(ProcessStatus::TimeIsUp);
}

void RecordedProcess::finish(ProcessStatus how) {
  // A program that exits from a signal handler may be holding what a flush needs. The deadline is on the
  // system clock, as GCC 12's ThreadSanitizer does not see a lock that is taken by the steady one.
  const std::unique_lock lock(flushing_, std::chrono::system_clock::now() + std::chrono::seconds(5));
  if (!lock || std::exchange(finished_, true)) return;
  if (tracing_) {
    if (how == ProcessStatus::TimeIsUp) {
      stop_program_recorder();
      // Work that is still running would be flushed with no time.
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    calls_->finish(std::min(program_time(), gate_.until()));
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
