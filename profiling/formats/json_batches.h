// A Chrome trace is one JSON document of up to gigabytes, nearly all of it one array. This cuts that array
// into small ones as the file streams by, so that the memory needed does not depend on the file.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "profiling/base/task.h"

namespace copyscope {

/// The file may be gzipped. `on_batch` gets JSON arrays of whole events, which it may change. Returns the
/// rest of the document, with an empty array for the events. Throws an Error if the file is cut short or has
/// no events.
std::string read_event_batches(const std::filesystem::path& file,
                               const std::function<void(std::string&)>& on_batch, const Task& task);

}  // namespace copyscope
