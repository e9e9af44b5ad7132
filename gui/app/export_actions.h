#pragma once

#include "gui/export/publication.h"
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
    std::function<Session()> session;  ///< With its view.
    std::function<QString(const QString& ending)> suggested_file;
  };

  ExportActions(QWidget* window, Document& document, const Selection& selection, Views views);

  QMenu* menu() const { return menu_; }
  /// Whether a handout, slides or a page are being drawn, which only a window that is open can do.
  bool is_drawing() const { return !unfinished_.empty(); }

 signals:
  void status(const QString& message);
  /// One of those is drawn or cancelled, or has failed with a message that must be read.
  void drawing_ended(bool failed);

 private:
  struct Unfinished {
    Unfinished(std::unique_ptr<Publication> what, QString where)
        : publication(std::move(what)), path(std::move(where)) {}
    std::unique_ptr<Publication> publication;
    QString path;
    std::size_t parts_done = 0;
    Job loader{"Drawing the pictures"};
  };
  using Make = std::function<std::unique_ptr<Publication>(Session)>;

  void ask_for_picture();
  /// Asks for a file, and then writes it.
  void export_file(const QString& name_ending, const FileFiller& write);
  void ask_for_file(const QString& name_ending, const std::function<void(const QString&)>& chosen);
  void queue_write(const std::function<Written(const Task&)>& write);
  /// `make` gives what fills the file, on another thread.
  void write_to(const QString& path, const std::function<FileFiller(const Task&)>& make);
  void publish(const QString& path, const Make& make);
  /// Draws the part that has just been prepared, and then prepares the next or writes the files.
  void go_on(std::list<Unfinished>::iterator work, const Publication::Drawing& draw);
  void fail(const QString& message);

  QWidget* window_;
  Document& document_;
  const Selection& selection_;
  Views views_;
  QMenu* menu_;
  std::list<Unfinished> unfinished_;
  WriteQueue writer_{"Exporting"};
};

}  // namespace copyscope
