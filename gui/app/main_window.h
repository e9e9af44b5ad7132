#pragma once

#include <QMainWindow>

#include "gui/state/findings.h"
#include "gui/state/run_control.h"
#include "gui/state/search.h"

class QStackedWidget;

namespace copyscope {

class ActivityBar;
class ExportActions;
class FileActions;
class RunBar;
class Workbench;

/// The menus and bars around the workbench. It owns the state that all of them share.
class MainWindow : public QMainWindow {
 public:
  /// Opens `files` or, if there are none, the first lesson.
  explicit MainWindow(const QStringList& files = {});
  ~MainWindow() override;

  /// Asks about work that an earlier window left unsaved.
  void offer_recovery();

  Document& document() { return document_; }
  Selection& selection() { return selection_; }
  const RunControl& control() const { return control_; }

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void closeEvent(QCloseEvent* event) override;

 private:
  void add_lessons_page();
  void add_menus();
  void add_view_menus();
  void add_status_bar();
  void run(RunControl::Points points);
  /// In a window of its own, so that this one keeps its runs.
  MainWindow* open_beside(const Experiment& experiment, const char* name);
  MainWindow* open_beside(Opened opened, const char* name);
  void ask_for_exercise();
  void ask_for_program(const std::vector<std::string>& keys);
  void use_the_exercises_device();
  void open_trial(const Experiment& experiment);
  void step_run(int by);
  void set_presenting(bool presenting);
  void save_layout() const;

  Document document_;
  Selection selection_{document_};
  RunControl control_{document_};
  Search search_{selection_};
  Findings findings_{document_, selection_};
  Workbench* workbench_;
  FileActions* files_;
  ExportActions* exports_;
  QStackedWidget* pages_;
  ActivityBar* activity_;
  RunBar* run_bar_ = nullptr;
  QAction* present_ = nullptr;
  QAction* show_lessons_ = nullptr;
  bool closes_after_export_ = false;
  bool may_close_ = false;
};

}  // namespace copyscope
