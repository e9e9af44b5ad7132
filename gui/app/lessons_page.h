#pragma once

#include <QWidget>

#include "gui/state/job.h"

class QListWidget;

namespace copyscope {

/// Every lesson as a card: its question, and the timelines of its slowest and its fastest recorded run.
class LessonsPage : public QWidget {
  Q_OBJECT

 public:
  LessonsPage();

 signals:
  void chosen(const QString& name);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QListWidget* list_;
  Job loader_;
};

}  // namespace copyscope
