// Streams, events, graphs and the one kernel that the stand-in knows.
#include <atomic>

#include "tests/stand_ins/driver/machine.h"

using namespace stand_in;

struct CUgraph_st {  // NOLINT(readability-identifier-naming): cuda.h gives it its name.
  std::vector<std::function<void()>> nodes;
};

namespace {

void require_alive(CUevent event) {
  if (event->context == nullptr) misused("an event was used after its end");
}

/// Work that is asked about often enough ends, so that polling does.
CUresult query(const std::shared_ptr<Work>& work) {
  if (spoils_a_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  constexpr unsigned queries_for_each_throw = 8;
  if (machine().dice() % queries_for_each_throw == 0) try_to_finish(work);
  return !work || work->is_done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return in_context([&] {
    *stream =
        &machine().streams.emplace_back(CUstream_st{current_context(), flags != CU_STREAM_NON_BLOCKING});
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return in_context([&] {
    *context = stream_of(stream)->context;
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return in_context([&] { return query(stream_of(stream)->last); });
}

// It waits for the stream's own work alone, which is the least that CUDA promises.
CUresult cuStreamSynchronize(CUstream handle) {
  return in_context([&] {
    CUstream stream = stream_of(handle);
    if (stream->capture) stream->capture->is_spoiled = true;
    if (stream->capture || spoils_a_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    wait_for(stream->last);
    shrink_pool(machine().pool.threshold);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return in_context([&] {
    issue(stream_of(stream), {})->after.push_back(event->recorded);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  return in_context([&] {
    issue(stream_of(stream), {})->can_run = [=] {
      return std::atomic_ref(*reinterpret_cast<cuuint32_t*>(bytes_at(address))) >= value;
    };
    return CUDA_SUCCESS;
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return in_context([&] {
    *event = &machine().events.emplace_back(CUevent_st{current_context()});
    return CUDA_SUCCESS;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return in_driver([&] {
    require_alive(event);
    *event = {};
    return CUDA_SUCCESS;
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context([&] {
    require_alive(event);
    if (event->context != stream_of(stream)->context) misused("an event was recorded in another context");
    if (static_cast<long>(++machine().counts["records"]) == setting("STAND_IN_FAILING_RECORD"))
      return CUDA_ERROR_OUT_OF_MEMORY;
    event->recorded = issue(stream_of(stream), {});
    return CUDA_SUCCESS;
  });
}

CUresult cuEventQuery(CUevent event) {
  return in_driver([&] {
    require_alive(event);
    return query(event->recorded);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return in_context([&] {
    issue(stream_of(stream), [=] { function(data); });
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* /*image*/) {
  *module = nullptr;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* /*name*/) {
  *function = nullptr;
  return CUDA_SUCCESS;
}

// Every launch is of the kernel in tests/programs/driver/gpu.cpp.
CUresult cuLaunchKernel(CUfunction /*function*/, unsigned /*blocks_x*/, unsigned /*blocks_y*/,
                        unsigned /*blocks_z*/, unsigned /*threads_x*/, unsigned /*threads_y*/,
                        unsigned /*threads_z*/, unsigned /*shared_bytes*/, CUstream stream, void** arguments,
                        void** /*extra*/) {
  return in_context([&] {
    // A real launch can need memory too, to load the kernel or for its stack.
    if (free_device_bytes() == 0) return CUDA_ERROR_OUT_OF_MEMORY;
    auto* target = reinterpret_cast<std::uint32_t*>(bytes_at(*static_cast<CUdeviceptr*>(arguments[0])));
    auto* source = reinterpret_cast<std::uint32_t*>(bytes_at(*static_cast<CUdeviceptr*>(arguments[1])));
    const std::uint32_t words = *static_cast<std::uint32_t*>(arguments[2]);
    issue(stream_of(stream), [=] {
      for (std::uint32_t i = 0; i < words; ++i) target[i] = target[i] * 3 + source[i];
    });
    return CUDA_SUCCESS;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, this_thread().capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return in_context([&] {
    *status = stream_of(stream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return in_context([&] {
    CUstream stream = stream_of(handle);
    if (stream == &stream->context->legacy) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    stream->capture = std::make_unique<Capture>(Capture{mode});
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return in_context([&] {
    const std::unique_ptr<Capture> capture = std::move(stream_of(stream)->capture);
    if (!capture) return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->is_spoiled) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    static auto& graphs = *new std::list<CUgraph_st>;
    *graph = &graphs.emplace_back(CUgraph_st{capture->nodes});
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* runnable, CUgraph graph, unsigned long long /*flags*/) {
  *runnable = reinterpret_cast<CUgraphExec>(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec runnable, CUstream stream) {
  return in_context([&] {
    for (const auto& node : reinterpret_cast<CUgraph>(runnable)->nodes) issue(stream_of(stream), node);
    return CUDA_SUCCESS;
  });
}
