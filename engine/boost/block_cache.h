#pragma once

#include <compare>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include <cuda.h>

#include "profiling/base/units.h"

namespace copyscope::boosting {

/// A block serves only a request that is the same in all of this. It is never split, and never larger than
/// was asked for, so the driver answers every question about it as it would for a new one.
struct Request {
  CUcontext context = nullptr;
  std::size_t bytes = 0;
  std::optional<unsigned> pinned_flags{};  ///< Only cuMemHostAlloc has flags.

  auto operator<=>(const Request&) const = default;
};

struct Block {
  Request request;
  CUdeviceptr address = 0;
  /// The driver's number for the allocation, or 0 for a block that is not to be kept.
  unsigned long long id = 0;
  bool was_kept_before = false;
};

/// The blocks of one kind of memory that the program holds, and those that it has freed and we have kept.
/// This only keeps the books, and never calls the driver. Any thread may call it.
class BlockCache {
 public:
  /// So many are quick to search, and are more than one iteration of a loop usually frees.
  static constexpr std::size_t most_blocks = 256;
  /// A block that nobody has asked for during this many frees belongs to a phase of the program that is over.
  static constexpr std::int64_t frees_until_stale = 4 * most_blocks;

  /// Whether the program has freed such a block before, as it does in a loop.
  bool is_repeated(const Request& request) const;
  void note_held(const Block& block);
  /// The block that contains this address will not be kept.
  void note_shared(CUdeviceptr address);
  /// Returns the block if the program held one that starts here.
  std::optional<Block> note_freed(CUdeviceptr address);

  /// `limit` is for the bytes of all kept blocks together.
  bool has_room(const Block& block, Bytes limit) const;
  /// Returns false if there is no room.
  bool keep(const Block& block, Bytes limit);
  std::optional<Block> kept_at(CUdeviceptr address) const;
  std::vector<Block> kept() const;

  /// These remove what they return.
  std::optional<Block> take(const Request& request);
  std::optional<Block> take_stale();
  /// After this there is never room again.
  std::optional<Block> take_any_and_close();

 private:
  struct Kept {
    Block block;
    std::int64_t since_free = 0;
  };
  bool fits(const Block& block, Bytes limit) const;
  Block remove(std::vector<Kept>::const_iterator kept);

  mutable std::mutex mutex_;
  std::map<CUdeviceptr, Block> held_;
  std::set<Request> freed_;
  std::vector<Kept> kept_;  ///< The oldest is first.
  Bytes kept_bytes_ = 0;
  std::int64_t frees_ = 0;
  bool is_closed_ = false;
};

}  // namespace copyscope::boosting
