#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstring>
#include <system_error>
#include <thread>
#include <vector>

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

// Transfers between a ring of pinned memory and one device buffer. Only the thread that called the Stager
// uses it, and its functions may throw.
class StagerLink {
 public:
  // So many transfers may be under way. They are told apart by a number below this one.
  static constexpr int most_transfers = 8;

  virtual ~StagerLink() = default;
  virtual void start(int transfer, char* pinned, long device_offset, long bytes) = 0;
  // This must not wait.
  virtual bool has_ended(int transfer) = 0;
};

struct StagerSettings {
  int threads = 1;
  long slot_bytes = 4 << 20;
  int slots = 4;
  long piece_bytes = 256 << 10;
  std::chrono::microseconds spin{300};
  int eager = 2;
  int taper = 4;
  long smallest_download = 512 << 10;
  int most_helped = 4;
  bool yields = true;
  void* (*copy_up)(void*, const void*, std::size_t) = std::memcpy;
  void* (*copy_down)(void*, const void*, std::size_t) = std::memcpy;

  long ring_bytes() const { return slots * slot_bytes; }
};

// How many threads should stage, in a process that has this many cores to itself. A quarter of them, rounded
// down, is left to its other threads, and 12 copy faster than PCIe 5 does.
inline int staging_threads_for(int cores) {
  return std::clamp(cores - cores / 4, 1, 12);
}

// Moves pageable memory through a ring of pinned memory. One core copies far more slowly than PCIe does, so
// helper threads copy pieces between the host buffer and the ring. Pieces are small, so that the link soon
// has work. A transfer takes many pieces at once, because the link rests between transfers.
//
// The calling thread starts every transfer, in order. So the helpers need no CUDA context, and the transfers
// can use the caller's stream. A Stager makes one copy at a time.
class Stager {
 public:
  // The calling thread counts as one of the threads. If the system refuses a thread, there are fewer.
  explicit Stager(const StagerSettings& settings)
      : settings_(settings),
        piece_bytes_(std::min(settings.piece_bytes, settings.slot_bytes)),
        slot_pieces_(settings.slot_bytes / piece_bytes_),
        ring_pieces_(settings.slots * slot_pieces_),
        copied_(ring_pieces_) {
    helpers_.reserve(settings.threads);
    while (threads() < settings.threads) {
      try {
        helpers_.emplace_back([this] { help(); });
      } catch (const std::system_error&) {
        break;
      }
      pthread_setname_np(helpers_.back().native_handle(), "copyscope-stage");
    }
  }

