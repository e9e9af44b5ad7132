#include "engine/app/use_cases/import_trace.h"

#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/chrono.h>

#include "engine/app/process/child_process.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/experiment/format/limits.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/formats/chrome_reader.h"
#include "profiling/formats/nsight.h"
#include "profiling/formats/recording.h"

namespace copyscope {
namespace {

FileNotes read_nsight_report(const std::filesystem::path& report, Import& import, const Task& task) {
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
  return read_nsight_export(exported, import, task);
}

FileNotes read_one_trace(const std::filesystem::path& file, Import& import, const Task& task) {
  switch (kind_of_file(file)) {
    case FileKind::NsightExport: return read_nsight_export(file, import, task);
    case FileKind::NsightReport: return read_nsight_report(file, import, task);
    case FileKind::ChromeTrace: return read_chrome_trace(file, import, task);
    default: break;
  }
  const std::string start = read_file_start(file, limits::file_size);
  if (const std::string message = unread_format(file, start); !message.empty()) throw bad_input(message);
  throw bad_input(fmt::format("{} is {}.", file.string(),
                              start.empty() ? "empty" : "not a trace, or its start is damaged"));
}

/// A file that is named like a trace is one, even if a killed job wrote nothing into it, or if a second
/// ending follows, as in rank1.json.xz and rank1.json.tmp.
bool is_named_like_a_trace(const std::filesystem::path& file) {
  constexpr std::array endings{".json", ".gz", ".sqlite", ".nsys-rep", ".qdrep"};
  return std::ranges::count(endings, file_ending(file)) +
             std::ranges::count(endings, file_ending(file.stem())) >
         0;
}

struct RankFile {
  std::string name;
  EventSpan events;
  FileNotes notes;
};

/// Returns the files that were read. `import` starts afresh if a file fails after it has added events.
std::vector<RankFile> read_ranks(std::vector<std::filesystem::path> files, Import& import, const Task& task) {
  std::vector<RankFile> read;
  std::vector<std::string> failures;
  std::vector<std::string> left_out;
  while (read.size() < files.size()) {
    const std::int64_t i = std::ssize(read);
    const std::size_t first = import.builder.size();
    try {
      const FileNotes notes = read_one_trace(
          files[i], import, task.part(ratio(i, std::ssize(files)), ratio(i + 1, std::ssize(files))));
      read.push_back({files[i].filename(), import.builder.since(first), notes});
    } catch (const LimitPassed&) {
      throw;
    } catch (const Error& error) {
      failures.emplace_back(error.what());
      if (files.size() == 1) throw bad_input(failures.front());
      // A session holds no folders, as they can name the user.
      left_out.push_back(
          boost::replace_all_copy(failures.back(), files[i].string(), files[i].filename().string()));
      files.erase(files.begin() + i);
      if (import.builder.size() == first) continue;
      import = {};
      read.clear();
    }
  }
  for (const std::string& failure : left_out)
    import.remark({Severity::Warning, "file-left-out",
                   "A file is left out, and the totals lack it. " + without_folders(failure)});
  for (const RankFile& file : read) {
    if (!file.notes.cut_short) continue;
    import.remark(
        {Severity::Warning, "cut-short",
         fmt::format("Cut short: {} ends in the middle, as when a job is killed. It is read as far as it "
                     "goes, and the totals lack the rest.",
                     file.name)});
  }
  return read;
}

/// PyTorch writes the base of its times last, so a file that is cut short takes that of another rank.
void restore_base_times(const std::vector<RankFile>& ranks, TraceBuilder& builder) {
  const auto whole =
      std::ranges::find_if(ranks, [](const RankFile& each) { return each.notes.base_time.has_value(); });
  for (const RankFile& each : ranks) {
    if (whole != ranks.end() && each.notes.cut_short && !each.notes.base_time)
      builder.shift(each.events, *whole->notes.base_time);
  }
}

/// Warns of files that seem not to be the ranks of one job.
void join_ranks(const std::vector<RankFile>& ranks, Import& import) {
  TraceBuilder& builder = import.builder;
  restore_base_times(ranks, builder);
  if (ranks.size() > 1 && ranks.front().notes.ranks_in_job > std::ssize(ranks)) {
    import.remark({Severity::Warning, "ranks-missing",
                   fmt::format("The job had {} ranks, and only {} are here. The totals lack the others.",
                               ranks.front().notes.ranks_in_job, ranks.size())});
  }
  std::map<std::tuple<std::size_t, Nanoseconds, Nanoseconds>, std::string> seen;
  const RankFile* lead = nullptr;
  Interval lead_time;
  for (const RankFile& own : ranks) {
    if (own.events.count == 0) continue;
    const Interval time{builder.earliest_start(own.events), builder.latest_end(own.events)};
    if (lead == nullptr) std::tie(lead, lead_time) = std::pair(&own, time);
    if (const auto [twin, is_new] = seen.try_emplace({own.events.count, time.start, time.end}, own.name);
        !is_new) {
      import.remark({Severity::Warning, "same-trace",
                     fmt::format("{} and {} seem to be the same trace, so the totals count it twice.",
                                 twin->second, own.name)});
    }
    const auto hours = [](Nanoseconds moment) { return ratio(moment, 3600 * second); };
    if (hours(time.start) - hours(lead_time.end) < 1 && hours(lead_time.start) - hours(time.end) < 1)
      continue;
    builder.shift(own.events,
                  static_cast<Nanoseconds>(static_cast<std::uint64_t>(lead_time.start) - time.start));
    import.remark(
        {Severity::Warning, "clocks-differ",
         fmt::format("{} and {} are over an hour apart, and are shown as starting together. If they are not "
                     "of one job, the totals mean nothing: compare them instead.",
                     lead->name, own.name)});
  }
}

/// A job's folder often holds its settings too. A trace that was cut short before its events is not whole
/// JSON.
bool is_other_json(std::string_view start) {
  const auto has = [&](std::string_view text) { return start.find(text) != std::string_view::npos; };
  if (has("\"ph\"") || has("\"traceEvents\"") || has("\"deviceProperties\"")) return false;
  return trim(start).ends_with('}') || trim(start).ends_with(']');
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
  sweep.device.copy_engines = import.copy_engines;
  sweep.device.name =
      run.devices.empty() || run.devices.front().name.empty() ? unnamed_gpu : run.devices.front().name;
  if (import.epoch > start_of_2010)
    sweep.started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(import.epoch / second));
  return sweep;
}

}  // namespace

