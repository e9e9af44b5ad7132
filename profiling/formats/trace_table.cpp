#include "profiling/formats/trace_table.h"

#include <charconv>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include <fmt/core.h>

#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/formats/copy_words.h"
#include "profiling/formats/table_headings.h"

namespace copyscope {
namespace {

bool is_in_utf16(std::string_view start) {
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
}

/// nvprof writes a dash where a column does not apply, and some versions of nsys write "None".
bool is_blank(std::string_view cell) {
  return cell.empty() || cell == "-" || same_name(cell, "None");
}

/// The whole number that a cell starts with, or `none`.
std::uint32_t id_in_cell(std::string_view cell) {
  std::uint32_t id = none;
  std::from_chars(cell.data(), cell.data() + cell.size(), id);
  return id;
}

/// Takes the number off the end of a text such as "Tesla T4 (0)" or "scale(float*) [219]", and returns it.
std::uint32_t take_last_number(std::string_view& text, char opening, char closing) {
  const std::size_t open = text.rfind(opening);
  if (!text.ends_with(closing) || open == std::string_view::npos || (open > 0 && text[open - 1] != ' ') ||
      text.find_first_not_of("0123456789", open + 1) != text.size() - 1)
    return none;
  const std::uint32_t number = id_in_cell(text.substr(open + 1));
  text = trim(text.substr(0, open));
  return number;
}

/// The headings of a table of totals, or of another that we do not read.
bool starts_another_table(const CsvRow& row) {
  const auto names_its_rows = [](const std::string& cell) {
    return same_name(cell, "name") || same_name(cell, "operation") || same_name(cell, "range");
  };
  return row.cells.size() > 2 && std::ranges::any_of(row.cells, names_its_rows) &&
         std::ranges::none_of(row.cells, starts_like_a_number);
}

class TraceTableReader {
 public:
  TraceTableReader(const std::filesystem::path& file, Import& import)
      : file_(file),
        text_(file, std::ios::binary),
        lines_(text_),
        import_(import),
        builder_(import.builder) {}

  FileNotes read(const Task& task) {
    const auto size = static_cast<Bytes>(std::filesystem::file_size(file_));
    for (Bytes done = 0; lines_.next(); done += std::ssize(lines_.line()) + 1) {
      task.reach(ratio(done, size));
      read_line(lines_.line());
    }
    if (!has_gpu_table_)
      throw bad_input(
          fmt::format("{} lists calls, and no GPU work. Add --print-gpu-trace to nvprof, or cuda_gpu_trace "
                      "to the reports of `nsys stats`, and keep both tables in one file.",
                      file_.string()));
    finish_calls();
    if (!has_calls_)
      import_.remark({Severity::Note, "no-calls",
                      "The table has no CUDA calls, which are needed to explain gaps and to find fixes. Add "
                      "--print-api-trace to nvprof, or cuda_api_trace to the reports of `nsys stats`."});
    if (processes_.size() > 1)
      import_.remark({Severity::Note, "own-clocks",
                      "nvprof may count each process's times from that process's start, so the processes may "
                      "not line up. The databases that `nvprof -o` writes have one clock."});
    return {.cut_short = cut_short_};
  }

 private:
  using enum TableColumn;

  Error refusal(const std::string& what) const {
    return bad_input(fmt::format("{}, line {}: {}", file_.string(), format_count(lines_.number()), what));
  }
  std::string_view cell(TableColumn column) const {
    const std::string_view text = table_->cell(row_, column);
    return column != Name && is_blank(text) ? std::string_view() : text;
  }

  void read_line(std::string_view line) {
    if (line.substr(std::min(line.size(), line.find_first_not_of("\"' "))).starts_with("=="))
      return read_message(line);
    if (table_) {
      row_ = split_row(line, table_->separator());
      if (is_a_row()) return add_row();
      if (table_->take_units(row_)) return;
    }
    if (std::optional<TableHeadings> headings = TableHeadings::in_line(line)) {
      table_ = std::move(headings);
      has_gpu_table_ = has_gpu_table_ || table_->has(Device);
    } else if (table_ && starts_another_table(row_)) {
      table_.reset();
    }
  }

  /// Tells a row of the table from the program's own output. A row with one bad cell still counts as a row,
  /// so that it is refused and not silently lost.
  bool is_a_row() const {
    if (row_.cells.size() >= table_->width())
      return starts_like_a_number(cell(Start)) || starts_like_a_number(cell(Duration));
    return starts_like_a_number(cell(Start)) &&
           (lines_.is_unfinished() || starts_like_a_number(cell(Duration)));
  }

  /// One of nvprof's, such as "==123== Profiling result:", which has the process of the table that follows.
  void read_message(std::string_view line) {
    const std::string words = lower(line);
    if (words.find("result:") != std::string::npos) {
      table_.reset();
      const std::uint32_t process = id_in_cell(line.substr(line.find("==") + 2));
      process_ = process == none ? 0 : process;
    }
    const std::size_t warning = std::min(words.find("== warning: "), words.find("== error: "));
    constexpr int most_passed_on = 10;
    if (warning == std::string::npos || ++warnings_ > most_passed_on) return;
    constexpr std::size_t longest = 400;
    const std::string_view text =
        line.substr(0, line.find_last_not_of("\",;\t ") + 1).substr(warning + 3, longest);
    import_.remark({Severity::Note,
                    words.find("record") != std::string::npos ? "may-lack-records" : "profiler-warning",
                    "nvprof said: " + printable(without_folders(text))});
  }

