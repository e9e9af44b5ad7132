#include "gui/theme/message_box.h"

namespace copyscope {

QMessageBox* open_message(QWidget* parent, const QString& title, const QString& text,
                          QMessageBox::StandardButtons buttons) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, "", buttons, parent);
  box->setTextFormat(Qt::PlainText);
  box->setText(text);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
  return box;
}

}  // namespace copyscope
