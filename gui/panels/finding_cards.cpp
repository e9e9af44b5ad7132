#include "gui/panels/finding_cards.h"

#include <QBoxLayout>
#include <QPushButton>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

QPushButton* make_card_button(const QString& text, const QString& name, const QString& tip,
                              const char* role = "") {
  QPushButton* button = make_button(text, name, role);
  button->setFont(ui_font(12));
  button->setStyleSheet("padding: 4px 2px");
  button->setMinimumWidth(1);
  button->setToolTip(tip);
  return button;
}

QLayout* make_card_buttons(Findings& findings, const Finding& finding, const QString& name) {
  const std::string key = finding.key;
  QPushButton* show = make_card_button("Show me", "show-" + name, "Zooms to the evidence");
  QPushButton* preview =
      make_card_button("Preview", "preview-" + name,
                       "Stacks the predicted timeline under this one. Press several to combine their fixes");
  QPushButton* trial = make_card_button(
      "Try it", "try-" + name,
      findings.can_try_on_program({key})
          ? "Runs your program with and without the fix, once you have given its command"
          : "Runs an imitation of these copies and kernel times before and after the fix, in a new window",
      finding.is_checked() || finding.answer == true ? "primary" : "");
  const auto is_previewed = [&findings, key] { return std::ranges::count(findings.previewed(), key) > 0; };
  preview->setCheckable(true);
  // No experiment on one GPU can try these.
  if (finding.form == Form::MendLink || finding.form == Form::CatchUp ||
      finding.form == Form::HideCommunication)
    trial->hide();
  QObject::connect(show, &QPushButton::clicked, &findings, [&findings, key, show] {
    keep_in_place(show, [&] { findings.show_evidence(*findings.advice()->find(key)); });
  });
  QObject::connect(preview, &QPushButton::clicked, &findings,
                   [&findings, key] { findings.toggle_preview(key); });
  QObject::connect(&findings, &Findings::preview_changed, preview,
                   [preview, is_previewed] { preview->setChecked(is_previewed()); });
  QObject::connect(trial, &QPushButton::clicked, &findings, [&findings, key, is_previewed] {
    findings.try_out(is_previewed() ? findings.previewed() : std::vector{key});
  });
  QBoxLayout* row = make_row(nullptr, 6);
  for (QPushButton* button : {show, preview, trial}) row->addWidget(button, 1);
  return row;
}

/// Yes and No or, once one of them has been pressed, the answer and a way to take it back.
QLayout* make_answer_row(Findings& findings, const Finding& finding, const QString& name) {
  QBoxLayout* row = make_row(nullptr, 6);
  const auto add = [&](QPushButton* button, std::optional<bool> holds) {
    QObject::connect(button, &QPushButton::clicked, &findings,
                     [&findings, key = finding.key, holds] { findings.answer(key, holds); });
    row->addWidget(button, 1);
  };
  if (finding.answer) {
    row->addWidget(make_label(*finding.answer ? "You answered yes." : "You answered no.", "", 12, true));
    QPushButton* back = make_link("Take back", "answer-again-" + name);
    add(back, std::nullopt);
    return row;
  }
  const FindingWords words = words_of(*findings.advice(), finding);
  add(make_card_button("Yes", "answer-yes-" + name, plain_tooltip(qt_text(words.change))), true);
  add(make_card_button("No", "answer-no-" + name, plain_tooltip(qt_text(words.if_not))), false);
  return row;
}

/// Whether it is checked, and which phase it is of if that is not the main loop.
QLabel* make_safety_label(const Advice& advice, const Finding& finding, const QString& name) {
  QString text = finding.is_checked() ? "Checked" : "Conditional";
  if (advice.has_loops && finding.stage != 0) text += " · " + qt_text(stage_text(advice, finding));
  QLabel* label = make_paragraph(text, finding.is_checked() ? "good" : "caution", 11, true);
  label->setObjectName("safety-" + name);
  label->setToolTip(plain_tooltip(
      finding.is_checked() ? "The change keeps every dependency that the trace shows."
                           : "The change needs a fact that the trace cannot give. It is in no total "
                             "until you answer yes."));
  return label;
}

/// A question about needless bytes makes no sense without what was seen of them.
bool shows_what_happened(const Finding& finding) {
  return finding.is_checked() || finding.rule == "round-trip" || finding.rule == "repeated-transfer";
}

