#include "gui/panels/findings_panel.h"

#include <QBoxLayout>
#include <QPushButton>

#include "engine/app/report/job_report.h"
#include "gui/panels/finding_cards.h"
#include "gui/theme/widgets.h"

namespace copyscope {

FindingsPanel::FindingsPanel(Findings& findings) : findings_(findings), column_(make_column(this, 7)) {
  connect(&findings, &Findings::changed, this, &FindingsPanel::refresh);
  refresh();
}

QWidget* FindingsPanel::make_together(const Advice& advice) {
  auto* line = new QWidget;
  QPushButton* all = make_button("Preview all", "preview-all", "small");
  QBoxLayout* row = make_row(line, 6);
  row->addWidget(make_paragraph("Together: " + duration_text(advice.together->time), "", 13, true), 1);
  row->addWidget(all);
  line->setToolTip("Of the whole run, with the fixes that are checked or that you have answered with yes");
  std::vector<std::string> keys;
  for (const std::vector<Finding>* list : {&advice.findings, &advice.later}) {
    for (const Finding& finding : *list) {
      if (finding.is_counted()) keys.push_back(finding.key);
    }
  }
  connect(all, &QPushButton::clicked, this, [this, keys] { findings_.preview(keys); });
  return line;
}

void FindingsPanel::refresh() {
  clear_layout(column_);
  const Advice* advice = findings_.advice();
  setVisible(advice != nullptr || findings_.searching() || !findings_.error().isEmpty());
  column_->addWidget(make_section_title(findings_.is_of_a_part() ? "Findings, for the part" : "Findings"));
  if (advice == nullptr) {
    column_->addWidget(
        make_paragraph(findings_.error().isEmpty() ? "Replaying the run…" : findings_.error(), "muted"));
    return;
  }
  if (advice->job.ranks > 1) {
    QLabel* whose = make_prose("Found on " + list_of_ranks({advice->job.lead}) +
                                   ". Each saving is the whole job's, with the change made on every rank.",
                               "muted", 12);
    whose->setObjectName("findings-whose");
    column_->addWidget(whose);
  }
  if (advice->findings.empty()) {
    QLabel* outlook = make_prose(findings_.outlook());
    outlook->setObjectName("no-findings");
    column_->addWidget(outlook);
  }
  std::set<std::string> rules;
  const auto add = [&](const char* title, const std::vector<Finding>& list, const auto& make) {
    if (*title != '\0' && !list.empty()) {
      column_->addSpacing(4);
      column_->addWidget(make_section_title(title));
    }
    for (const Finding& finding : list) {
      const bool is_first_of_rule = rules.insert(finding.rule).second;
      column_->addWidget(make(findings_, finding, qt_text(is_first_of_rule ? finding.rule : finding.key)));
    }
  };
  add("", advice->findings, make_finding_card);
  add("After that", advice->later, make_finding_card);
  if (advice->together) column_->addWidget(make_together(*advice));
  add("Not advised", advice->not_advised, make_refusal);
  for (const std::string& note : advice_notes(*advice)) column_->addWidget(make_prose(note, "muted", 12));
  QLabel* basis = make_prose(basis_text(*advice), "muted", 12);
  column_->addWidget(make_unfolder("How sure this is", "findings-basis", basis), 0, Qt::AlignLeft);
  column_->addWidget(basis);
}

}  // namespace copyscope
