#include "engine/app/report/csv_report.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/app/report/metrics.h"
#include "profiling/formats/chrome_writer.h"
#include "profiling/formats/csv.h"

namespace copyscope {
namespace {

constexpr std::array fixed_headings{
    "run",     "name",      "source",       "device",         "median_ns", "low_ns",       "high_ns",
    "samples", "traced_ns", "upload_bytes", "download_bytes", "verified",  "lost_records", "diagnostics"};

std::vector<std::string> all_parameter_names(const Session& session) {
  std::vector<std::string> names;
  for (const Sweep& sweep : session.sweeps) {
    if (sweep.runs.empty()) continue;
    for (const Setting& setting : sweep.runs.front().parameters) {
      if (std::ranges::find(names, setting.name) == names.end()) names.push_back(setting.name);
    }
  }
  return names;
}

Trace events_of(const Run& run, const Task& task) {
  if (!run.trace) throw bad_input("that run has no timeline");
  return unpack_trace(*run.trace, task);
}

void write_fixed_columns(CsvWriter& csv, const Sweep& sweep, const Run& run) {
  const std::optional<Timing> time = run.time();
  const auto if_timed = [&](std::int64_t number) {
    csv.integer(time ? std::optional(number) : std::nullopt);
  };
  const Timing timing = time.value_or(Timing());
  csv.text(run.name);
  csv.text(name_of(sweep.source));
  csv.text(sweep.device.name);
  for (const std::int64_t number : {timing.median, timing.low, timing.high, timing.samples}) if_timed(number);
  csv.integer(run.traced_time);
  if_timed(run.traffic.upload);
  if_timed(run.traffic.download);
  csv.text(run.verified ? fmt::format("{}", *run.verified) : "");
  csv.integer(run.lost_records());
  std::string messages;
  for (const Diagnostic& each : run.diagnostics) messages += (messages.empty() ? "" : " ") + each.message;
  csv.text(messages);
}

}  // namespace

void write_runs_csv(const Session& session, std::ostream& out) {
  CsvWriter csv(out);
  const std::vector<std::string> parameters = all_parameter_names(session);
  for (const char* heading : fixed_headings) csv.text(heading);
  for (const Metric& metric : metrics()) csv.text(metric.key);
  for (const std::string& name : parameters) {
    const bool taken = std::ranges::find(fixed_headings, name) != fixed_headings.end() ||
                       std::ranges::find(metrics(), name, &Metric::key) != metrics().end();
    csv.text(taken ? "$" + name : name);
  }
  csv.end_row();

  std::int64_t number = 0;
  for (const Sweep& sweep : session.sweeps) {
    for (const Run& run : sweep.runs) {
      csv.integer(++number);
      write_fixed_columns(csv, sweep, run);
      for (const Metric& metric : metrics()) {
        const std::optional<Figure> figure = metric.of(run);
        csv.real(figure ? std::optional(figure->value) : std::nullopt);
      }
      for (const std::string& name : parameters) {
        const auto setting = std::ranges::find(run.parameters, name, &Setting::name);
        if (setting != run.parameters.end() && setting->quantity) {
          csv.integer(setting->quantity->amount);
        } else {
          csv.text(setting == run.parameters.end() ? "" : setting->word);
        }
      }
      csv.end_row();
    }
  }
}

void write_events_csv(const Session& session, RunIndex index, std::ostream& out, const Task& task) {
  write_events_csv(events_of(session.run(index), task.part(0, 0.05)),
                   name_of(session.sweeps[index.sweep].source), out, task.part(0.05, 1));
}

void write_chrome_trace(const Session& session, RunIndex index, std::ostream& out, const Task& task) {
  write_chrome_trace(*index_lanes(events_of(session.run(index), task.part(0, 0.05)), task.part(0.05, 0.1)),
                     name_of(session.sweeps[index.sweep].source),
                     session.sweeps[index.sweep].device.copy_engines, session.run(index).diagnostics, out,
                     task.part(0.1, 1));
}

}  // namespace copyscope
