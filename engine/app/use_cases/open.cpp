#include "engine/app/use_cases/open.h"

#include <algorithm>
#include <array>
#include <list>

#include <fmt/core.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/app/use_cases/import_trace.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/app/use_cases/unpacked_job.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

/// Folders side by side may also hold separate runs of a program, and their sum would mean nothing.
bool is_one_job(const Run& run) {
  return std::ranges::none_of(std::array{"same-trace", "earlier-traces", "not-at-once", "clocks-differ"},
                              [&](const char* code) { return run.has_diagnostic(code); });
}

Opened open_traces(const std::vector<std::string>& names, const Task& task) {
  std::vector<std::filesystem::path> files;
  std::vector<Diagnostic> remarks;
  std::list<UnpackedJob> archives;
  std::string folder_of_nodes;
  // An archive takes about this share of the time to unpack.
  constexpr double unpacking = 0.2;
  for (const std::string& name : names) {
    FolderContents own{{name}, {}};
    if (std::filesystem::is_directory(name)) {
      own = traces_of_job(name);
      if (own.are_in_inner_folders && own.files.front().parent_path() != own.files.back().parent_path())
        folder_of_nodes = name;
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
  if (!folder_of_nodes.empty() && !is_one_job(sweep.runs.front()))
    throw bad_input(fmt::format(
        "{0} has traces in several inner folders, which do not seem to be the nodes of one job. Name one of "
        "them or, to open them together all the same, name them all: {1}",
        folder_of_nodes, shell_word((std::filesystem::path(folder_of_nodes) / "").string()) + "*/"));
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

Opened open_file(const std::vector<std::string>& names, const Task& task) {
  const std::string& name = names.at(0);
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(name, ignored);
  const bool is_word = name.find_first_of("/.") == std::string::npos;
  if (names.size() == 1 && is_word &&
      (is_folder ? is_lesson_name(name) : !std::filesystem::exists(name, ignored)))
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

Opened open_file_at_terminal(const std::vector<std::string>& names) {
  return with_progress("Reading", [&](const Task& task) { return open_file(names, task); });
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
