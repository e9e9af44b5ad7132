// The stand-in's streams, events and graphs.
#pragma once

#include "tests/stand_ins/cuda/cuda_runtime.h"

namespace stand_in {

/// " on non-blocking-stream#2".
std::string on_stream(cudaStream_t stream);
/// Logs the work or, if the stream is being captured, adds it to the graph.
void enqueue(cudaStream_t stream, const std::string& work);

}  // namespace stand_in
