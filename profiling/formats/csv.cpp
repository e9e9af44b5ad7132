#include "profiling/formats/csv.h"

#include <ostream>

#include <fmt/core.h>

namespace copyscope {

void CsvWriter::text(std::string_view text) {
  const bool quoted = text.find_first_of(",;\"\r\n\t") != std::string_view::npos;
  if (quoted) row_ += '"';
  if (text.find_first_of("=+-@\t\r") == 0) row_ += '\'';
  for (const char letter : text) row_.append(letter == '"' ? 2 : 1, letter);
  if (quoted) row_ += '"';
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
  CsvWriter csv(out);
  for (const char* heading :
       {"event",       "kind",      "name",    "start_ns", "end_ns",      "duration_ns", "bytes",
        "from_memory", "to_memory", "device",  "stream",   "thread",      "issued_by",   "step",
        "chunk",       "source",    "process", "rank",     "from_device", "to_device"}) {
    csv.text(heading);
  }
  csv.end_row();
  std::vector<std::uint32_t> ranks;
  for (const Place& place : trace.tables().places)
    ranks.push_back(trace.tables().rank_of(place.process).value_or(none));
  const auto known = [&](std::uint32_t number) {
    csv.integer(number == none ? std::nullopt : std::optional<std::int64_t>(number));
  };
  const auto memory = [&](MemoryKind kind) { csv.text(kind == MemoryKind::Unknown ? "" : name_of(kind)); };
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    const Event event = trace.event(id);
    csv.integer(id);
    csv.text(name_of(event.kind));
    csv.text(trace.text(event.name));
    csv.integer(event.start);
    csv.integer(event.end);
    csv.integer(event.duration());
    csv.integer(event.bytes == unknown_bytes ? std::nullopt : std::optional(event.bytes));
    memory(event.source);
    memory(event.target);
    known(event.place.device);
    csv.text(event.place.stream == none ? "" : trace.stream_name(event.place));
    known(event.place.thread);
    known(trace.columns().call[id]);
    csv.text(trace.text(event.step));
    known(event.chunk);
    csv.text(source);
    known(event.place.process);
    known(ranks[trace.columns().place[id]]);
    known(event.from_device);
    known(event.to_device);
    csv.end_row();
  }
}

}  // namespace copyscope
