#include "gui/theme/widgets.h"

#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QBoxLayout>
#include <QFile>
#include <QHeaderView>
#include <QInputDialog>
#include <QKeyEvent>
#include <QPainter>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollArea>
#include <QScrollBar>
#include <QStyle>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QTimer>
#include <QToolButton>
#include <QToolTip>
#include <QTreeWidget>

#include "engine/experiment/format/limits.h"
#include "gui/theme/theme.h"

namespace copyscope {
namespace {

/// Calls `scroll` with each scroller that the widget is in, the innermost first.
void scroll_after_layout(QWidget* widget, std::function<void(QScrollArea&)> scroll) {
  constexpr int milliseconds_for_layout = 20;
  QTimer::singleShot(milliseconds_for_layout, widget, [widget, scroll = std::move(scroll)] {
    for (QWidget* outer = widget; outer != nullptr; outer = outer->parentWidget()) {
      if (auto* area = qobject_cast<QScrollArea*>(outer)) scroll(*area);
    }
  });
}

void dress_label(QLabel* label, const char* role, int pixels, bool bold) {
  label->setTextFormat(Qt::PlainText);
  label->setFont(ui_font(pixels, bold));
  label->setProperty("role", role);
}

QBoxLayout* make_box(QBoxLayout::Direction direction, QWidget* owner, int spacing, QMargins margins) {
  auto* layout = new QBoxLayout(direction, owner);
  layout->setSpacing(spacing);
  layout->setContentsMargins(margins);
  return layout;
}

bool claims_undo_keys(const QEvent* event) {
  if (event->type() != QEvent::ShortcutOverride) return false;
  const auto* key = static_cast<const QKeyEvent*>(event);
  return key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo);
}

}  // namespace

std::vector<std::string> std_texts(const QStringList& texts) {
  std::vector<std::string> converted(texts.size());
  std::ranges::transform(texts, converted.begin(), &QString::toStdString);
  return converted;
}

QByteArray resource_bytes(const QString& path) {
  QFile file(path);
  file.open(QFile::ReadOnly);
  return file.readAll();
}

QString breakable(QString text) {
  static const QRegularExpression joint(R"((\S{9,}?(?:[:_<(,/]+|[a-z](?=[A-Z]))|\S{20}))");
  return text.replace(joint, "\\1\u200B");
}

QString with_whole_figures(QString text) {
  static const QRegularExpression figure_and_unit(R"((\d) ([mµn]s|GB/s|[KMG]iB|[kMG]B|(?:s|min|h)\b))");
  return text.replace(figure_and_unit, "\\1\u00A0\\2").replace("GB/s", "GB/\u2060s");
}

