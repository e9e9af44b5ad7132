#pragma once

#include <QStringList>

#include "tests/support/support.h"

namespace copyscope {

/// The files that a random walk opens and writes. All are in a scratch folder, as Save replaces what was
/// opened.
class WalkFiles {
 public:
  WalkFiles();

  /// Sessions, programs' traces, experiments, and files that cannot be read.
  const QStringList& to_open() const { return to_open_; }
  /// Names with no ending. There are few, so that writes meet.
  QString to_write(int number) const;
  /// Leaves a session where the next window finds it, as a window that was killed would have.
  void leave_unsaved_work() const;

 private:
  Scratch scratch_;
  QStringList to_open_;
};

}  // namespace copyscope
