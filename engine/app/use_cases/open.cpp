#include "engine/app/use_cases/open.h"

#include <algorithm>
#include <array>
#include <list>

#include <fmt/core.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/exercise.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/app/use_cases/import_trace.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/app/use_cases/unpacked_job.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/embedded.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

std::vector<EmbeddedFile> embedded_lessons();

namespace {

/// A lesson, and the two runs that it opens on.
struct LessonEntry {
  std::string name;
  const char* problem = "";
  const char* fix = "";
};

const std::vector<LessonEntry>& lesson_entries() {
  static const std::vector<LessonEntry> entries{
      {"pinned", "Pageable", "Pinned"},
      {"chunk-size", "chunk 80 KiB, memory pinned, blocking true",
       "chunk 2 MiB, memory pinned, blocking true"},
      {"small-copies", "Blocking and pageable", "Packed first"},
      {"overlap", "chunk 16 MiB, streams 1", "chunk 16 MiB, streams 4"},
      {"both-directions", "In turn on one stream", "At once on two streams"},
      {"default-stream", "Legacy default stream", "Non-blocking streams"},
      {"hidden-sync", "A read-back each chunk", "Neither"},
      {"waiting-copy", "Behind the kernels", "On its own stream"},
      {"managed", "Page faults", "Prefetched"},
      {"grid-slices", "As written", "Slabs of 64 slices"},
      {"ten-arrays", "Separate, kernels 1", "Pinned, kernels 1"},
      {"allocation", "Allocate each time", "Once and keep the constant"},
      {"gpu-or-cpu", "CPU, n 128", "GPU, n 128"},
      {"split-copy", "16 copies with the bug", "16 copies"},
      {"box", "3D copies", "Contiguous parts"}};
  return entries;
}

constexpr std::array exercise_names{"exercise-overlap", "exercise-pieces", "exercise-round-trip",
                                    "exercise-scratch", "exercise-stall"};

std::vector<std::string> bundled_names() {
  std::vector<std::string> names = names_of(lesson_entries());
  names.insert(names.end(), exercise_names.begin(), exercise_names.end());
  return names;
}

std::string_view lesson_file(const std::string& name) {
  const std::vector<EmbeddedFile> files = embedded_lessons();
  return std::ranges::find(files, name, &EmbeddedFile::name)->bytes;
}

Lesson read_lesson(const std::string& name) {
  return {name, read_experiment(std::string(lesson_file(name + ".yaml")), name)};
}

/// Empty if there is none.
std::string find_lesson(std::string_view name) {
  for (const std::string& each : bundled_names()) {
    if (same_word(each, name)) return each;
  }
  return "";
}

Opened open_exercise(Experiment experiment) {
  const ChosenRunner chosen = choose_runner(device_for(*experiment.exercise), {}, {});
  Sweep sweep = run_sweep(require_valid(experiment, experiment.name), *chosen.runner, {}, {});
  return {Opened::Kind::Lesson, {.experiment = sweep.experiment, .sweeps = {sweep}}, std::move(experiment)};
}

/// Where the problem's pieces are too many to count, the view is of their start.
void open_on_problem(const LessonEntry& entry, Session& session) {
  constexpr std::int64_t most_pieces_in_view = 40;
  const Sweep& sweep = session.sweeps.front();
  const std::size_t problem = sweep.run_called(entry.problem).value();
  const std::size_t fix = sweep.run_called(entry.fix).value();
  session.view = {{"run", std::to_string(problem + 1)},
                  {"compare", std::to_string(fix + 1)},
                  {"tracks", write_track_choices({Grouping::Engines})}};
  const Run& run = sweep.runs[problem];
  // Page faults begin late and come in bursts, so their start shows little.
  if (run.traffic == Traffic{}) return;
  if (const std::int64_t copies = run.devices.empty() ? 0 : run.devices.front().copies;
      copies > 10 * most_pieces_in_view)
    session.view["range"] = "0 " + std::to_string(run.trace->tables.length * most_pieces_in_view / copies);
}

Opened open_traces(const std::vector<std::string>& names, const Task& task) {
  std::vector<std::filesystem::path> files;
  std::vector<Diagnostic> remarks;
  std::list<UnpackedJob> archives;
  // An archive takes about this share of the time to unpack.
  constexpr double unpacking = 0.2;
  for (const std::string& name : names) {
    FolderContents own{{name}, {}};
    if (std::filesystem::is_directory(name)) {
      own = traces_in(name);
    } else if (kind_of_file(name) == FileKind::Archive) {
      own = archives.emplace_back(name, task.part(0, unpacking)).traces();
    }
    if (own.files.empty())
      throw bad_input(fmt::format(
          "{} is a folder, and has no traces in it.{}", name,
          own.remarks.empty() ? "" : ' ' + own.remarks.back().message + " To open those, name them."));
    files.insert(files.end(), own.files.begin(), own.files.end());
    remarks.insert(remarks.end(), own.remarks.begin(), own.remarks.end());
  }
  Sweep sweep;
  try {
    sweep = import_traces(files, task.part(archives.empty() ? 0 : unpacking, 1));
  } catch (const Error& error) {
    std::string message = error.what();
    for (const UnpackedJob& archive : archives) message = archive.in_users_terms(message);
    throw Error(error.failure(), message);
  }
  // The folders of two jobs differ in their names, and their files often do not.
  if (const std::filesystem::path whole = std::filesystem::absolute(names.front()).lexically_normal();
      names.size() == 1 && files.size() > 1)
    sweep.name = (whole.has_filename() ? whole : whole.parent_path()).filename().string() + " (" +
                 counted(std::ssize(files), "file") + ')';
  std::ranges::move(remarks, std::back_inserter(sweep.runs.front().diagnostics));
  return {Opened::Kind::Trace, {.sweeps = {std::move(sweep)}}, {}};
}

Opened open_experiment(const std::string& name) {
  const std::string start = read_file_start(name, limits::file_size + 1);
  if (start.find("\"traceEvents\"") != std::string::npos && std::filesystem::is_fifo(name))
    throw bad_input("A trace cannot be read from a pipe. Name its file, which may be gzipped.");
  try {
    Experiment experiment = read_experiment(start, name);
    return {
        Opened::Kind::ExperimentFile, {.experiment = write_experiment(experiment)}, std::move(experiment)};
  } catch (const Error&) {
    // Advice on YAML would only mislead someone whose file was never meant as an experiment.
    const bool has_sections =
        lower(start).find("steps") != std::string::npos || lower(start).find("buffers") != std::string::npos;
    const bool is_yaml = file_ending(name) == ".yaml" || file_ending(name) == ".yml";
    if (const std::string message = unread_format(name, start);
        !message.empty() && !trim(start).empty() && !(is_yaml && has_sections))
      throw bad_input(message);
    // Text in UTF-16 has zeros too, but never three in a row.
    const bool is_binary = start.find(std::string(3, '\0')) != std::string::npos;
    if (!is_binary && (is_yaml || (has_sections && std::ssize(start) <= limits::file_size))) throw;
    throw bad_input(fmt::format(
        "{} is {}: it is not a session, an experiment, or a trace of Nsight Systems, nvprof, PyTorch or JAX.",
        name, trim(start).empty() ? "empty" : "a file of another kind"));
  }
}

}  // namespace

