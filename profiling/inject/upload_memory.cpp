#include "profiling/inject/upload_memory.h"

#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

namespace copyscope {
namespace {

/// An address may be the device's, or simply wrong, and must not crash the program.
bool is_readable(const char* byte) {
  char copy = 0;
  const iovec local{&copy, 1};
  const iovec remote{const_cast<char*>(byte), 1};
  return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == 1;
}

std::optional<std::uint64_t> hash_of_source(const CallInProgress& call) {
  if (call.does != CallInProgress::Does::Copy || call.from == CallInProgress::From::Device)
    return std::nullopt;
  const CallInProgress::Shape rows = call.shape.value_or(CallInProgress::Shape{.width = call.bytes});
  const auto* source = static_cast<const char*>(call.source);
  if (rows.width <= 0 || rows.height <= 0 || !is_readable(source) ||
      !is_readable(source + (rows.height - 1) * rows.source_pitch + rows.width - 1))
    return std::nullopt;
  std::uint64_t hash = 0;
  for (std::int64_t row = 0; row < rows.height; ++row)
    hash = XXH3_64bits_withSeed(source + row * rows.source_pitch, rows.width, hash);
  return hash;
}

}  // namespace

void UploadMemory::forget(std::uintptr_t start, std::uintptr_t end) {
  auto each = in_place_.lower_bound(start);
  if (each != in_place_.begin() && std::prev(each)->second.end > start) --each;
  for (; each != in_place_.end() && each->first < end; each = in_place_.erase(each))
    --seen_[each->second.hash];
}

std::optional<Repeat> UploadMemory::note(const CallInProgress& call) {
  constexpr std::size_t most_remembered = 1 << 17;
  if (call.target == nullptr) return std::nullopt;
  const std::optional<std::uint64_t> hash = hash_of_source(call);
  const auto start = reinterpret_cast<std::uintptr_t>(call.target);
  const Bytes reach =
      call.shape ? (call.shape->height * call.shape->depth - 1) * call.shape->target_pitch + call.shape->width
                 : call.bytes;
  const std::uintptr_t end = start + std::max<Bytes>(1, reach);
  const std::scoped_lock lock(mutex_);
  const auto seen = hash ? seen_.find(*hash) : seen_.end();
  const std::optional<Repeat> repeat =
      seen == seen_.end() ? std::nullopt
                          : std::optional(seen->second > 0 ? Repeat::InPlace : Repeat::Replaced);
  forget(start, end);
  if (std::max(seen_.size(), in_place_.size()) >= most_remembered) {
    seen_.clear();
    in_place_.clear();
  }
  if (hash) {
    in_place_[start] = {end, *hash};
    ++seen_[*hash];
  }
  return repeat;
}

}  // namespace copyscope
