#pragma once

#include <array>

#include "engine/experiment/worker/allocation.h"
#include "engine/staging/stager.h"

namespace copyscope {

/// A Stager with its ring, and a stream for its transfers.
class StreamStager : StagerLink {
 public:
  explicit StreamStager(const StagerSettings& settings);

  /// Returns when every byte has arrived.
  void copy(std::byte* target, const std::byte* source, Bytes bytes, bool is_upload);

 private:
  void start(int transfer, char* pinned, long device_offset, long bytes) override;
  bool has_ended(int transfer) override;

  Allocation ring_;
  Stream stream_ = make_stream();
  std::array<CudaEvent, most_transfers> ended_;
  Stager stager_;
  std::byte* device_ = nullptr;
  bool is_upload_ = false;
};

/// A staged copy that names no number of threads gets as many as suit this process's cores.
StagerSettings stager_settings(const Op& copy);
/// Whether that is one thread, which would only do what the driver does, and no faster.
inline bool is_left_to_driver(const Op& copy) {
  return copy.helpers == 0 && stager_settings(copy).threads == 1;
}

}  // namespace copyscope
