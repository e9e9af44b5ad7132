#pragma once

#include <QPlainTextEdit>

#include "engine/app/use_cases/source_files.h"

namespace copyscope {

/// A source file, with each line's number and its time lost in the margin.
class SourceText : public QPlainTextEdit {
 public:
  SourceText();

  void show_file(const QString& text, std::map<int, LineCost> costs);
  /// From 1.
  int current_line() const { return textCursor().blockNumber() + 1; }
  void go_to_line(int line);

 protected:
  void resizeEvent(QResizeEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void paint_margin();
  void mark_lines();

  QWidget* margin_;
  std::map<int, LineCost> costs_;
};

}  // namespace copyscope
