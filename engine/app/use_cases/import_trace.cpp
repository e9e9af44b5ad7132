#include "engine/app/use_cases/import_trace.h"

#include <array>
#include <atomic>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/app/session/session_file.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/app/use_cases/read_trace.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/experiment/format/limits.h"
#include "profiling/base/files.h"
#include "profiling/base/parallel.h"
#include "profiling/base/text.h"
#include "profiling/formats/join_ranks.h"
#include "profiling/formats/recording.h"

namespace copyscope {
namespace {

/// A file that is named like a trace is one, even if a killed job wrote nothing into it, or if a second
/// ending follows, as in rank1.json.xz and rank1.json.tmp.
bool is_named_like_a_trace(const std::filesystem::path& file) {
  constexpr std::array endings{".json", ".gz", ".sqlite", ".nsys-rep", ".qdrep", ".nvvp", ".nvprof"};
  return std::ranges::count(endings, file_ending(file)) +
             std::ranges::count(endings, file_ending(file.stem())) >
         0;
}

/// Checkpoints and arrays are zip archives too, and nobody takes those for traces.
bool is_named_like_an_archive(const std::filesystem::path& file) {
  constexpr std::array endings{".zip", ".tar", ".tgz", ".gz", ".xz", ".bz2", ".zst"};
  return std::ranges::count(endings, file_ending(file)) > 0;
}

/// Whether a profiler's own file has a copy beside it in a format that is read directly.
bool has_been_exported(const std::filesystem::path& file, FileKind kind) {
  std::filesystem::path copy = file;
  if (kind == FileKind::NsightReport) return stamp_of(copy.replace_extension(".sqlite")).size > 0;
  return file.string().ends_with(".xplane.pb") &&
         stamp_of(copy.replace_extension().replace_extension(".trace.json.gz")).size > 0;
}

/// What `record -o FOLDER` writes for a rank. The copy that is kept of an older one has a second dot.
bool is_named_like_a_rank(const std::filesystem::path& file) {
  const std::string stem = file.stem();
  return file_ending(file) == session_ending && stem.find('.') == std::string::npos &&
         (stem.starts_with(rank_file_stem) || stem.starts_with(node_file_stem));
}

/// What became of one file of a job.
struct RankFile {
  std::optional<RankTrace> rank{};
  ImportFacts facts{};
  std::string failure{};
  bool is_recorded = false;
};

RankFile read_rank_session(const std::filesystem::path& file, const Task& task) {
  const Session session = load_session(file, task.part(0, 0.3));
  if (session.sweeps.size() != 1 || !session.sweeps.front().is_of_a_program() ||
      session.sweeps.front().runs.size() != 1)
    throw bad_input(fmt::format("{} is not the recording of one rank: it has an experiment, or several runs.",
                                file.string()));
  const Sweep& sweep = session.sweeps.front();
  const Run& run = sweep.runs.front();
  RankFile read{RankTrace{file.filename(), run.trace ? unpack_trace(*run.trace, task.part(0.3, 1)) : Trace()},
                {.epoch = run.trace ? run.trace->tables.origin : 0,
                 .copy_engines = sweep.device.copy_engines,
                 .simulated = sweep.source == Source::Simulated},
                "",
                sweep.source == Source::Recorded};
  for (Diagnostic each : run.diagnostics) {
    each.message = printable(file.filename().string()) + ": " + each.message;
    if (each.code != "lost-records") read.facts.remark(each);
  }
  return read;
}

RankFile read_rank(const std::filesystem::path& file, const Task& task) {
  if (kind_of_file(file) == FileKind::Session) return read_rank_session(file, task);
  Import import;
  const FileNotes notes = read_one_trace(file, import, task);
  if (notes.cut_short)
    import.remark(
        {Severity::Warning, "cut-short",
         fmt::format("Cut short: {} ends in the middle, as when a job is killed. It is read as far as it "
                     "goes, and the totals lack the rest.",
                     file.filename().string())});
  return {RankTrace{file.filename(), std::move(import.builder).finish(), notes},
          static_cast<const ImportFacts&>(import)};
}

/// On all cores. Throws an Error if none can be read.
std::vector<RankFile> read_ranks(const std::vector<std::filesystem::path>& files, const Task& task) {
  std::vector<RankFile> read(files.size());
  std::atomic<std::int64_t> events = 0;
  parallel_for(files.size(), [&](std::size_t i) {
    const auto position = static_cast<std::int64_t>(i);
    try {
      read[i] = read_rank(
          files[i], task.part(ratio(position, std::ssize(files)), ratio(position + 1, std::ssize(files))));
    } catch (const LimitPassed&) {
      throw;
    } catch (const Error& error) {
      read[i].failure = error.what();
      // A session holds no folders, as they can name the user.
      read[i].facts.remark({Severity::Warning, "file-left-out",
                            "A file is left out, and the totals lack it. " +
                                without_folders(boost::replace_all_copy(read[i].failure, files[i].string(),
                                                                        files[i].filename().string()))});
    }
    require_room_for(events += read[i].rank ? read[i].rank->trace.size() : 0);
  });
  if (!read.empty() && std::ranges::none_of(read, [](const RankFile& each) { return each.rank.has_value(); }))
    throw bad_input(read.front().failure);
  return read;
}

void add_processes(std::vector<Trace> processes, std::vector<RankTrace>& ranks) {
  for (Trace& trace : processes) ranks.push_back({.trace = std::move(trace)});
}

/// Whether it is whole JSON with no events, such as the settings that a job's folder often holds. A trace
/// that was cut short before its events is not whole, and so still counts as a trace.
bool is_other_json(std::string_view start) {
  const auto has = [&](std::string_view text) { return start.find(text) != std::string_view::npos; };
  if (has("\"ph\"") || has("\"traceEvents\"") || has("\"deviceProperties\"")) return false;
  return trim(start).ends_with('}') || trim(start).ends_with(']');
}

bool has_gpu_work(const Trace& trace) {
  return std::ranges::any_of(trace.columns().kind, is_gpu_work);
}

Sweep sweep_of(const Trace& trace, const ImportFacts& import, Source source, const std::string& name,
               const Task& task) {
  Sweep sweep{.name = name,
              .source = import.simulated ? Source::Simulated : source,
              .planned_runs = 1,
              .runs = {run_of_trace(name, trace, task)}};
  Run& run = sweep.runs.front();
  run.diagnostics = import.diagnostics;
  if (const std::int64_t lost = trace.tables().lost.total(); lost > 0)
    run.diagnostics.push_back({Severity::Warning, "lost-records",
                               counted(lost, "record was", "records were") +
                                   " dropped or had no valid time, and the totals lack them."});
  sweep.device.copy_engines = import.copy_engines;
  sweep.device.name =
      run.devices.empty() || run.devices.front().name.empty() ? unnamed_gpu : run.devices.front().name;
  if (import.epoch > start_of_2010) sweep.started = timestamp_of(import.epoch / second);
  return sweep;
}

}  // namespace

std::vector<std::filesystem::path> inner_folders(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> found;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    if (std::error_code ignored;
        entry.is_directory(ignored) && !entry.path().filename().string().starts_with('.'))
      found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

FolderContents traces_in(const std::filesystem::path& folder) {
  FolderContents found;
  std::vector<std::filesystem::path> our_exports;
  std::vector<std::filesystem::path> rank_sessions;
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
    if (is_named_like_a_rank(file)) rank_sessions.push_back(file);
    if (kind == FileKind::Session || (kind == FileKind::Other && !is_named_like_a_trace(file))) continue;
    if (kind == FileKind::Archive) {
      if (is_named_like_an_archive(file)) passed_over.push_back(name);
      continue;
    }
    if (has_been_exported(file, kind)) continue;
    const std::string start = read_file_start(file, limits::file_size);
    if (std::ssize(start) < limits::file_size && !start.starts_with("\x1F\x8B") &&
        (kind == FileKind::ChromeTrace || kind == FileKind::Other) && is_other_json(start)) {
      passed_over.push_back(name);
      continue;
    }
    (kind == FileKind::ChromeTrace && is_our_chrome_trace(start) ? our_exports : found.files).push_back(file);
  }
  if (found.files.empty()) std::swap(found.files, rank_sessions.empty() ? our_exports : rank_sessions);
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
  found.remarks.push_back(
      {Severity::Note, "passed-over",
       fmt::format("Inner folders, archives, and JSON that holds no events, are not read: {}.",
                   join_words(passed_over, "and"))});
  return found;
}

FolderContents traces_of_job(const std::filesystem::path& folder) {
  FolderContents own = traces_in(folder);
  if (!own.files.empty()) return own;
  FolderContents inner{.are_in_inner_folders = true};
  for (const std::filesystem::path& each : inner_folders(folder)) {
    // A folder of somebody else's, such as lost+found, holds no ranks.
    if (access(each.c_str(), R_OK | X_OK) != 0) continue;
    const FolderContents found = traces_in(each);
    std::ranges::copy(found.files, std::back_inserter(inner.files));
    std::ranges::copy(found.remarks, std::back_inserter(inner.remarks));
  }
  return inner.files.empty() ? own : inner;
}

Sweep import_traces(const std::vector<std::filesystem::path>& files, const Task& task) {
  std::vector<std::filesystem::path> spools;
  std::vector<std::filesystem::path> others;
  for (const std::filesystem::path& file : files) {
    const FileKind kind = kind_of_file(file);
    if (kind == FileKind::Other && !is_named_like_a_trace(file) && !read_file_start(file, 1).empty())
      throw bad_input(fmt::format(
          "{} is not a trace. Only the traces of one job's ranks can be opened together.", file.string()));
    (kind == FileKind::Spool ? spools : others).push_back(file);
  }
  std::string name = files.front().filename();
  if (files.size() > 1) name += " and " + counted(std::ssize(files) - 1, "other file");

  ImportFacts import;
  Trace trace;
  bool is_recorded = !spools.empty();
  try {
    std::vector<RankTrace> ranks;
    for (RankFile& file : read_ranks(others, task.part(0, 0.7))) {
      import.add(file.facts);
      is_recorded = is_recorded || file.is_recorded;
      if (file.rank) ranks.push_back(std::move(*file.rank));
    }
    add_processes(read_recording(spools, import, task.part(0, 0.7)).traces, ranks);
    trace = without_recorders_pauses(join_ranks(std::move(ranks), import), import);
  } catch (const LimitPassed& error) {
    throw bad_input(fmt::format("{}: {}", name, error.what()));
  }
  if (has_gpu_work(trace))
    return sweep_of(trace, import, is_recorded ? Source::Recorded : Source::Imported, name,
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
  ImportFacts import;
  auto [processes, started] = read_recording(traces_in(folder).files, import, task.part(0, 0.7));
  std::vector<RankTrace> ranks;
  add_processes(std::move(processes), ranks);
  const Trace trace = without_recorders_pauses(join_ranks(std::move(ranks), import), import);
  Sweep sweep = sweep_of(trace, import, Source::Recorded, name, task.part(0.8, 1));
  if (has_gpu_work(trace)) return sweep;
  Run& run = sweep.runs.front() = {.name = name, .samples = {time}, .diagnostics = import.diagnostics};
  if (run.has_diagnostic("not-traced") || run.has_diagnostic("not-written")) return sweep;
  run.diagnostics.push_back(
      {Severity::Warning, "no-gpu-work",
       started > 0 ? "The program started CUDA, but no kernel, copy or memset was recorded." + why_empty
                   : "The program never started CUDA, so there was nothing to record. If it should have, "
                     "check with `copyscope doctor` that there are a GPU and a driver, and that no launcher "
                     "(sudo, ssh, a container) drops its environment."});
  return sweep;
}

}  // namespace copyscope
