#include "profiling/formats/json_batches.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <zlib.h>

#include "profiling/base/units.h"

namespace copyscope {
namespace {

constexpr std::size_t read_size = mebibyte;
/// For one event, and for all that is not events.
constexpr std::size_t largest_part = 64 * mebibyte;
constexpr std::int64_t most_growth_of_gzip = 200;

constexpr std::array<bool, 256> marks_of(std::string_view marks, bool with_controls) {
  std::array<bool, 256> table{};
  for (const char mark : marks) table.at(static_cast<unsigned char>(mark)) = true;
  for (std::size_t control = 0; with_controls && control < ' '; ++control) table.at(control) = true;
  return table;
}

class BatchCutter {
 public:
  explicit BatchCutter(const std::function<void(std::string&)>& on_batch) : on_batch_(on_batch) {}

  void feed(std::span<char> bytes) {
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
    if (whole_ > 1) send_batch();
  }

  std::size_t held() const { return std::max(batch_.size(), rest_.size()); }
  bool found_events() const { return events_depth_ > 0; }

  /// The format lets a bare array lack its end.
  bool is_whole() const { return !quoted_ && (depth_ == 0 || (depth_ == 1 && events_depth_ == 1)); }
  std::string take_rest() { return events_depth_ == 1 ? "{}" : std::move(rest_); }

 private:
  void keep_until(char* at) { (in_events_ ? batch_ : rest_).append(std::exchange(kept_, at), at); }

  bool rest_ends_in_the_key() const {
    const std::size_t quote = rest_.rfind('"');
    return quote != std::string::npos &&
           std::string_view(rest_).substr(0, quote + 1).ends_with("\"traceEvents\"");
  }

  void meet_bracket(char* at) {
    const bool opens = *at == '{' || *at == '[';
    depth_ += opens ? 1 : -1;
    if (!in_events_) {
      if (*at != '[' || depth_ > 2 || found_events()) return;
      keep_until(at + 1);
      in_events_ = depth_ == 1 || rest_ends_in_the_key();
      events_depth_ = in_events_ ? depth_ : 0;
    } else if (!opens && depth_ == events_depth_) {
      whole_ = batch_.size() + (at + 1 - kept_);
    } else if (depth_ < events_depth_) {
      keep_until(at);
      in_events_ = false;
    }
  }

  void send_batch() {
    std::string unfinished = '[' + batch_.substr(whole_);
    batch_.resize(std::exchange(whole_, 0));
    // The comma after the last batch's last event.
    if (const std::size_t first = batch_.find_first_not_of(" \t\r\n", 1); batch_[first] == ',')
      batch_[first] = ' ';
    on_batch_(batch_ += ']');
    batch_.assign(unfinished);
  }

  const std::function<void(std::string&)>& on_batch_;
  std::string batch_ = "[";
  std::size_t whole_ = 0;  ///< How much of it is whole events.
  std::string rest_;
  char* kept_ = nullptr;
  std::int64_t depth_ = 0;
  std::int64_t events_depth_ = 0;
  bool in_events_ = false;
  bool quoted_ = false;
  bool escaped_ = false;
};

}  // namespace

std::string read_event_batches(const std::filesystem::path& file,
                               const std::function<void(std::string&)>& on_batch, const Task& task) {
  const auto refuse = [&](std::string_view why) {
    return bad_input(fmt::format("{} {}", file.string(), why));
  };
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> input(gzopen(file.c_str(), "rbe"), gzclose);
  if (!input) throw refuse("cannot be read.");
  gzbuffer(input.get(), read_size / 4);
  const auto size = static_cast<Bytes>(std::filesystem::file_size(file));
  BatchCutter cutter(on_batch);
  std::vector<char> bytes(read_size);
  for (bool first = true;; first = false) {
    const int count = gzread(input.get(), bytes.data(), read_size);
    if (count <= 0) break;
    const std::string_view start(bytes.data(), first ? count : 0);
    const std::size_t skipped = std::min(start.size(), start.find_first_not_of("\xEF\xBB\xBF \t\r\n"));
    if (first && start.find_first_of("{[") != skipped)
      throw refuse("is gzipped, but what it holds is not a Chrome trace. Unpack it first.");
    cutter.feed(std::span(bytes).subspan(skipped, count - skipped));
    if (cutter.held() > largest_part) throw refuse("is not a Chrome trace, or has an event of over 64 MiB.");
    if (gztell(input.get()) > most_growth_of_gzip * gzoffset(input.get()) + 128 * mebibyte)
      throw refuse("unpacks to over 200 times its size. If it is a real trace, unpack it first.");
    task.reach(ratio(gzoffset(input.get()), size));
  }
  int status = Z_OK;
  gzerror(input.get(), &status);
  if (status != Z_OK && status != Z_BUF_ERROR)
    throw refuse("is damaged: it cannot be unpacked. Copy it again.");
  if (status == Z_BUF_ERROR || !cutter.is_whole())
    throw refuse(
        "is cut short: it ends in the middle. Copy it again, or let its profiler finish writing it.");
  if (!cutter.found_events()) throw refuse("is JSON, but not a Chrome trace: it has no traceEvents.");
  return cutter.take_rest();
}

}  // namespace copyscope