  ~Stager() {
    is_closing_ = true;
    wake(INT_MAX);
    for (std::thread& helper : helpers_) helper.join();
  }

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }

  // Returns when every byte has arrived. If the link throws, no helper touches `host` or `ring` afterwards,
  // but transfers may still be running.
  void copy(StagerLink& link, char* ring, char* host, long bytes, bool is_upload) {
    job_ = {ring, host, bytes, is_upload, next_, (bytes + piece_bytes_ - 1) / piece_bytes_};
    Progress done;
    try {
      // The helpers wake up while a download's first transfer runs.
      advance(link, done);
      if (sleepers_ > 0) wake(static_cast<int>(std::min<long>(job_.pieces, threads())));
      while (done.copied < job_.pieces || done.arrived < job_.pieces) {
        if (advance(link, done)) continue;
        // With many helpers, a caller that stopped to copy a piece would leave the link idle.
        if (threads() > settings_.most_helped || !copy_a_piece()) rest();
      }
    } catch (...) {
      const long taken = next_.exchange(offered_) - job_.first;
      while (count_copied(done) < taken) std::this_thread::yield();
      throw;
    }
  }

 private:
  struct Job {
    char* ring = nullptr;
    char* host = nullptr;
    long bytes = 0;
    bool is_upload = false;
    // Pieces are numbered on from job to job, so that a helper that is late cannot take an old one.
    long first = 0;
    long pieces = 0;
  };
  // An upload's piece is copied and then transferred, and a download's is transferred and then copied. Either
  // way its place in the ring is free once both are done.
  struct Progress {
    // Each of these counts the job's pieces, from the first one on, that have got so far.
    long copied = 0;
    long started = 0;
    long arrived = 0;
    long transfers_started = 0;
    long transfers_ended = 0;
    long ends[StagerLink::most_transfers] = {};  // The value of `started` after each running transfer.
  };

  // Returns whether a transfer has started or ended.
  bool advance(StagerLink& link, Progress& done) {
    offer(job_.is_upload ? std::min(job_.pieces, done.arrived + ring_pieces_) : done.arrived);
    count_copied(done);
    if (const long pieces = next_transfer(done); pieces > 0) {
      const int transfer = static_cast<int>(done.transfers_started++ % StagerLink::most_transfers);
      const long offset = done.started * piece_bytes_;
      link.start(transfer, place_of(done.started), offset,
                 std::min(pieces * piece_bytes_, job_.bytes - offset));
      done.ends[transfer] = done.started += pieces;
      return true;
    }
    const int oldest = static_cast<int>(done.transfers_ended % StagerLink::most_transfers);
    if (done.arrived == done.started || !link.has_ended(oldest)) return false;
    ++done.transfers_ended;
    done.arrived = done.ends[oldest];
    return true;
  }

  // How many pieces should be transferred now, which may be none.
  long next_transfer(const Progress& done) const {
    const long running = done.transfers_started - done.transfers_ended;
    if (running == StagerLink::most_transfers) return 0;
    const long left = job_.pieces - done.started;
    const long most = std::min({slot_pieces_, left, ring_pieces_ - done.started % ring_pieces_});
    if (job_.is_upload) {
      // While the link has work, the pieces that are ready are left to gather.
      const long ready = std::min(most, done.copied - done.started);
      return ready == most || running < settings_.eager ? ready : 0;
    }
    // The helpers idle during a download's first transfer, and the link after its last, so those are small.
    const long fewest = std::max(1L, settings_.smallest_download / piece_bytes_);
    const long wanted = std::min(most, std::max(fewest, std::min(done.started, left / settings_.taper)));
    return done.started + wanted <= done.copied + ring_pieces_ ? wanted : 0;
  }

  long count_copied(Progress& done) const {
    while (done.copied < job_.pieces && copied_[done.copied % ring_pieces_] > job_.first + done.copied)
      ++done.copied;
    return done.copied;
  }

  char* place_of(long piece) const { return job_.ring + piece % ring_pieces_ * piece_bytes_; }

  void offer(long pieces) {
    const long added = job_.first + pieces - offered_;
    if (added == 0) return;
    offered_ += added;
    if (sleepers_ > 0) wake(static_cast<int>(added));
  }

  // Returns false if no piece is on offer.
  bool copy_a_piece() {
    long number = next_;
    do {
      if (number >= offered_) return false;
    } while (!next_.compare_exchange_weak(number, number + 1));
    const long piece = number - job_.first;
    char* const host = job_.host + piece * piece_bytes_;
    const long bytes = std::min(piece_bytes_, job_.bytes - piece * piece_bytes_);
    if (job_.is_upload) {
      settings_.copy_up(place_of(piece), host, bytes);
    } else {
      settings_.copy_down(host, place_of(piece), bytes);
    }
    copied_[piece % ring_pieces_] = number + 1;
    return true;
  }

  void rest() const {
    if (settings_.yields) return std::this_thread::yield();
#ifdef __x86_64__
    for (int i = 0; i < 8; ++i) __builtin_ia32_pause();
#endif
  }

  void help() {
    using Clock = std::chrono::steady_clock;
    for (Clock::time_point last_work = Clock::now(); !is_closing_;) {
      if (copy_a_piece()) {
        last_work = Clock::now();
      } else if (Clock::now() - last_work < settings_.spin) {
        rest();
      } else {
        sleep();
        last_work = Clock::now();
      }
    }
  }

  // A condition variable would wake the helpers one after another, as each must take its mutex.
  void sleep() {
    const unsigned wakes = wakes_;
    ++sleepers_;
    if (next_ >= offered_ && !is_closing_) syscall(SYS_futex, &wakes_, FUTEX_WAIT_PRIVATE, wakes, nullptr);
    --sleepers_;
  }

  void wake(int helpers) {
    ++wakes_;
    syscall(SYS_futex, &wakes_, FUTEX_WAKE_PRIVATE, helpers);
  }

  const StagerSettings settings_;
  const long piece_bytes_;
  const long slot_pieces_;
  const long ring_pieces_;

  Job job_;
  // For each place in the ring, one more than the number of the last piece that was copied there.
  std::vector<std::atomic<long>> copied_;
  std::atomic<long> next_ = 0;     // The first piece that nobody has taken.
  std::atomic<long> offered_ = 0;  // The first piece that may not be taken yet.
  std::atomic<unsigned> wakes_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> is_closing_ = false;
  std::vector<std::thread> helpers_;
};
