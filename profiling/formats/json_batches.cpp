#include "profiling/formats/json_batches.h"

#include <algorithm>
#include <array>
#include <exception>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "profiling/base/parallel.h"
#include "profiling/formats/gzip_file.h"
#include "profiling/formats/quoted_names.h"
#include "profiling/formats/unpacking_limit.h"

namespace copyscope {
namespace {

constexpr std::size_t read_size = mebibyte;
/// The limit for one event, and for all of the document that is not events.
constexpr std::size_t largest_part = 64 * mebibyte;

constexpr std::array<bool, 256> marks_of(std::string_view marks, bool with_controls) {
  std::array<bool, 256> table{};
  for (const char mark : marks) table.at(static_cast<unsigned char>(mark)) = true;
  for (std::size_t control = 0; with_controls && control < ' '; ++control) table.at(control) = true;
  return table;
}

struct EventBatch {
  std::string json;  ///< Empty if there is none.
  Bytes offset = 0;
};

/// Follows only the quotes and brackets of the document, to find the list of events and where each one ends.
class BatchCutter {
 public:
  /// Sets `batch` to the events that these bytes complete, if there are any.
  void feed(std::span<char> bytes, EventBatch& batch) {
    static constexpr std::array in_text = marks_of("\"\\", true);
    static constexpr std::array outside_text = marks_of("\"{}[]", false);
    char* const end = bytes.data() + bytes.size();
    kept_ = bytes.data();
    for (char* at = bytes.data() + (std::exchange(escaped_, false) ? 1 : 0); at < end; ++at) {
      const std::array<bool, 256>& marks = quoted_ ? in_text : outside_text;
      at = std::find_if(at, end, [&](char byte) { return marks[static_cast<unsigned char>(byte)]; });
      if (at == end) break;
      if (*at == '"') {
        quoted_ = !quoted_;
      } else if (!quoted_) {
        meet_bracket(at);
      } else if (*at == '\\') {
        escaped_ = ++at == end;
      } else {
        *at = ' ';  // PyTorch has written names with line breaks in them.
      }
    }
    keep_until(end);
    if (whole_ > 1) take_batch(batch);
  }

  std::size_t held() const { return std::max(batch_.size(), rest_.size()); }
  int documents() const { return documents_; }
  bool found_events() const { return events_depth_ > 0; }

  /// The format lets a bare array lack its end.
  bool is_whole() const { return !quoted_ && (depth_ == 0 || (depth_ == 1 && events_depth_ == 1)); }
  /// Of a file that is cut short, only what came before the events can be trusted to be whole.
  std::string take_rest() {
    if (events_depth_ == 1) return "{}";
    return is_whole() ? std::move(rest_) : rest_.substr(0, head_size_) + "]}";
  }

 private:
  void keep_until(char* at) { (in_events_ ? batch_ : rest_).append(std::exchange(kept_, at), at); }

  bool rest_ends_in_the_key() const {
    const std::size_t quote = rest_.rfind('"');
    return quote != std::string::npos &&
           std::string_view(rest_).substr(0, quote + 1).ends_with("\"traceEvents\"");
  }

  void meet_bracket(char* at) {
    const bool opens = *at == '{' || *at == '[';
    documents_ += opens && depth_ == 0 ? 1 : 0;
    depth_ += opens ? 1 : -1;
    if (!in_events_) {
      if (*at != '[' || depth_ > 2 || found_events()) return;
      keep_until(at + 1);
      in_events_ = depth_ == 1 || rest_ends_in_the_key();
      events_depth_ = in_events_ ? depth_ : 0;
      head_size_ = rest_.size();
      sent_ = std::ssize(rest_) - 1;
    } else if (!opens && depth_ == events_depth_) {
      whole_ = batch_.size() + (at + 1 - kept_);
    } else if (depth_ < events_depth_) {
      keep_until(at);
      in_events_ = false;
    }
  }

  void take_batch(EventBatch& taken) {
    std::string unfinished = '[' + batch_.substr(whole_);
    batch_.resize(std::exchange(whole_, 0));
    // The comma that followed the previous batch's last event must not start this one.
    if (const std::size_t first = batch_.find_first_not_of(" \t\r\n", 1); batch_[first] == ',')
      batch_[first] = ' ';
    taken.offset = std::exchange(sent_, sent_ + std::ssize(batch_) - 1);
    taken.json.swap(batch_ += ']');
    batch_.assign(unfinished);
  }

