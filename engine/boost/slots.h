#pragma once

#include <exception>
#include <vector>

#include "engine/boost/driver.h"
#include "engine/staging/stager.h"

namespace copyscope::boosting {

/// A call that we made for ourselves failed. The program's copy then goes to the driver, which reports any
/// error in its own way.
class OwnCallFailed : public std::exception {};

/// The stager's pinned slots and events in one context. The transfers go into the program's own stream, so
/// the driver orders them against all other work just as it would order the whole copy. For one thread at a
/// time.
class Slots : public staging::Link {
 public:
  /// The context must be current. Throws OwnCallFailed.
  Slots(CUcontext context, int count);
  ~Slots() override;
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;

  /// This is false once the context has been destroyed or reset, which takes the memory and events with it.
  bool exist() const;

  /// Says what the next transfers are for.
  void aim(CUstream stream, CUdeviceptr device, bool is_upload);
  std::byte* slot(int index) override;
  void start(int slot, Bytes offset, Bytes bytes) override;
  bool has_ended(int slot) override;

  /// Marks the end of what is in the stream now. The mark also comes after the work that the stream waits for
  /// implicitly, as the legacy stream and blocking streams do for each other.
  void mark(CUstream stream);
  bool is_mark_reached();

 private:
  void release();

  CUcontext context_;
  void* memory_ = nullptr;
  unsigned long long memory_id_ = 0;
  std::vector<CUevent> events_;  ///< One for each slot, and then the mark.

  CUstream stream_ = nullptr;
  CUdeviceptr device_ = 0;
  bool is_upload_ = false;
};

}  // namespace copyscope::boosting
