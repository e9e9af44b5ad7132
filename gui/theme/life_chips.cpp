#include "gui/theme/life_chips.h"

#include <QPainter>

#include "engine/app/report/buffer_report.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

LaneKind lane_of_role(BufferRole role) {
  switch (role) {
    case BufferRole::JointUpload:
    case BufferRole::Upload: return LaneKind::Upload;
    case BufferRole::JointDownload:
    case BufferRole::Download: return LaneKind::Download;
    case BufferRole::Set: return LaneKind::Memset;
    case BufferRole::Graph:
    case BufferRole::Kernel: return LaneKind::Kernel;
    default: return LaneKind::LocalCopy;
  }
}

}  // namespace

void paint_life(QPainter& painter, QRectF area, const std::vector<LifeStep>& life) {
  constexpr double gap = 4;
  constexpr double padding = 14;
  constexpr int widest_text = 150;
  constexpr double room_for_count = 30;
  const QFontMetrics metrics(ui_font(11));
  painter.save();
  painter.setFont(ui_font(11));
  painter.setRenderHint(QPainter::Antialiasing);
  for (std::size_t i = 0; i < life.size(); ++i) {
    const QString text = metrics.elidedText(qt_text(step_text(life[i])), Qt::ElideMiddle, widest_text);
    const QRectF box(area.topLeft(), QSizeF(metrics.horizontalAdvance(text) + padding, area.height()));
    if (box.width() + (i + 1 < life.size() ? room_for_count : 0) > area.width()) {
      painter.setPen(theme().muted);
      painter.drawText(area, Qt::AlignVCenter, QString("+%1").arg(life.size() - i));
      break;
    }
    const QColor ink = theme().ink(lane_of_role(life[i].role));
    // A needless upload is hollow, in the colour of its bytes in the table.
    const bool is_hollow = is_needless(life[i].effect);
    painter.setPen(is_hollow ? theme().caution : ink);
    painter.setBrush(is_hollow ? theme().tint(theme().caution) : ink);
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    painter.setPen(is_hollow ? theme().caution : text_on(ink));
    painter.drawText(box, Qt::AlignCenter, text);
    area.setLeft(box.right() + gap);
  }
  painter.restore();
}

}  // namespace copyscope
