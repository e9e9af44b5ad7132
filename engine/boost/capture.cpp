#include "engine/boost/capture.h"

#include <chrono>
#include <thread>

#include "engine/boost/driver.h"
#include "engine/boost/process.h"

namespace copyscope::boosting {
namespace {

// Each side raises its own count before it reads the other's, so at least one of them sees the other.
std::atomic<int> captures = 0;
std::atomic<int> synchronizing_threads = 0;

}  // namespace

bool is_capturing() {
  return captures > 0;
}

void expect_capture() {
  // This wait is rare, and short beside the building of a graph.
  constexpr std::chrono::microseconds between_looks(50);
  ++captures;
  while (has_started() && synchronizing_threads > 0) std::this_thread::sleep_for(between_looks);
}

void count_capture_as_over() {
  if (--captures < 0) stand_aside("the program began a capture in a way that boost does not know");
}

CUresult end_capture(const Original<PFN_cuStreamEndCapture_v10000>& original, CUstream stream,
                     CUgraph* graph) {
  const CUresult result = original(stream, graph);
  // After any other error the capture may still be open, so it stays counted.
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) count_capture_as_over();
  return result;
}

bool synchronize_unless_capturing() {
  ++synchronizing_threads;
  const bool is_done = !is_capturing() && driver().synchronize_context() == CUDA_SUCCESS;
  --synchronizing_threads;
  return is_done;
}

CaptureRulesRelaxed::CaptureRulesRelaxed()
    : is_exchanged_(driver().exchange_capture_mode(&other_mode_) == CUDA_SUCCESS) {}

CaptureRulesRelaxed::~CaptureRulesRelaxed() {
  if (is_exchanged_) driver().exchange_capture_mode(&other_mode_);
}

}  // namespace copyscope::boosting
