#pragma once

#include <QObject>
#include <QUndoStack>
#include <functional>

#include "engine/experiment/format/check.h"

namespace copyscope {

/// The experiment that is being composed, with its mistakes and its history.
class Draft : public QObject {
  Q_OBJECT

 public:
  const Experiment& experiment() const { return checked_.experiment; }
  const CheckedExperiment& checked() const { return checked_; }
  QUndoStack& history() { return history_; }

  /// Starts afresh, with no history.
  void reset(Experiment experiment);

  /// Applies `change` as one step of undo, called `what`. Edits in a row with the same non-empty `field` are
  /// one step, as when typing. If `change` throws, nothing has changed.
  void edit(const QString& what, const std::function<void(Experiment&)>& change, const QString& field = {});

 signals:
  void changed();
  /// After `changed`, when it has started afresh.
  void was_reset();
  /// An edit was not made, as the experiment would have passed a limit.
  void refused(const QString& reason);

 private:
  class Edit;
  void replace(Experiment experiment);

  CheckedExperiment checked_;
  QUndoStack history_;
};

}  // namespace copyscope
