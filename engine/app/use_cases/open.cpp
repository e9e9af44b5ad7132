#include "engine/app/use_cases/open.h"

#include <algorithm>
#include <array>
#include <list>

#include <fmt/core.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/app/use_cases/import_trace.h"
#include "engine/app/use_cases/unpacked_job.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/embedded.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

std::vector<EmbeddedFile> embedded_lessons();

namespace {

constexpr std::array lesson_names{"pinned",          "chunk-size",     "small-copies", "overlap",
                                  "both-directions", "default-stream", "hidden-sync",  "waiting-copy",
                                  "managed",         "grid-slices",    "ten-arrays",   "allocation",
                                  "gpu-or-cpu",      "split-copy",     "box"};

std::string_view lesson_file(const std::string& name) {
  const std::vector<EmbeddedFile> files = embedded_lessons();
  return std::ranges::find(files, name, &EmbeddedFile::name)->bytes;
}

Lesson read_lesson(const std::string& name) {
  return {name, read_experiment(std::string(lesson_file(name + ".yaml")), name)};
}

const char* find_lesson(std::string_view name) {
  const auto* found =
      std::ranges::find_if(lesson_names, [&](const char* each) { return same_word(each, name); });
  return found == lesson_names.end() ? nullptr : *found;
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
    if (own.files.empty()) throw bad_input(fmt::format("{} is a folder, and has no traces in it.", name));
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
        !message.empty() && !(is_yaml && has_sections))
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
  std::ranges::transform(lesson_names, std::back_inserter(all), read_lesson);
  return all;
}

Opened open_lesson(std::string_view name) {
  const char* found = find_lesson(name);
  if (found == nullptr) {
    throw bad_input(fmt::format("There is no file or lesson called {}. {}", in_quotes(name),
                                suggestion(name, {lesson_names.begin(), lesson_names.end()})));
  }
  Lesson lesson = read_lesson(found);
  Session session = load_session_bytes(lesson_file(lesson.name + std::string(session_ending)), name);
  session.experiment = write_experiment(lesson.experiment);
  // A lesson's words may be improved without measuring again.
  Experiment recorded = read_experiment(session.sweeps.front().experiment, lesson.name);
  recorded.explanation = lesson.experiment.explanation;
  session.sweeps.front().experiment = write_experiment(recorded);
  // The first variant is the asker's own way.
  if (!variant_of(session.run({}).parameters).empty()) session.view["run"] = "1";
  return {Opened::Kind::Lesson, std::move(session), std::move(lesson.experiment)};
}

Opened open_file(const std::vector<std::string>& names, const Task& task) {
  const std::string& name = names.at(0);
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(name, ignored);
  const bool is_word = name.find_first_of("/.") == std::string::npos;
  if (names.size() == 1 && is_word &&
      (is_folder ? find_lesson(name) != nullptr : !std::filesystem::exists(name, ignored)))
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
