#include "gui/panels/findings_panel.h"

#include <QBoxLayout>
#include <QPushButton>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

QPushButton* make_card_button(const QString& text, const QString& name, const QString& tip,
                              const char* role = "") {
  QPushButton* button = make_button(text, name, role);
  button->setFont(ui_font(12));
  button->setStyleSheet("padding: 4px 2px");
  button->setToolTip(tip);
  return button;
}

/// A link that shows and hides `content`.
QPushButton* make_unfolder(const QString& text, const QString& name, QWidget* content) {
  QPushButton* link = make_button(text + " ▸", name, "link");
  link->setFont(ui_font(12));
  link->setCursor(Qt::PointingHandCursor);
  content->hide();
  QObject::connect(link, &QPushButton::clicked, content, [link, text, content] {
    content->setVisible(content->isHidden());
    link->setText(text + (content->isHidden() ? " ▸" : " ▾"));
  });
  return link;
}

QLabel* make_prose(const std::string& text, const char* role = "", int pixels = 13) {
  constexpr int long_word = 28;
  QStringList words = qt_text(text).remove('`').split(' ');
  for (QString& word : words) word = word.size() > long_word ? breakable(word) : word;
  QLabel* label = make_paragraph(with_whole_figures(words.join(' ')), role, pixels);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

}  // namespace

FindingsPanel::FindingsPanel(Findings& findings) : findings_(findings), column_(make_column(this, 7)) {
  connect(&findings, &Findings::changed, this, &FindingsPanel::refresh);
  refresh();
}

QLayout* FindingsPanel::make_buttons(const Finding& finding) {
  const std::string rule = finding.rule;
  const QString id = qt_text(rule);
  QPushButton* show = make_card_button("Show me", "show-" + id, "Zooms to the evidence");
  QPushButton* preview =
      make_card_button("Preview", "preview-" + id,
                       "Stacks the predicted timeline under this one. Press several to combine their fixes");
  QPushButton* trial = make_card_button(
      "Try it", "try-" + id, "Runs these copies and kernel times before and after the fix, in a new window",
      "primary");
  const auto is_previewed = [this, rule] { return std::ranges::count(findings_.previewed(), rule) > 0; };
  preview->setCheckable(true);
  trial->setEnabled(rule != "slow-link");
  connect(show, &QPushButton::clicked, this, [this, rule, show] {
    keep_in_place(show, [&] { findings_.show_evidence(*findings_.advice()->find(rule)); });
  });
  connect(preview, &QPushButton::clicked, this, [this, rule] { findings_.toggle_preview(rule); });
  connect(&findings_, &Findings::preview_changed, preview,
          [preview, is_previewed] { preview->setChecked(is_previewed()); });
  connect(trial, &QPushButton::clicked, this, [this, rule, is_previewed] {
    findings_.try_out(is_previewed() ? findings_.previewed() : std::vector{rule});
  });
  QBoxLayout* row = make_row(nullptr, 6);
  for (QPushButton* button : {show, preview, trial}) row->addWidget(button, 1);
  return row;
}

QWidget* FindingsPanel::make_card(const Advice& advice, const Finding& finding) {
  auto* card = new QFrame;
  card->setProperty("role", "card");
  QBoxLayout* column = make_column(card, 6, {12, 10, 12, 11});
  QLabel* title = make_paragraph(qt_text(words_of(advice, finding).title), "", 14, true);
  title->setObjectName("finding-title");
  title->setToolTip(qt_text(finding.rule));
  column->addWidget(title);
  column->addWidget(
      make_paragraph(qt_text(saving_text(advice, finding)), finding.saving > 0 ? "good" : "muted", 13, true));
  column->addWidget(make_prose(words_of(advice, finding).happened));
  auto* more = new QWidget;
  QBoxLayout* parts = make_column(more, 2);
  for (const auto& [label, text] : finding_parts(advice, finding)) {
    if (label == "Predicted") {
      column->addWidget(make_prose("Predicted " + text, "muted", 12));
      continue;
    }
    parts->addWidget(make_label(qt_text(label), "muted", 12, true));
    parts->addWidget(make_prose(text));
    parts->addSpacing(4);
  }
  column->addWidget(make_unfolder("What to change", "change-" + qt_text(finding.rule), more), 0,
                    Qt::AlignLeft);
  column->addWidget(more);
  column->addLayout(make_buttons(finding));
  return card;
}

QWidget* FindingsPanel::make_together(const Advice& advice) {
  auto* line = new QWidget;
  QPushButton* all = make_button("Preview all", "preview-all", "small");
  QBoxLayout* row = make_row(line, 6);
  row->addWidget(make_paragraph("Together: " + duration_text(advice.together->time), "", 13, true), 1);
  row->addWidget(all);
  std::vector<std::string> rules;
  for (const std::vector<Finding>* list : {&advice.findings, &advice.later})
    std::ranges::transform(*list, std::back_inserter(rules), &Finding::rule);
  std::erase(rules, bound_rule);
  connect(all, &QPushButton::clicked, this, [this, rules] { findings_.preview(rules); });
  return line;
}

void FindingsPanel::refresh() {
  clear_layout(column_);
  const Advice* advice = findings_.advice();
  setVisible(advice != nullptr || findings_.searching() || !findings_.error().isEmpty());
  column_->addWidget(make_section_title("Findings"));
  if (advice == nullptr) {
    column_->addWidget(
        make_paragraph(findings_.error().isEmpty() ? "Replaying the run…" : findings_.error(), "muted"));
    return;
  }
  if (advice->findings.empty()) column_->addWidget(make_prose(no_findings_text(*advice)));
  for (const Finding& finding : advice->findings) column_->addWidget(make_card(*advice, finding));
  if (!advice->later.empty()) column_->addWidget(make_section_title("After that"));
  for (const Finding& finding : advice->later) column_->addWidget(make_card(*advice, finding));
  if (advice->together) column_->addWidget(make_together(*advice));
  for (const std::string& note : advice_notes(*advice)) column_->addWidget(make_prose(note, "muted", 12));
  QLabel* basis = make_prose(basis_text(*advice), "muted", 12);
  column_->addWidget(make_unfolder("How sure this is", "findings-basis", basis), 0, Qt::AlignLeft);
  column_->addWidget(basis);
}

}  // namespace copyscope
