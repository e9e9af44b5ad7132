#include "gui/theme/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <array>

namespace copyscope {
namespace {

Theme make_theme(Look look) {
  if (look == Look::Greyscale)
    return {look,     0xFFFFFF, 0xFAFAFA, 0xF2F2F2, 0xCCCCCC, 0xEBEBEB, 0x111111,
            0x555555, 0x111111, 0xE4E4E4, 0x333333, 0x333333, 0x111111};
  if (look == Look::Dark) {
    return {look,     0x181B21, 0x1E222A, 0x272C36, 0x3A414E, 0x2A2F39, 0xE6E9EF,
            0x9AA3B2, 0x6C9BFF, 0x27365A, 0x4CC79A, 0xE8B04A, 0xFF8078};
  }
  return {look,     0xFFFFFF, 0xFAFBFC, 0xF2F4F7, 0xD5DAE1, 0xEBEDF1, 0x1C2330,
          0x626C7D, 0x2357D9, 0xE1E8FB, 0x0B7552, 0x8F5A00, 0xC0271D};
}

Theme& current_theme() {
  static Theme current = make_theme(Look::Light);
  return current;
}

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

QPalette palette_of(const Theme& look) {
  QPalette palette(look.chrome, look.panel);
  palette.setColor(QPalette::Base, look.paper);
  palette.setColor(QPalette::AlternateBase, look.panel);
  palette.setColor(QPalette::Highlight, look.accent);
  palette.setColor(QPalette::Link, look.accent);
  palette.setColor(QPalette::HighlightedText, look.paper);
  palette.setColor(QPalette::PlaceholderText, look.muted);
  for (const QPalette::ColorRole role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
    palette.setColor(role, look.text);
    palette.setColor(QPalette::Disabled, role, look.muted);
  }
  return palette;
}

}  // namespace

QColor Theme::ink(LaneKind kind) const {
  if (look == Look::Greyscale) {
    // In the order of LaneKind. The three main ones are far apart.
    constexpr std::array<int, 14> greys{45, 178, 160, 108, 125, 132, 230, 160, 195, 236, 76, 0, 142, 244};
    const int grey = greys.at(static_cast<std::size_t>(kind));
    return {grey, grey, grey};
  }
  switch (kind) {
    case LaneKind::Upload: return 0x0072B2;
    case LaneKind::Kernel: return 0x009E73;
    case LaneKind::Download: return 0xE69F00;
    case LaneKind::LocalCopy: return 0x56B4E9;
    case LaneKind::Memset: return 0xCC79A7;
    case LaneKind::Call: return dark() ? 0x8892A3 : 0x687386;
    case LaneKind::Sync: return dark() ? 0x3D4554 : 0xCDD3DC;
    case LaneKind::Overhead: return 0x9C7A5B;
    case LaneKind::HostWork: return 0x8A9A2B;
    case LaneKind::Range: return dark() ? 0x35486B : 0xD3DFF5;
    case LaneKind::Overlap: return dark() ? 0x8F76DD : 0x6D4FC2;
    case LaneKind::Idle: return 0xD55E00;
    // No hue is left that every colour-blind reader tells from the others, so it differs in lightness too.
    case LaneKind::Communication: return dark() ? 0xF7C8F0 : 0x661149;
    case LaneKind::Waiting: return dark() ? 0x4A3B4D : 0xF0DCE9;
  }
  return text;
}

QColor Theme::ink(Cause cause) const {
  switch (cause) {
    case Cause::Kernels: return ink(LaneKind::Kernel);
    case Cause::Overlap: return ink(LaneKind::Overlap);
    // Neither upload's ink nor download's, as it is both.
    case Cause::Transfers: return look == Look::Greyscale ? 0xA6A6A6 : 0x4F7089;
    case Cause::Communication: return ink(LaneKind::Communication);
    case Cause::OtherWork: return ink(LaneKind::LocalCopy);
    default: break;
  }
  constexpr std::array<QRgb, 6> warm{0xD55E00, 0xA3302B, 0xC9779F, 0x8C5A2B, 0xF2B48A, 0xA9B0BC};
  constexpr std::array<QRgb, 6> greys{0xE2E2E2, 0xC4C4C4, 0xB0B0B0, 0xD3D3D3, 0xF0F0F0, 0xFAFAFA};
  return (look == Look::Greyscale ? greys : warm)
      .at(static_cast<int>(cause) - static_cast<int>(Cause::HostBusy));
}

QColor Theme::note() const {
  if (look == Look::Greyscale) return text;
  return dark() ? 0xFF9AC8 : 0xB0165E;
}

QColor text_on(const QColor& ground) {
  constexpr int light_from = 145;
  return qGray(ground.rgb()) >= light_from ? 0x1C1C1C : 0xFFFFFF;
}

QColor with_alpha(QColor colour, int alpha) {
  colour.setAlpha(alpha);
  return colour;
}

ThemeScope::ThemeScope(Look look) : before_(std::exchange(current_theme(), make_theme(look))) {}
ThemeScope::~ThemeScope() {
  current_theme() = before_;
}

QColor Theme::series(std::size_t index) const {
  constexpr std::array<QRgb, 3> greys{0x9A9A9A, 0x5C5C5C, 0x111111};
  if (look == Look::Greyscale) return greys.at(index % greys.size());
  constexpr std::array<QRgb, series_colours> on_light{0x7D8899, 0xC65D9A, 0x3B2A99, 0x0F8B9E,
                                                      0x8C5A2B, 0x6F8F1F, 0xB23A48};
  constexpr std::array<QRgb, series_colours> on_dark{0x9AA5B6, 0xE58CC0, 0x9F90FF, 0x45C4D6,
                                                     0xD19A66, 0xA9CB56, 0xF27A86};
  return (dark() ? on_dark : on_light).at(index % on_light.size());
}

QColor Theme::tint(const QColor& colour, int percent) const {
  const auto mix = [percent](int ground, int over) { return ground + (over - ground) * percent / 100; };
  return {mix(paper.red(), colour.red()), mix(paper.green(), colour.green()),
          mix(paper.blue(), colour.blue())};
}

const Theme& theme() {
  return current_theme();
}

void apply_theme(bool dark) {
  current_theme() = make_theme(dark ? Look::Dark : Look::Light);
  if (qApp->styleSheet().isEmpty()) {
    QApplication::setStyle("Fusion");
    QApplication::setFont(ui_font());
  }
  QApplication::setPalette(palette_of(theme()));
  qApp->setStyleSheet(style_sheet(theme()));
}

QString font_family() {
  static const QString family = [] {
    QFontDatabase::addApplicationFont(":/fonts/Inter-SemiBold.otf");
    return QFontDatabase::applicationFontFamilies(
               QFontDatabase::addApplicationFont(":/fonts/Inter-Regular.otf"))
        .value(0);
  }();
  return family;
}

QFont ui_font(int pixels, bool bold) {
  QFont font(font_family());
  font.setPixelSize(pixels);
  font.setWeight(bold ? QFont::DemiBold : QFont::Normal);
  font.setHintingPreference(QFont::PreferVerticalHinting);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  return font;
}

QFont code_font(int pixels) {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPixelSize(pixels);
  return font;
}

}  // namespace copyscope
