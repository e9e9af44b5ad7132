#include "engine/experiment/worker/stream_stager.h"

#include "engine/staging/share.h"

namespace copyscope {

StreamStager::StreamStager(const StagerSettings& settings)
    : ring_({"staging", Memory::Pinned, settings.ring_bytes()}), stager_(settings) {
  ring_.acquire();
  std::ranges::generate(ended_, make_event);
}

void StreamStager::copy(std::byte* target, const std::byte* source, Bytes bytes, bool is_upload) {
  auto* const unwritten = const_cast<std::byte*>(source);
  device_ = is_upload ? target : unwritten;
  is_upload_ = is_upload;
  stager_.copy(*this, reinterpret_cast<char*>(ring_.data()),
               reinterpret_cast<char*>(is_upload ? unwritten : target), bytes, is_upload);
}

void StreamStager::start(int transfer, char* pinned, long device_offset, long bytes) {
  std::byte* const device = device_ + device_offset;
  check(is_upload_ ? cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, stream_.get())
                   : cudaMemcpyAsync(pinned, device, bytes, cudaMemcpyDeviceToHost, stream_.get()),
        "copy a slot");
  check(cudaEventRecord(ended_.at(transfer).get(), stream_.get()), "copy a slot");
}

bool StreamStager::has_ended(int transfer) {
  const cudaError_t status = cudaEventQuery(ended_.at(transfer).get());
  if (status != cudaErrorNotReady) check(status, "wait for a slot");
  return status == cudaSuccess;
}

StagerSettings stager_settings(const Op& copy) {
  static const int usual_threads = staging_threads_for(staging::share_of(staging::this_machine()).cores);
  return {.threads = copy.helpers > 0 ? copy.helpers : usual_threads, .slot_bytes = copy.amount};
}

}  // namespace copyscope