/// What does not fit on the face of a card.
QWidget* make_card_details(const Advice& advice, const Finding& finding) {
  auto* details = new QWidget;
  QBoxLayout* column = make_column(details, 2);
  auto parts = finding_parts(advice, finding);
  if (!shows_what_happened(finding)) parts.emplace_back("What happened", words_of(advice, finding).happened);
  for (const auto& [label, text] : parts) {
    if (label == "Question") continue;
    column->addWidget(make_label(qt_text(label), "muted", 12, true));
    column->addWidget(make_prose(text, "", 12));
    column->addSpacing(4);
  }
  return details;
}

}  // namespace

QPushButton* make_unfolder(const QString& text, const QString& name, QWidget* content) {
  QPushButton* link = make_link(text + " ▸", name);
  content->hide();
  QObject::connect(link, &QPushButton::clicked, content, [link, text, content] {
    content->setVisible(content->isHidden());
    link->setText(text + (content->isHidden() ? " ▸" : " ▾"));
  });
  return link;
}

QLabel* make_prose(const std::string& text, const char* role, int pixels) {
  constexpr int long_word = 28;
  QStringList words = qt_text(text).remove('`').split(' ');
  for (QString& word : words) word = word.size() > long_word ? breakable(word) : word;
  QLabel* label = make_paragraph(with_whole_figures(words.join(' ')), role, pixels);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QWidget* make_finding_card(Findings& findings, const Finding& finding, const QString& name) {
  const Advice& advice = *findings.advice();
  const FindingWords words = words_of(advice, finding);
  auto* card = new QFrame;
  card->setProperty("role", "card");
  QBoxLayout* column = make_column(card, 5, {12, 9, 12, 11});
  QLabel* title = make_paragraph(qt_text(words.title), "", 14, true);
  title->setObjectName("finding-title");
  title->setToolTip(qt_text(finding.rule));
  QBoxLayout* heading = make_column(nullptr, 1);
  heading->addWidget(make_safety_label(advice, finding, name));
  heading->addWidget(title);
  column->addLayout(heading);
  const bool is_open = !finding.is_checked() && !finding.answer;
  const char* saving_role = is_open ? "caution" : "good";
  column->addWidget(make_paragraph(with_whole_figures(qt_text(saving_text(advice, finding))),
                                   finding.saving > 0 ? saving_role : "muted", 12, true));
  if (shows_what_happened(finding)) column->addWidget(make_prose(words.happened, "", 12));
  if (!finding.is_checked()) {
    column->addWidget(make_prose(words.question, "", 12));
    column->addLayout(make_answer_row(findings, finding, name));
  }
  QWidget* details = make_card_details(advice, finding);
  QPushButton* unfolder =
      make_unfolder(is_open ? "The change for each answer" : "What to change", "change-" + name, details);
  column->addWidget(unfolder, 0, Qt::AlignLeft);
  column->addWidget(details);
  column->addLayout(make_card_buttons(findings, finding, name));
  if (!findings.can_add_variant(finding)) return card;
  QPushButton* variant = make_card_button("Add this fix as a variant", "variant-" + name,
                                          "Adds the changed steps to the experiment, and runs it");
  QObject::connect(variant, &QPushButton::clicked, &findings,
                   [&findings, key = finding.key] { findings.add_variant(*findings.advice()->find(key)); });
  column->addWidget(variant);
  return card;
}

QWidget* make_refusal(Findings& findings, const Finding& finding, const QString& name) {
  const Advice& advice = *findings.advice();
  auto* entry = new QWidget;
  QBoxLayout* column = make_column(entry, 3);
  column->addWidget(make_paragraph(qt_text(action_of(advice, finding)), "", 12, true));
  const std::string why = refusal_of(advice, finding);
  QLabel* reason = make_prose(capitalized(why), "", 12);
  reason->setObjectName("refusal-" + name);
  column->addWidget(reason);
  if (!finding.answer) return entry;
  if (const std::string instead = words_of(advice, finding).if_not; why.find(instead) == std::string::npos)
    column->addWidget(make_prose(instead, "", 12));
  column->addLayout(make_answer_row(findings, finding, name));
  return entry;
}

}  // namespace copyscope
