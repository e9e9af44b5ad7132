// The lessons and exercises that are compiled in. open.h declares what is here.
#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/exercise.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/embedded.h"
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

/// Sets the view to the problem's run with the fix under it. If its copies are too many to tell apart, the
/// view shows only the first of them.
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

}  // namespace

bool is_lesson_name(std::string_view name) {
  return !find_lesson(name).empty();
}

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

}  // namespace copyscope
