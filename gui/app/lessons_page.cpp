#include "gui/app/lessons_page.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>

#include "engine/app/use_cases/open.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/row_painter.h"

namespace copyscope {
namespace {

constexpr QSize lesson_card(308, 250);

struct LessonCard {
  Lesson lesson;
  /// The problem's, then the fix's.
  std::vector<std::pair<Run, std::shared_ptr<const LaneIndex>>> timelines;
};

std::vector<LessonCard> load_cards(const Task& /*task*/) {
  std::vector<LessonCard> cards;
  for (Lesson& lesson : lessons()) {
    const Session session = open_lesson(lesson.name).session;
    LessonCard& card = cards.emplace_back(LessonCard{std::move(lesson), {}});
    for (const Run& run :
         {session.run(*session.saved_run("run")), session.run(*session.saved_run("compare"))})
      card.timelines.emplace_back(run, index_lanes(unpack_trace(*run.trace)));
  }
  for (Lesson& exercise : exercises()) {
    const Run run = open_lesson(exercise.name).session.run({});
    exercise.experiment.name.insert(0, "Exercise: ");
    cards.push_back({std::move(exercise), {{run, index_lanes(unpack_trace(*run.trace))}}});
  }
  return cards;
}

/// A caption, and the host's and the engines' tracks.
void paint_thumbnail(QPainter& painter, QRectF area, const Run& run, const LaneIndex& index) {
  painter.setFont(ui_font(11));
  painter.setPen(theme().muted);
  painter.drawText(area, Qt::TextSingleLine, run.mark() != nullptr ? "As it is given" : qt_text(run.label()));
  painter.drawText(area, Qt::AlignRight, duration_text(run.time()->median));
  area.setTop(area.top() + 16);
  const PixelGrid grid(index.trace,
                       {0, static_cast<double>(index.trace.length()), static_cast<int>(area.width())});
  area.setHeight(8);
  int painted = 0;
  for (const Track& track : index.tracks) {
    if ((track.group != TrackGroup::Engine && &track != &index.tracks.front()) || ++painted > 4) continue;
    for (const Row& row : track.rows) paint_row(painter, area, track, row, grid, index);
    area.translate(0, 10);
  }
}

class CardPainter : public QStyledItemDelegate {
 public:
  CardPainter(std::vector<LessonCard> cards, QObject* parent)
      : QStyledItemDelegate(parent), cards_(std::move(cards)) {}

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
    return lesson_card;
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const LessonCard& card = cards_.at(index.row());
    const bool lit = option.state.testAnyFlags(QStyle::State_MouseOver | QStyle::State_Selected);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(lit ? theme().accent : theme().line);
    painter->setBrush(theme().paper);
    painter->drawRoundedRect(QRectF(option.rect).adjusted(5.5, 5.5, -5.5, -5.5), 8, 8);
    QRectF area = option.rect.adjusted(19, 17, -19, -10);
    for (const auto& [run, timeline] : card.timelines) {
      paint_thumbnail(*painter, area, run, *timeline);
      area.setTop(area.top() + 61);
    }
    if (const std::optional<Exercise>& exercise = card.lesson.experiment.exercise) {
      painter->setFont(ui_font(12, true));
      painter->setPen(theme().accent);
      painter->drawText(area.adjusted(0, 14, 0, 0),
                        "Simulated. Your target: " + duration_text(exercise->target));
      area.setTop(area.top() + 61);
    }
    painter->setFont(ui_font(14, true));
    painter->setPen(theme().text);
    painter->drawText(area, Qt::TextSingleLine, qt_text(card.lesson.experiment.name));
    painter->setFont(ui_font(12));
    painter->setPen(theme().muted);
    painter->drawText(area.adjusted(0, 22, 0, 0), Qt::TextWordWrap,
                      qt_text(card.lesson.experiment.description));
    painter->restore();
  }

 private:
  std::vector<LessonCard> cards_;
};

}  // namespace

LessonsPage::LessonsPage() : list_(new QListWidget) {
  list_->setObjectName("lesson-list");
  list_->setViewMode(QListView::IconMode);
  list_->setMovement(QListView::Static);
  list_->setResizeMode(QListView::Adjust);
  list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  list_->setMouseTracking(true);
  list_->viewport()->setCursor(Qt::PointingHandCursor);
  QBoxLayout* heading = make_column(nullptr, 3, {7, 0, 0, 0});
  heading->addWidget(make_label("Lessons and exercises", "", 21, true));
  heading->addWidget(
      make_paragraph("Each lesson answers a question with runs measured on a real GPU. Its picture shows the "
                     "problem above the fix, each to its own scale. The exercises come last.",
                     "muted"));
  QBoxLayout* column = make_column(this, 8, {24, 16, 12, 0});
  column->addLayout(heading);
  column->addWidget(list_, 1);
  setFocusProxy(list_);
  const auto choose = [this](const QListWidgetItem* item) {
    // A click may also activate, by which time the page is gone.
    if (isVisible()) emit chosen(item->data(Qt::UserRole).toString());
  };
  connect(list_, &QListWidget::itemClicked, this, choose);
  connect(list_, &QListWidget::itemActivated, this, choose);
}

void LessonsPage::showEvent(QShowEvent* /*event*/) {
  list_->setFocus();
  if (list_->count() > 0 || loader_.running()) return;
  loader_.start(
      load_cards,
      [this](const std::vector<LessonCard>& cards) {
        list_->setItemDelegate(new CardPainter(cards, list_));
        for (const LessonCard& card : cards)
          (new QListWidgetItem(qt_text(card.lesson.experiment.name), list_))
              ->setData(Qt::UserRole, qt_text(card.lesson.name));
      },
      [this](const QString& message) { layout()->addWidget(make_paragraph(message, "bad")); });
}

}  // namespace copyscope
