#pragma once

#include <array>
#include <exception>

#include "engine/boost/driver.h"
#include "engine/staging/stager.h"

namespace copyscope::boosting {

/// A call that we made for ourselves failed. The program's copy then goes to the driver, which reports any
/// error in its own way.
class OwnCallFailed : public std::exception {};

/// The stager's pinned slots and events in one context. The transfers go into the program's own stream, so
/// the driver orders them against all other work just as it would order the whole copy. For one thread at a
/// time.
class Slots : public StagerLink {
 public:
  /// The context must be current. Throws OwnCallFailed.
  Slots(CUcontext context, Bytes bytes);
  ~Slots() override;
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;

  /// This is false once the context has been destroyed or reset, which takes the memory and events with it.
  bool exist() const;

  /// Returns when every byte has arrived.
  void copy(Stager& stager, CUstream stream, CUdeviceptr device, CUdeviceptr host, Bytes bytes,
            bool is_upload);

  /// Marks the end of what is in the stream now. The mark also comes after the work that the stream waits for
  /// implicitly, as the legacy stream and blocking streams do for each other.
  void mark(CUstream stream);
  bool is_mark_reached();

 private:
  void start(int transfer, char* pinned, long device_offset, long bytes) override;
  bool has_ended(int transfer) override;
  void release();

  CUcontext context_;
  void* memory_ = nullptr;
  unsigned long long memory_id_ = 0;
  std::array<CUevent, most_transfers + 1> events_{};  ///< One for each transfer, and then the mark.

  CUstream stream_ = nullptr;
  CUdeviceptr device_ = 0;
  bool is_upload_ = false;
};

}  // namespace copyscope::boosting
