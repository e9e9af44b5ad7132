#include "gui/panels/verdict_bar.h"

#include <QBoxLayout>

#include "engine/app/report/comparison.h"
#include "engine/app/report/verdict.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

QWidget* make_figure(const Headline& headline, double scale) {
  auto* figure = new QWidget;
  auto* value = new ElidedLabel(headline.bad ? "bad" : "", qRound(19 * scale), true);
  auto* caption = new ElidedLabel("muted", qRound(12 * scale));
  value->setObjectName("headline");
  value->setText(qt_text(headline.value));
  caption->setText(qt_text(headline.caption));
  figure->setToolTip(plain_tooltip(qt_text(headline.meaning)));
  QBoxLayout* column = make_column(figure, 0);
  column->addWidget(value);
  column->addWidget(caption);
  return figure;
}

}  // namespace

VerdictBar::VerdictBar(const Selection& selection)
    : selection_(selection),
      sentence_(make_paragraph("", "", 18, true)),
      badge_(make_label("", "good-badge", 12, true)),
      figures_(make_row(nullptr, 10)),
      subtitle_(make_paragraph("", "muted")) {
  sentence_->setObjectName("verdict");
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
  subtitle_->setVisible(presenting_.has_value() || !selection_.subject().is_whole());
  clear_layout(figures_);
  const Run* run = selection_.run();
  badge_->setVisible(run != nullptr);
  sentence_->setText(run == nullptr ? "Nothing has run yet." : qt_text(verdict(*run)));
  if (run == nullptr) return;
  const Sweep& sweep = *selection_.sweep();
  subtitle_->setText(qt_text(run->label() + ". " + sweep.provenance() + ". " + tracing_note(*run)));
  if (!presenting_)
    subtitle_->setText(qt_text("The verdict and the findings are of the part " + run->subject.text() + '.'));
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
  for (const Headline& headline : headlines(sweep, *run)) {
    QWidget* figure = make_figure(headline, scale);
    figures_->addWidget(figure);
    figure->show();
    figures_->addStretch();
  }
}

}  // namespace copyscope
