// A Chrome trace is one JSON document of up to gigabytes, nearly all of it one array. This cuts that array
// into small ones as the file streams by, so that the memory needed does not depend on the file.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "profiling/base/task.h"
#include "profiling/base/units.h"

namespace copyscope {

struct RestOfTrace {
  std::string json;  ///< The document, with an empty array for the events.
  bool cut_short = false;
};

/// Gets a JSON array of whole events, which it may change, and about where in the unpacked file that starts.
/// Batches come one at a time and in order, but on any thread.
using OnBatch = std::function<void(std::string& batch, Bytes offset)>;

/// The file may be gzipped, and may be cut short. Throws an Error if it has no list of events.
RestOfTrace read_event_batches(const std::filesystem::path& file, const OnBatch& on_batch, const Task& task);

/// The number of the line that holds a byte of the unpacked file.
std::int64_t line_at(const std::filesystem::path& file, Bytes offset);

}  // namespace copyscope
