#include "engine/boost/slots.h"

namespace copyscope::boosting {
namespace {

void require(CUresult result) {
  if (result != CUDA_SUCCESS) throw OwnCallFailed();
}

bool has_happened(CUevent event) {
  const CUresult result = driver().query_event(event);
  if (result == CUDA_ERROR_NOT_READY) return false;
  require(result);
  return true;
}

}  // namespace

Slots::Slots(CUcontext context, Bytes bytes) : context_(context) {
  require(driver().allocate_pinned(&memory_, bytes, 0));
  memory_id_ = allocation_at(as_address(memory_)).id;
  bool is_whole = memory_id_ != 0;
  for (CUevent& event : events_)
    is_whole = is_whole && driver().create_event(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
  if (is_whole) return;
  release();
  throw OwnCallFailed();
}

Slots::~Slots() {
  if (exist()) release();
}

void Slots::release() {
  const ContextPushed pushed(context_);
  for (CUevent event : events_) {
    if (event != nullptr) driver().destroy_event(event);
  }
  driver().free_pinned(memory_);
}

bool Slots::exist() const {
  return allocation_at(as_address(memory_)).id == memory_id_;
}

void Slots::copy(Stager& stager, CUstream stream, CUdeviceptr device, CUdeviceptr host, Bytes bytes,
                 bool is_upload) {
  stream_ = stream;
  device_ = device;
  is_upload_ = is_upload;
  stager.copy(*this, static_cast<char*>(memory_), reinterpret_cast<char*>(as_pointer(host)), bytes,
              is_upload);
}

void Slots::start(int transfer, char* pinned, long device_offset, long bytes) {
  require(is_upload_ ? driver().upload(device_ + device_offset, pinned, bytes, stream_)
                     : driver().download(pinned, device_ + device_offset, bytes, stream_));
  require(driver().record_event(events_.at(transfer), stream_));
}

bool Slots::has_ended(int transfer) {
  return has_happened(events_.at(transfer));
}

void Slots::mark(CUstream stream) {
  require(driver().record_event(events_.back(), stream));
}

bool Slots::is_mark_reached() {
  return has_happened(events_.back());
}

}  // namespace copyscope::boosting
