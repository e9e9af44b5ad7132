// What the tests of importers share.
#pragma once

#include "engine/app/use_cases/open.h"
#include "profiling/formats/database.h"
#include "tests/support/support.h"

namespace copyscope {

inline Trace imported_trace(const std::vector<std::string>& files) {
  return unpack_trace(*open_results(files).run({}).trace);
}

/// The bytes of the database that these statements make.
inline std::string database_of(const std::string& sql) {
  Database database = Database::in_memory();
  database.execute(sql);
  return database.bytes();
}

/// A line for each event, such as "upload 4096 B pinned>device on 0/13 by cudaMemcpyAsync", with its GPU and
/// its stream. A peer copy also has its ends, as in "1>0".
inline std::vector<std::string> event_lines(const Trace& trace) {
  std::vector<std::string> lines;
  for (EventId id = 0; id < trace.size(); ++id) {
    const Event event = trace.event(id);
    std::string& line = lines.emplace_back(name_of(event.kind));
    if (event.name != 0) line += ' ' + trace.text(event.name);
    if (event.bytes != unknown_bytes) line += ' ' + std::to_string(event.bytes) + " B";
    if (is_copy(event.kind))
      line += ' ' + std::string(name_of(event.source)) + '>' + std::string(name_of(event.target));
    if (event.from_device != none)
      line += ' ' + std::to_string(event.from_device) + '>' + std::to_string(event.to_device);
    if (event.threads > 0) line += " x" + std::to_string(event.threads);
    if (is_gpu_work(event.kind))
      line += " on " + std::to_string(event.place.device) + '/' +
              (event.place.stream == none ? "-" : std::to_string(event.place.stream));
    if (const EventId call = trace.columns().call[id]; call != none)
      line += " by " + trace.text(trace.event(call).name);
  }
  return lines;
}

/// The first event of this name.
inline EventId event_called(const Trace& trace, const std::string& name) {
  for (EventId id = 0; id < trace.size(); ++id) {
    if (trace.text(trace.event(id).name) == name) return id;
  }
  throw std::out_of_range("No event is called " + name);
}

}  // namespace copyscope
