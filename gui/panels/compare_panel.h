#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QComboBox;
class QLabel;
class QTreeWidget;

namespace copyscope {

/// The choice of a second run, from this session or another, and how it differs from the run on show.
class ComparePanel : public QWidget {
  Q_OBJECT

 public:
  ComparePanel(const Document& document, Selection& selection);

  /// Offers a file's runs, and compares with the one that is most like the run on show.
  void add_file(const QStringList& names);

 signals:
  void file_wanted();

 private:
  void list_runs();
  void choose(int position);
  void show_differences();
  void list_differences(const std::vector<Difference>& differences);

  const Document& document_;
  Selection& selection_;
  QComboBox* choice_;
  QLabel* verdict_;
  QLabel* caveats_;
  QTreeWidget* rows_;
  QString file_name_;
  Session file_;
  std::optional<RunIndex> run_in_file_;
  Job opener_{"Opening the other file"};
};

}  // namespace copyscope
