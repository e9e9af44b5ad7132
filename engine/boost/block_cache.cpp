#include "engine/boost/block_cache.h"

#include <algorithm>
#include <utility>

namespace copyscope::boosting {
namespace {

/// A program whose sizes never repeat must not make the list of them grow without end.
constexpr std::size_t most_remembered_requests = 4096;

}  // namespace

bool BlockCache::is_repeated(const Request& request) const {
  const std::scoped_lock lock(mutex_);
  return freed_.contains(request);
}

void BlockCache::note_held(const Block& block) {
  const std::scoped_lock lock(mutex_);
  held_.insert_or_assign(block.address, block);
}

void BlockCache::note_shared(CUdeviceptr address) {
  const std::scoped_lock lock(mutex_);
  // Blocks that were freed without our seeing it are still listed, and may lie inside the one that is meant.
  for (auto& [start, block] : held_) {
    if (start > address) break;
    if (address - start < block.request.bytes) block.id = 0;
  }
}

std::optional<Block> BlockCache::note_freed(CUdeviceptr address) {
  const std::scoped_lock lock(mutex_);
  const auto held = held_.extract(address);
  if (held.empty()) return std::nullopt;
  ++frees_;
  if (freed_.size() >= most_remembered_requests) freed_.clear();
  freed_.insert(held.mapped().request);
  return held.mapped();
}

bool BlockCache::fits(const Block& block, Bytes limit) const {
  return !is_closed_ && kept_.size() < most_blocks &&
         std::cmp_less_equal(block.request.bytes, limit - kept_bytes_);
}

bool BlockCache::has_room(const Block& block, Bytes limit) const {
  const std::scoped_lock lock(mutex_);
  return fits(block, limit);
}

bool BlockCache::keep(const Block& block, Bytes limit) {
  const std::scoped_lock lock(mutex_);
  if (!fits(block, limit)) return false;
  kept_.push_back({block, frees_});
  kept_.back().block.was_kept_before = true;
  kept_bytes_ += static_cast<Bytes>(block.request.bytes);
  return true;
}

std::optional<Block> BlockCache::kept_at(CUdeviceptr address) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(kept_, address, [](const Kept& kept) { return kept.block.address; });
  return found == kept_.end() ? std::nullopt : std::optional(found->block);
}

std::vector<Block> BlockCache::kept() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Block> blocks(kept_.size());
  std::ranges::transform(kept_, blocks.begin(), &Kept::block);
  return blocks;
}

Block BlockCache::remove(std::vector<Kept>::const_iterator kept) {
  const Block block = kept->block;
  kept_bytes_ -= static_cast<Bytes>(block.request.bytes);
  kept_.erase(kept);
  return block;
}

std::optional<Block> BlockCache::take(const Request& request) {
  const std::scoped_lock lock(mutex_);
  // The newest is taken, so that the blocks which are not needed grow stale.
  for (auto kept = kept_.end(); kept != kept_.begin();) {
    if ((--kept)->block.request == request) return remove(kept);
  }
  return std::nullopt;
}

std::optional<Block> BlockCache::take_stale() {
  const std::scoped_lock lock(mutex_);
  if (kept_.empty() || frees_ - kept_.front().since_free < frees_until_stale) return std::nullopt;
  return remove(kept_.begin());
}

std::optional<Block> BlockCache::take_any_and_close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  return kept_.empty() ? std::nullopt : std::optional(remove(kept_.begin()));
}

}  // namespace copyscope::boosting
