#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QComboBox;
class QLabel;

namespace copyscope {

class SweepChart;

/// The chart of the sweep on show, with the choice of its figure and its parameter.
class ChartView : public QWidget {
 public:
  ChartView(const Document& document, Selection& selection);

  /// The user's choices, which are empty until they make one, and outlast a sweep that lacks them.
  const std::string& parameter() const { return parameter_; }
  const std::string& figure() const { return metric_; }
  void choose(std::string parameter, std::string metric);

 private:
  void refresh();

  const Document& document_;
  Selection& selection_;
  std::string parameter_;
  std::string metric_;
  SweepChart* chart_;
  QComboBox* metrics_;
  QComboBox* parameters_;
  QLabel* against_;
  QLabel* hint_;
};

}  // namespace copyscope
