// What FILE means, for every command and for the window.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

struct Opened {
  enum class Kind { SessionFile, ExperimentFile, Lesson, Trace, Recording, Recovered };

  Kind kind = Kind::SessionFile;
  Session session;        ///< With no sweeps, for an experiment file.
  Experiment experiment;  ///< With its lines, for an experiment file. It may have mistakes in its values.
};

/// Opens a session, an experiment or a trace, known by its content, or a lesson where no file has that name.
/// Several names, or a folder, are the traces of one job's ranks. Throws an Error.
Opened open_file(const std::vector<std::string>& names, const Task& task = {});

/// As open_file, but throws an Error if there are no runs.
Session open_results(const std::vector<std::string>& names, const Task& task = {});
/// These two are for a command, whose terminal shows the progress.
Opened open_file_at_terminal(const std::vector<std::string>& names);
Session open_results_at_terminal(const std::vector<std::string>& names);

struct Lesson {
  std::string name;
  Experiment experiment;  ///< Its name is the lesson's title, and its description the question.
};

/// In the order in which they are best read.
std::vector<Lesson> lessons();
/// The bundled ones. Their names serve as files too.
std::vector<Lesson> exercises();
/// Whether a lesson or a bundled exercise is called this.
bool is_lesson_name(std::string_view name);
/// Whether this is the explanation of a lesson, and so speaks of that lesson's steps.
bool is_a_lessons_explanation(std::string_view text);
/// The lesson that the window opens on.
constexpr const char* first_lesson = "overlap";
/// With its recorded runs, and a view of its problem with the fix under it. An exercise comes with a
/// simulated run. Throws an Error if there is no such lesson or exercise.
Opened open_lesson(std::string_view name);

}  // namespace copyscope