QString plain_tooltip(const QString& text) {
  return text.isEmpty() ? text : "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

void set_look(QWidget* widget, const char* property, const QVariant& value) {
  if (widget->property(property) == value) return;
  widget->setProperty(property, value);
  widget->style()->unpolish(widget);
  widget->style()->polish(widget);
  widget->update();
}

QLabel* make_label(const QString& text, const char* role, int pixels, bool bold) {
  auto* label = new QLabel;
  dress_label(label, role, pixels, bold);
  label->setText(text);
  return label;
}

QLabel* make_paragraph(const QString& text, const char* role, int pixels, bool bold) {
  QLabel* label = make_label(text, role, pixels, bold);
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  return label;
}

QLabel* make_section_title(const QString& text) {
  return make_label(text.toUpper(), "section", 11, true);
}

QPushButton* make_button(const QString& text, const QString& name, const char* role) {
  auto* button = new QPushButton(QString(text).replace('&', "&&"));
  button->setObjectName(name);
  button->setProperty("role", role);
  button->setFocusPolicy(Qt::TabFocus);
  return button;
}

QPushButton* make_small_button(const QString& text, const QString& name) {
  QPushButton* button = make_button(text, name, "small");
  button->setFont(ui_font(12));
  return button;
}

QPushButton* make_link(const QString& text, const QString& name) {
  QPushButton* link = make_button(text, name, "link");
  link->setFont(ui_font(12));
  link->setCursor(Qt::PointingHandCursor);
  return link;
}

QString text_with_key(const QAction& action) {
  return action.text() + " (" + action.shortcut().toString() + ')';
}

QPushButton* make_action_button(const QString& text, QAction* action) {
  QPushButton* button = make_small_button(text, action->objectName() + "-button");
  button->setToolTip(text_with_key(*action));
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  return button;
}

QPushButton* make_choice_button(const QString& text, const QString& name) {
  QPushButton* button = make_small_button(text, name);
  button->setCheckable(true);
  button->setAutoExclusive(true);
  return button;
}

QTableView* make_table(const QString& name, const QString& purpose) {
  auto* table = new QTableView;
  table->setObjectName(name);
  table->setAccessibleName(purpose);
  table->setFont(ui_font(12));
  table->setSelectionBehavior(QAbstractItemView::SelectRows);
  table->setShowGrid(false);
  table->setWordWrap(false);
  table->setTabKeyNavigation(false);
  table->setIconSize({9, 9});
  table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table->verticalHeader()->hide();
  table->verticalHeader()->setMinimumSectionSize(20);
  table->verticalHeader()->setDefaultSectionSize(20);
  table->horizontalHeader()->setFont(ui_font(12));

  return table;
}

void make_sortable(QTableView& table) {
  QHeaderView* header = table.horizontalHeader();
  header->setSectionsClickable(true);
  // To paint a heading, Qt asks of every row whether it is selected, which takes seconds for millions. So the
  // headings get a selection of their own, which stays empty.
  header->setSelectionModel(new QItemSelectionModel(table.model(), header));
  QObject::disconnect(header, &QHeaderView::sectionPressed, &table, nullptr);
  QObject::disconnect(header, &QHeaderView::sectionEntered, &table, nullptr);
  QAction* sort = table.addAction("Sort by This Column");
  sort->setShortcut(Qt::Key_Space);
  sort->setShortcutContext(Qt::WidgetShortcut);
  QObject::connect(sort, &QAction::triggered, &table, [&table, header] {
    const int section = std::max(0, table.currentIndex().column());
    const bool again =
        header->sortIndicatorSection() == section && header->sortIndicatorOrder() == Qt::AscendingOrder;
    header->setSortIndicator(section, again ? Qt::DescendingOrder : Qt::AscendingOrder);
  });
}

QTreeWidget* make_list(const QString& name, const QString& purpose) {
  auto* list = new QTreeWidget;
  list->setObjectName(name);
  list->setAccessibleName(purpose);
  list->setRootIsDecorated(false);
  list->setAllColumnsShowFocus(true);
  return list;
}

void fill_list(QTreeWidget& list, std::span<const std::vector<std::string>> rows,
               std::string_view alignment) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    QTreeWidgetItem* item = row == 0 ? list.headerItem() : new QTreeWidgetItem(&list);
    for (int column = 0; column < std::ssize(rows[row]); ++column) {
      item->setText(column, qt_text(rows[row][column]) + (row == 0 ? "" : " "));
      item->setTextAlignment(column,
                             Qt::AlignVCenter | (alignment[column] == 'r' ? Qt::AlignRight : Qt::AlignLeft));
      if (row == 0 || !rows[row][column].empty()) list.setColumnHidden(column, row == 0);
    }
  }
}

QToolButton* make_glyph_button(const QString& glyph, const QString& name, const QString& purpose) {
  auto* button = new QToolButton;
  button->setText(glyph);
  button->setFont(ui_font(14));
  button->setFixedSize(22, 22);
  button->setObjectName(name);
  button->setToolTip(purpose);
  button->setAccessibleName(purpose);
  return button;
}

QScrollArea* make_vertical_scroller(QWidget* content) {
  auto* area = new QScrollArea;
  area->setWidgetResizable(true);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setFocusPolicy(Qt::NoFocus);
  area->setWidget(content);
  return area;
}

void keep_in_place(QWidget* widget, const std::function<void()>& change) {
  const auto height_in_window = [widget] { return widget->mapTo(widget->window(), QPoint()).y(); };
  const int before = height_in_window();
  change();
  scroll_after_layout(widget, [=](QScrollArea& area) {
    area.verticalScrollBar()->setValue(area.verticalScrollBar()->value() + height_in_window() - before);
  });
}

