#include "tests/gui/random/watcher.h"

#include <QAbstractButton>
#include <QDialog>

#include <gtest/gtest.h>

#include "gui/timeline/timeline_view.h"
#include "tests/gui/selection_fault.h"

namespace copyscope {

Watcher::Watcher(MainWindow& window, States& reached) : QObject(&window), window_(window), reached_(reached) {
  on_each_change(window.selection(), this, [this] {
    EXPECT_EQ(selection_fault(window_.document().session(), window_.selection()), "");
  });
  connect(&window.control(), &RunControl::started, this, [this] { was_running_ = true; });
  connect(&window.selection(), &Selection::run_changed, this, [this] {
    const Sweep* sweep = window_.selection().sweep();
    note("showed a new run", was_running_ && sweep != nullptr && sweep->source == Source::Simulated);
  });
  connect(&window.document(), &Document::was_reset, this, &Watcher::look_at_reset);
  connect(&window.document(), &Document::sweep_removed, this, [this] { note("deleted runs", true); });
  connect(&window.document(), &Document::markup_changed, this, [this] { note("changed notes", true); });
}

States Watcher::wanted() {
  return {"stacked",
          "previewed",
          "presenting",
          "showed a program",
          "showed an iteration",
          "showed a job",
          "unfolded a rank",
          "analysed a rank",
          "showed a new run",
          "changed notes",
          "undid",
          "replaced while stacked",
          "replaced while running",
          "destroyed while busy"};
}

void Watcher::note(const char* state, bool holds) {
  if (holds) reached_.insert(state);
}

void Watcher::look_at_reset() {
  EXPECT_TRUE(std::ranges::none_of(window_.findChildren<QDialog*>(), &QDialog::isVisible))
      << "the session was replaced under a dialog";
  note("replaced while stacked", was_stacked_);
  note("replaced while running", was_running_);
}

void Watcher::look() {
  Document& document = window_.document();
  const Selection& selection = window_.selection();
  EXPECT_EQ(selection_fault(document.session(), selection), "");
  EXPECT_EQ(window_.isWindowModified(), document.modified());

  const std::vector<Pane>& panes = window_.findChild<TimelineView*>()->scene().panes;
  for (std::size_t side = 0; side < 2; ++side) {
    EXPECT_EQ(side < panes.size() ? panes[side].index : nullptr,
              selection.lanes() ? selection.lanes(side) : nullptr)
        << "the timeline shows another run than the selection";
  }

  was_stacked_ = panes.size() == 2;
  was_running_ = window_.control().running();
  const auto is_a_pressed_preview = [](const QAbstractButton* button) {
    return button->objectName().startsWith("preview-") && button->isChecked();
  };
  note("stacked", was_stacked_ && selection.other_index());
  note("previewed",
       was_stacked_ && std::ranges::any_of(window_.findChildren<QAbstractButton*>(), is_a_pressed_preview));
  note("presenting", window_.isFullScreen());
  note("showed a program", document.is_of_a_program() && selection.lanes());
  note("limited to a range", !selection.subject().is_whole());
  note("showed a job", selection.lanes() && !selection.lanes()->ranks.empty());
  note("unfolded a rank",
       std::ranges::any_of(window_.findChild<TimelineView*>()->scene().tracks.folded,
                           [](const std::string& key) { return key.ends_with("/GPU work"); }));
  note("analysed a rank", selection.subject().rank.has_value());
  note("showed an iteration", selection.iteration().has_value());
  note("answered a question", selection.run() != nullptr && !selection.run()->markup.answers.empty());
  note("undid", document.draft().history().canRedo());
  note("tried a fix", window_.objectName() == "trial");
}

}  // namespace copyscope
