// While a stream is being captured into a graph, many calls are forbidden and would spoil the capture. So
// every call passes through for as long as any thread captures.
#pragma once

#include "engine/boost/hook.h"

namespace copyscope::boosting {

bool is_capturing();

/// Counts a capture from before it begins. This waits for any synchronize_unless_capturing that is under way.
void expect_capture();
void count_capture_as_over();

template <class Function, class... Arguments>
CUresult begin_capture(const Function& original, Arguments... arguments) {
  expect_capture();
  const CUresult result = original(arguments...);
  if (result != CUDA_SUCCESS) count_capture_as_over();
  return result;
}
CUresult end_capture(const Original<PFN_cuStreamEndCapture_v10000>& original, CUstream stream,
                     CUgraph* graph);

/// Waits for all work in the current context. Returns false if that failed, or would have spoiled a capture.
bool synchronize_unless_capturing();

/// Keeps this thread's calls from spoiling a capture that another thread begins in the meantime.
class CaptureRulesRelaxed {
 public:
  CaptureRulesRelaxed();
  ~CaptureRulesRelaxed();
  CaptureRulesRelaxed(const CaptureRulesRelaxed&) = delete;
  CaptureRulesRelaxed& operator=(const CaptureRulesRelaxed&) = delete;

 private:
  CUstreamCaptureMode other_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool is_exchanged_;
};

}  // namespace copyscope::boosting