FolderContents traces_in(const std::filesystem::path& folder) {
  FolderContents found;
  std::vector<std::filesystem::path> our_exports;
  std::vector<std::string> passed_over;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path& file = entry.path();
    const std::string name = printable(file.filename().string());
    // Hidden files are those that are still being written, and the notes that macOS adds to a copy.
    if (name.starts_with('.')) continue;
    if (std::error_code ignored; !entry.is_regular_file(ignored)) {
      if (entry.is_directory(ignored)) passed_over.push_back(name + '/');
      if (!entry.exists(ignored) && is_named_like_a_trace(file))
        found.files.push_back(file);  // A broken link.
      continue;
    }
    const FileKind kind = kind_of_file(file);
    if (kind == FileKind::Session || (kind == FileKind::Other && !is_named_like_a_trace(file))) continue;
    // A report that has been exported would count twice.
    if (kind == FileKind::NsightReport &&
        stamp_of(std::filesystem::path(file).replace_extension(".sqlite")).size > 0)
      continue;
    const std::string start = read_file_start(file, limits::file_size);
    if (std::ssize(start) < limits::file_size && !start.starts_with("\x1F\x8B") &&
        (kind == FileKind::ChromeTrace || kind == FileKind::Other) && is_other_json(start)) {
      passed_over.push_back(name);
      continue;
    }
    (kind == FileKind::ChromeTrace && is_our_chrome_trace(start) ? our_exports : found.files).push_back(file);
  }
  if (found.files.empty()) std::swap(found.files, our_exports);
  std::ranges::sort(found.files);
  std::ranges::sort(our_exports);
  for (const std::filesystem::path& file : our_exports) {
    found.remarks.push_back(
        {Severity::Note, "export-left-out",
         fmt::format("{} is an export of Copyscope's, and is left out so that nothing counts twice.",
                     file.filename().string())});
  }
  if (passed_over.empty()) return found;
  constexpr std::size_t most_named = 10;
  std::ranges::sort(passed_over);
  if (const std::size_t all = passed_over.size(); all > most_named) {
    passed_over.resize(most_named);
    passed_over.back() = fmt::format("{} more", all - most_named + 1);
  }
  found.remarks.push_back({Severity::Note, "passed-over",
                           fmt::format("Inner folders, and JSON that holds no events, are not read: {}.",
                                       join_words(passed_over, "and"))});
  return found;
}

