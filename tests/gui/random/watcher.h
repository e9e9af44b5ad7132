#pragma once

#include <set>

#include "gui/app/main_window.h"

namespace copyscope {

/// The names of the states that walks have been in.
using States = std::set<std::string>;

/// Checks what must always be true of a window, and notes which states it reaches. It is the window's child.
class Watcher : public QObject {
 public:
  Watcher(MainWindow& window, States& reached);

  /// For after each action. It also looks by itself whenever the selection changes.
  void look();

  /// The states that walks must reach, or they have not tested what they are meant to.
  static States wanted();

 private:
  void note(const char* state, bool holds);
  void look_at_reset();

  MainWindow& window_;
  States& reached_;
  bool was_stacked_ = false;
  bool was_running_ = false;
};

}  // namespace copyscope
