// Writes a long text that is formatted on all cores. Each core formats one block into a buffer of its own,
// and writes it once the blocks before it are written, so the memory needed does not depend on the text's
// length.
#pragma once

#include <functional>
#include <iosfwd>

#include <fmt/compile.h>

#include "profiling/base/task.h"

namespace copyscope {

/// So many events make a block of a few hundred KiB, which stays in a core's cache until it is written.
constexpr std::size_t events_in_text_block = 2048;

struct TextBlock {
  fmt::memory_buffer text;
  /// Call it between items. It writes the text so far if that has grown large, as with very long names.
  std::function<void()> limit_memory;

  void add(std::string_view more) { text.append(more); }
  /// `format` is an FMT_COMPILE string, which is several times as fast as one that is parsed when it is used.
  template <class Format, class... Values>
  void add(const Format& format, const Values&... values)
    requires(sizeof...(values) > 0)
  {
    fmt::format_to(fmt::appender(text), format, values...);
  }
};

/// Calls `format(i, block)` for each i below `blocks`, on any thread, and writes the texts in that order.
/// Throws an Error with the system's reason as soon as a write fails.
void write_text_blocks(std::size_t blocks, const std::function<void(std::size_t, TextBlock&)>& format,
                       std::ostream& out, const Task& task);

}  // namespace copyscope
