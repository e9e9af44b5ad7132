#include "gui/app/manual_window.h"

#include <QBoxLayout>
#include <QDir>
#include <QListWidget>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr const char* manual_folder = ":/manual/docs/";

QString manual_text(const QString& page) {
  // The pictures are of the window that the reader has open.
  return QString::fromUtf8(resource_bytes(manual_folder + page + ".md"))
      .remove(QRegularExpression(R"(!\[[^\]]*\]\([^)]*\))"));
}

class ManualWindow : public QWidget {
 public:
  explicit ManualWindow(QWidget* parent)
      : QWidget(parent, Qt::Window), pages_(new QListWidget), text_(new QTextBrowser) {
    setObjectName("manual-window");
    setWindowTitle("Copyscope's manual");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(QSize(1060, 800).boundedTo(parent->size()));
    QStringList names{"tutorial", "window",    "lessons",  "experiments",
                      "teaching", "recording", "findings", "glossary"};
    for (const QFileInfo& file : QDir(manual_folder).entryInfoList()) names.append(file.baseName());
    names.removeDuplicates();
    for (const QString& name : names)
      (new QListWidgetItem(manual_text(name).section('\n', 0, 0).mid(2), pages_))
          ->setData(Qt::UserRole, name);
    pages_->setFixedWidth(220);
    pages_->setSpacing(2);
    pages_->setWordWrap(true);
    text_->setObjectName("manual-text");
    text_->setOpenLinks(false);
    text_->setFont(ui_font(14));
    text_->document()->setDocumentMargin(18);
    QBoxLayout* row = make_row(this, 0);
    row->addWidget(pages_);
    row->addWidget(text_, 1);
    connect(pages_, &QListWidget::currentItemChanged, this,
            [this](const QListWidgetItem* item) { load(item->data(Qt::UserRole).toString()); });
    connect(text_, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) { go_to(QFileInfo(link.path()).baseName(), link.fragment()); });
  }

  void go_to(const QString& page, const QString& heading = {}) {
    for (int row = 0; row < pages_->count(); ++row) {
      if (pages_->item(row)->data(Qt::UserRole) == page) pages_->setCurrentRow(row);
    }
    static const QRegularExpression punctuation(R"([^\w -])");
    for (QTextBlock block = text_->document()->begin(); block.isValid() && !heading.isEmpty();
         block = block.next()) {
      if (block.blockFormat().headingLevel() == 0 ||
          block.text().toLower().remove(punctuation).replace(' ', '-') != heading)
        continue;
      // Coming from the end puts the heading at the top.
      text_->moveCursor(QTextCursor::End);
      text_->setTextCursor(QTextCursor(block));
      return;
    }
  }

 private:
  void load(const QString& page) {
    text_->setMarkdown(manual_text(page));
    for (QTextBlock block = text_->document()->begin(); block.isValid(); block = block.next()) {
      QTextCursor cursor(block);
      QTextBlockFormat format = block.blockFormat();
      if (cursor.currentTable() != nullptr || format.hasProperty(QTextFormat::BlockCodeFence)) continue;
      format.setTopMargin(format.headingLevel() > 1 ? 22 : 5);
      format.setBottomMargin(5);
      format.setLineHeight(120, QTextBlockFormat::ProportionalHeight);
      cursor.setBlockFormat(format);
    }
    for (QTextFrame* frame : text_->document()->rootFrame()->childFrames()) {
      auto* table = qobject_cast<QTextTable*>(frame);
      if (table == nullptr) continue;
      QTextTableFormat format = table->format();
      format.setBorderCollapse(true);
      format.setBorderBrush(theme().line);
      format.setBorder(1);
      format.setCellPadding(5);
      format.setBottomMargin(10);
      table->setFormat(format);
    }
  }

  QListWidget* pages_;
  QTextBrowser* text_;
};

}  // namespace

void show_manual(QWidget* parent, const QString& page) {
  auto* window = dynamic_cast<ManualWindow*>(parent->findChild<QWidget*>("manual-window"));
  if (window == nullptr) window = new ManualWindow(parent);
  window->go_to(page);
  window->show();
  window->raise();
}

}  // namespace copyscope
