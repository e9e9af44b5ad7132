#include <atomic>
#include <optional>

#include <sched.h>

// Moves pageable memory at nearly pinned speed. Each thread fills one pinned slot while its other is on the
// link.
class Stager {
 public:
  // With 0 threads it chooses how many.
  Stager(int threads, long slot) : slot_(slot), helpers_(threads > 0 ? threads : usual_threads()) {
    char* pinned = nullptr;
    CHECK(cudaMallocHost(&pinned, 2 * slot * helpers_.size()));
    for (Helper& helper : helpers_) {
      CHECK(cudaStreamCreateWithFlags(&helper.stream, cudaStreamNonBlocking));
      helper.slots[0] = pinned;
      helper.slots[1] = pinned + slot;
      pinned += 2 * slot;
      for (cudaEvent_t& each : helper.arrived) CHECK(cudaEventCreateWithFlags(&each, cudaEventDisableTiming));
    }
  }

  void upload(char* device, const char* host, long bytes) {
    share(bytes, [&](Helper& helper) {
      for (int turn = 0;; turn ^= 1) {
        CHECK(cudaEventSynchronize(helper.arrived[turn]));
        const Piece piece = take(bytes, true);
        if (piece.bytes == 0) break;
        std::memcpy(helper.slots[turn], host + piece.offset, piece.bytes);
        helper.send(device + piece.offset, helper.slots[turn], piece.bytes, turn);
      }
      CHECK(cudaStreamSynchronize(helper.stream));
    });
  }

  void download(char* host, const char* device, long bytes) {
    share(bytes, [&](Helper& helper) {
      const auto fetch_next = [&](int turn) {
        const Piece piece = take(bytes, false);
        if (piece.bytes > 0) helper.send(helper.slots[turn], device + piece.offset, piece.bytes, turn);
        return piece;
      };
      int turn = 0;
      for (Piece piece = fetch_next(turn); piece.bytes > 0; turn ^= 1) {
        const Piece following = fetch_next(turn ^ 1);
        CHECK(cudaEventSynchronize(helper.arrived[turn]));
        std::memcpy(host + piece.offset, helper.slots[turn], piece.bytes);
        piece = following;
      }
    });
  }

 private:
  struct Piece {
    long offset, bytes;
  };
  struct Helper {
    HostThread thread;
    cudaStream_t stream;
    char* slots[2];
    cudaEvent_t arrived[2];

    void send(char* to, const char* from, long bytes, int turn) {
      CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
      CHECK(cudaEventRecord(arrived[turn], stream));
    }
  };

  // It takes three quarters of the cores that this process may use, up to 12.
  static int usual_threads() {
    cpu_set_t cores = {};
    sched_getaffinity(0, sizeof cores, &cores);
    return std::clamp(CPU_COUNT(&cores) * 3 / 4, 1, 12);
  }

  // The link idles while the first upload is staged and the last download is unstaged, so those are small.
  Piece take(long total, bool upload) {
    Piece piece = {next_, 0};
    do {
      const long share = (upload ? piece.offset : total - piece.offset) / long(helpers_.size()) / 4096 * 4096;
      piece.bytes = std::min({slot_, total - piece.offset, std::max(512 * KiB, share)});
    } while (!next_.compare_exchange_weak(piece.offset, piece.offset + piece.bytes));
    return piece;
  }

  void share(long bytes, const std::function<void(Helper&)>& work) {
    next_ = 0;
    const long needed = std::min<long>(helpers_.size(), 1 + (bytes - 1) / std::min(slot_, 512 * KiB));
    for (long i = 0; i < needed; ++i) helpers_[i].thread.post([&, i] { work(helpers_[i]); });
    for (long i = 0; i < needed; ++i) helpers_[i].thread.wait();
  }

  long slot_;
  std::vector<Helper> helpers_;
  std::atomic<long> next_ = 0;
};