  /// The cell's number, with its value and its step in nanoseconds or bytes. Empty for an empty cell.
  std::optional<CellNumber> amount(TableColumn column, const char* what) const {
    if (cell(column).empty()) return std::nullopt;
    const auto refuse = [&](const char* why) {
      return refusal(
          fmt::format("the {} {} {}. If a spreadsheet saved this file, open the profiler's own instead.",
                      what, in_quotes(printable(cell(column))), why));
    };
    std::optional<CellNumber> number = read_cell_number(cell(column), table_->separator());
    if (!number)
      throw refuse("is not a plain number, or has marks between its digits that could be read in two ways");
    const bool is_time = column == Start || column == Duration;
    const std::string_view unit = number->unit.empty() ? table_->unit(column) : number->unit;
    const std::optional<long double> scale =
        is_time ? TableHeadings::nanoseconds_in(unit) : table_->bytes_in(unit);
    if (!scale)
      throw refuse(unit.empty() ? "has no unit, as the row of units under the headings is missing"
                                : "is in an unknown unit");
    if (*scale == 1 && number->value != std::floor(number->value))
      throw refuse("should be whole in its unit, so its mark may stand for thousands");
    if (column == Start && number->step > 1 && number->step * *scale > microsecond)
      throw refuse("has been rounded to a few digits");
    number->value *= *scale;
    number->step *= *scale;
    constexpr long double largest = 4e18;
    if (std::abs(number->value) > largest || (number->value < 0 && !is_time)) throw refuse("is out of range");
    return number;
  }

  void add_row() {
    if (row_.cells.size() < table_->width() || row_.ends_in_quotes || cell(Name).empty()) {
      cut_short_ = lines_.is_unfinished();
      if (cut_short_) return;
      throw refusal(
          "the row lacks its name or other cells. If the program's own output broke into it, give nvprof "
          "--log-file, or `nsys stats` --output.");
    }
    const std::optional<CellNumber> start = amount(Start, "start");
    const std::optional<CellNumber> duration = amount(Duration, "duration");
    Event event{.start = start ? std::llround(start->value) : 0, .place = {process_}};
    event.end = start && duration ? event.start + std::llround(duration->value) : event.start - 1;
    if (start && event.end >= event.start) last_end_ = std::max(last_end_, event.end);
    processes_.insert(process_);
    const std::string words = lower(cell(Name));
    if (!words.starts_with('[')) {
      if (cell(Device).empty()) return add_call(event);
      return add_kernel(event);
    }
    if (words.starts_with("[range ")) return add_range_end(event, words.starts_with("[range start]"));
    const bool moves_data =
        words.find("memcpy") != std::string::npos || words.find("memset") != std::string::npos;
    // The other rows in brackets, such as page faults and markers, are no work.
    if (moves_data && !words.starts_with("[marker]")) add_copy(event, words);
  }

  /// From "Tesla T4 (0)", or from a number or a name alone.
  std::uint32_t device_in(std::string_view text) {
    if (text.empty()) return none;
    if (text.find_first_not_of("0123456789.") == std::string_view::npos) return id_in_cell(text);
    const auto [entry, is_new] = devices_.try_emplace(std::string(text), devices_.size());
    if (!is_new) return entry->second;
    if (const std::uint32_t stated = take_last_number(text, '(', ')'); stated != none) entry->second = stated;
    builder_.name_device(entry->second, text);
    return entry->second;
  }

  /// The row's correlation id. Old versions of nvprof have no column for it, and put it after a kernel's
  /// name.
  std::uint32_t correlation(std::uint32_t in_name = none) const {
    const std::uint32_t id = table_->has(Correlation) ? id_in_cell(cell(Correlation)) : in_name;
    return id == none ? 0 : id;
  }

  void add_work(Event& work, std::uint32_t correlation) {
    work.place.device = device_in(cell(Device));
    if (work.place.device == none) work.place.device = 0;
    builder_.add(work, correlation);
  }

  void add_kernel(Event& kernel) {
    if (starts_like_a_number(cell(Size)))
      throw refusal("the row has a size, as a copy does, but its name is not like [CUDA memcpy HtoD].");
    std::string_view name = cell(Name);
    const std::uint32_t launch = take_last_number(name, '[', ']');
    double threads = 1;
    for (int column = static_cast<int>(GridX); column <= static_cast<int>(BlockZ); ++column)
      threads *= id_in_cell(cell(static_cast<TableColumn>(column)));
    kernel.kind = EventKind::Kernel;
    kernel.name = builder_.intern(name);
    kernel.threads = narrow_threads(threads);
    kernel.place.stream = id_in_cell(cell(Stream));
    add_work(kernel, correlation(launch));
  }

