#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstring>
#include <exception>
#include <thread>
#include <vector>

#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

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

// Whether the processor can move a line from a core's own cache to the shared one, where the GPU finds it
// fast.
inline bool can_share_lines() {
#ifdef __x86_64__
  unsigned registers[4] = {};
  constexpr unsigned cldemote_bit = 1U << 25;
  return __get_cpuid_count(7, 0, registers, registers + 1, registers + 2, registers + 3) != 0 &&
         (registers[2] & cldemote_bit) != 0;
#else
  return false;
#endif
}

struct StagerSettings {
  int threads = 1;
  // The largest transfer.
  long slot_bytes = 4 << 20;
  // The GPU is slow to reach memory that is in a core's own cache, so the ring must outgrow those caches.
  long slots = 2L * threads;
  long piece_bytes = usual_piece_bytes();
  // How long a helper with no piece stays awake.
  long spin_microseconds = 300;
  // From this size on, a download's stores bypass the caches. A smaller one is likely to be read from them.
  long streamed_download_bytes = 64 << 20;
  // From this size on, an upload's stores do not bypass the caches. That pays only if the ring and the upload
  // are so large that a core's own cache has let go of a piece by the time that the GPU reads it.
  long cached_upload_bytes = has_many_threads() && ring_bytes() >= 64 << 20 ? 2 * ring_bytes() : LONG_MAX;
  // From this size up to cached_upload_bytes, an upload goes through the shared cache. It uses only the first
  // shared_ring_bytes of the ring, which are few enough to stay in that cache.
  long shared_upload_bytes = has_many_threads() && can_share_lines() ? 8 << 20 : LONG_MAX;
  long shared_ring_bytes = 8 << 20;

  long ring_bytes() const { return slots * slot_bytes; }
  // So many threads are held up by main memory if their stores bypass the caches.
  bool has_many_threads() const { return threads > 8; }
  // Small pieces give the link work sooner. But with few threads each piece becomes a transfer of its own,
  // for which the caller makes two calls of the driver.
  long usual_piece_bytes() const {
    if (threads <= 2) return 512 << 10;
    return has_many_threads() ? 64 << 10 : 128 << 10;
  }
};

// Where a copy leaves the bytes that it stores.
enum class Stores { InOwnCache, InSharedCache, InMemory };

#ifdef __x86_64__
// Copies whole lines of 64 bytes to an address at which one starts.
__attribute__((target("avx"))) inline void copy_lines(char* to, const char* from, long bytes, Stores stores) {
  typedef long long Block __attribute__((vector_size(32)));
  // A line is moved to the shared cache this many bytes later, once its stores have reached the core's own.
  constexpr long lag = 1024;
  for (long done = 0; done < bytes; done += 64) {
    // The processor does not fetch ahead across the end of a page.
    __builtin_prefetch(from + done + 4096, 0, 2);
    for (const long half : {done, done + 32}) {
      Block block;
      __builtin_memcpy(&block, from + half, sizeof block);
      if (stores == Stores::InMemory) {
        asm("vmovntdq %1, %0" : "=m"(*reinterpret_cast<Block*>(to + half)) : "x"(block));
      } else {
        asm("vmovdqa %1, %0" : "=m"(*reinterpret_cast<Block*>(to + half)) : "x"(block));
      }
    }
    if (stores == Stores::InSharedCache && done >= lag) asm volatile("cldemote %0" ::"m"(to[done - lag]));
  }
  asm volatile("sfence" ::: "memory");
}
#endif

