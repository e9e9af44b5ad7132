// One event of a Chrome trace, as the text of the fields that we use.
#pragma once

#include <charconv>
#include <optional>

#include "profiling/trace/event.h"

namespace copyscope {

/// The text of a number, or of a string without its quotes. The numbers are too long for a double.
using Token = std::string_view;

/// Its tokens point into the batch.
struct ChromeEvent {
  Token phase, category, name, process, thread, start, duration;
  Token correlation, device, stream, bytes, awaited_stream, awaited_call;
  Token collective, group, group_ranks, group_size, elements_in, elements_out, element_type, from_device,
      to_device;
  Token label;  ///< The name that a metadata event gives to a process or a thread.
  Token kernel_details, copy_details, memset_details;  ///< Only the traces of JAX and TensorFlow have these.
  // Only our own exports have these.
  Token own_process, own_thread, copies, threads, step, link, cuda_event, facts;
};

/// The number that a token starts with. It is inline because most of an event's tokens are empty.
[[gnu::always_inline]] inline std::optional<std::int64_t> whole_number(Token token) {
  std::int64_t number = 0;
  if (token.empty() || std::from_chars(token.data(), token.data() + token.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}
/// The same for the number of a thread, a stream or the like. It is `none` if there is no number.
inline std::uint32_t id_in(Token token) {
  return static_cast<std::uint32_t>(whole_number(token).value_or(none));
}

/// A file of PyTorch's is of one process, which gets this number. Its pids do not serve, as that of GPU work
/// is only the device.
constexpr std::uint32_t sole_process = 0;
/// The process that our own exports state, or else that one.
inline std::uint32_t exported_process(Token token) {
  return static_cast<std::uint32_t>(whole_number(token).value_or(sole_process));
}

/// Exact to the nanosecond. Empty for what is no number, or an absurd one.
std::optional<Nanoseconds> from_microseconds(Token token);

}  // namespace copyscope
