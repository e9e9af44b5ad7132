// From the JSON of a Chrome trace to the text of its fields.
#pragma once

#include <simdjson.h>

#include "profiling/formats/chrome_event.h"

namespace copyscope {

// These two run for every field of every event, and calling them costs as much as their work.

/// A number or a string as it is written.
[[gnu::always_inline]] inline Token token_of(simdjson::ondemand::value value) {
  Token token = value.raw_json_token();
  // Only white space can lie between a token and the next.
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

/// The same with its escapes undone. A string that has a wrong escape is kept as it is written.
[[gnu::always_inline]] inline std::string_view text_of(simdjson::ondemand::value value) {
  const Token token = token_of(value);
  std::string_view plain;
  return token.find('\\') != Token::npos && value.get_string().get(plain) == simdjson::SUCCESS ? plain
                                                                                               : token;
}

ChromeEvent read_chrome_event(simdjson::ondemand::object object);

/// Makes the text valid UTF-8, by putting question marks where it is not. PyTorch now and then writes a name
/// from freed memory, which must cost neither the trace nor its other names.
void mend_utf8(std::string& text);

}  // namespace copyscope