Sweep import_traces(const std::vector<std::filesystem::path>& files, const Task& task) {
  std::vector<std::filesystem::path> spools;
  std::vector<std::filesystem::path> others;
  for (const std::filesystem::path& file : files) {
    const FileKind kind = kind_of_file(file);
    if (kind == FileKind::Session ||
        (kind == FileKind::Other && !is_named_like_a_trace(file) && !read_file_start(file, 1).empty()))
      throw bad_input(fmt::format(
          "{} is not a trace. Only the traces of one job's ranks can be opened together.", file.string()));
    (kind == FileKind::Spool ? spools : others).push_back(file);
  }
  std::string name = files.front().filename();
  if (files.size() > 1) name += " and " + counted(std::ssize(files) - 1, "other file");

  Import import;
  Trace trace;
  try {
    join_ranks(read_ranks(others, import, task.part(0, 0.7)), import);
    read_recording(spools, import, task.part(0, 0.7));
    trace = std::move(import.builder).finish();
  } catch (const LimitPassed& error) {
    throw bad_input(fmt::format("{}: {}", name, error.what()));
  }
  if (has_gpu_work(trace))
    return sweep_of(trace, import, spools.empty() ? Source::Imported : Source::Recorded, name,
                    task.part(0.8, 1));

  if (std::ranges::count(import.diagnostics, "cut-short", &Diagnostic::code) > 0)
    throw bad_input(
        fmt::format("{} is cut short before its first kernel, copy or memset. Copy it again, or let its "
                    "profiler finish writing it.",
                    name));
  throw bad_input(
      fmt::format("{} is a trace, but has no GPU work: no kernel, copy or memset. Was the GPU traced? "
                  "Nsight Systems needs --trace=cuda, and PyTorch needs ProfilerActivity.CUDA.{}",
                  name, import.diagnostics.empty() ? "" : ' ' + import.diagnostics.front().message));
}

Sweep import_recording(const std::filesystem::path& folder, const std::string& name, Nanoseconds time,
                       const std::string& why_empty, const Task& task) {
  Import import;
  const int started = read_recording(traces_in(folder).files, import, task.part(0, 0.7));
  const Trace trace = std::move(import.builder).finish();
  Sweep sweep = sweep_of(trace, import, Source::Recorded, name, task.part(0.8, 1));
  if (has_gpu_work(trace)) return sweep;
  Run& run = sweep.runs.front() = {.name = name, .samples = {time}, .diagnostics = import.diagnostics};
  if (run.has_diagnostic("not-traced") || run.has_diagnostic("not-written")) return sweep;
  run.diagnostics.push_back(
      {Severity::Warning, "no-gpu-work",
       started > 0 ? "The program started CUDA, but no kernel, copy or memset was recorded." + why_empty
                   : "The program never started CUDA, so there was nothing to record. If it should have, "
                     "check that it found a GPU and a driver, and "
                     "that no launcher (sudo, ssh, a container) drops its environment."});
  return sweep;
}

}  // namespace copyscope
