#include "engine/boost/trial.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <memory>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "engine/boost/capture.h"
#include "engine/boost/driver.h"
#include "engine/boost/process.h"
#include "engine/boost/trial_record.h"

namespace copyscope::boosting {
namespace {

TrialRecord* trial = nullptr;

[[gnu::constructor]] void map_trial_record() {
  // A program with more rights than its user must not write to a file that the user names.
  const char* path = secure_getenv(trial_variable);
  if (path == nullptr) return;
  const int error = errno;
  if (const int file = open(path, O_RDWR | O_CLOEXEC); file >= 0) {
    if (struct stat facts{}; fstat(file, &facts) == 0 && facts.st_size == sizeof(TrialRecord)) {
      void* mapped = mmap(nullptr, sizeof(TrialRecord), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      if (mapped != MAP_FAILED) trial = static_cast<TrialRecord*>(mapped);
    }
    close(file);
  }
  errno = error;
}

void note_launch(Nanoseconds now) {
  const std::int64_t before = trial->launches++;
  const std::span marks(trial->marks.data(), std::min(trial->mark_count, TrialRecord::most_marks));
  const auto mark = std::ranges::lower_bound(marks, before, {}, &TrialRecord::Mark::launches_before);
  if (mark != marks.end() && mark->launches_before == before) *mark = {before, now, trial->waits};
}

struct Downloaded {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

void add_to_hash(const Downloaded& download) {
  trial->download_hash += XXH3_64bits(as_pointer(download.address), download.bytes);
  trial->downloaded_bytes += static_cast<Bytes>(download.bytes);
}

void add_to_hash_in_stream(void* download) {
  add_to_hash(*std::unique_ptr<Downloaded>(static_cast<Downloaded*>(download)));
}

}  // namespace

CUresult note_return(const Hook& hook, CUresult result) {
  // Until a thread has a context, the program is in CUDA's start-up, which is not to be timed.
  if (trial == nullptr || result != CUDA_SUCCESS || (!has_started() && start_if_in_context() == nullptr))
    return result;
  const Nanoseconds now =
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  if (Nanoseconds unset = 0; trial->first_return == unset)
    trial->first_return.compare_exchange_strong(unset, now);
  for (Nanoseconds last = trial->last_return;
       last < now && !trial->last_return.compare_exchange_weak(last, now);) {
  }
  // A launch that is captured runs nothing, so a recording does not count it either.
  if (hook.role == Role::Launch && !is_capturing()) note_launch(now);
  if (hook.role == Role::Wait || (hook.role == Role::Free && !trial->drops_wait_of_free)) ++trial->waits;
  return result;
}

void note_copy(const Hook& hook, CUdeviceptr target, CUdeviceptr source, std::size_t bytes,
               std::optional<CUstream> stream) {
  if (trial == nullptr || !trial->hashes_downloads || bytes == 0 || start_if_in_context() == nullptr) return;
  const Allocation host = allocation_at(target);
  if (allocation_at(source).type != CU_MEMORYTYPE_DEVICE ||
      (!host.is_pageable() && host.type != CU_MEMORYTYPE_HOST))
    return;
  if (!stream) return add_to_hash({target, bytes});

  CUstream meant = hook.stream_meant(*stream);
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (driver().stream_capture(meant, &capture) != CUDA_SUCCESS || capture != CU_STREAM_CAPTURE_STATUS_NONE)
    return;
  const CaptureRulesRelaxed relaxed;
  if (host.is_pageable()) {
    // The driver has all but certainly waited already, and the program may free the buffer at once.
    if (driver().synchronize_stream(meant) == CUDA_SUCCESS) add_to_hash({target, bytes});
    return;
  }
  // A wait here would hide the very faults of order that the hash is to find.
  auto* download = new (std::nothrow) Downloaded{target, bytes};
  if (download != nullptr &&
      driver().launch_host_function(meant, add_to_hash_in_stream, download) != CUDA_SUCCESS)
    delete download;
}

bool drops_wait_of_free() {
  return trial != nullptr && trial->drops_wait_of_free;
}

}  // namespace copyscope::boosting
