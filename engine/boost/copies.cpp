#include "engine/boost/copies.h"

#include <optional>

#include "engine/boost/capture.h"
#include "engine/boost/closing_words.h"
#include "engine/boost/copier.h"
#include "engine/boost/process.h"
#include "engine/boost/trial.h"

namespace copyscope::boosting {
namespace {

/// What a call says of its direction.
enum class Stated { Upload, Download, Nothing };

bool is_all_pageable(CUdeviceptr address, std::size_t bytes) {
  return address != 0 && allocation_at(address).is_pageable() &&
         allocation_at(address + bytes - 1).is_pageable();
}

/// A copy that runs past its buffer is left to the driver, which refuses it before it copies anything.
bool is_in_own_device_buffer(CUdeviceptr address, std::size_t bytes) {
  const Allocation buffer = allocation_at(address);
  CUdevice device = 0;
  return buffer.type == CU_MEMORYTYPE_DEVICE && buffer.is_managed == 0 && address >= buffer.start &&
         bytes <= buffer.bytes && address - buffer.start <= buffer.bytes - bytes &&
         driver().current_device(&device) == CUDA_SUCCESS && buffer.device == device;
}

bool is_ordinary_stream_of(CUcontext context, CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  CUcontext owner = nullptr;
  return driver().stream_capture(stream, &capture) == CUDA_SUCCESS &&
         capture == CU_STREAM_CAPTURE_STATUS_NONE &&
         driver().stream_context(stream, &owner) == CUDA_SUCCESS && owner == context;
}

/// `stream` has no value for a synchronous call. `call(offset, bytes)` gives that part of the copy to the
/// function that the program called.
template <class Call>
CUresult make_copy(const Hook& hook, Stated stated, CUdeviceptr target, CUdeviceptr source, std::size_t bytes,
                   std::optional<CUstream> stream, const Call& call) {
  CUcontext context = bytes < smallest_staged_copy ? nullptr : context_for(Fix::Staging);
  if (context == nullptr) return call(0, bytes);
  const bool is_upload =
      stated == Stated::Nothing ? allocation_at(source).is_pageable() : stated == Stated::Upload;
  const PageableCopy copy{.context = context,
                          .stream = hook.stream_meant(stream.value_or(nullptr)),
                          .is_async = stream.has_value(),
                          .is_upload = is_upload,
                          .host = is_upload ? source : target,
                          .device = is_upload ? target : source,
                          .bytes = static_cast<Bytes>(bytes),
                          .by_driver = std::cref(call)};
  if (!is_all_pageable(copy.host, bytes) || !is_in_own_device_buffer(copy.device, bytes) ||
      !is_ordinary_stream_of(context, copy.stream))
    return call(0, bytes);
  tally.pageable_bytes += copy.bytes;
  return lasting<Copier>().copy(copy);
}

template <class Call>
CUresult route_copy(const Hook& hook, Stated stated, CUdeviceptr target, CUdeviceptr source,
                    std::size_t bytes, std::optional<CUstream> stream, const Call& call) {
  const CUresult result = make_copy(hook, stated, target, source, bytes, stream, call);
  if (result == CUDA_SUCCESS && stated != Stated::Upload) note_copy(hook, target, source, bytes, stream);
  return result;
}

}  // namespace

CUresult upload(const Original<PFN_cuMemcpyHtoD_v3020>& original, CUdeviceptr target, const void* source,
                std::size_t bytes) {
  return route_copy(original, Stated::Upload, target, as_address(source), bytes, std::nullopt,
                    [&](std::size_t offset, std::size_t part) {
                      return original(target + offset, as_pointer(as_address(source) + offset), part);
                    });
}

CUresult upload(const Original<PFN_cuMemcpyHtoDAsync_v3020>& original, CUdeviceptr target, const void* source,
                std::size_t bytes, CUstream stream) {
  return route_copy(original, Stated::Upload, target, as_address(source), bytes, stream,
                    [&](std::size_t offset, std::size_t part) {
                      return original(target + offset, as_pointer(as_address(source) + offset), part, stream);
                    });
}

CUresult download(const Original<PFN_cuMemcpyDtoH_v3020>& original, void* target, CUdeviceptr source,
                  std::size_t bytes) {
  return route_copy(original, Stated::Download, as_address(target), source, bytes, std::nullopt,
                    [&](std::size_t offset, std::size_t part) {
                      return original(as_pointer(as_address(target) + offset), source + offset, part);
                    });
}

CUresult download(const Original<PFN_cuMemcpyDtoHAsync_v3020>& original, void* target, CUdeviceptr source,
                  std::size_t bytes, CUstream stream) {
  return route_copy(original, Stated::Download, as_address(target), source, bytes, stream,
                    [&](std::size_t offset, std::size_t part) {
                      return original(as_pointer(as_address(target) + offset), source + offset, part, stream);
                    });
}

CUresult copy_either_way(const Original<PFN_cuMemcpy_v4000>& original, CUdeviceptr target, CUdeviceptr source,
                         std::size_t bytes) {
  return route_copy(
      original, Stated::Nothing, target, source, bytes, std::nullopt,
      [&](std::size_t offset, std::size_t part) { return original(target + offset, source + offset, part); });
}

CUresult copy_either_way(const Original<PFN_cuMemcpyAsync_v4000>& original, CUdeviceptr target,
                         CUdeviceptr source, std::size_t bytes, CUstream stream) {
  return route_copy(original, Stated::Nothing, target, source, bytes, stream,
                    [&](std::size_t offset, std::size_t part) {
                      return original(target + offset, source + offset, part, stream);
                    });
}

bool give_back_slots() {
  return lasting<Copier>().give_back();
}

}  // namespace copyscope::boosting
