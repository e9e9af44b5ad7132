// A picture as pixels, SVG or PDF. Drawing is for the window's thread, and needs no display and no fonts.
#pragma once

#include <QBuffer>
#include <QImage>

#include "gui/export/picture.h"
#include "profiling/base/files.h"

class QPdfWriter;

namespace copyscope {

/// Throws an Error if it would have too many pixels.
QSize pixel_size(const Picture& picture, double scale);
QImage picture_image(const Picture& picture, double scale);
QByteArray png_bytes(const QImage& image);
QByteArray picture_svg(const Picture& picture);
/// The two steps of picture_svg. The second may run on any thread.
QByteArray raw_svg(const Picture& picture);
QString tidy_svg(const QByteArray& raw);

/// A PDF of one picture a page.
class PdfPages {
 public:
  explicit PdfPages(const std::string& title);
  ~PdfPages();
  PdfPages(const PdfPages&) = delete;
  PdfPages& operator=(const PdfPages&) = delete;

  void add(const Picture& page);
  QByteArray finish();

 private:
  QBuffer buffer_;
  std::unique_ptr<QPdfWriter> writer_;
  std::unique_ptr<QCPPainter> painter_;
};

/// What these two return may be called on any thread.
FileFiller bytes_writer(const QByteArray& bytes);
/// Draws now, and leaves the slow rest for the writer. `ending` is ".png", ".svg" or ".pdf".
FileFiller picture_writer(const Picture& picture, std::string_view ending, double scale);

}  // namespace copyscope
