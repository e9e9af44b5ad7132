// From the JSON of a Chrome trace to the text of its fields.
#pragma once

#include <simdjson.h>

#include "profiling/formats/chrome_event.h"

namespace copyscope {

/// A number or a string as it is written.
Token token_of(simdjson::ondemand::value value);
/// The same with its escapes undone. A string that has a wrong escape is kept as it is written.
std::string_view text_of(simdjson::ondemand::value value);

ChromeEvent read_chrome_event(simdjson::ondemand::object object);

/// Makes the text valid UTF-8, by putting question marks where it is not. PyTorch now and then writes a name
/// from freed memory, which must cost neither the trace nor its other names.
void mend_utf8(std::string& text);

}  // namespace copyscope
