#pragma once

#include <QMainWindow>

#include "gui/state/run_control.h"
#include "gui/state/selection.h"

class QStackedWidget;

namespace copyscope {

class ChartView;
class Composer;
class FileActions;
class RunBar;
class TimelineView;

/// Puts the panels together, and owns the state that they share.
class MainWindow : public QMainWindow {
 public:
  /// Opens `file` or, if it is empty, the first lesson.
  explicit MainWindow(const QString& file = {});
  ~MainWindow() override;

  Document& document() { return document_; }
  Selection& selection() { return selection_; }
  const RunControl& control() const { return control_; }

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  void lay_out_panels();
  void add_lessons_page();
  void add_menus();
  void add_status_bar();
  void run();
  std::map<std::string, std::string> view_state() const;
  void restore_view_state();

  Document document_;
  Selection selection_{document_};
  RunControl control_{document_};
  Composer* composer_;
  TimelineView* timeline_;
  ChartView* chart_;
  FileActions* files_ = nullptr;
  RunBar* run_bar_ = nullptr;
  QStackedWidget* pages_ = nullptr;
  QAction* show_lessons_ = nullptr;
  bool may_close_ = false;
};

}  // namespace copyscope
