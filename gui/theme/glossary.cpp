#include "gui/theme/glossary.h"

#include <QApplication>
#include <QHelpEvent>
#include <QRegularExpression>
#include <QToolTip>

#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

struct Term {
  QRegularExpression use;
  QString line;
};

std::vector<Term> read_terms() {
  // These are everyday words too, and mostly used as such.
  const QStringList too_common{"Term", "run", "edit", "wait", "session", "experiment", "range", "phase"};
  const QString glossary = QString::fromUtf8(resource_bytes(":/manual/docs/glossary.md"));
  const QRegularExpression row(R"(^\| (.+?) \| (.+) \|$)", QRegularExpression::MultilineOption);
  const QRegularExpression link(R"(\[(.+?)\]\(.+?\))");
  std::vector<Term> terms;
  for (const QRegularExpressionMatch& match : row.globalMatch(glossary)) {
    QStringList words;
    for (QString word : match.captured(1).split(", ")) {
      // "Pinned" stands for "pinned memory".
      if (!too_common.contains(word)) words.append(QRegularExpression::escape(word.remove(" memory")));
    }
    if (words.isEmpty()) continue;
    terms.push_back({QRegularExpression(R"(\b()" + words.join('|') + R"()(s|ped|ing)?\b)",
                                        QRegularExpression::CaseInsensitiveOption),
                     match.captured(1) + ": " + match.captured(2).replace(link, R"(\1)").remove('`')});
  }
  return terms;
}

class TermExplainer : public QObject {
 public:
  explicit TermExplainer(QWidget& window) : QObject(&window) {}

 protected:
  /// An event for a tooltip goes up to the window only if nothing on the way has one.
  bool eventFilter(QObject* watched, QEvent* event) override {
    if (event->type() != QEvent::ToolTip) return false;
    const auto* help = static_cast<QHelpEvent*>(event);
    auto* label = qobject_cast<QLabel*>(static_cast<QWidget*>(watched)->childAt(help->pos()));
    const QString terms = label == nullptr ? "" : terms_in(label->text());
    if (!terms.isEmpty()) QToolTip::showText(help->globalPos(), plain_tooltip(terms), label);
    return !terms.isEmpty();
  }
};

}  // namespace

QString terms_in(const QString& text) {
  constexpr qsizetype most_terms = 4;
  static const std::vector<Term> terms = read_terms();
  std::multimap<qsizetype, QString> by_position;
  for (const Term& term : terms) {
    if (const QRegularExpressionMatch use = term.use.match(text); use.hasMatch())
      by_position.emplace(use.capturedStart(), term.line);
  }
  QStringList lines;
  for (const auto& [position, line] : by_position) lines.append(line);
  return lines.mid(0, most_terms).join('\n');
}

void explain_terms_on_hover(QWidget& window) {
  window.installEventFilter(new TermExplainer(window));
}

}  // namespace copyscope
