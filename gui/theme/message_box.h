#pragma once

#include <QMessageBox>

namespace copyscope {

/// Shows plain text without blocking. The box deletes itself once it is answered.
QMessageBox* open_message(QWidget* parent, const QString& title, const QString& text,
                          QMessageBox::StandardButtons buttons = QMessageBox::Ok);

}  // namespace copyscope
