#include "engine/boost/closing_words.h"

#include <cerrno>
#include <csignal>
#include <string>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/boost/process.h"
#include "profiling/base/text.h"

namespace copyscope::boosting {
namespace {

std::string staging_words() {
  const Bytes staged = tally.staged_upload_bytes + tally.staged_download_bytes;
  const Bytes left = tally.pageable_bytes - staged;
  std::string words;
  if (staged > 0) {
    words += fmt::format("  Staged {} of pageable uploads and {} of downloads on {}.\n",
                         format_size(tally.staged_upload_bytes), format_size(tally.staged_download_bytes),
                         counted(tally.threads, "thread"));
  }
  if (left > 0) {
    const char* reason = tally.why_not_staged;
    if (reason == nullptr && tally.threads == 0) reason = "that is too little to be worth starting threads";
    if (reason == nullptr) reason = "staging was not known to be faster for them";
    words += fmt::format("  Left {} of large pageable copies to the driver, because {}.\n", format_size(left),
                         reason);
  }
  if (!words.empty()) words += "    In the source: allocate the host buffers once, with cudaMallocHost.\n";
  return words;
}

std::string reuse_words() {
  std::string words;
  if (tally.reused_device_blocks > 0) {
    words += fmt::format(
        "  Reused {}.\n    In the source: call cudaMalloc before the loop, and cudaFree after it.\n",
        counted(tally.reused_device_blocks, "device allocation"));
  }
  if (tally.reused_pinned_blocks > 0) {
    words += fmt::format(
        "  Reused {}.\n    In the source: call cudaMallocHost before the loop, and cudaFreeHost after it.\n",
        counted(tally.reused_pinned_blocks, "pinned allocation"));
  }
  if (const char* reason = tally.why_not_reused)
    words += fmt::format("  Left repeated allocations to the driver, because {}.\n", reason);
  return words;
}

std::string closing_words() {
  std::string words = staging_words() + reuse_words();
  if (tally.pool_threshold > 0) {
    words += fmt::format(
        "  Let the stream-ordered pool keep up to {} at a sync.\n"
        "    In the source: set cudaMemPoolAttrReleaseThreshold with cudaMemPoolSetAttribute.\n",
        format_size(tally.pool_threshold));
  }
  if (tally.has_given_back) words += "  Gave back the memory that it held when the program ran short.\n";
  if (const char* reason = reason_to_stand_aside())
    words += fmt::format("  Stood aside, because {}.\n", reason);
  if (words.empty()) words = "  Changed nothing.\n";
  return fmt::format("Copyscope boost, in {} (process {}):\n{}", printable(program_invocation_short_name),
                     getpid(), words);
}

struct stat first_stderr{};

[[gnu::constructor]] void remember_stderr() {
  const int error = errno;
  fstat(STDERR_FILENO, &first_stderr);
  errno = error;
}

/// A program that has closed stderr may have one of its own files under that number.
bool is_stderr_unchanged() {
  struct stat now{};
  return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
         now.st_ino == first_stderr.st_ino;
}

/// A closed pipe or a full file must not turn the program's exit code into a signal.
void write_without_signals(const std::string& text) {
  sigset_t caused{};
  sigset_t before{};
  sigemptyset(&caused);
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&caused, number);
  pthread_sigmask(SIG_BLOCK, &caused, &before);
  // It is one write, so that the words of several ranks do not mix.
  if (const timespec no_wait{}; write(STDERR_FILENO, text.data(), text.size()) < 0)
    sigtimedwait(&caused, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

[[gnu::destructor]] void say_closing_words() {
  if (!has_started() || !is_stderr_unchanged()) return;
  try {
    write_without_signals(closing_words());
  } catch (const std::bad_alloc&) {
    return;  // The program's exit code matters more than our words.
  }
}

}  // namespace
}  // namespace copyscope::boosting
