#include "profiling/formats/chrome_json.h"

#include <algorithm>
#include <array>

namespace copyscope {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::array<std::pair<std::string_view, Token ChromeEvent::*>, 29> argument_tokens{{
    {"correlation", &ChromeEvent::correlation},
    {"device", &ChromeEvent::device},
    {"stream", &ChromeEvent::stream},
    {"bytes", &ChromeEvent::bytes},
    {"inDevice", &ChromeEvent::device},
    {"name", &ChromeEvent::label},
    {"wait_on_stream", &ChromeEvent::awaited_stream},
    {"wait_on_cuda_event_record_corr_id", &ChromeEvent::awaited_call},
    {"Collective name", &ChromeEvent::collective},
    {"Process Group Name", &ChromeEvent::group},
    {"Process Group Ranks", &ChromeEvent::group_ranks},
    {"Group size", &ChromeEvent::group_size},
    {"In msg nelems", &ChromeEvent::elements_in},
    {"Out msg nelems", &ChromeEvent::elements_out},
    {"dtype", &ChromeEvent::element_type},
    {"fromDevice", &ChromeEvent::from_device},
    {"toDevice", &ChromeEvent::to_device},
    {"correlation_id", &ChromeEvent::correlation},
    {"kernel_details", &ChromeEvent::kernel_details},
    {"memcpy_details", &ChromeEvent::copy_details},
    {"memset_details", &ChromeEvent::memset_details},
    {"caused by", &ChromeEvent::step},
    {"copyscope process", &ChromeEvent::own_process},
    {"copyscope thread", &ChromeEvent::own_thread},
    {"copyscope copies", &ChromeEvent::copies},
    {"copyscope threads", &ChromeEvent::threads},
    {"copyscope link", &ChromeEvent::link},
    {"copyscope event", &ChromeEvent::cuda_event},
    {"copyscope facts", &ChromeEvent::facts},
}};

void read_arguments(ondemand::object arguments, ChromeEvent& event) {
  for (ondemand::field field : arguments) {
    const ondemand::raw_json_string key = field.key();
    for (const auto& [name, token] : argument_tokens) {
      if (key.raw()[0] != name.front() || !key.unsafe_is_equal(name)) continue;
      event.*token = text_of(field.value());
      break;
    }
  }
}

/// Null for a key that is not one of these.
Token* plain_field(ondemand::raw_json_string key, ChromeEvent& event) {
  if (key == "ph") return &event.phase;
  if (key == "cat") return &event.category;
  if (key == "pid") return &event.process;
  if (key == "tid") return &event.thread;
  if (key == "ts") return &event.start;
  if (key == "dur") return &event.duration;
  return nullptr;
}

}  // namespace

Token token_of(ondemand::value value) {
  Token token = value.raw_json_token();
  // Only white space can lie between a token and the next.
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

std::string_view text_of(ondemand::value value) {
  const Token token = token_of(value);
  std::string_view plain;
  return token.find('\\') != Token::npos && value.get_string().get(plain) == simdjson::SUCCESS ? plain
                                                                                               : token;
}

ChromeEvent read_chrome_event(ondemand::object object) {
  ChromeEvent event;
  for (ondemand::field field : object) {
    const ondemand::raw_json_string key = field.key();
    ondemand::value value = field.value();
    if (key == "name") {
      event.name = text_of(value);
    } else if (key == "args") {
      if (value.type() == ondemand::json_type::object) read_arguments(value.get_object(), event);
    } else if (Token* const token = plain_field(key, event)) {
      *token = token_of(value);
    }
  }
  return event;
}

void mend_utf8(std::string& text) {
  if (simdjson::validate_utf8(text)) return;
  // No character of several bytes has an ASCII byte in it, so each run of other bytes can be judged alone.
  const auto is_ascii = [](unsigned char byte) { return byte <= 0x7F; };
  for (auto end = text.begin(); end != text.end();) {
    const auto start = std::find_if_not(end, text.end(), is_ascii);
    end = std::find_if(start, text.end(), is_ascii);
    if (!simdjson::validate_utf8(std::string_view(start, end))) std::fill(start, end, '?');
  }
}

}  // namespace copyscope
