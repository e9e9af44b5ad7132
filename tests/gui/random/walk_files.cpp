#include "tests/gui/random/walk_files.h"

#include <QDir>
#include <sstream>

#include "engine/app/report/csv_report.h"
#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/open.h"
#include "tests/gui/made_job.h"

namespace copyscope {

WalkFiles::WalkFiles() {
  const auto add = [this](const std::string& name, const std::string& bytes) {
    to_open_.append(QString::fromStdString(scratch_.write(name, bytes)));
  };
  for (const char* name : {"planted/frames-slow.copyscope", "planted/one-stream-slow.copyscope",
                           "planted/sync-each-chunk-slow.copyscope", "planted/whole-array-fixed.copyscope",
                           "formats/session-1.copyscope", "recorded.yaml"}) {
    const std::filesystem::path file = source_file("tests/data") / name;
    add(file.filename(), file_text(file));
  }
  add("pipeline.yaml", small_pipeline());
  std::ostringstream chrome;
  write_chrome_trace(open_results({to_open_.front().toStdString()}), {}, chrome);
  add("chrome.json", chrome.str());
  // The second has more ranks than the Ranks tab has rows.
  for (const JobShape& shape : {JobShape{.ranks = 2, .late = 1, .layout = JobShape::Layout::SharedGpu},
                                JobShape{.ranks = 40, .iterations = 5, .kernels = 2, .overlaps = true},
                                JobShape{.ranks = 3, .late = 0, .layout = JobShape::Layout::OneProcess}}) {
    const std::string file = scratch_ / ("job-" + std::to_string(shape.ranks) + ".copyscope");
    const Session session = session_of_program(MadeJob(shape).finish());
    replace_file(file, session_filler(session));
    to_open_.append(QString::fromStdString(file));
  }
  add("broken.copyscope", "not a database");
  add("broken.yaml", "steps: [");
}

void WalkFiles::leave_unsaved_work() const {
  const QDir folder(qEnvironmentVariable("XDG_STATE_HOME") + "/copyscope/unsaved");
  folder.mkpath(".");
  QFile::copy(to_open_.front(), folder.filePath("left.copyscope"));
}

QString WalkFiles::to_write(int number) const {
  constexpr int names = 3;
  return QString::fromStdString(scratch_ / ("written-" + std::to_string(number % names)));
}

}  // namespace copyscope
