#include "gui/theme/style_sheet.h"

namespace copyscope {
namespace {

// A widget picks a look with its "role" property.
constexpr const char* style_template = R"(
QMenuBar, QToolBar, QStatusBar { background: @chrome; border: none; }
QMenuBar::item { padding: 5px 10px; background: transparent; border-radius: 4px; }
QMenuBar::item:selected, QMenu::item:selected { background: @accent_tint; color: @text; }
QMenu { background: @paper; border: 1px solid @line; padding: 4px; }
QMenu::item { padding: 5px 22px 5px 12px; border-radius: 4px; }
QMenu::item:disabled { color: @muted; }
QMenu::separator { height: 1px; background: @grid; margin: 4px 6px; }
QToolBar { border-bottom: 1px solid @line; padding: 3px 10px 7px 10px; spacing: 8px; }
QStatusBar { border-top: 1px solid @line; color: @muted; }
QStatusBar::item { border: none; }
QToolTip { background: @paper; color: @text; border: 1px solid @line; padding: 5px; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QSplitter::handle { background: @line; }
QTabWidget::pane { border: none; border-top: 1px solid @grid; }
QTabWidget::tab-bar { left: 12px; }
QTabBar::tab { background: transparent; color: @muted; padding: 5px 8px; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }
QTabBar[folded="true"]::tab:selected { color: @muted; border-bottom-color: transparent; }
QTabBar::tab:hover { color: @accent; }
QListWidget, QTextBrowser { background: @paper; border: 1px solid @line; outline: none; }
QScrollArea, QTreeView, QListView#lesson-list { border: none; background: transparent; }
*[role="panel"] { background: @panel; }
*[role="paper"] { background: @paper; }
QFrame[role="card"] { background: @paper; border: 1px solid @line; border-radius: 7px; }
QFrame[role="stage"] { background: @line; border-radius: 7px; }
QComboBox:disabled { color: @muted; background: @chrome; }
QLabel[role="muted"], QLabel[role="section"] { color: @muted; }
QLabel[role="accent"] { color: @accent; }
QLabel[role="good"] { color: @good; }
QLabel[role="caution"] { color: @caution; }
QLabel[role="bad"] { color: @bad; }
QLabel[role="good-badge"] { color: @good; background: @good_tint; border-radius: 11px; padding: 4px 14px; }
QLabel[role="caution-badge"] { color: @caution; background: @caution_tint; border-radius: 11px; padding: 4px 14px; }
QPushButton, QLineEdit, QComboBox, QPlainTextEdit {
  background: @paper; color: @text; border: 1px solid @line; border-radius: 5px; selection-background-color: @accent; }
QPushButton { padding: 5px 14px; }
QPushButton:hover, QPushButton:checked { background: @accent_tint; }
QPushButton:disabled { color: @muted; background: @chrome; }
QPushButton::menu-indicator { width: 0; }
QPushButton[role="primary"]:enabled { background: @accent; border-color: @accent; color: @paper; }
QPushButton[role="primary"]:focus { border-color: @text; }
QPushButton[role="small"] { padding: 2px 9px; }
QPushButton[role="link"] { border: none; background: transparent; color: @accent; padding: 0; text-align: right; }
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus { text-decoration: underline; }
QPushButton:focus, QLineEdit:focus, QComboBox:focus, QPlainTextEdit:focus { border-color: @accent; outline: none; }
QLineEdit { padding: 3px 4px; }
QLineEdit[role="bare"] { background: transparent; border-color: transparent; padding-left: 0; }
QLineEdit[role="bare"]:hover { border-color: @line; }
QLineEdit[role="bare"]:focus { background: @paper; border-color: @accent; }
QComboBox { padding: 3px 0 3px 6px; min-height: 18px; }
QComboBox[role="small"] { padding: 1px 0 1px 6px; min-height: 17px; }
QComboBox QLineEdit { padding: 0; border: none; background: transparent; }
QComboBox:editable { padding-left: 3px; }
QComboBox::drop-down { border: none; width: 17px; }
QComboBox QAbstractItemView { background: @paper; border: 1px solid @line; selection-background-color: @accent_tint; selection-color: @text; outline: none; }
QLineEdit[mistaken="true"], QComboBox[mistaken="true"] { border-color: @bad; }
QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 1px; color: @muted; }
QToolButton:hover, QToolButton:checked { background: @accent_tint; color: @accent; }
QToolButton:focus { border-color: @accent; }
QToolButton:disabled { color: @line; }
QTreeView { outline: none; }
QTableView { background: @paper; border: none; outline: none; selection-background-color: @accent_tint; selection-color: @text; }
QTableView::item { padding: 0 5px; border: none; }
QTableView::item:focus, QTreeView::item:focus { background: @accent_tint; color: @accent; }
QHeaderView { background: @paper; }
QHeaderView::section { background: @paper; color: @muted; border: none; border-bottom: 1px solid @line; padding: 3px 7px; }
QTabBar::tab:focus { color: @accent; }
QTreeView::item { padding: 4px 3px; border: none; }
QTreeView::item:hover { background: @chrome; }
QTreeView::item:selected { background: @accent_tint; color: @text; }
QProgressBar { background: @line; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: @accent; border-radius: 3px; }
QAbstractScrollArea::corner { background: transparent; border: none; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: @line; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 6px; }
QScrollBar::handle:horizontal { min-width: 24px; min-height: 6px; }
QScrollBar::handle:hover { background: @muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
)";

}  // namespace

QString style_sheet(const Theme& look) {
  QString sheet = style_template;
  // Longer names first, as "@good" is the start of "@good_tint".
  const std::initializer_list<std::pair<const char*, QColor>> colours{
      {"@accent_tint", look.accent_tint},
      {"@good_tint", look.tint(look.good)},
      {"@caution_tint", look.tint(look.caution)},
      {"@paper", look.paper},
      {"@panel", look.panel},
      {"@chrome", look.chrome},
      {"@line", look.line},
      {"@grid", look.grid},
      {"@text", look.text},
      {"@muted", look.muted},
      {"@accent", look.accent},
      {"@good", look.good},
      {"@caution", look.caution},
      {"@bad", look.bad}};
  for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
  return sheet;
}

}  // namespace copyscope
