#include "engine/experiment/worker/stager.h"

#include <algorithm>
#include <cstring>

#include <sched.h>

namespace copyscope {
namespace {

constexpr Bytes smallest_piece = 512 * kibibyte;

int staging_threads(int wanted) {
  if (wanted > 0) return wanted;
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  constexpr int enough_for_any_link = 12;
  return std::clamp(CPU_COUNT(&cores) * 3 / 4, 1, enough_for_any_link);
}

}  // namespace

Bytes Stager::pinned_bytes(int threads, Bytes slot) {
  return 2 * slot * staging_threads(threads);
}

Stager::Stager(int threads, Bytes slot)
    : slot_(slot), slots_({"staging", Memory::Pinned, pinned_bytes(threads, slot)}) {
  slots_.acquire();
  for (Bytes offset = 0; offset < slots_.buffer().size; offset += 2 * slot) {
    helpers_.emplace_back(std::make_unique<Helper>())->slots = {slots_.data() + offset,
                                                                slots_.data() + offset + slot};
  }
}

Stager::Piece Stager::take_piece(Bytes total, bool upload) {
  // The link idles while the first upload is staged and the last download is unstaged, so those are small.
  Piece piece{next_offset_};
  do {
    const Bytes from_idle_end = upload ? piece.offset : total - piece.offset;
    piece.bytes = std::min({slot_, total - piece.offset,
                            std::max(smallest_piece, from_idle_end / std::ssize(helpers_) / 4096 * 4096)});
  } while (!next_offset_.compare_exchange_weak(piece.offset, piece.offset + piece.bytes));
  return piece;
}

void Stager::share(Bytes bytes, const std::function<void(Helper&)>& work) {
  next_offset_ = 0;
  const std::size_t needed =
      std::min<std::size_t>(helpers_.size(), 1 + (bytes - 1) / std::min(slot_, smallest_piece));
  for (std::size_t i = 0; i < needed; ++i)
    helpers_[i]->thread.post([work, helper = helpers_[i].get()] { work(*helper); });
  for (std::size_t i = 0; i < needed; ++i) helpers_[i]->thread.wait();
}

void Stager::Helper::send(std::byte* target, const std::byte* source, Bytes bytes, std::size_t turn) const {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream.get()), "copy a slot");
  check(cudaEventRecord(arrived.at(turn).get(), stream.get()), "copy a slot");
}

void Stager::upload(std::byte* device, const std::byte* host, Bytes bytes) {
  share(bytes, [=, this](Helper& helper) {
    for (std::size_t turn = 0;; turn ^= 1U) {
      check(cudaEventSynchronize(helper.arrived.at(turn).get()), "wait for a slot");
      const Piece piece = take_piece(bytes, true);
      if (piece.bytes == 0) break;
      std::memcpy(helper.slots.at(turn), host + piece.offset, piece.bytes);
      helper.send(device + piece.offset, helper.slots.at(turn), piece.bytes, turn);
    }
    check(cudaStreamSynchronize(helper.stream.get()), "finish a staged upload");
  });
}

void Stager::download(std::byte* host, const std::byte* device, Bytes bytes) {
  share(bytes, [=, this](Helper& helper) {
    const auto fetch_next = [&](std::size_t turn) {
      const Piece piece = take_piece(bytes, false);
      if (piece.bytes > 0) helper.send(helper.slots.at(turn), device + piece.offset, piece.bytes, turn);
      return piece;
    };
    std::size_t turn = 0;
    for (Piece piece = fetch_next(turn); piece.bytes > 0; turn ^= 1U) {
      const Piece following = fetch_next(turn ^ 1U);
      check(cudaEventSynchronize(helper.arrived.at(turn).get()), "wait for a slot");
      std::memcpy(host + piece.offset, helper.slots.at(turn), piece.bytes);
      piece = following;
    }
  });
}

}  // namespace copyscope
