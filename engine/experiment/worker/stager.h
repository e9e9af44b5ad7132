#pragma once

#include <array>
#include <atomic>

#include "engine/experiment/worker/allocation.h"
#include "engine/experiment/worker/host_thread.h"

namespace copyscope {

/// Moves pageable memory at nearly pinned speed. One core copies far more slowly than the link does, so
/// several threads each take the next piece, and each has two pinned slots: it fills one while the other is
/// on the wire.
///
/// The slots are filled with plain stores, which leave them in the shared cache for the GPU to fetch.
/// Streaming stores send them through memory, and are a fifth slower.
class Stager {
 public:
  /// With 0 threads, as many as suit this machine's cores.
  Stager(int threads, Bytes slot);

  /// Both return when every byte has arrived.
  void upload(std::byte* device, const std::byte* host, Bytes bytes);
  void download(std::byte* host, const std::byte* device, Bytes bytes);

  static Bytes pinned_bytes(int threads, Bytes slot);

 private:
  struct Helper {
    Stream stream = make_stream();
    std::array<CudaEvent, 2> arrived{make_event(), make_event()};
    std::array<std::byte*, 2> slots{};
    HostThread thread;

    void send(std::byte* target, const std::byte* source, Bytes bytes, std::size_t turn) const;
  };
  struct Piece {
    Bytes offset = 0;
    Bytes bytes = 0;  ///< 0 when none is left.
  };

  Piece take_piece(Bytes total, bool upload);

  /// Runs `work` on as many helpers as there are pieces for.
  void share(Bytes bytes, const std::function<void(Helper&)>& work);

  Bytes slot_;

  Allocation slots_;
  std::vector<std::unique_ptr<Helper>> helpers_;
  std::atomic<Bytes> next_offset_ = 0;
};

}  // namespace copyscope
