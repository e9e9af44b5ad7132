#include "engine/app/use_cases/file_kinds.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/app/session/session_file.h"
#include "engine/experiment/format/limits.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/formats/archive.h"
#include "profiling/formats/trace_table.h"
#include "profiling/formats/visual_profiler.h"

namespace copyscope {
namespace {

using namespace std::string_view_literals;

/// A format that people may bring, and that we do not read.
struct UnreadFormat {
  enum class KnownBy { Start, FirstLines, Ending };

  KnownBy known_by;
  std::string_view sign;
  const char* what;
  const char* advice;
  bool is_a_profile = true;  ///< In a job's folder it is named, and not passed over as a stray file.
};

constexpr const char* use_nsight =
    "Record the program with `copyscope record`, or open a trace of Nsight Systems or PyTorch.";
constexpr const char* use_the_export =
    "Open the .nsys-rep file that it came from, or that file's SQLite export.";
constexpr const char* unpack_it = "Unpack it first. A single trace is read only plain or gzipped.";
constexpr const char* print_a_timeline =
    "For a timeline, run nvprof with --print-gpu-trace --csv, or with -o FILE.";
constexpr const char* report_a_timeline =
    "For a timeline, run `nsys stats --report cuda_gpu_trace --format csv`, or open the .nsys-rep file.";
constexpr const char* not_a_timeline =
    "It holds no timeline. Open the session or the trace that it came from.";

using enum UnreadFormat::KnownBy;
constexpr std::array unread_formats{
    UnreadFormat{Ending, ".qdstrm", "Nsight Systems' raw stream",
                 "Turn it into a report with its QdstrmImporter first."},
    UnreadFormat{Ending, ".ncu-rep", "a report of Nsight Compute", use_nsight},
    UnreadFormat{Ending, ".xplane.pb", "a binary profile of JAX or TensorFlow",
                 "Open the .trace.json.gz file that is written beside it."},
    UnreadFormat{Ending, ".pftrace", "a binary trace of Perfetto", use_nsight},
    UnreadFormat{Ending, ".perfetto-trace", "a binary trace of Perfetto", use_nsight},
    UnreadFormat{Ending, ".otf2", "an OTF2 trace", use_nsight},
    UnreadFormat{FirstLines, R"x("Time(%)","Time")x", "nvprof's summary of totals", print_a_timeline},
    UnreadFormat{FirstLines, "Time(%),Time,", "nvprof's summary of totals", print_a_timeline},
    UnreadFormat{FirstLines, "Time(%);Time;", "nvprof's summary of totals", print_a_timeline},
    UnreadFormat{FirstLines, R"("Duration","Grid X")", "a table of nvprof that lacks a column",
                 "A timeline needs Start, Duration, Device, Stream and Name."},
    UnreadFormat{FirstLines, "== Metric result:", "nvprof's table of metrics", print_a_timeline},
    UnreadFormat{FirstLines, "== NVPROF is profiling", "nvprof's printed output", print_a_timeline},
    UnreadFormat{FirstLines, "== Profiling result:", "nvprof's printed output", print_a_timeline},
    UnreadFormat{FirstLines, "Total Time (ns)", "a summary of totals from `nsys stats`", report_a_timeline},
    UnreadFormat{FirstLines, "Total (MB)", "a summary of totals from `nsys stats`", report_a_timeline},
    UnreadFormat{FirstLines, "Start (ns)", "a table of `nsys stats` other than the GPU trace as CSV",
                 report_a_timeline},
    UnreadFormat{FirstLines, "==PROF==", "Nsight Compute's printed output", use_nsight},
    UnreadFormat{FirstLines, "BeginNs", "a table of rocprof", use_nsight},
    UnreadFormat{FirstLines, "Start_Timestamp", "a table of rocprof", use_nsight},
    UnreadFormat{FirstLines, "Self CPU %", "the printed table of PyTorch's profiler",
                 "Open the file that prof.export_chrome_trace() writes."},
    UnreadFormat{Start, "\x89HDF", "an HDF5 file", use_the_export, false},
    UnreadFormat{Start, "PAR1", "a Parquet file", use_the_export, false},
    UnreadFormat{Start, "ARROW1", "an Arrow file", use_the_export, false},
    UnreadFormat{Start, "\x28\xB5\x2F\xFD", "compressed with zstd", unpack_it, false},
    UnreadFormat{Start, "\xFD\x37zXZ", "compressed with xz", unpack_it, false},
    UnreadFormat{Start, "BZh91AY", "compressed with bzip2", unpack_it, false},
    UnreadFormat{Start, "7z\xBC\xAF", "a 7-Zip archive", "Unpack it first, or pack it as tar or zip.", false},
    UnreadFormat{Start, "\x89PNG", "a PNG picture", not_a_timeline, false},
    UnreadFormat{Start, "%PDF", "a PDF document", not_a_timeline, false},
    UnreadFormat{Start, "\177ELF", "a program", "To profile it, use: copyscope record -- PROGRAM", false},
    UnreadFormat{Start, "version https://git-lfs", "a pointer of Git LFS",
                 "Fetch the file with `git lfs pull`."},
    UnreadFormat{FirstLines, "\"\0s\0c\0h\0e\0m\0a\0V\0"sv, "a trace in UTF-16", "Save it as UTF-8."},
    UnreadFormat{FirstLines, "\"\0t\0r\0a\0c\0e\0E\0v\0"sv, "a trace in UTF-16", "Save it as UTF-8."},
    UnreadFormat{Ending, ".csv", "a CSV table", not_a_timeline, false},
    UnreadFormat{Ending, ".pickle", "a Python pickle, such as PyTorch's memory snapshot", use_nsight, false},
};

const UnreadFormat* find_unread_format(const std::filesystem::path& file, std::string_view start) {
  constexpr std::size_t first_lines = 2048;
  const std::string name = lower(file.filename().string());
  const std::string lines = lower(start.substr(0, first_lines));
  const auto* found = std::ranges::find_if(unread_formats, [&](const UnreadFormat& format) {
    if (format.known_by == Start) return start.starts_with(format.sign);
    if (format.known_by == Ending) return name.ends_with(format.sign);
    return lines.find(lower(format.sign)) != std::string::npos;
  });
  return found == unread_formats.end() ? nullptr : found;
}

}  // namespace

FileKind kind_of_file(const std::filesystem::path& file) {
  // Looking into a pipe would use up its first bytes.
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return FileKind::Other;
  const std::string start = read_file_start(file, limits::file_size + 1);
  if (has_session_header(start)) return FileKind::Session;
  if (start.starts_with("SQLite format 3")) return FileKind::ProfilerDatabase;
  if (start.starts_with("NVIDIA Tegra Profiler Report")) return FileKind::NsightReport;
  if (start.starts_with("CSPL") || file_ending(file) == ".spool") return FileKind::Spool;
  if (is_visual_profiler_session(start)) return FileKind::VisualProfilerSession;
  if (is_archive(file, start)) return FileKind::Archive;
  if (start.starts_with("\x1F\x8B")) return FileKind::ChromeTrace;

  // An experiment may be written as JSON too, but is small and has steps.
  const std::string_view text =
      std::string_view(start).substr(std::min(start.size(), start.find_first_not_of("\xEF\xBB\xBF \t\r\n")));
  const bool json = (text.starts_with('{') || text.starts_with('[')) &&
                    trim(text.substr(1, 4096)).find_first_of("\"{]}") == 0;
  const bool may_be_experiment = std::ssize(start) <= limits::file_size &&
                                 text.find("\"traceEvents\"") == std::string_view::npos &&
                                 !text.starts_with('[') && lower(text).find("steps") != std::string::npos;
  if (json && !may_be_experiment) return FileKind::ChromeTrace;
  if (file_ending(file) == session_ending) return FileKind::Session;
  if (has_trace_table(start)) return FileKind::TraceTable;
  const UnreadFormat* unread = may_be_experiment ? nullptr : find_unread_format(file, start);
  return unread != nullptr && unread->is_a_profile ? FileKind::Unread : FileKind::Other;
}

std::string unread_format(const std::filesystem::path& file, std::string_view start) {
  const UnreadFormat* format = find_unread_format(file, start);
  if (format == nullptr) return "";
  return fmt::format("{} is {}, which Copyscope does not read. {}", file.string(), format->what,
                     format->advice);
}

bool is_our_chrome_trace(std::string_view start) {
  return start.substr(0, start.find("\"traceEvents\"")).find("\"copyscopeSource\"") != std::string_view::npos;
}

}  // namespace copyscope
