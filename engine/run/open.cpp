#include "engine/run/open.h"

#include <fmt/core.h>

#include "engine/experiment/limits.h"
#include "engine/experiment/yaml.h"
#include "engine/session/session_file.h"
#include "profiling/base/embedded.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

std::vector<EmbeddedFile> embedded_lessons();

namespace {

Opened opened_session(Opened::Kind kind, Session session, std::string_view name) {
  Experiment experiment = read_experiment(session.experiment, fmt::format("The experiment in {}", name));
  return {kind, std::move(session), std::move(experiment)};
}

}  // namespace

Opened open_lesson(std::string_view name) {
  std::vector<std::string> names;
  for (const EmbeddedFile& lesson : embedded_lessons()) {
    if (same_name(lesson.stem(), name))
      return opened_session(Opened::Kind::Lesson, load_session_bytes(lesson.bytes, name), name);
    names.emplace_back(lesson.stem());
  }
  throw bad_input(
      fmt::format("There is no file or lesson called {}. {}", in_quotes(name), suggestion(name, names)));
}

Opened open_file(const std::string& name) {
  std::error_code ignored;
  const bool is_file =
      std::filesystem::exists(name, ignored) && !std::filesystem::is_directory(name, ignored);
  if (!is_file && name.find_first_of("/.") == std::string::npos) return open_lesson(name);
  if (is_session_file(name)) return opened_session(Opened::Kind::SessionFile, load_session(name), name);
  Experiment experiment = read_experiment(read_file(name, limits::file_size), name);
  return {Opened::Kind::ExperimentFile, {.experiment = write_experiment(experiment)}, std::move(experiment)};
}

Session open_results(const std::string& name) {
  Opened opened = open_file(name);
  if (!opened.session.first_to_show()) {
    throw bad_input(fmt::format(
        "{0} has an experiment, but no results. Run it first: copyscope run {0} -o results.copyscope", name));
  }
  return std::move(opened.session);
}

}  // namespace copyscope
