#include "profiling/inject/transfer_watch.h"

#include <bit>
#include <utility>

#include "profiling/base/thread_id.h"
#include "profiling/cupti/program_clock.h"

namespace copyscope {
namespace {

/// Fewer bytes are a value, such as a count, which may equal a downloaded one by chance.
constexpr Bytes least_returned = 4 * kibibyte;

/// How long a reading waits for the GPU to be idle, in a window and when every upload is to be compared.
constexpr std::chrono::milliseconds patience_in_window(50);
constexpr std::chrono::milliseconds patience_for_all(2000);

MemoryRows rows_at(const void* start, const CallInProgress& call, bool is_source) {
  const CallInProgress::Shape shape = call.shape.value_or(CallInProgress::Shape{.width = call.bytes});
  const Bytes pitch = is_source ? shape.source_pitch : shape.target_pitch;
  return {static_cast<const char*>(start),
          shape.width,
          shape.height,
          pitch,
          shape.depth,
          pitch * (is_source ? shape.source_rows : shape.target_rows)};
}

}  // namespace

TransferWatch::TransferWatch(const DriverFunctions& driver, bool compares_all, Nanoseconds now)
    : driver_(driver),
      compares_all_(compares_all),
      reader_(driver, compares_all ? patience_for_all : patience_in_window),
      windows_(now) {}

void TransferWatch::note_capture(const CallInProgress& call) {
  // The handles of the default streams are small numbers, which mean another stream on each thread.
  const auto handle = std::bit_cast<std::uintptr_t>(call.handle);
  const std::uintptr_t stream =
      handle <= std::bit_cast<std::uintptr_t>(CU_STREAM_PER_THREAD) ? this_thread_id() : handle;
  const std::scoped_lock lock(mutex_);
  if (call.does == CallInProgress::Does::BeginCapture) {
    captures_.insert(stream);
  } else {
    captures_.erase(stream);
  }
}

bool TransferWatch::is_of_context(const MemoryAt& memory, const CallInProgress& call) const {
  CUdevice current = -1;
  return memory.kind == MemoryAt::Kind::Device &&
         (memory.context == nullptr || memory.context == call.context) &&
         driver_.current_device(&current) == CUDA_SUCCESS && current == memory.device;
}

void TransferWatch::forget_if_full() {
  // A container of this many entries takes about 8 MB.
  constexpr std::size_t most_remembered = 1 << 17;
  const auto limit = [](auto&... all) { ((all.size() >= most_remembered ? all.clear() : void()), ...); };
  limit(copied_, last_sent_, last_of_line_, downloaded_, changing_sizes_, unread_sizes_);
}

bool TransferWatch::may_read(Bytes bytes) {
  return compares_all_ || windows_.may_read(bytes, program_time());
}

std::optional<ContentHash> TransferWatch::read(void* context, const MemoryRows& rows,
                                               const std::function<void()>& meanwhile) {
  const Nanoseconds start = program_time();
  std::optional<Nanoseconds> idle;
  const std::optional<ContentHash> hash = reader_.hash_when_idle(static_cast<CUcontext>(context), rows, [&] {
    idle = program_time();
    meanwhile();
  });
  const Nanoseconds end = program_time();
  // While the GPU works the program loses little, unless the GPU was waiting for the program.
  windows_.pay(end - idle.value_or(start));
  if (!sighting_.waiting) sighting_.waiting = {start, idle.value_or(end)};
  if (idle) sighting_.reading = {sighting_.reading ? sighting_.reading->start : *idle, end};
  return hash;
}

std::optional<Repeat> TransferWatch::compare_upload(void* context, const MemoryRows& source,
                                                    const MemoryRows& target, std::uint64_t line) {
  // Until the GPU is idle, a download may still be writing the source.
  std::optional<ContentHash> sent;
  const std::optional<ContentHash> held = read(context, target, [&] { sent = hash_on_host(source); });
  if (!held || !sent) {
    last_sent_.erase(target.start);
    return std::nullopt;
  }
  sighting_.was_sent_before = std::exchange(last_of_line_[line], *sent) == *sent;
  const auto [last, is_first] = last_sent_.try_emplace(target.start, *sent);
  const bool is_as_before = !is_first && std::exchange(last->second, *sent) == *sent;
  if (held == sent) return Repeat::Same;
  if (is_as_before) return Repeat::Restores;
  if (downloaded_.contains(*sent)) return Repeat::Returns;
  changing_sizes_.insert(target.bytes());
  // A window has not seen what came before it, and these bytes may be among that.
  if (!compares_all_ && (is_first || unread_sizes_.contains(target.bytes()))) return std::nullopt;
  return Repeat::Changes;
}

void TransferWatch::note_download(void* context, const MemoryRows& source) {
  if (source.bytes() < least_returned) return;
  const bool is_wanted = compares_all_ || changing_sizes_.contains(source.bytes());
  if (const auto hash = is_wanted && may_read(source.reach()) ? read(context, source) : std::nullopt) {
    downloaded_.insert(*hash);
    unread_sizes_.erase(source.bytes());
  } else {
    unread_sizes_.insert(source.bytes());
  }
}

void TransferWatch::note_copy(const CallInProgress& call, std::uint64_t line) {
  const MemoryRows source = rows_at(call.source, call, true);
  const MemoryRows target = rows_at(call.target, call, false);
  const bool is_plain = source.is_plain() && target.is_plain();
  const MemoryAt from = memory_at(driver_, call.source);
  const MemoryAt to = memory_at(driver_, call.target);
  if (from.kind == MemoryAt::Kind::Host && is_of_context(to, call)) {
    // The first upload to a place is needed whatever is there, so no window is spent on it.
    const bool is_repeated = !copied_.insert(call.target).second;
    if (is_repeated && is_plain && !compares_all_ && !sighting_.closed_window)
      sighting_.closed_window =
          windows_.note_repeated_upload(line, call.target, target.reach(), program_time());
    if (is_plain && (is_repeated || compares_all_) && may_read(target.reach())) {
      sighting_.repeat = compare_upload(call.context, source, target, line);
      // The same bytes in each of several new buffers are as many copies that the program wants.
      sighting_.was_sent_before = sighting_.was_sent_before && is_repeated;
    } else if (compares_all_) {
      last_sent_.erase(call.target);
    }
  } else if (to.kind == MemoryAt::Kind::Host && is_of_context(from, call)) {
    copied_.insert(call.source);
    if (is_plain) note_download(call.context, source);
  }
}

/// Once for each of the first kernels, the allocations that copies touch are read before and after it.
void TransferWatch::read_before_kernel(const CallInProgress& launch, const Addresses& addresses) {
  constexpr std::size_t most_kernels = 16;
  constexpr Bytes most_bytes = 32 * mebibyte;
  if (read_kernels_.size() >= most_kernels || read_kernels_.contains(launch.handle)) return;
  std::vector<ReadAllocation> wanted;
  Bytes bytes = 0;
  for (const void* address : addresses) {
    const MemoryAt memory = memory_at(driver_, address);
    const MemoryRows rows{memory.start, static_cast<Bytes>(memory.bytes)};
    const auto copy = copied_.lower_bound(memory.start);
    const auto is_it = [&](const ReadAllocation& each) { return each.rows.start == rows.start; };
    if (copy == copied_.end() || !std::less()(*copy, static_cast<const void*>(memory.start + memory.bytes)) ||
        bytes + rows.width > most_bytes || !is_of_context(memory, launch) ||
        std::ranges::any_of(wanted, is_it))
      continue;
    wanted.push_back({address, rows});
    bytes += rows.width;
  }
  if (wanted.empty() || (!compares_all_ && !windows_.can_spare(2 * bytes, program_time()))) return;
  read_kernels_.insert(launch.handle);
  last_launch_ = launch;
  for (ReadAllocation& each : wanted) {
    const std::optional<ContentHash> hash = read(launch.context, each.rows);
    if (!hash) return;
    each.hash = *hash;
    before_launch_.push_back(each);
  }
}

void TransferWatch::read_after_kernel() {
  sighting_.launch = last_launch_.correlation;
  for (const ReadAllocation& each : std::exchange(before_launch_, {})) {
    if (const std::optional<ContentHash> hash = read(last_launch_.context, each.rows))
      sighting_.changes.emplace_back(each.address, *hash != each.hash);
  }
}

TransferWatch::Sighting TransferWatch::note(const CallInProgress& call, std::uint64_t line,
                                            const Addresses& addresses) {
  using Does = CallInProgress::Does;
  const std::scoped_lock lock(mutex_);
  forget_if_full();
  sighting_ = {};
  // Waiting for the GPU would spoil any capture that is open, and a captured copy does not run now.
  const bool may_wait = call.context != nullptr && captures_.empty();
  // A call of another thread may come before the kernel is even launched.
  if (may_wait && call.context == last_launch_.context && launching_thread_ == this_thread_id())
    read_after_kernel();
  before_launch_.clear();
  sighting_.closed_window = windows_.note_call(program_time());
  if (may_wait && call.does == Does::Copy && call.source != nullptr && call.target != nullptr) {
    note_copy(call, line);
  } else if (call.does == Does::Copy) {
    last_sent_.erase(call.target);
  } else if (may_wait && call.does == Does::Launch && (compares_all_ || windows_.is_open())) {
    launching_thread_ = this_thread_id();
    read_before_kernel(call, addresses);
  }
  is_in_window_ = windows_.is_open();
  return std::move(sighting_);
}

std::optional<Interval> TransferWatch::close_window(Nanoseconds end) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock ? windows_.close(end) : std::nullopt;
}

}  // namespace copyscope
