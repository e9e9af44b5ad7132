#pragma once

#include "gui/export/handout.h"
#include "gui/state/write_queue.h"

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
  struct UnfinishedHandout {
    UnfinishedHandout(Session session, QString file)
        : pages(std::move(session), Look::Light), path(std::move(file)) {}
    Handout pages;
    QString path;
    Job loader{"Drawing the handout"};
  };

  void ask_for_picture();
  /// Asks for a file, and then writes it.
  void export_file(const QString& name_ending, const FileFiller& write);
  void ask_for_file(const QString& name_ending, const std::function<void(const QString&)>& chosen);
  void write_to(const QString& path, const FileFiller& write);
  /// Adds the run that has just been unpacked, if any, and then unpacks the next or writes the file.
  void continue_handout(std::list<UnfinishedHandout>::iterator handout, const LoadedRun& loaded);
  void fail(const QString& message);

  QWidget* window_;
  Document& document_;
  const Selection& selection_;
  Views views_;
  QMenu* menu_;
  std::list<UnfinishedHandout> handouts_;
  WriteQueue writer_{"Exporting"};
};

}  // namespace copyscope
