#pragma once

#include "engine/experiment/worker/handles.h"

namespace copyscope {

/// The memory of one buffer, of any kind, which may be absent.
class Allocation {
 public:
  explicit Allocation(PlanBuffer buffer) : buffer_(std::move(buffer)) {}
  ~Allocation() { release(); }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  /// Only pool memory uses the stream. Throws a Refusal.
  void acquire(cudaStream_t stream = nullptr);
  /// Does nothing if it is absent.
  void release(cudaStream_t stream = nullptr) noexcept;
  void pin();
  void unpin() noexcept;

  /// Null while it is absent.
  std::byte* data() const { return data_; }
  const PlanBuffer& buffer() const { return buffer_; }
  /// Whether this memory could stand in for that buffer's.
  bool suits(const PlanBuffer& other) const;

 private:
  void* map_placed_pages() const;
  void* allocate_on_device() const;

  PlanBuffer buffer_;
  std::byte* data_ = nullptr;
  bool registered_ = false;
};

}  // namespace copyscope
