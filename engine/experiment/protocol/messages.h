// What a worker and its parent say to each other.
//
// The parent writes one Request a line to the worker's stdin. The worker writes a spool to its stdout: first
// a Hello, then for each request some Progress, the records if it traces, and a Result. It ends with its
// stdin.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "engine/experiment/protocol/device_info.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// Changes with these messages and with the spool's records.
constexpr int protocol_version = 1;

/// The argument that makes a worker trace its passes. Without it CUPTI is never loaded. Other arguments are
/// CUDA's environment variables, as NAME=VALUE, which CUDA reads only when a process starts.
constexpr const char* trace_argument = "--trace";

struct Request {
  int device = 0;
  std::string experiment{};  ///< YAML. The worker expands it, as a Plan can be very large.
  std::size_t run = 0;
  bool read_link = false;  ///< Asks the timing worker for Result::link.
  bool quick = false;      ///< For calibration's many probes: fewer passes, and no data is checked.
};

struct Hello {
  int protocol = protocol_version;
  std::vector<DeviceInfo> devices{};
  std::string no_gpu_reason{};
  std::string no_trace_reason{};  ///< From a worker that was asked to trace and cannot.
  int cupti_version = 0;
};

/// How a GPU is attached, read while it copies: an idle link slows down. 0 and -1 are unknown.
struct LinkState {
  std::string driver{};
  int generation = 0;
  int width = 0;
  int gpu_generation = 0;  ///< The most that the GPU could do, in a better slot.
  int most_width = 0;
  int gpu_numa_node = -1;
  int cpu_numa_node = -1;  ///< Where the worker ran, and so where its memory is.
  int numa_nodes = 0;
  bool integrated = false;  ///< The GPU shares the host's memory, so its copies cross no link.
};

/// A sign of life, at least once a pass.
struct Progress {
  std::string activity{};
};

struct Result {
  std::vector<Nanoseconds> samples{};  ///< End to end, one a pass.
  Bytes upload_bytes = 0;
  Bytes download_bytes = 0;
  std::optional<bool> verified{};
  std::vector<Diagnostic> diagnostics{};
  /// It could not run the point. The worker then ends, since a CUDA error may outlast the point.
  bool failed = false;
  LinkState link{};
};

using WorkerMessage = std::variant<Hello, Progress, Result>;

std::string encode_request(const Request& request);
std::string encode_message(const WorkerMessage& message);
/// These throw an Error for anything else.
Request decode_request(std::string_view line);
WorkerMessage decode_message(std::string_view json);

}  // namespace copyscope
