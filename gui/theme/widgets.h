// The small widgets that every panel is made of. None of them ever takes a user's text for markup.
#pragma once

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <span>
#include <string_view>

#include "profiling/base/units.h"

class QAction;
class QBoxLayout;
class QDialog;
class QPushButton;
class QScrollArea;
class QTableView;
class QToolButton;
class QTreeWidget;

namespace copyscope {

inline QString qt_text(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

std::vector<std::string> std_texts(const QStringList& texts);

/// A file that is compiled in, such as ":/page/page.js".
QByteArray resource_bytes(const QString& path);

/// With places to wrap in it, as a kernel's or a file's name has no spaces.
QString breakable(QString text);

/// So that no line ends between a figure and its unit.
QString with_whole_figures(QString text);

/// A count of nanoseconds, as people read it.
inline QString duration_text(Nanoseconds time) {
  return qt_text(format_duration(static_cast<double>(time)));
}

/// Qt guesses whether a tooltip is markup. This makes sure that it is not, and lets it wrap.
QString plain_tooltip(const QString& text);

/// Sets a property that the style sheet looks at, such as "role".
void set_look(QWidget* widget, const char* property, const QVariant& value);

QLabel* make_label(const QString& text = {}, const char* role = "", int pixels = 13, bool bold = false);
/// A label that wraps, and never makes its panel wider.
QLabel* make_paragraph(const QString& text = {}, const char* role = "", int pixels = 13, bool bold = false);
QLabel* make_section_title(const QString& text);
QPushButton* make_button(const QString& text, const QString& name, const char* role = "");
QPushButton* make_small_button(const QString& text, const QString& name);
/// Small text in the accent's colour, with no frame.
QPushButton* make_link(const QString& text, const QString& name);
/// "Next Iteration (K)"
QString text_with_key(const QAction& action);
/// A small button that triggers the action. It is named after it, with "-button".
QPushButton* make_action_button(const QString& text, QAction* action);
/// One of a few small buttons with the same parent, of which one is down.
QPushButton* make_choice_button(const QString& text, const QString& name);
/// A button of one glyph. `purpose` is its tooltip and its name for screen readers.
QToolButton* make_glyph_button(const QString& glyph, const QString& name, const QString& purpose);
/// Rows of one line and one height, so that it is as quick with a million of them as with ten.
QTableView* make_table(const QString& name, const QString& purpose);
/// A click on a heading, or Space in a column, then changes the header's sort indicator. The table must have
/// its model.
void make_sortable(QTableView& table);
/// Rows in columns, with no tree. The focus is shown on a whole row.
QTreeWidget* make_list(const QString& name, const QString& purpose);
/// Fills an empty list with a report's table, whose first row has the headings. `alignment` has 'l' or 'r'
/// for each column. A column with nothing in it is hidden.
void fill_list(QTreeWidget& list, std::span<const std::vector<std::string>> rows, std::string_view alignment);
QScrollArea* make_vertical_scroller(QWidget* content);
/// Scrolls its panel to it, once the layout has run.
void keep_in_view(QWidget* widget);
/// Scrolls its panel so that it stays under the pointer, though `change` adds something above it.
void keep_in_place(QWidget* widget, const std::function<void()>& change);

QBoxLayout* make_column(QWidget* owner, int spacing, QMargins margins = {});
QBoxLayout* make_row(QWidget* owner, int spacing, QMargins margins = {});
/// Puts a note and two buttons under a form. `confirm` is the default one, and `cancel` closes the dialog.
void lay_out_dialog(QDialog* dialog, QLayout* form, QLabel* note, QPushButton* cancel, QPushButton* confirm);
/// Removes everything, in a way that is safe from a signal of one of the widgets.
void clear_layout(QLayout* layout);

/// Asks for one line of text without blocking. It calls back unless the user cancels.
void ask_text(QWidget* parent, const QString& title, const QString& label, const QString& text,
              const std::function<void(const std::string&)>& answered);

/// Commits a name that is still being typed, as leaving its field would.
void finish_typing();

/// One line that ends in "…" where it has no room.
class ElidedLabel : public QLabel {
 public:
  explicit ElidedLabel(const char* role = "", int pixels = 13, bool bold = false);
  QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;
};

/// A small square, whose colour is asked for anew each time, as the theme may change.
class Swatch : public QWidget {
 public:
  explicit Swatch(std::function<QColor()> colour) : colour_(std::move(colour)) { setFixedSize(10, 13); }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::function<QColor()> colour_;
};

/// A field that leaves Undo and Redo to the document.
class Entry : public QLineEdit {
 public:
  Entry();

 protected:
  bool event(QEvent* event) override;
};

/// A list that the wheel does not change by accident while its panel scrolls.
class Dropdown : public QComboBox {
 public:
  explicit Dropdown(const QString& name);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  bool event(QEvent* event) override;
};

}  // namespace copyscope