std::vector<Lesson> lessons() {
  std::vector<Lesson> all;
  std::ranges::transform(names_of(lesson_entries()), std::back_inserter(all), read_lesson);
  return all;
}

std::vector<Lesson> exercises() {
  std::vector<Lesson> all;
  std::ranges::transform(exercise_names, std::back_inserter(all), read_lesson);
  return all;
}

bool is_a_lessons_explanation(std::string_view text) {
  static const std::vector<Lesson> all = lessons();
  return std::ranges::any_of(all, [&](const Lesson& each) { return each.experiment.explanation == text; });
}

Opened open_lesson(std::string_view name) {
  const std::string found = find_lesson(name);
  if (found.empty()) {
    throw bad_input(fmt::format("There is no file or lesson called {}. {}", in_quotes(name),
                                suggestion(name, bundled_names())));
  }
  Lesson lesson = read_lesson(found);
  if (lesson.experiment.exercise) return open_exercise(std::move(lesson.experiment));
  Session session = load_session_bytes(lesson_file(lesson.name + std::string(session_ending)), name);
  session.experiment = write_experiment(lesson.experiment);
  // A lesson's words may be improved without measuring again.
  Experiment recorded = read_experiment(session.sweeps.front().experiment, lesson.name);
  recorded.explanation = lesson.experiment.explanation;
  session.sweeps.front().experiment = write_experiment(recorded);
  open_on_problem(*std::ranges::find(lesson_entries(), found, &LessonEntry::name), session);
  return {Opened::Kind::Lesson, std::move(session), std::move(lesson.experiment)};
}

Opened open_file(const std::vector<std::string>& names, const Task& task) {
  const std::string& name = names.at(0);
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(name, ignored);
  const bool is_word = name.find_first_of("/.") == std::string::npos;
  if (names.size() == 1 && is_word &&
      (is_folder ? !find_lesson(name).empty() : !std::filesystem::exists(name, ignored)))
    return open_lesson(name);
  const FileKind kind = kind_of_file(name);
  if (names.size() > 1 || is_folder || (kind != FileKind::Session && kind != FileKind::Other))
    return open_traces(names, task);
  if (kind == FileKind::Other) return open_experiment(name);
  Session session = load_session(name, task);
  Experiment experiment = session.experiment.empty()
                              ? Experiment()
                              : read_experiment(session.experiment, "The experiment in " + name);
  return {Opened::Kind::SessionFile, std::move(session), std::move(experiment)};
}

Session open_results_at_terminal(const std::vector<std::string>& names) {
  return with_progress("Reading", [&](const Task& task) { return open_results(names, task); });
}

Session open_results(const std::vector<std::string>& names, const Task& task) {
  const std::string& name = names.at(0);
  Opened opened = open_file(names, task);
  if (!opened.session.first_to_show()) {
    throw bad_input(fmt::format(
        "{0} has an experiment, but no results. Run it first: copyscope run {0} -o results.copyscope", name));
  }
  return std::move(opened.session);
}

}  // namespace copyscope
