#pragma once

#include <QLockFile>

#include "gui/state/document.h"
#include "gui/state/job.h"

namespace copyscope {

/// Keeps a copy of a window's unsaved work under the user's state folder, a moment after each change. The
/// copy goes when the work is saved or given up, so one whose window is gone is work that was lost.
class Recovery : public QObject {
 public:
  /// `snapshot` gives all that a save would write.
  Recovery(Document& document, std::function<Session()> snapshot);
  ~Recovery() override;

  /// A copy that no window holds, held for as long as this lasts. Its file stays unless it is discarded.
  struct Orphan {
    QString file;
    std::shared_ptr<QLockFile> lock;
    void discard() const;
  };
  /// The newest last.
  static std::vector<Orphan> find_orphans();

  /// Reads an orphan. `path` is the session file that the work was from, if any. Throws an Error.
  struct Work {
    Opened opened;
    QString path{};
  };
  static Work read(const Orphan& orphan, const Task& task);
  /// Takes its file over as this window's copy, once its work is in the document.
  void adopt(const Orphan& orphan);

  /// Called with a message if a copy cannot be written.
  std::function<void(const QString&)> on_error = [](const QString&) {};

 private:
  /// Removes its file when the window and the job that writes it have both let go.
  struct Copy;

  void write();

  Document& document_;
  std::function<Session()> snapshot_;
  std::shared_ptr<Copy> copy_;
  QTimer timer_;
  Job writer_{"", Job::Unwanted::Finishes};
};

}  // namespace copyscope
