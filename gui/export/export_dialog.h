#pragma once

#include <QDialog>

#include "gui/export/picture_files.h"
#include "gui/state/job.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QListWidget;

namespace copyscope {

/// The choices for a picture, beside a preview of it. They are remembered.
class ExportDialog : public QDialog {
  Q_OBJECT

 public:
  /// `shown` is what the window shows.
  ExportDialog(PictureRequest shown, QWidget* parent);

 signals:
  /// `name_ending` is such as "-timeline.png".
  void save_requested(const QString& name_ending, const copyscope::FileFiller& write);
  void copied();
  void page_requested();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  QComboBox* add_choice(const QString& label, const QString& name,
                        const QList<std::pair<QString, QString>>& entries);
  void fill_form();
  void list_parts();
  PictureRequest request() const;
  double scale() const;
  void refresh();
  /// Shows an Error in place of the preview.
  void attempt(const std::function<void(const Picture&)>& use);

  PictureRequest shown_;
  QFormLayout* form_;
  QComboBox* view_ = nullptr;
  QComboBox* part_ = nullptr;
  QComboBox* tracks_ = nullptr;
  QComboBox* size_ = nullptr;
  QComboBox* look_ = nullptr;
  QComboBox* format_ = nullptr;
  QListWidget* parts_ = nullptr;
  QLineEdit* pixels_;
  QLineEdit* scale_;
  QLineEdit* title_;
  QLabel* preview_;
  QLabel* summary_;
  QPushButton* copy_;
  QPushButton* save_;
  Job gatherer_;
};

}  // namespace copyscope
