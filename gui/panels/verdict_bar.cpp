#include "gui/panels/verdict_bar.h"

#include <QBoxLayout>
#include <QPushButton>

#include <fmt/core.h>

#include "engine/app/report/comparison.h"
#include "engine/app/report/program_trials.h"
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

/// Until its loop is known, a program's figures would be those of CUDA's start-up.
bool is_looking_for_loop(const Selection& selection) {
  return selection.sweep()->is_of_a_program() && selection.run()->trace && !selection.lanes() &&
         selection.load_error().isEmpty();
}

}  // namespace

VerdictBar::VerdictBar(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      sentence_(make_paragraph("", "", 18, true)),
      badge_(make_label("", "good-badge", 12, true)),
      figures_(make_row(nullptr, 10)),
      subtitle_(make_paragraph("", "muted")),
      comparing_(new QWidget),
      on_a_slide_(new QWidget) {
  sentence_->setObjectName("verdict");
  subtitle_->setObjectName("subject");
  badge_->setObjectName("source-badge");
  const auto add_link = [this](QWidget* group, const char* text, const char* name,
                               const std::function<void()>& act) {
    QPushButton* link = make_link(text, name);
    connect(link, &QPushButton::clicked, this, act);
    (group->layout() == nullptr ? make_row(group, 12) : group->layout())->addWidget(link);
  };
  add_link(comparing_, "Differences", "show-differences", [this] { emit differences_requested(); });
  add_link(comparing_, "Hide B", "stop-comparing", [&selection] { selection.compare_with(std::nullopt); });
  add_link(on_a_slide_, "Leave the slide", "leave-slide", [&selection] { selection.leave_slide(); });
  QBoxLayout* top = make_row(nullptr, 12);
  top->addWidget(sentence_, 1);
  top->addWidget(badge_, 0, Qt::AlignTop);
  QBoxLayout* below = make_row(nullptr, 12);
  below->addWidget(subtitle_, 1);
  for (QWidget* links : {comparing_, on_a_slide_}) below->addWidget(links, 0, Qt::AlignTop);
  QBoxLayout* column = make_column(this, 4, {});
  column->addLayout(top);
  column->addLayout(below);
  column->addLayout(figures_);
  for (const auto changed :
       {&Selection::run_changed, &Selection::other_limit_changed, &Selection::slide_changed})
    connect(&selection, changed, this, &VerdictBar::refresh);
  connect(&selection, &Selection::lanes_changed, this, &VerdictBar::refresh);
  connect(&document, &Document::markup_changed, this, &VerdictBar::refresh);
  refresh();
}

void VerdictBar::set_presenting(std::optional<double> scale) {
  presenting_ = scale;
  refresh();
}

void VerdictBar::set_parts(const TrackChoices& parts) {
  parts_ = parts;
  refresh();
}

void VerdictBar::refresh() {
  const double scale = presenting_.value_or(1);
  layout()->setContentsMargins(QMargins(20, 9, 20, 4) * scale);
  sentence_->setFont(ui_font(qRound(18 * scale), true));
  badge_->setFont(ui_font(qRound(12 * scale), true));
  subtitle_->setFont(ui_font(qRound(13 * scale)));
  clear_layout(figures_);
  const Run* run = selection_.run();
  badge_->setVisible(run != nullptr);
  on_a_slide_->setVisible(!presenting_ && selection_.slide() != nullptr);
  comparing_->setVisible(!presenting_ && selection_.slide() == nullptr && selection_.other());
  subtitle_->clear();
  sentence_->setText("Nothing has run yet.");
  if (run != nullptr) show_words(*run);
  subtitle_->setVisible(!subtitle_->text().isEmpty());
  // The figures are of one run. Beside a comparison, they would seem to be of both.
  if (run != nullptr && !selection_.other() && parts_.shows("figures")) show_figures(*run);
}

void VerdictBar::show_words(const Run& run) {
  const Sweep& sweep = *selection_.sweep();
  QStringList sources{qt_text(capitalized(std::string(name_of(sweep.source))))};
  if (selection_.other() && selection_.other()->source != sweep.source)
    sources.append(qt_text(name_of(selection_.other()->source)));
  badge_->setText(sources.join(" and "));
  badge_->setToolTip(plain_tooltip(qt_text(sweep.provenance())));
  set_look(badge_, "role",
           badge_->text().contains("simulated", Qt::CaseInsensitive) ? "caution-badge" : "good-badge");
  set_look(sentence_, "role", run.has_diagnostic(target_met) ? "good" : "");

  const std::optional<Comparison> comparison = selection_.comparison();
  std::string sentence = (selection_.other() ? "A: " : "") + verdict(run);
  std::string below = comparison ? comparison->verdict : "";
  if (const std::string tried =
          selection_.other() ? sentence_of_trial(run, selection_.other()->runs.front()) : "";
      !tried.empty()) {
    sentence = tried;
    below = "Those are medians of whole runs, with no recorder. Each timeline is of one more run, with it.";
  }
  if (presenting_ && !comparison)
    below =
        run.label() + ". " + sweep.provenance() + ". " + (is_slowed_by_tracing(run) ? tracing_note(run) : "");
  // What a trace lacks changes how all the rest is read.
  const auto warning = std::ranges::find(run.diagnostics, Severity::Warning, &Diagnostic::severity);
  const bool warns = !comparison && !presenting_ && warning != run.diagnostics.end() &&
                     (run.lacks_ranks() || !run.lost_records());
  constexpr std::size_t longest_warning = 200;
  if (warns) below = shortened(warning->message, longest_warning);
  if (const auto part = std::ranges::find(run.diagnostics, "extrapolated", &Diagnostic::code);
      part != run.diagnostics.end())
    below +=
        ' ' + (comparison ? "The times are extrapolated, and the timelines are of parts." : part->message);
  set_look(subtitle_, "role", warns || run.is_extrapolated() ? "caution" : "muted");
  if (selection_.subject() != Subject()) below += ' ' + subject_sentence(run);
  if (const NamedView* slide = selection_.slide()) {
    const std::vector<SlideIndex> slides = slides_of(document_.session());
    const std::string place =
        fmt::format("Slide {} of {}. Notes that you add now are its own. ",
                    std::ranges::find(slides, selection_.slide_index()) - slides.begin() + 1, slides.size());
    sentence = presenting_ && !parts_.shows("title") ? "" : slide->name;
    if (!presenting_ || !slide->caption.empty()) below = (presenting_ ? "" : place) + slide->caption;
  } else if (is_looking_for_loop(selection_)) {
    sentence = "Looking for the program's main loop…";
  }
  sentence_->setText(qt_text(sentence));
  subtitle_->setText(qt_text(trim(below)));
}

void VerdictBar::show_figures(const Run& run) {
  if (is_looking_for_loop(selection_)) return;
  // A job's captions end with whose figures they are, which must not be cut off.
  const bool wraps = job_of(run) != nullptr;
  for (const Headline& headline : headlines(*selection_.sweep(), run)) {
    QWidget* figure = make_figure(headline, presenting_.value_or(1), wraps);
    figures_->addWidget(figure, wraps ? static_cast<int>(headline.caption.size()) : 0);
    figure->show();
    if (!wraps) figures_->addStretch();
  }
}

}  // namespace copyscope
