#include "engine/staging/stager.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>

#include <pthread.h>

#include "profiling/base/own_thread.h"

namespace copyscope::staging {
namespace {

/// Below this, starting a transfer takes about as long as the transfer does.
constexpr Bytes smallest_piece = 256 * kibibyte;
/// Pieces are whole pages, so that they are all aligned as the first one is.
constexpr Bytes page_bytes = 4 * kibibyte;
/// Each thread fills one slot while another is being transferred.
constexpr std::size_t slots_per_thread = 2;
/// With more helpers than this, a caller that stopped to copy a piece would leave the link idle.
constexpr std::size_t most_helpers_that_need_help = 3;

}  // namespace

int threads_for(int cores) {
  // This many cores copy faster than PCIe 5 does.
  constexpr int enough_for_any_link = 12;
  // A quarter of the cores, rounded down, is left to the program's other threads.
  return std::clamp(cores - cores / 4, 1, enough_for_any_link);
}

Stager::Stager(int threads) : copied_(slots_per_thread * threads), slot_memory_(copied_.size()) {
  // A fault can only be handled by the thread that caused it.
  const SignalsBlocked blocked({SIGSEGV, SIGBUS});
  helpers_.reserve(threads);
  while (this->threads() < threads) {
    try {
      helpers_.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
      break;
    }
    pthread_setname_np(helpers_.back().native_handle(), "copyscope-stage");
  }
}

Stager::~Stager() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  offered_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Stager::upload(Link& link, const std::byte* host, Bytes bytes) {
  run(link, {.source = host, .bytes = bytes});
}

void Stager::download(Link& link, std::byte* host, Bytes bytes) {
  run(link, {.target = host, .bytes = bytes});
}

void Stager::run(Link& link, Job job) {
  job.piece_bytes = std::clamp(job.bytes / slots() / page_bytes * page_bytes, smallest_piece, slot_bytes);
  for (int slot = 0; slot < slots(); ++slot) {
    copied_[slot] = -1;
    slot_memory_[slot] = link.slot(slot);
  }
  {
    const std::scoped_lock lock(mutex_);
    job_ = job;
    next_piece_ = offered_end_ = 0;
  }
  try {
    drive(link);
  } catch (...) {
    std::unique_lock lock(mutex_);
    offered_end_ = next_piece_;
    nobody_copies_.wait(lock, [this] { return copying_ == 0; });
    throw;
  }
}

// Piece N uses slot N modulo the number of slots. An upload's piece is copied and then transferred, and a
// download's is transferred and then copied. Either way its slot is free once both are done.
void Stager::drive(Link& link) {
  const bool is_upload = job_.source != nullptr;
  const std::int64_t pieces = (job_.bytes + job_.piece_bytes - 1) / job_.piece_bytes;
  const auto slot_of = [this](std::int64_t piece) { return static_cast<int>(piece % slots()); };
  // Each of these counts the pieces from the first one on that have got so far.
  std::int64_t copied = 0;
  std::int64_t started = 0;
  std::int64_t ended = 0;
  if (is_upload) offer_pieces_before(std::min<std::int64_t>(pieces, slots()));
  while (copied < pieces || ended < pieces) {
    const std::int64_t progress = copied + started + ended;
    while (copied < pieces && is_copied(copied)) ++copied;
    for (; started < (is_upload ? copied : std::min(pieces, copied + slots())); ++started) {
      const Bytes offset = started * job_.piece_bytes;
      link.start(slot_of(started), offset, std::min(job_.piece_bytes, job_.bytes - offset));
    }
    while (ended < started && link.has_ended(slot_of(ended))) {
      ++ended;
      offer_pieces_before(is_upload ? std::min(pieces, ended + slots()) : ended);
    }
    if (copied + started + ended != progress) continue;
    if (helpers_.size() <= most_helpers_that_need_help) {
      std::unique_lock lock(mutex_);
      if (copy_a_piece(lock)) continue;
    }
    std::this_thread::yield();
  }
}

bool Stager::is_copied(std::int64_t piece) const {
  return copied_[piece % slots()] >= piece;
}

void Stager::offer_pieces_before(std::int64_t end) {
  std::int64_t added = 0;
  {
    const std::scoped_lock lock(mutex_);
    added = end - offered_end_;
    offered_end_ = end;
  }
  if (added == 1) offered_.notify_one();
  if (added > 1) offered_.notify_all();
}

bool Stager::copy_a_piece(std::unique_lock<std::mutex>& lock) {
  if (next_piece_ >= offered_end_) return false;
  const std::int64_t piece = next_piece_++;
  const Job job = job_;
  ++copying_;
  lock.unlock();

  const std::int64_t slot = piece % slots();
  const Bytes offset = piece * job.piece_bytes;
  const Bytes bytes = std::min(job.piece_bytes, job.bytes - offset);
  if (job.source != nullptr) {
    std::memcpy(slot_memory_[slot], job.source + offset, bytes);
  } else {
    std::memcpy(job.target + offset, slot_memory_[slot], bytes);
  }
  copied_[slot] = piece;

  lock.lock();
  if (--copying_ == 0) nobody_copies_.notify_one();
  return true;
}

void Stager::help() {
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    if (!copy_a_piece(lock)) offered_.wait(lock);
  }
}

}  // namespace copyscope::staging
