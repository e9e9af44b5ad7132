#include "profiling/formats/csv.h"

#include <ostream>

#include <fmt/compile.h>

#include "profiling/formats/text_blocks.h"

namespace copyscope {
namespace {

std::string csv_cell(std::string_view text) {
  std::string cell;
  const bool quoted = text.find_first_of(",;\"\r\n\t") != std::string_view::npos;
  if (quoted) cell += '"';
  if (text.find_first_of("=+-@\t\r") == 0) cell += '\'';
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  if (quoted) cell += '"';
  return cell;
}

/// Formats the rows of one trace's events. Any thread may use it.
class EventRowWriter {
 public:
  static constexpr std::string_view headings =
      "event,kind,name,start_ns,end_ns,duration_ns,bytes,from_memory,to_memory,device,stream,thread,"
      "issued_by,step,chunk,source,process,rank,from_device,to_device\r\n";

  EventRowWriter(const Trace& trace, std::string_view source) : trace_(trace) {
    for (const std::string& name : trace.tables().names) names_.push_back(csv_cell(name));
    for (const Place& place : trace.tables().places) {
      const std::string stream = place.stream == none ? "" : csv_cell(trace.stream_name(place));
      const std::uint32_t rank = trace.tables().rank_of(place.process).value_or(none);
      places_.push_back({fmt::format("{},{},{}", id_cell(place.device), stream, id_cell(place.thread)),
                         fmt::format("{},{},{}", csv_cell(source), id_cell(place.process), id_cell(rank))});
    }
  }

  void add_row(TextBlock& block, EventId id) const {
    const Event event = trace_.event(id);
    const PlaceCells& place = places_[trace_.columns().place[id]];
    block.add(FMT_COMPILE("{},{},{},{},{},{},"), id, name_of(event.kind), names_[event.name], event.start,
              event.end, event.duration());
    if (event.bytes != unknown_bytes) block.add(FMT_COMPILE("{}"), event.bytes);
    block.add(FMT_COMPILE(",{},{},{},{},{},{},{},{},{}\r\n"), memory_cell(event.source),
              memory_cell(event.target), place.device_stream_thread, id_cell(trace_.columns().call[id]),
              names_[event.step], id_cell(event.chunk), place.source_process_rank, id_cell(event.from_device),
              id_cell(event.to_device));
  }

 private:
  struct PlaceCells {
    std::string device_stream_thread;
    std::string source_process_rank;
  };

  static std::string id_cell(std::uint32_t id) { return id == none ? std::string() : std::to_string(id); }
  static std::string_view memory_cell(MemoryKind kind) {
    return kind == MemoryKind::Unknown ? "" : name_of(kind);
  }

  const Trace& trace_;
  std::vector<std::string> names_;
  std::vector<PlaceCells> places_;
};

}  // namespace

void CsvWriter::text(std::string_view text) {
  row_ += csv_cell(text);
  row_ += separator_;
}

void CsvWriter::integer(std::optional<std::int64_t> number) {
  if (number) row_ += std::to_string(*number);
  row_ += separator_;
}

void CsvWriter::real(std::optional<double> number) {
  if (number) row_ += fmt::format("{:.6g}", *number);
  row_ += separator_;
}

void CsvWriter::end_row() {
  if (!row_.empty()) row_.pop_back();
  out_ << row_ << "\r\n";
  row_.clear();
}

void write_events_csv(const Trace& trace, std::string_view source, std::ostream& out, const Task& task) {
  out << EventRowWriter::headings;
  const EventRowWriter writer(trace, source);
  const auto format = [&](std::size_t number, TextBlock& block) {
    const std::size_t end = std::min<std::size_t>(trace.size(), (number + 1) * events_in_text_block);
    for (auto id = static_cast<EventId>(number * events_in_text_block); id < end; ++id) {
      writer.add_row(block, id);
      block.limit_memory();
    }
  };
  write_text_blocks(trace.size() / events_in_text_block + 1, format, out, task);
}

}  // namespace copyscope
