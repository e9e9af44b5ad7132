#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope::staging {

/// Pinned slots, and the transfers between them and one device buffer. Whoever has the GPU implements this.
/// Only the thread that called the Stager uses it. Its functions may throw.
class Link {
 public:
  virtual ~Link() = default;

  /// Each of the Stager's slots holds Stager::slot_bytes.
  virtual std::byte* slot(int index) = 0;
  /// Starts the transfer between a slot and this part of the device buffer.
  virtual void start(int slot, Bytes offset, Bytes bytes) = 0;
  /// Whether the slot's last transfer has ended. This must not wait.
  virtual bool has_ended(int slot) = 0;
};

/// Moves pageable memory through a ring of pinned slots. One core copies far more slowly than PCIe does, so
/// helper threads copy the pieces between the host buffer and the slots. The calling thread starts every
/// transfer, in order. So the helpers need no CUDA context, and the transfers can use the caller's stream.
///
/// Helpers sleep whenever they have no piece, because threads that spin slow down a program with few cores.
/// A Stager makes one copy at a time.
class Stager {
 public:
  /// PCIe 5 moves this in 20 µs, which is several times as long as it takes to start a transfer.
  static constexpr Bytes slot_bytes = mebibyte;

  /// The calling thread counts as one of `threads`. If the system refuses a thread, there are fewer.
  explicit Stager(int threads);
  ~Stager();
  Stager(const Stager&) = delete;
  Stager& operator=(const Stager&) = delete;

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }
  int slots() const { return static_cast<int>(copied_.size()); }

  /// Both return when every byte has arrived. If the link throws, no helper touches `host` or a slot
  /// afterwards, but transfers may still be running.
  void upload(Link& link, const std::byte* host, Bytes bytes);
  void download(Link& link, std::byte* host, Bytes bytes);

 private:
  struct Job {
    const std::byte* source = nullptr;  ///< Only an upload has one.
    std::byte* target = nullptr;        ///< Only a download has one.
    Bytes bytes = 0;
    Bytes piece_bytes = 0;
  };

  void run(Link& link, Job job);
  void drive(Link& link);
  bool is_copied(std::int64_t piece) const;
  void offer_pieces_before(std::int64_t end);
  /// Copies the next piece that is on offer, with the lock released. Returns false if there is none.
  bool copy_a_piece(std::unique_lock<std::mutex>& lock);
  void help();

  /// For each slot, the last piece that was copied between it and the host buffer, or -1.
  std::vector<std::atomic<std::int64_t>> copied_;
  std::vector<std::byte*> slot_memory_;

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable nobody_copies_;
  Job job_;
  std::int64_t next_piece_ = 0;
  std::int64_t offered_end_ = 0;
  int copying_ = 0;
  bool is_closing_ = false;

  std::vector<std::thread> helpers_;
};

/// How many threads should stage, in a process that has this many cores to itself.
int threads_for(int cores);

}  // namespace copyscope::staging
