#include "engine/run/import_trace.h"

#include <cstring>

#include <fmt/chrono.h>

#include "engine/experiment/limits.h"
#include "engine/process/child_process.h"
#include "engine/session/session_file.h"
#include "engine/session/trace_run.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/formats/chrome_reader.h"
#include "profiling/formats/nsight.h"
#include "profiling/formats/recording.h"

namespace copyscope {
namespace {

void read_nsight_report(const std::filesystem::path& report, Import& import, const Task& task) {
  const std::string nsys = find_program("nsys");
  const std::string command = "nsys export --type sqlite " + shell_word(report.string());
  if (nsys.empty()) {
    throw bad_input(
        fmt::format("{} is an Nsight Systems report, which only nsys can read, and nsys is not on the PATH. "
                    "Where it is installed, run this, and open the .sqlite file:\n  {}",
                    report.string(), command));
  }
  const TemporaryFolder folder;
  const std::filesystem::path exported = folder.path() / "export.sqlite";
  ChildProcess converter(
      {nsys, "export", "--type", "sqlite", "--output", exported, std::filesystem::absolute(report)});
  while (converter.read(std::chrono::milliseconds(50))) task.reach(0.0);
  if (const std::string how = converter.finish();
      !how.starts_with("ended with code 0") || !std::filesystem::exists(exported))
    throw bad_input(fmt::format(
        "nsys could not convert {}: it {}. The report may be cut short, or from a newer nsys. Try:\n  {}",
        report.string(), how, command));
  read_nsight_export(exported, import, task);
}

struct FileSpan {
  std::string name;
  std::size_t events = 0;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
};

/// Holds the file whose events begin at `first` against those before it, as one rank against the others.
void join_rank(const std::filesystem::path& file, std::size_t first, std::vector<FileSpan>& earlier,
               Import& import) {
  TraceBuilder& builder = import.builder;
  if (builder.size() == first) return;
  const FileSpan own{file.filename(), builder.size() - first, builder.earliest_start_since(first),
                     builder.latest_end_since(first)};
  const auto twin = std::ranges::find_if(earlier, [&](const FileSpan& each) {
    return each.events == own.events && each.start == own.start && each.end == own.end;
  });
  if (twin != earlier.end()) {
    import.diagnostics.push_back(
        {Severity::Warning, "same-trace",
         fmt::format("{} and {} seem to be the same trace, so the totals count it twice.", twin->name,
                     own.name)});
  }
  earlier.push_back(own);
  const FileSpan& lead = earlier.front();
  const auto hours = [](Nanoseconds time) { return ratio(time, 3600 * second); };
  if (hours(own.start) - hours(lead.end) < 1 && hours(lead.start) - hours(own.end) < 1) return;
  builder.shift_since(first, static_cast<Nanoseconds>(static_cast<std::uint64_t>(lead.start) - own.start));
  import.diagnostics.push_back({Severity::Warning, "clocks-differ",
                                fmt::format("{} and {} are over an hour apart, and are shown as starting "
                                            "together. If they are not of one job, "
                                            "the totals mean nothing: compare them instead.",
                                            lead.name, own.name)});
}

/// A job's folder often holds its settings too.
bool is_other_json(const std::filesystem::path& file) {
  const std::string start = read_file_start(file, limits::file_size + 1);
  return std::ssize(start) <= limits::file_size && !start.starts_with("\x1F\x8B") &&
         start.find("\"ph\"") == std::string::npos && start.find("\"traceEvents\"") == std::string::npos;
}

bool has_gpu_work(const Trace& trace) {
  return std::ranges::any_of(trace.columns().kind, is_gpu_work);
}

std::vector<Diagnostic> remarks_on(const Trace& trace) {
  std::vector<Diagnostic> remarks;
  if (const std::int64_t lost = trace.tables().lost.total(); lost > 0)
    remarks.push_back({Severity::Warning, "lost-records",
                       counted(lost, "record was", "records were") +
                           " dropped or had no valid time, and the totals lack them."});
  std::map<std::uint32_t, std::set<std::uint32_t>> users;
  for (const Place& place : trace.tables().places) {
    if (place.device != none) users[place.device].insert(place.process);
  }
  for (const auto& [device, processes] : users) {
    if (processes.size() < 2) continue;
    remarks.push_back({Severity::Note, "shared-device",
                       fmt::format("{} processes call their device GPU {}, and its totals are of them all. "
                                   "If they had different GPUs, the "
                                   "tracks by stream tell them apart.",
                                   processes.size(), device)});
  }
  return remarks;
}

Sweep sweep_of(const Trace& trace, const Import& import, Source source, const std::string& name,
               const Task& task) {
  Sweep sweep{.name = name,
              .source = import.simulated ? Source::Simulated : source,
              .planned_runs = 1,
              .runs = {run_of_trace(name, trace, task)}};
  Run& run = sweep.runs.front();
  run.diagnostics = import.diagnostics;
  std::ranges::move(remarks_on(trace), std::back_inserter(run.diagnostics));
  sweep.device.name =
      run.devices.empty() || run.devices.front().name.empty() ? unnamed_gpu : run.devices.front().name;
  // Some tools count from the machine's start, which is no date.
  constexpr Nanoseconds year_2010 = 1'262'304'000 * second;
  if (import.epoch > year_2010)
    sweep.started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(import.epoch / second));
  return sweep;
}

}  // namespace

