#include "profiling/formats/chrome_json.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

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

/// For each first letter, a bit for each of those names that starts with it.
constexpr std::array<std::uint32_t, 256> arguments_by_first_letter = [] {
  static_assert(argument_tokens.size() <= 32);
  std::array<std::uint32_t, 256> table{};
  for (std::size_t i = 0; i < argument_tokens.size(); ++i)
    table.at(static_cast<unsigned char>(argument_tokens.at(i).first.front())) |= 1U << i;
  return table;
}();

void read_arguments(ondemand::object arguments, ChromeEvent& event) {
  for (ondemand::field field : arguments) {
    const ondemand::raw_json_string key = field.key();
    for (std::uint32_t left = arguments_by_first_letter[static_cast<unsigned char>(key.raw()[0])]; left != 0;
         left &= left - 1) {
      const auto& [name, token] = argument_tokens[std::countr_zero(left)];
      if (!key.unsafe_is_equal(name)) continue;
      event.*token = text_of(field.value());
      break;
    }
  }
}

/// Quicker than simdjson's ==, as the length is known. The padding after a batch makes it safe for short
/// names.
[[gnu::always_inline]] inline bool key_is(ondemand::raw_json_string key, std::string_view name) {
  return key.raw()[name.size()] == '"' && std::memcmp(key.raw(), name.data(), name.size()) == 0;
}

/// Null for a key that is not one of these.
Token* plain_field(ondemand::raw_json_string key, ChromeEvent& event) {
  if (key_is(key, "ph")) return &event.phase;
  if (key_is(key, "cat")) return &event.category;
  if (key_is(key, "pid")) return &event.process;
  if (key_is(key, "tid")) return &event.thread;
  if (key_is(key, "ts")) return &event.start;
  if (key_is(key, "dur")) return &event.duration;
  return nullptr;
}

}  // namespace

ChromeEvent read_chrome_event(ondemand::object object) {
  ChromeEvent event;
  for (ondemand::field field : object) {
    const ondemand::raw_json_string key = field.key();
    ondemand::value value = field.value();
    if (key_is(key, "name")) {
      event.name = text_of(value);
    } else if (key_is(key, "args")) {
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
