// The tables of a session file, for its reader and its writer.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace copyscope::session_schema {

constexpr std::int64_t application_id = 0x43534350;  // "CSCP"
constexpr std::int64_t format_version = 2;

/// In the order of Dimension.
constexpr std::array parameter_units{"count", "bytes", "ns"};

/// Each of these has a row in `checksums`. Format 1 lacks the last.
constexpr std::array checked_tables{"session", "view",        "sweeps",       "runs",         "parameters",
                                    "samples", "diagnostics", "totals",       "traces",       "names",
                                    "places",  "place_names", "event_blocks", "stream_kinds", "time_went",
                                    "notes",   "named_views", "identities"};

constexpr const char* tables = R"(
CREATE TABLE session (experiment TEXT NOT NULL, written_by TEXT NOT NULL);
CREATE TABLE view (key TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE sweeps (
  sweep INTEGER PRIMARY KEY, name TEXT NOT NULL, experiment TEXT NOT NULL, source TEXT NOT NULL,
  device TEXT NOT NULL, profile TEXT NOT NULL, started TEXT NOT NULL, planned_runs INTEGER NOT NULL);
CREATE TABLE runs (
  run INTEGER PRIMARY KEY, sweep INTEGER NOT NULL REFERENCES sweeps, name TEXT NOT NULL,
  median_ns INTEGER, low_ns INTEGER, high_ns INTEGER, traced_ns INTEGER,
  upload_bytes INTEGER NOT NULL, download_bytes INTEGER NOT NULL, verified INTEGER);
CREATE TABLE parameters (
  run INTEGER NOT NULL REFERENCES runs, name TEXT NOT NULL, number INTEGER, unit TEXT, word TEXT NOT NULL,
  swept INTEGER NOT NULL);
CREATE TABLE samples (run INTEGER NOT NULL REFERENCES runs, time_ns INTEGER NOT NULL);
CREATE TABLE diagnostics (
  run INTEGER NOT NULL REFERENCES runs, severity TEXT NOT NULL, code TEXT NOT NULL, message TEXT NOT NULL);
CREATE TABLE totals (
  run INTEGER NOT NULL REFERENCES runs, device INTEGER NOT NULL, name TEXT NOT NULL,
  copies INTEGER NOT NULL, pageable_copies INTEGER NOT NULL, kernels INTEGER NOT NULL,
  span_ns INTEGER NOT NULL, idle_ns INTEGER NOT NULL, kernel_ns INTEGER NOT NULL,
  transfer_ns INTEGER NOT NULL, overlap_ns INTEGER NOT NULL,
  uploads INTEGER NOT NULL, upload_bytes INTEGER, upload_ns INTEGER NOT NULL,
  downloads INTEGER NOT NULL, download_bytes INTEGER, download_ns INTEGER NOT NULL,
  compute_ns INTEGER NOT NULL, compute_overlap_ns INTEGER NOT NULL, communication_ns INTEGER NOT NULL);
CREATE TABLE traces (
  run INTEGER PRIMARY KEY REFERENCES runs, events INTEGER NOT NULL, length_ns INTEGER NOT NULL,
  dropped_records INTEGER NOT NULL, untimed_records INTEGER NOT NULL,
  details INTEGER NOT NULL, origin_ns INTEGER NOT NULL);
CREATE TABLE names (run INTEGER NOT NULL REFERENCES traces, number INTEGER NOT NULL, text TEXT NOT NULL);
CREATE TABLE places (
  run INTEGER NOT NULL REFERENCES traces, number INTEGER NOT NULL,
  process INTEGER, thread INTEGER, device INTEGER, stream INTEGER);
CREATE TABLE place_names (
  run INTEGER NOT NULL REFERENCES traces, name TEXT NOT NULL,
  process INTEGER, thread INTEGER, device INTEGER, stream INTEGER);
CREATE TABLE event_blocks (
  run INTEGER NOT NULL REFERENCES traces, name TEXT NOT NULL, first_event INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE stream_kinds (
  run INTEGER NOT NULL REFERENCES traces, kind TEXT NOT NULL, process INTEGER, thread INTEGER, device INTEGER, stream INTEGER);
CREATE TABLE time_went (
  run INTEGER NOT NULL REFERENCES runs, device INTEGER NOT NULL, cause TEXT NOT NULL, call TEXT NOT NULL, time_ns INTEGER NOT NULL);
CREATE TABLE notes (
  run INTEGER NOT NULL REFERENCES runs, kind TEXT NOT NULL, text TEXT NOT NULL, start_ns INTEGER NOT NULL,
  end_ns INTEGER NOT NULL, track TEXT NOT NULL, end_track TEXT NOT NULL, label_ns INTEGER);
CREATE TABLE named_views (
  run INTEGER NOT NULL REFERENCES runs, name TEXT NOT NULL, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,
  tracks TEXT NOT NULL);
CREATE TABLE identities (
  run INTEGER NOT NULL REFERENCES traces, xxh3 INTEGER NOT NULL, process INTEGER, thread INTEGER, device INTEGER, stream INTEGER);
CREATE TABLE checksums (name TEXT NOT NULL, xxh3 INTEGER NOT NULL);
)";

/// A key of the table `view` that starts so goes on with a run's number, a space and a finding's key.
constexpr std::string_view answer_key = "answer ";

}  // namespace copyscope::session_schema