FileKind kind_of_file(const std::filesystem::path& file) {
  // Looking into a pipe would use up its first bytes.
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return FileKind::Other;
  const std::string start = read_file_start(file, limits::file_size + 1);
  if (has_session_header(start)) return FileKind::Session;
  if (start.starts_with("SQLite format 3")) return FileKind::NsightExport;
  if (start.starts_with("NVIDIA Tegra Profiler Report")) return FileKind::NsightReport;
  if (start.starts_with("CSPL")) return FileKind::Spool;
  if (start.starts_with("\x1F\x8B")) return FileKind::ChromeTrace;
  // An experiment may be written as JSON too, but is small and has steps.
  const std::string_view text =
      std::string_view(start).substr(std::min(start.size(), start.find_first_not_of("\xEF\xBB\xBF \t\r\n")));
  const bool json = (text.starts_with('{') || text.starts_with('[')) &&
                    trim(text.substr(1, 4096)).find_first_of("\"{]}") == 0;
  const bool experiment = std::ssize(start) <= limits::file_size &&
                          text.find("\"traceEvents\"") == std::string_view::npos && text.starts_with('{') &&
                          lower(text).find("steps") != std::string::npos;
  if (json && !experiment) return FileKind::ChromeTrace;
  return file_ending(file) == session_ending ? FileKind::Session : FileKind::Other;
}

std::vector<std::filesystem::path> traces_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    const FileKind kind = kind_of_file(entry.path());
    // A report that has been exported would count twice.
    const bool exported =
        kind == FileKind::NsightReport &&
        std::filesystem::exists(std::filesystem::path(entry.path()).replace_extension(".sqlite"));
    if (kind == FileKind::ChromeTrace && is_other_json(entry.path())) continue;
    if (kind != FileKind::Session && kind != FileKind::Other && !exported) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Sweep import_traces(const std::vector<std::filesystem::path>& files, const Task& task) {
  Import import;
  std::vector<std::filesystem::path> spools;
  std::vector<FileSpan> spans;
  for (std::int64_t i = 0; i < std::ssize(files); ++i) {
    const Task part = task.part(0.7 * ratio(i, std::ssize(files)), 0.7 * ratio(i + 1, std::ssize(files)));
    const std::size_t first = import.builder.size();
    switch (kind_of_file(files[i])) {
      case FileKind::NsightExport: read_nsight_export(files[i], import, part); break;
      case FileKind::NsightReport: read_nsight_report(files[i], import, part); break;
      case FileKind::ChromeTrace: read_chrome_trace(files[i], import, part); break;
      case FileKind::Spool: spools.push_back(files[i]); break;
      default:
        read_file_start(files[i], 1);
        throw bad_input(
            fmt::format("{} is not a trace. Only the traces of one job's ranks can be opened together.",
                        files[i].string()));
    }
    join_rank(files[i], first, spans, import);
  }
  read_recording(spools, import, task.part(0, 0.7));
  const Trace trace = std::move(import.builder).finish();
  std::string name = files.front().filename();
  if (files.size() > 1) name += " and " + counted(std::ssize(files) - 1, "other file");
  if (!has_gpu_work(trace)) {
    throw bad_input(
        fmt::format("{} is a trace, but has no GPU work: no kernel, copy or memset. Was the GPU traced? "
                    "Nsight Systems needs "
                    "--trace=cuda, and PyTorch needs ProfilerActivity.CUDA.{}",
                    name, import.diagnostics.empty() ? "" : ' ' + import.diagnostics.front().message));
  }
  return sweep_of(trace, import, spools.empty() ? Source::Imported : Source::Recorded, name,
                  task.part(0.8, 1));
}

Sweep import_recording(const std::filesystem::path& folder, const std::string& name, Nanoseconds time,
                       const std::string& why_empty, const Task& task) {
  Import import;
  const int started = read_recording(traces_in(folder), import, task.part(0, 0.7));
  const Trace trace = std::move(import.builder).finish();
  Sweep sweep = sweep_of(trace, import, Source::Recorded, name, task.part(0.8, 1));
  if (has_gpu_work(trace)) return sweep;
  Run& run = sweep.runs.front() = {.name = name, .samples = {time}, .diagnostics = import.diagnostics};
  if (run.has_diagnostic("not-traced")) return sweep;
  run.diagnostics.push_back(
      {Severity::Warning, "no-gpu-work",
       started > 0 ? "The program started CUDA, but no kernel, copy or memset was recorded." + why_empty
                   : "The program never started CUDA, so there was nothing to record. If it should have, "
                     "check that it found a GPU and a driver, and "
                     "that no launcher (sudo, ssh, a container) drops its environment."});
  return sweep;
}

}  // namespace copyscope
