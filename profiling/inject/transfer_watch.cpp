#include "profiling/inject/transfer_watch.h"

#include <bit>

#include <sys/uio.h>
#include <unistd.h>

#include "profiling/base/thread_id.h"

namespace copyscope {
namespace {

/// Fewer bytes are a value, such as a count, which may equal a downloaded one by chance.
constexpr Bytes least_returned = 4 * kibibyte;

/// An address may be wrong, and the program must then get CUDA's error and no crash. So the kernel copies
/// the bytes for us.
std::optional<ContentHash> hash_on_host(const MemoryRows& rows) {
  std::vector<char> piece(std::min(rows.reach(), largest_fetch));
  return hash_rows(rows, [&](const char* address, Bytes bytes) -> const char* {
    const iovec local{piece.data(), static_cast<std::size_t>(bytes)};
    const iovec remote{const_cast<char*>(address), local.iov_len};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == bytes ? piece.data() : nullptr;
  });
}

}  // namespace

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
  // That is about 16 MB.
  constexpr std::size_t most_remembered = 1 << 17;
  if (last_sent_.size() >= most_remembered) last_sent_.clear();
  if (downloaded_.size() >= most_remembered) downloaded_.clear();
}

std::optional<Repeat> TransferWatch::compare_upload(CUcontext context, const MemoryRows& source,
                                                    const MemoryRows& target) {
  // The target comes first: until the GPU is idle, a download may still be writing the source.
  const std::optional<ContentHash> held = reader_.hash_when_idle(context, target);
  const std::optional<ContentHash> sent = held ? hash_on_host(source) : std::nullopt;
  if (!sent) return std::nullopt;
  const auto [last, is_first] = last_sent_.try_emplace(target.start, *sent);
  const bool is_as_before = !is_first && std::exchange(last->second, *sent) == *sent;
  if (held == sent) return Repeat::Same;
  if (is_as_before) return Repeat::Restores;
  return downloaded_.contains(*sent) ? Repeat::Returns : Repeat::Changes;
}

std::optional<Repeat> TransferWatch::note(const CallInProgress& call) {
  using Does = CallInProgress::Does;
  if (call.does == Does::BeginCapture || call.does == Does::EndCapture) note_capture(call);
  if (call.does != Does::Copy || call.target == nullptr) return std::nullopt;
  const CallInProgress::Shape shape = call.shape.value_or(CallInProgress::Shape{.width = call.bytes});
  const MemoryRows source{static_cast<const char*>(call.source), shape.width, shape.height,
                          shape.source_pitch};
  const MemoryRows target{static_cast<const char*>(call.target), shape.width, shape.height,
                          shape.target_pitch};
  const bool is_plain = shape.width > 0 && shape.height > 0 && shape.depth == 1 &&
                        (shape.height == 1 || std::min(source.pitch, target.pitch) >= shape.width);

  const std::scoped_lock lock(mutex_);
  forget_if_full();
  std::optional<Repeat> repeat;
  // Waiting for the GPU would spoil any capture that is open, and a captured copy does not run now.
  if (is_plain && call.source != nullptr && call.context != nullptr && captures_.empty()) {
    auto* const context = static_cast<CUcontext>(call.context);
    const MemoryAt from = memory_at(driver_, call.source);
    const MemoryAt to = memory_at(driver_, call.target);
    if (from.kind == MemoryAt::Kind::Host && is_of_context(to, call))
      repeat = compare_upload(context, source, target);
    if (to.kind == MemoryAt::Kind::Host && shape.width * shape.height >= least_returned &&
        is_of_context(from, call)) {
      if (const std::optional<ContentHash> hash = reader_.hash_when_idle(context, source))
        downloaded_.insert(*hash);
    }
    if (from.kind != MemoryAt::Kind::Host) return std::nullopt;
  }
  // What an upload sent that was not looked at is unknown.
  if (!repeat) last_sent_.erase(call.target);
  return repeat;
}

}  // namespace copyscope
