// An export of a whole session: a handout, its slides or a page.
#pragma once

#include "engine/app/use_cases/destination.h"
#include "gui/export/picture_files.h"

namespace copyscope {

/// It is made in parts, so that large runs are unpacked one or two at a time, and never on the window's
/// thread.
class Publication {
 public:
  /// For the window's thread, while the publication lives.
  using Drawing = std::function<void()>;
  /// The slow work, for any thread.
  using Part = std::function<Drawing(const Task&)>;
  struct File {
    std::string name;  ///< Within the folder that was chosen. Empty if the whole is one file.
    QByteArray bytes;
  };

  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  virtual ~Publication() = default;

  const std::vector<Part>& parts() const { return parts_; }
  /// Prepares and draws every part, for a caller that has no window to keep alive.
  void draw_all(const Task& task);
  /// Once every part has been drawn, in order.
  virtual std::vector<File> finish() = 0;

 protected:
  explicit Publication(Session session) : session_(std::make_shared<const Session>(std::move(session))) {}

  const Session& session() const { return *session_; }
  /// `prepare(session, task)` must not use the publication, and `draw` gets its result.
  template <class Prepare, class Draw>
  void add_part(Prepare prepare, Draw draw) {
    parts_.emplace_back([session = session_, prepare, draw](const Task& task) -> Drawing {
      return [prepared = prepare(*session, task), draw] { draw(prepared); };
    });
  }

 private:
  std::shared_ptr<const Session> session_;
  std::vector<Part> parts_;
};

/// The runs with notes and, up to `most`, others from the fastest to the slowest.
std::vector<std::size_t> runs_to_draw(const Sweep& sweep, std::size_t most);
/// A row for each run, under a row of headings.
std::vector<std::vector<std::string>> run_rows(const Sweep& sweep);

/// What is written around a sweep's pictures. The words are those of the experiment that it ran, or those of
/// the session's experiment if that has the same name, as they may have been edited since.
struct SweepWords {
  std::string question;
  std::string target;  ///< Empty unless it is an exercise, whose `explanation` is its answer.
  std::string explanation;
};
SweepWords words_around(const Session& session, const Sweep& sweep);

/// To `path`, which is a folder if the files have names. `inputs` are as for a Destination.
Written write_publication(const std::vector<Publication::File>& files, const std::filesystem::path& path,
                          const std::vector<std::string>& inputs);

}  // namespace copyscope
