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

Slots::Slots(CUcontext context, int count) : context_(context), events_(count + 1) {
  require(driver().allocate_pinned(&memory_, count * staging::Stager::slot_bytes, 0));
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

void Slots::aim(CUstream stream, CUdeviceptr device, bool is_upload) {
  stream_ = stream;
  device_ = device;
  is_upload_ = is_upload;
}

std::byte* Slots::slot(int index) {
  return static_cast<std::byte*>(memory_) + index * staging::Stager::slot_bytes;
}

void Slots::start(int slot, Bytes offset, Bytes bytes) {
  require(is_upload_ ? driver().upload(device_ + offset, this->slot(slot), bytes, stream_)
                     : driver().download(this->slot(slot), device_ + offset, bytes, stream_));
  require(driver().record_event(events_[slot], stream_));
}

bool Slots::has_ended(int slot) {
  return has_happened(events_[slot]);
}

void Slots::mark(CUstream stream) {
  require(driver().record_event(events_.back(), stream));
}

bool Slots::is_mark_reached() {
  return has_happened(events_.back());
}

}  // namespace copyscope::boosting
