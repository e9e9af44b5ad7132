#include "gui/theme/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <array>

#include "gui/theme/style_sheet.h"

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
  constexpr std::array<QRgb, 7> warm{0xD55E00, 0xA3302B, 0xC9779F, 0x8C5A2B, 0xF2B48A, 0x77706A, 0xA9B0BC};
  constexpr std::array<QRgb, 7> greys{0xE2E2E2, 0xC4C4C4, 0xB0B0B0, 0xD3D3D3, 0xF0F0F0, 0xBABABA, 0xFAFAFA};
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
