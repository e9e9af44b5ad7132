#include "gui/export/picture_files.h"

#include <QPdfWriter>
#include <QSvgGenerator>

#include <qcustomplot.h>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// At this many dots an inch, Qt takes a font's pixels for a device's own units.
constexpr int unit_resolution = 72;

void paint_picture(QCPPainter& painter, const Picture& picture, double scale) {
  const ThemeScope look(picture.look);
  const QRect area(0, 0, picture.size.width, picture.size.height);
  painter.save();
  painter.setMode(QCPPainter::pmNonCosmetic);
  painter.setMode(QCPPainter::pmVectorized);
  painter.scale(scale, scale);
  painter.fillRect(area.adjusted(0, 0, 1, 1), theme().paper);
  picture.content.paint(painter, area);
  painter.restore();
}

QSizeF size_at(const Picture& picture, double scale) {
  return QSizeF(picture.size.width, picture.size.height) * scale;
}

}  // namespace

QSize pixel_size(const Picture& picture, double scale) {
  constexpr double most_pixels = 120e6;
  constexpr double longest_side = 32'000;  // QPainter's coordinates end soon after.
  const QSizeF size = size_at(picture, picture.size.pixels * scale);
  if (size.width() * size.height() > most_pixels || std::max(size.width(), size.height()) > longest_side)
    throw bad_input(
        "That PNG would be over the limit of 120 million pixels, or 32,000 a side. Lower the scale, or use "
        "SVG or PDF.");
  return size.toSize();
}

QImage picture_image(const Picture& picture, double scale) {
  QImage image(pixel_size(picture, scale), QImage::Format_RGB32);
  if (image.isNull()) throw run_failed("There is not enough memory for a picture of that size.");
  QCPPainter painter(&image);
  paint_picture(painter, picture, picture.size.pixels * scale);
  painter.end();
  // So that a document places it at its proper size.
  constexpr double points_in_metre = 72 / 0.0254;
  const int dots = qRound(picture.size.pixels * scale / picture.size.points * points_in_metre);
  image.setDotsPerMeterX(dots);
  image.setDotsPerMeterY(dots);
  return image;
}

QByteArray png_bytes(const QImage& image) {
  QBuffer buffer;
  if (!image.save(&buffer, "PNG")) throw run_failed("The picture could not be encoded.");
  return buffer.data();
}

QByteArray raw_svg(const Picture& picture) {
  QBuffer buffer;
  QSvgGenerator svg;
  svg.setOutputDevice(&buffer);
  svg.setResolution(unit_resolution);
  svg.setSize(size_at(picture, picture.size.points).toSize());
  svg.setViewBox(QRectF({}, size_at(picture, 1)));
  // Qt 6.4 does not escape the title.
  svg.setTitle(qt_text(printable(picture.title)).replace('<', "‹").replace('>', "›").replace('&', "+"));
  svg.setDescription("Made with Copyscope");
  QCPPainter painter(&svg);
  paint_picture(painter, picture, 1);
  painter.end();
  return buffer.data();
}

QString tidy_svg(const QByteArray& raw) {
  // Qt opens a group, with all its state, whenever any state is set. Most stay empty.
  static const QRegularExpression empty_group(R"(<g [^>]*>\s*</g>\s*)");
  static const QRegularExpression control_character(R"([\x00-\x08\x0B\x0C\x0E-\x1F])");
  const QString family = "font-family=\"" + font_family();
  return QString::fromUtf8(raw)
      .remove(empty_group)
      .remove(control_character)
      .replace(family, family + ", Helvetica, Arial, sans-serif");
}

QByteArray picture_svg(const Picture& picture) {
  return tidy_svg(raw_svg(picture)).toUtf8();
}

PdfPages::PdfPages(const std::string& title) {
  buffer_.open(QIODevice::WriteOnly);
  writer_ = std::make_unique<QPdfWriter>(&buffer_);
  writer_->setResolution(unit_resolution);
  writer_->setTitle(qt_text(title));
  writer_->setCreator("Copyscope");
}

PdfPages::~PdfPages() = default;

void PdfPages::add(const Picture& page) {
  const QPageSize size(size_at(page, page.size.points), QPageSize::Point, {}, QPageSize::ExactMatch);
  writer_->setPageLayout(QPageLayout(size, QPageLayout::Portrait, {}));
  if (painter_) {
    writer_->newPage();
  } else {
    painter_ = std::make_unique<QCPPainter>(writer_.get());
  }
  paint_picture(*painter_, page, page.size.points);
}

QByteArray PdfPages::finish() {
  painter_.reset();
  return buffer_.data();
}

FileFiller bytes_writer(const QByteArray& bytes) {
  return text_filler(bytes.toStdString());
}

FileFiller picture_writer(const Picture& picture, std::string_view ending, double scale) {
  if (ending == ".svg") return bytes_writer(picture_svg(picture));
  if (ending == ".pdf") {
    PdfPages pdf(picture.title);
    pdf.add(picture);
    return bytes_writer(pdf.finish());
  }
  return [image = picture_image(picture, scale)](const std::filesystem::path& path) {
    bytes_writer(png_bytes(image))(path);
  };
}

}  // namespace copyscope
