// What a Chrome trace holds besides its events: its rank, its GPUs and, in our own exports, names and
// warnings.
#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// `json` is the document without its events. Throws a simdjson_error if it cannot be read.
FileNotes read_chrome_header(std::string json, Import& import);

}  // namespace copyscope