void keep_in_view(QWidget* widget) {
  scroll_after_layout(widget, [widget](QScrollArea& area) { area.ensureWidgetVisible(widget, 0, 12); });
}

QBoxLayout* make_column(QWidget* owner, int spacing, QMargins margins) {
  return make_box(QBoxLayout::TopToBottom, owner, spacing, margins);
}

QBoxLayout* make_row(QWidget* owner, int spacing, QMargins margins) {
  return make_box(QBoxLayout::LeftToRight, owner, spacing, margins);
}

void lay_out_dialog(QDialog* dialog, QLayout* form, QLabel* note, QPushButton* cancel, QPushButton* confirm) {
  // The note gives way to an error, which may take several lines.
  note->setMinimumHeight(48);
  QBoxLayout* buttons = make_row(nullptr, 8);
  buttons->addStretch();
  for (QPushButton* button : {cancel, confirm}) buttons->addWidget(button);
  QBoxLayout* column = make_column(dialog, 10, {18, 16, 18, 14});
  column->addLayout(form);
  column->addWidget(note);
  column->addLayout(buttons);
  confirm->setDefault(true);
  QObject::connect(cancel, &QPushButton::clicked, dialog, &QDialog::reject);
}

void clear_layout(QLayout* layout) {
  while (QLayoutItem* item = layout->takeAt(0)) {
    if (item->layout() != nullptr) clear_layout(item->layout());
    if (QWidget* widget = item->widget()) {
      // A field that loses the focus would report an edit to a row that is gone.
      for (QObject* child : widget->findChildren<QObject*>()) child->blockSignals(true);
      widget->blockSignals(true);
      widget->hide();
      widget->deleteLater();
    }
    delete item;
  }
}

void ask_text(QWidget* parent, const QString& title, const QString& label, const QString& text,
              const std::function<void(const std::string&)>& answered) {
  constexpr int longest = 200;
  auto* dialog = new QInputDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(title);
  dialog->setLabelText(label);
  dialog->setTextValue(text);
  dialog->findChild<QLineEdit*>()->setMaxLength(longest);
  dialog->resize(440, 0);
  QObject::connect(dialog, &QInputDialog::textValueSelected, parent,
                   [answered](const QString& typed) { answered(typed.simplified().toStdString()); });
  dialog->open();
}

void finish_typing() {
  if (auto* entry = qobject_cast<QLineEdit*>(QApplication::focusWidget())) emit entry->editingFinished();
}

ElidedLabel::ElidedLabel(const char* role, int pixels, bool bold) {
  dress_label(this, role, pixels, bold);
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(palette().color(foregroundRole()));
  painter.drawText(contentsRect(), static_cast<int>(alignment()),
                   fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1));
}

bool ElidedLabel::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !toolTip().isEmpty() || sizeHint().width() <= width())
    return QLabel::event(event);
  QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plain_tooltip(text()), this);
  return true;
}

void Swatch::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour_());
  painter.drawRoundedRect(rect().adjusted(0, 3, 0, 0), 2, 2);
}

Entry::Entry() {
  setMaxLength(limits::value_length);
  setMinimumWidth(40);
}

bool Entry::event(QEvent* event) {
  return !claims_undo_keys(event) && QLineEdit::event(event);
}

Dropdown::Dropdown(const QString& name) {
  setObjectName(name);
  setFocusPolicy(Qt::StrongFocus);
  setItemDelegate(new QStyledItemDelegate(this));
  setSizeAdjustPolicy(QComboBox::AdjustToContents);
}

void Dropdown::paintEvent(QPaintEvent* event) {
  QComboBox::paintEvent(event);
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme().muted, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  const QPointF tip(width() - 11, height() / 2.0 + 2);
  painter.drawPolyline(QPolygonF({tip + QPointF(-3.5, -3.5), tip, tip + QPointF(3.5, -3.5)}));
}

void Dropdown::wheelEvent(QWheelEvent* event) {
  event->ignore();
}

bool Dropdown::event(QEvent* event) {
  return !claims_undo_keys(event) && QComboBox::event(event);
}

}  // namespace copyscope
