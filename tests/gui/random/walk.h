#pragma once

#include <QPointer>

#include "tests/gui/random/dice.h"
#include "tests/gui/random/walk_files.h"
#include "tests/gui/random/watcher.h"

class QFileDialog;

namespace copyscope {

/// A user who does anything that the window allows, and seldom waits for it to finish.
class Walk {
 public:
  Walk(int seed, States& reached);
  /// Destroys the windows, whatever they are doing.
  ~Walk();

  void step();

 private:
  /// Those of Try it too. It opens one if none is left.
  void gather_windows();
  void open_window();
  void destroy(MainWindow* window);
  void destroy_while_busy(MainWindow* window);

  void act_in(MainWindow& window);
  /// Uses one of the controls whose name matches, if there is any. Returns whether there was.
  bool use_named(const QWidget& root, const QString& pattern);
  /// Starts a run, and does something drastic at once. Returns false if nothing can be run.
  bool interrupt_a_run(MainWindow& window);
  void answer(QWidget& dialog);
  void answer_with_a_file(QFileDialog& dialog);
  void let_jobs_finish();

  Dice dice_;
  States& reached_;
  WalkFiles files_;
  QList<QPointer<MainWindow>> windows_;
};

}  // namespace copyscope
