#include "gui/timeline/subject_controls.h"

#include <QPushButton>

#include "gui/state/subject_change.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/timeline_plot.h"

namespace copyscope {
namespace {

QWidget* make_subject_button(QAction* action, const QString& text) {
  QPushButton* button = make_action_button(text, action);
  button->setFocusPolicy(Qt::NoFocus);
  QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setVisible);
  return button;
}

/// The number of the rank whose track was used last, if that is a rank of the run on show.
std::optional<std::uint32_t> current_rank(const Scene& scene) {
  if (scene.panes.empty() || scene.current_pane != 0 || scene.panes.front().index->ranks.empty())
    return std::nullopt;
  const LaneIndex& index = *scene.panes.front().index;
  const auto track = std::ranges::find(index.tracks, scene.current_track, &Track::key);
  if (track == index.tracks.end() || track->rank == none) return std::nullopt;
  return index.ranks[track->rank].number;
}

void add_rank_action(TimelinePlot& plot, Document& document, Selection& selection) {
  QAction* action = add_key(plot, "Analyse the Track's Rank", "analyse-rank", {Qt::Key_I},
                            [&] { analyse_rank(document, selection, current_rank(plot.scene())); });
  action->setEnabled(false);
  QObject::connect(&plot, &TimelinePlot::view_changed, action,
                   [&plot, action] { action->setEnabled(current_rank(plot.scene()).has_value()); });
}

}  // namespace

QList<QWidget*> add_subject_controls(TimelinePlot& owner, Document& document, Selection& selection) {
  add_separator(owner);
  QAction* narrow = add_key(owner, "Analyse the Measured Range", "analyse-range", {Qt::Key_Z}, [&] {
    const Interval time{std::max<Nanoseconds>(0, selection.range()->start), selection.range()->end};
    change_subject(document, selection, "Analyse a range",
                   {.stretch = time, .rank = selection.subject().rank});
    selection.measure(std::nullopt);
  });
  QAction* widen = add_key(owner, "Analyse the Whole Run", "analyse-whole", {Qt::SHIFT | Qt::Key_Z}, [&] {
    change_subject(document, selection, "Analyse the whole run", {.rank = selection.subject().rank});
  });
  add_rank_action(owner, document, selection);
  const QList<QWidget*> buttons{make_subject_button(narrow, "Analyse this range"),
                                make_subject_button(widen, "Analyse whole run")};
  const auto enable = [&selection, narrow, widen] {
    narrow->setEnabled(selection.range() && selection.range()->end > 0);
    widen->setEnabled(!selection.subject().is_whole());
  };
  for (const auto changed : {&Selection::range_changed, &Selection::run_changed})
    QObject::connect(&selection, changed, &owner, enable);
  QObject::connect(&selection, &Selection::limit_refused, &document.draft(), &Draft::refused);
  enable();
  return buttons;
}

}  // namespace copyscope
