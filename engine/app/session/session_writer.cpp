#include <fmt/core.h>

#include "engine/app/session/file_schema.h"
#include "engine/app/session/session_file.h"
#include "engine/experiment/protocol/json.h"
#include "profiling/base/files.h"
#include "profiling/base/version.h"
#include "profiling/formats/database.h"

namespace copyscope {
namespace {

using Integer = std::optional<std::int64_t>;
constexpr Integer next_row{};

Integer null_if_none(std::uint32_t number) {
  return number == none ? Integer() : number;
}

template <class Label>
void insert_place(Database& file, const char* table, std::int64_t run, const Label& label,
                  const Place& place) {
  file.insert(table, run, label, null_if_none(place.process), null_if_none(place.thread),
              null_if_none(place.device), null_if_none(place.stream));
}

void insert_trace(Database& file, std::int64_t run, const PackedTrace& trace, const Task& task) {
  const TraceTables& tables = trace.tables;
  file.insert("traces", run, trace.events, tables.length, tables.lost.dropped, tables.lost.untimed,
              trace.details, tables.origin);
  for (std::int64_t i = 0; i < std::ssize(tables.names); ++i) file.insert("names", run, i, tables.names[i]);
  for (std::int64_t i = 0; i < std::ssize(tables.places); ++i)
    insert_place(file, "places", run, i, tables.places[i]);
  for (const auto& [device, name] : tables.device_names)
    insert_place(file, "place_names", run, name, {.process = none, .device = device});
  for (const auto& [stream, name] : tables.stream_names) insert_place(file, "place_names", run, name, stream);
  for (const auto& [host, name] : tables.host_names) insert_place(file, "place_names", run, name, host);
  for (const auto& [stream, order] : tables.stream_orders)
    insert_place(file, "stream_kinds", run, name_of(order), stream);
  for (const auto& [place, identity] : tables.identities)
    insert_place(file, "identities", run, identity, place);
  for (std::int64_t i = 0; i < std::ssize(trace.blocks); ++i) {
    task.reach(ratio(i, std::ssize(trace.blocks)));
    file.insert("event_blocks", run, trace.blocks[i].column, trace.blocks[i].first_event,
                Blob{trace.blocks[i].data});
  }
}

void insert_run(Database& file, std::int64_t sweep, const Run& run, const Task& task) {
  const std::optional<Timing> time = run.time();
  const auto of_time = [&](Nanoseconds Timing::* part) { return time ? Integer((*time).*part) : Integer(); };
  const std::int64_t id = file.insert("runs", next_row, sweep, run.name, of_time(&Timing::median),
                                      of_time(&Timing::low), of_time(&Timing::high), run.traced_time,
                                      run.traffic.upload, run.traffic.download, run.verified);
  for (const Setting& setting : run.parameters) {
    Integer number;
    std::optional<std::string_view> unit;
    if (setting.quantity) {
      number = setting.quantity->amount;
      unit = session_schema::parameter_units.at(static_cast<std::size_t>(setting.quantity->dimension));
    }
    file.insert("parameters", id, setting.name, number, unit, setting.word, setting.swept);
  }
  Statement sample = file.prepare("INSERT INTO samples VALUES (?, ?)");
  for (const Nanoseconds each : run.samples) sample.with(id, each).next();
  for (const Diagnostic& each : run.diagnostics)
    file.insert("diagnostics", id, name_of(each.severity), each.code, each.message);
  for (const DeviceTotals& each : run.devices) {
    file.insert("totals", id, each.id, each.name, each.copies, each.pageable_copies, each.kernels, each.span,
                each.idle, each.kernel, each.transfer, each.overlap, each.upload.copies, each.upload.bytes,
                each.upload.busy, each.download.copies, each.download.bytes, each.download.busy, each.compute,
                each.compute_overlap, each.communication);
  }
  for (const TimeBudget& budget : run.budgets) {
    for (const TimeShare& share : budget.shares)
      file.insert("time_went", id, budget.device, name_of(share.cause), share.call, share.time);
  }
  for (const Note& note : run.markup.notes)
    file.insert("notes", id, name_of(note.kind), note.text, note.start, note.end, note.track, note.end_track,
                note.label_at);
  for (const NamedView& view : run.markup.views)
    file.insert("named_views", id, view.name, view.time.start, view.time.end, write_view_choices(view));
  if (run.trace) insert_trace(file, id, *run.trace, task);
}

void insert_session(Database& file, const Session& session, const Task& task) {
  // The file is only renamed into place once it is whole, so it needs no journal.
  file.execute(
      fmt::format("PRAGMA page_size = 1024; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA "
                  "application_id = {}; PRAGMA user_version = {}; BEGIN; {}",
                  session_schema::application_id, session_schema::format_version, session_schema::tables));
  file.insert("session", session.experiment, fmt::format("Copyscope {}", version()));
  for (const auto& [key, value] : session.view) file.insert("view", key, value);
  std::int64_t runs = 0;
  for (const Sweep& sweep : session.sweeps) {
    for (const Run& run : sweep.runs) {
      ++runs;
      for (const auto& [key, yes] : run.markup.answers)
        file.insert("view", fmt::format("{}{} {}", session_schema::answer_key, runs, key),
                    std::string(yes ? "yes" : "no"));
    }
  }

  std::int64_t done = 0;
  for (const Sweep& sweep : session.sweeps) {
    const std::int64_t id = file.insert("sweeps", next_row, sweep.name, sweep.experiment,
                                        name_of(sweep.source), json_text(nlohmann::json(sweep.device)),
                                        sweep.profile, sweep.started, sweep.planned_runs);
    for (const Run& run : sweep.runs) {
      insert_run(file, id, run, task.part(ratio(done, runs), ratio(done + 1, runs)));
      ++done;
    }
  }
  for (const char* table : session_schema::checked_tables)
    file.insert("checksums", table, file.checksum(table));
  file.execute("COMMIT");
  task.reach(1.0);
}

}  // namespace

FileFiller session_filler(const Session& session, const Task& task) {
  return [&session, task](const std::filesystem::path& path) {
    Database file = Database::create(path);
    insert_session(file, session, task);
  };
}

std::string session_bytes(const Session& session) {
  Database file = Database::in_memory();
  insert_session(file, session, {});
  return file.bytes();
}

}  // namespace copyscope
