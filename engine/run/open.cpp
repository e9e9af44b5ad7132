#include "engine/run/open.h"

#include <algorithm>
#include <array>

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

}  // namespace

std::vector<Lesson> lessons() {
  std::vector<Lesson> all;
  std::ranges::transform(lesson_names, std::back_inserter(all), read_lesson);
  return all;
}

Opened open_lesson(std::string_view name) {
  const auto* found =
      std::ranges::find_if(lesson_names, [&](const char* each) { return same_word(each, name); });
  if (found == lesson_names.end()) {
    throw bad_input(fmt::format("There is no file or lesson called {}. {}", in_quotes(name),
                                suggestion(name, {lesson_names.begin(), lesson_names.end()})));
  }
  Lesson lesson = read_lesson(*found);
  Session session = load_session_bytes(lesson_file(lesson.name + std::string(session_ending)), name);
  session.experiment = write_experiment(lesson.experiment);
  // The first variant is the asker's own way.
  if (!variant_of(session.run({}).parameters).empty()) session.view["run"] = "1";
  return {Opened::Kind::Lesson, std::move(session), std::move(lesson.experiment)};
}

Opened open_file(const std::string& name, const Task& task) {
  std::error_code ignored;
  const bool is_file =
      std::filesystem::exists(name, ignored) && !std::filesystem::is_directory(name, ignored);
  if (!is_file && name.find_first_of("/.") == std::string::npos) return open_lesson(name);
  if (is_session_file(name)) {
    Session session = load_session(name, task);
    Experiment experiment = read_experiment(session.experiment, "The experiment in " + name);
    return {Opened::Kind::SessionFile, std::move(session), std::move(experiment)};
  }
  Experiment experiment = read_experiment(read_file(name, limits::file_size), name);
  return {Opened::Kind::ExperimentFile, {.experiment = write_experiment(experiment)}, std::move(experiment)};
}

Session open_results(const std::string& name, const Task& task) {
  Opened opened = open_file(name, task);
  if (!opened.session.first_to_show()) {
    throw bad_input(fmt::format(
        "{0} has an experiment, but no results. Run it first: copyscope run {0} -o results.copyscope", name));
  }
  return std::move(opened.session);
}

}  // namespace copyscope
