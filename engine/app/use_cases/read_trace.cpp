#include "engine/app/use_cases/read_trace.h"

#include <array>

#include <fmt/core.h>

#include "engine/app/process/child_process.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/experiment/format/limits.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/formats/chrome_reader.h"
#include "profiling/formats/profiler_database.h"
#include "profiling/formats/trace_table.h"
#include "profiling/formats/visual_profiler.h"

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
  return read_profiler_database(exported, import, task);
}

}  // namespace

FileNotes read_one_trace(const std::filesystem::path& file, Import& import, const Task& task) {
  switch (kind_of_file(file)) {
    case FileKind::ProfilerDatabase: return read_profiler_database(file, import, task);
    case FileKind::NsightReport: return read_nsight_report(file, import, task);
    case FileKind::ChromeTrace: return read_chrome_trace(file, import, task);
    case FileKind::TraceTable: return read_trace_table(file, import, task);
    case FileKind::VisualProfilerSession: return read_visual_profiler_session(file, import, task);
    default: break;
  }
  const std::string start = read_file_start(file, limits::file_size);
  if (const std::string message = unread_format(file, start); !message.empty()) throw bad_input(message);
  throw bad_input(fmt::format("{} is {}.", file.string(),
                              start.empty() ? "empty" : "not a trace, or its start is damaged"));
}

}  // namespace copyscope
