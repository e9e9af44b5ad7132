#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QBoxLayout;
class QLabel;

namespace copyscope {

/// The answer in one sentence, where it came from, and the headline figures. With two runs on show, the line
/// under the sentence says how they stand. A slide's title and caption replace both.
class VerdictBar : public QWidget {
  Q_OBJECT

 public:
  VerdictBar(const Document& document, Selection& selection);

  /// Larger by this scale, and with what the hidden panels would say.
  void set_presenting(std::optional<double> scale);
  void set_parts(const TrackChoices& parts);

 signals:
  void differences_requested();

 private:
  void refresh();
  void show_words(const Run& run);
  void show_figures(const Run& run);

  const Document& document_;
  const Selection& selection_;
  QLabel* sentence_;
  QLabel* badge_;
  QBoxLayout* figures_;
  QLabel* subtitle_;
  QWidget* comparing_;
  QWidget* on_a_slide_;
  std::optional<double> presenting_;
  TrackChoices parts_;
};

}  // namespace copyscope