  Bytes sent_ = 0;  ///< How much of the file comes before the batch.
  std::string batch_ = "[";
  std::size_t whole_ = 0;      ///< How much of it is whole events.
  std::string rest_;           ///< All that is not events.
  std::size_t head_size_ = 0;  ///< How much of that comes before the events.
  char* kept_ = nullptr;       ///< The bytes being fed have been added to the batch or the rest up to here.
  std::int64_t depth_ = 0;
  std::int64_t events_depth_ = 0;  ///< 1 for a bare array, 2 for traceEvents, and 0 until either is found.
  int documents_ = 0;
  bool in_events_ = false;
  bool quoted_ = false;
  bool escaped_ = false;
};

/// Adds the file's next bytes to `text`, and returns whether there were any.
bool read_more(GzipFile& file, std::string& text) {
  const std::size_t held = text.size();
  text.resize(held + read_size);
  text.resize(held + file.read(std::span(text).subspan(held)));
  return text.size() > held;
}

}  // namespace

RestOfTrace read_event_batches(const std::filesystem::path& file, const OnBatch& on_batch, const Task& task) {
  const auto refuse = [&](std::string_view why) {
    return bad_input(fmt::format("{} {}", file.string(), why));
  };
  GzipFile input(file);
  if (!input.is_open()) throw refuse("cannot be read.");
  const auto size = static_cast<Bytes>(std::filesystem::file_size(file));

  BatchCutter cutter;
  std::string text;
  bool more = read_more(input, text);
  text.erase(0, text.find_first_not_of("\xEF\xBB\xBF \t\r\n"));
  if (!text.empty() && text.front() != '{' && text.front() != '[')
    throw refuse("is gzipped, but what it holds is not a Chrome trace. Unpack it first.");
  const auto cut_next = [&](EventBatch& batch) {
    // The last line waits for its end, unless the whole file is one line.
    const std::size_t line_end = more ? text.rfind('\n') : std::string::npos;
    const std::string unfinished = line_end == std::string::npos ? "" : text.substr(line_end + 1);
    text.resize(text.size() - unfinished.size());
    escape_quotes_in_names(text);
    if (!text.empty()) cutter.feed(text, batch);
    if (cutter.documents() > 1 && cutter.found_events())
      throw refuse(
          "holds a second JSON document after its first, as when traces are joined with cat. Name the "
          "files themselves, or their folder.");
    if (cutter.held() > largest_part)
      throw refuse(
          fmt::format("is not a Chrome trace, or has an event of over {}.", format_size(largest_part)));
    if (input.unpacked_position() > most_unpacked_from(input.packed_position()))
      throw refuse(fmt::format("unpacks to over {} times its size. If it is a real trace, unpack it first.",
                               most_growth));
    task.reach(ratio(input.packed_position(), size));
    text.assign(unfinished);
    more = read_more(input, text);
  };
  // One core unpacks and cuts the next batch while another reads this one. Of two faults, the one that comes
  // first in the file is reported.
  EventBatch ready;
  EventBatch next;
  std::exception_ptr fault;
  const auto has_text = [&] { return !fault && (!text.empty() || more); };
  while (has_text() || !ready.json.empty()) {
    in_parallel(
        [&] {
          if (!ready.json.empty()) on_batch(ready.json, ready.offset);
        },
        [&] {
          try {
            if (has_text()) cut_next(next);
          } catch (...) {
            fault = std::current_exception();
          }
        });
    ready.json.clear();
    std::swap(ready, next);
  }
  if (fault) std::rethrow_exception(fault);

  if (input.state() == GzipFile::State::Damaged)
    throw refuse("is damaged: it cannot be unpacked. Copy it again.");
  const bool cut_short = input.state() == GzipFile::State::CutShort || !cutter.is_whole();
  if (!cutter.found_events())
    throw refuse(cut_short
                     ? "is cut short: it ends before its first event. Copy it again, or let its profiler "
                       "finish writing it."
                     : "is JSON, but not a Chrome trace: it has no traceEvents.");
  return {cutter.take_rest(), cut_short};
}

std::int64_t line_at(const std::filesystem::path& file, Bytes offset) {
  GzipFile input(file);
  std::int64_t line = 1;
  for (std::string text; offset > 0 && read_more(input, text); text.clear()) {
    line += std::count(text.begin(), text.begin() + std::min(offset, std::ssize(text)), '\n');
    offset -= std::ssize(text);
  }
  return line;
}

}  // namespace copyscope
