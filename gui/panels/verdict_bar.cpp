#include "gui/panels/verdict_bar.h"

#include <QBoxLayout>

#include "engine/app/report/comparison.h"
#include "engine/app/report/verdict.h"
#include "gui/panels/whose.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// A caption that `wraps` takes more lines where it has no room, and any other is cut.
QWidget* make_figure(const Headline& headline, double scale, bool wraps) {
  auto* figure = new QWidget;
  auto* value = new ElidedLabel(headline.bad ? "bad" : "", qRound(19 * scale), true);
  QLabel* caption =
      wraps ? make_paragraph("", "muted", qRound(12 * scale)) : new ElidedLabel("muted", qRound(12 * scale));
  value->setObjectName("headline");
  value->setText(qt_text(headline.value));
  caption->setText(qt_text(headline.caption));
  figure->setToolTip(plain_tooltip(qt_text(headline.meaning)));
  QBoxLayout* column = make_column(figure, 0);
  column->addWidget(value);
  column->addWidget(caption);
  if (wraps) caption->setAlignment(Qt::AlignTop);
  column->setStretchFactor(caption, 1);
  return figure;
}

std::string subject_sentence(const Run& run) {
  if (!run.subject.rank || job_of(run) == nullptr)
    return "The verdict and the findings are of the part " + run.subject.text() + '.';
  return "The figures and the findings are of " + lead_of(&run) +
         (run.subject.is_whole() ? "" : ", " + run.subject.text()) + '.';
}

}  // namespace

VerdictBar::VerdictBar(const Selection& selection)
    : selection_(selection),
      sentence_(make_paragraph("", "", 18, true)),
      badge_(make_label("", "good-badge", 12, true)),
      figures_(make_row(nullptr, 10)),
      subtitle_(make_paragraph("", "muted")) {
  sentence_->setObjectName("verdict");
  subtitle_->setObjectName("subject");
  badge_->setObjectName("source-badge");
  QBoxLayout* top = make_row(nullptr, 12);
  top->addWidget(sentence_, 1);
  top->addWidget(badge_, 0, Qt::AlignTop);
  QBoxLayout* column = make_column(this, 8, {});
  column->addLayout(top);
  column->addWidget(subtitle_);
  column->addLayout(figures_);
  connect(&selection, &Selection::run_changed, this, [this] { set_view_name(""); });
  const auto follow_comparison = [this] {
    if (presenting_) refresh();
  };
  connect(&selection, &Selection::lanes_changed, this, follow_comparison);
  connect(&selection, &Selection::other_limit_changed, this, follow_comparison);
  refresh();
}

void VerdictBar::set_presenting(std::optional<double> scale) {
  presenting_ = scale;
  set_view_name("");
}

void VerdictBar::set_view_name(const QString& name) {
  view_name_ = name;
  refresh();
}

void VerdictBar::refresh() {
  const double scale = presenting_.value_or(1);
  layout()->setContentsMargins(QMargins(20, 11, 20, 7) * scale);
  sentence_->setFont(ui_font(qRound(18 * scale), true));
  badge_->setFont(ui_font(qRound(12 * scale), true));
  subtitle_->setFont(ui_font(qRound(12 * scale)));
  subtitle_->setVisible(presenting_.has_value() || selection_.subject() != Subject());
  clear_layout(figures_);
  const Run* run = selection_.run();
  badge_->setVisible(run != nullptr);
  sentence_->setText(run == nullptr ? "Nothing has run yet." : qt_text(verdict(*run)));
  if (run == nullptr) return;
  const Sweep& sweep = *selection_.sweep();
  subtitle_->setText(qt_text(run->label() + ". " + sweep.provenance() + ". " + tracing_note(*run)));
  if (!presenting_) subtitle_->setText(qt_text(subject_sentence(*run)));
  if (const std::optional<Comparison> comparison = presenting_ ? selection_.comparison() : std::nullopt)
    sentence_->setText(qt_text(comparison->verdict));
  if (presenting_ && !view_name_.isEmpty()) sentence_->setText(view_name_);
  badge_->setText(qt_text(capitalized(std::string(name_of(sweep.source)))));
  badge_->setToolTip(plain_tooltip(qt_text(sweep.provenance())));
  set_look(badge_, "role", sweep.source == Source::Simulated ? "caution-badge" : "good-badge");
  // Until its loop is known, a program's figures would be those of CUDA's start-up.
  if (sweep.is_of_a_program() && run->trace && !selection_.lanes() && selection_.load_error().isEmpty()) {
    sentence_->setText("Looking for the program's main loop…");
    return;
  }
  // Beside a comparison they would be taken for both runs'.
  if (presenting_ && selection_.other()) return;
  // A job's captions end with whose figures they are, which must not be cut off.
  const bool wraps = job_of(*run) != nullptr;
  for (const Headline& headline : headlines(sweep, *run)) {
    QWidget* figure = make_figure(headline, scale, wraps);
    figures_->addWidget(figure, wraps ? static_cast<int>(headline.caption.size()) : 0);
    figure->show();
    if (!wraps) figures_->addStretch();
  }
}

}  // namespace copyscope
