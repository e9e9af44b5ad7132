#pragma once

#include "gui/export/handout.h"

class QMenu;

namespace copyscope {

/// The Export menu. Files are written off the window's thread.
class ExportActions : public QObject {
  Q_OBJECT

 public:
  /// What only the window knows.
  struct Views {
    std::function<PictureRequest()> picture;
    std::function<QString(const QString& ending)> suggested_file;
  };

  ExportActions(QWidget* window, Document& document, const Selection& selection, Views views);

  QMenu* menu() const { return menu_; }

 signals:
  void status(const QString& message);

 private:
  void ask_for_picture();
  /// Asks for a file, and then writes it.
  void export_file(const QString& name_ending, const FileWriter& write);
  void ask_for_file(const QString& name_ending, const std::function<void(const QString&)>& chosen);
  void write_to(const QString& path, const FileWriter& write);
  void continue_handout(const QString& path);
  void fail(const QString& message);

  QWidget* window_;
  Document& document_;
  const Selection& selection_;
  Views views_;
  QMenu* menu_;
  std::unique_ptr<Handout> handout_;
  Job loader_{"Drawing the handout"};
  Job writer_{"Exporting", Job::Unwanted::Finishes};
};

}  // namespace copyscope