// Without AVX it ignores `stores`, and the bytes stay in the core's own cache.
inline void copy_piece_bytes(char* to, const char* from, long bytes, [[maybe_unused]] Stores stores) {
  long done = 0;
#ifdef __x86_64__
  if (stores != Stores::InOwnCache && __builtin_cpu_supports("avx")) {
    const long first = std::min<long>(bytes, -reinterpret_cast<unsigned long>(to) % 64);
    done = bytes - (bytes - first) % 64;
    std::memcpy(to, from, first);
    copy_lines(to + first, from + first, done - first, stores);
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

// How many threads should stage, in a process that has this many cores to itself. A quarter of them, rounded
// down and at most two, is left to its other threads, and 14 copy faster than PCIe 5 does.
inline int staging_threads_for(int cores) {
  return std::clamp(cores - std::min(cores / 4, 2), 1, 14);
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
        copied_(settings.ring_bytes() / std::min(settings.piece_bytes, settings.slot_bytes)) {
    helpers_.reserve(settings.threads);
    while (threads() < settings.threads) {
      try {
        helpers_.emplace_back([this] { help(); });
      } catch (const std::exception&) {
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
  long ring_bytes() const { return settings_.ring_bytes(); }

  // Returns when every byte has arrived. If the link throws, no helper touches `host` or `ring` afterwards,
  // but transfers may still be running.
  void copy(StagerLink& link, char* ring, char* host, long bytes, bool is_upload) {
    plan_job(ring, host, bytes, is_upload);
    Progress done;
    try {
      // The helpers wake up while a download's first transfer runs.
      advance(link, done);
      if (sleepers_ > 0) wake(static_cast<int>(std::min<long>(job_.pieces, threads())));
      while (done.copied < job_.pieces || done.arrived < job_.pieces) {
        if (advance(link, done)) continue;
        if (!caller_copies() || !copy_a_piece()) std::this_thread::yield();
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
    long piece_bytes = 0;
    long slot_pieces = 0;
    long ring_pieces = 0;
    long first_place = 0;
    bool is_fresh = false;  // Whether a download's target has no pages yet.
    Stores stores = Stores::InOwnCache;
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

  static char* page_of(char* address) {
    return address - reinterpret_cast<unsigned long>(address) % getpagesize();
  }

  void plan_job(char* ring, char* host, long bytes, bool is_upload) {
    // It goes on where the last job ended, as that part of the ring has been longest out of use.
    const long ring_offset = job_.pieces == 0 ? 0 : place_of(job_.pieces) * job_.piece_bytes;
    job_ = {ring, host, bytes, is_upload, next_};
    unsigned char is_resident = 1;
    job_.is_fresh =
        !is_upload && mincore(page_of(host + bytes / 2), 1, &is_resident) == 0 && is_resident % 2 == 0;
    job_.stores = stores_for_job();
    // Threads that fault pages in under one page table wait for each other.
    constexpr long bytes_of_page_table = 2 << 20;
    long piece = settings_.piece_bytes;
    while (job_.is_fresh && piece < bytes_of_page_table && 2 * piece * threads() <= bytes) piece *= 2;
    job_.piece_bytes = std::min(piece, settings_.slot_bytes);
    job_.pieces = (bytes + job_.piece_bytes - 1) / job_.piece_bytes;
    job_.slot_pieces = settings_.slot_bytes / job_.piece_bytes;
    job_.ring_pieces = settings_.ring_bytes() / job_.piece_bytes;
    if (job_.stores == Stores::InSharedCache) {
      job_.ring_pieces = std::clamp(settings_.shared_ring_bytes / job_.piece_bytes, 1L, job_.ring_pieces);
      job_.slot_pieces = std::clamp(job_.ring_pieces / 4, 1L, job_.slot_pieces);
    }
    job_.first_place = ring_offset / job_.piece_bytes;
  }

  Stores stores_for_job() const {
    if (!job_.is_upload)
      return job_.bytes >= settings_.streamed_download_bytes && !job_.is_fresh ? Stores::InMemory
                                                                               : Stores::InOwnCache;
    if (job_.bytes >= settings_.cached_upload_bytes) return Stores::InOwnCache;
    return job_.bytes >= settings_.shared_upload_bytes ? Stores::InSharedCache : Stores::InMemory;
  }

  // With many helpers, a caller that stopped to copy a piece would leave the link idle.
  bool caller_copies() const { return threads() <= 8; }

  // Returns whether a transfer has started or ended.
  bool advance(StagerLink& link, Progress& done) {
    count_copied(done);
    offer(job_.is_upload ? std::min(job_.pieces, done.arrived + job_.ring_pieces) : done.arrived);
    if (const long pieces = next_transfer(done); pieces > 0) {
      const int transfer = static_cast<int>(done.transfers_started++ % StagerLink::most_transfers);
      const long offset = done.started * job_.piece_bytes;
      link.start(transfer, in_ring(done.started), offset,
                 std::min(pieces * job_.piece_bytes, job_.bytes - offset));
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
    const long most = std::min({job_.slot_pieces, left, job_.ring_pieces - place_of(done.started)});
    if (job_.is_upload) {
      // While the link has work, the pieces that are ready are left to gather.
      const long ready = std::min(most, done.copied - done.started);
      return ready == most || running < 2 ? ready : 0;
    }
    // The helpers idle during a download's first transfer, and the link after its last, so those are small.
    constexpr long smallest_transfer = 512 << 10;
    const long fewest = std::max(1L, smallest_transfer / job_.piece_bytes);
    const long wanted = std::min(most, std::max(fewest, std::min(done.started, left / 3)));
    return done.started + wanted <= done.copied + job_.ring_pieces ? wanted : 0;
  }

  long count_copied(Progress& done) const {
    while (done.copied < job_.pieces && copied_[place_of(done.copied)] > job_.first + done.copied)
      ++done.copied;
    return done.copied;
  }

  long place_of(long piece) const { return (job_.first_place + piece) % job_.ring_pieces; }
  char* in_ring(long piece) const { return job_.ring + place_of(piece) * job_.piece_bytes; }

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
    char* const host = job_.host + piece * job_.piece_bytes;
    const long bytes = std::min(job_.piece_bytes, job_.bytes - piece * job_.piece_bytes);
    // MADV_POPULATE_WRITE takes all the faults at once. Older headers lack it, and Linux before 5.14 refuses
    // it.
    constexpr int populate_for_writing = 23;
    if (job_.is_fresh) madvise(page_of(host), host + bytes - page_of(host), populate_for_writing);
    char* const to = job_.is_upload ? in_ring(piece) : host;
    const char* const from = job_.is_upload ? host : in_ring(piece);
    copy_piece_bytes(to, from, bytes, job_.stores);
    copied_[place_of(piece)] = number + 1;
    return true;
  }

  void help() {
    using Clock = std::chrono::steady_clock;
    for (Clock::time_point last_work = Clock::now(); !is_closing_;) {
      if (copy_a_piece()) {
        last_work = Clock::now();
      } else if (Clock::now() - last_work < std::chrono::microseconds(settings_.spin_microseconds)) {
        std::this_thread::yield();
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