  void add_copy(Event& copy, const std::string& words) {
    const bool migrates = words.find("unified") != std::string::npos;
    if (const auto size = amount(migrates && table_->has(MigratedSize) ? MigratedSize : Size, "size")) {
      // A size that was rounded to 0 is unknown.
      if (size->value > 0) copy.bytes = std::llround(size->value);
      if (table_->is_of_nsys() && table_->bytes_in(table_->unit(Size)) > kibibyte)
        import_.remark(
            {Severity::Note, "sizes-rounded",
             "The table has rounded its sizes, so small copies have rough sizes or none. For exact "
             "ones, give `nsys stats` --format csv:mem=B, or open the SQLite export."});
    }
    if (words.find("memset") != std::string::npos) {
      copy.kind = EventKind::Memset;
      copy.target = memory_in_name(cell(cell(TargetMemory).empty() ? SourceMemory : TargetMemory));
    } else {
      copy.kind = direction_in_name(words);
      copy.source = migrates ? MemoryKind::Managed : memory_in_name(cell(SourceMemory));
      copy.target = migrates ? MemoryKind::Managed : memory_in_name(cell(TargetMemory));
      if (migrates && copy.kind == EventKind::DeviceCopy) copy.kind = EventKind::PeerCopy;
      const std::uint32_t from = device_in(cell(FromDevice));
      set_peer_ends(copy, from, device_in(cell(ToDevice)));
    }
    if (!migrates) copy.place.stream = id_in_cell(cell(Stream));
    add_work(copy, correlation());
  }

  /// nvprof writes a launch as "cudaLaunch (scale(float*) [219])", and does not say which thread made a call.
  void add_call(Event& call) {
    std::string_view launched = cell(Name).substr(0, cell(Name).rfind(')'));
    const std::string name = plain_call_name(cell(Name).substr(0, cell(Name).find(' ')));
    call.name = builder_.intern(name);
    call.kind = call_kind(name);
    has_calls_ = true;
    call.place.thread = table_->has(Thread) ? id_in_cell(cell(Thread)) : 0;
    const std::uint32_t id = correlation(take_last_number(launched, '[', ']'));
    if (!table_->has(Process)) return builder_.add(call, id);
    call.place.process = id_in_cell(cell(Process));
    require_room_for(std::ssize(calls_of_nsys_) + 1);
    calls_of_nsys_.emplace_back(call, id);
  }

  /// From "[Range start] load (Domain: io)", or the like "[Range end] …".
  void add_range_end(Event& range, bool starts) {
    const std::string_view name = trim(cell(Name).substr(cell(Name).find(']') + 1));
    range.kind = EventKind::Range;
    range.place.thread = 0;
    range.name = builder_.intern(name.substr(0, name.rfind(" (Domain: ")));
    std::vector<Event>& open = open_ranges_[{process_, range.name}];
    if (starts) {
      open.push_back(range);
    } else if (!open.empty()) {
      open.back().end = range.start;
      builder_.add(open.back(), 0);
      open.pop_back();
    }
  }

  void finish_calls() {
    // nsys does not say whose GPU work is, so calls can be tied to it only if they are all of one process.
    const bool is_one = std::ranges::all_of(calls_of_nsys_, [&](const auto& each) {
      return each.first.place.process == calls_of_nsys_.front().first.place.process;
    });
    for (auto [call, id] : calls_of_nsys_) {
      if (is_one) call.place.process = 0;
      builder_.add(call, id);
    }
    // A range with no end was still open when the capture stopped.
    for (auto& [name, open] : open_ranges_) {
      for (Event& range : open) {
        range.end = std::max(range.start, last_end_);
        builder_.add(range, 0);
      }
    }
  }

  std::filesystem::path file_;
  std::ifstream text_;
  LineReader lines_;
  Import& import_;
  TraceBuilder& builder_;
  std::optional<TableHeadings> table_;
  CsvRow row_;
  std::uint32_t process_ = 0;
  std::set<std::uint32_t> processes_;
  std::map<std::string, std::uint32_t> devices_;
  std::vector<std::pair<Event, std::uint32_t>> calls_of_nsys_;
  std::map<std::pair<std::uint32_t, NameId>, std::vector<Event>> open_ranges_;  ///< By process and name.
  Nanoseconds last_end_ = 0;
  std::int64_t warnings_ = 0;
  bool has_gpu_table_ = false;
  bool has_calls_ = false;
  bool cut_short_ = false;
};

}  // namespace

bool has_trace_table(std::string_view start) {
  std::string text(start);
  // A table in UTF-16 is known too, so that the reader can say what is wrong with it.
  if (is_in_utf16(start)) std::erase(text.erase(0, 2), '\0');
  std::istringstream stream(text);
  for (LineReader lines(stream); lines.next();) {
    if (TableHeadings::in_line(lines.line())) return true;
  }
  return false;
}

FileNotes read_trace_table(const std::filesystem::path& file, Import& import, const Task& task) {
  if (is_in_utf16(read_file_start(file, 2)))
    throw bad_input(fmt::format("{} is a trace in UTF-16, which Copyscope does not read. Save it as UTF-8.",
                                file.string()));
  return TraceTableReader(file, import).read(task);
}

}  // namespace copyscope
