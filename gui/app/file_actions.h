#pragma once

#include <QObject>

#include "gui/export/picture.h"
#include "gui/state/run_control.h"
#include "gui/state/selection.h"

class QMenu;

namespace copyscope {

/// New, Open, Save, Export and the recent files. Files are read and written off the window's thread, and
/// nothing replaces unsaved work without asking.
class FileActions : public QObject {
  Q_OBJECT

 public:
  /// What only the window knows.
  struct Views {
    std::function<std::map<std::string, std::string>()> state;  ///< To be saved with the session.
    std::function<PictureRequest()> picture;
  };

  FileActions(QWidget* window, Document& document, const Selection& selection, RunControl& control,
              Views views);

  void fill_menu(QMenu& menu);
  QMenu* export_menu() const { return export_menu_; }

  /// A file or a lesson, without asking about unsaved work.
  void open(const QString& name);
  /// Does `action` once any unsaved work has been saved or given up.
  void after_saving_or_discarding(const std::function<void()>& action);
  /// The file's name, or else the experiment's.
  QString document_name() const;

 signals:
  void status(const QString& message);

 private:
  void save(bool choose_file, const std::function<void()>& then = {});
  void write_session(const QString& path, const std::function<void()>& then);
  void fill_export_menu();
  /// Asks for a file, then has `prepare` make the work that writes it.
  using Writer = std::function<void(const std::filesystem::path&)>;
  void export_file(const QString& filter, const QString& ending, const std::function<Writer()>& prepare);
  QString suggested_file(const QString& ending) const;
  void remember(const QString& path);
  void fill_recent_menu();

  QWidget* window_;
  Document& document_;
  const Selection& selection_;
  RunControl& control_;
  Views views_;
  QMenu* recent_menu_;
  QMenu* export_menu_;
  Job opener_;
  Job saver_;
  Job exporter_;
};

}  // namespace copyscope
