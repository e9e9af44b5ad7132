// The fields of the dialogs that start a user's program. Their texts are remembered in the user's settings,
// but for the command, which can hold secrets and is kept only in memory.
#pragma once

#include <QString>
#include <string>
#include <vector>

class QFormLayout;
class QWidget;

namespace copyscope {

/// Adds the command and its folder. Files can be browsed for only on this machine.
void add_program_entries(QFormLayout& form, bool is_on_this_machine);
void add_entry(QFormLayout& form, const QString& label, const QString& name, const QString& example,
               bool can_browse = false);

std::string entered_text(const QWidget& page, const char* name);
std::vector<std::string> entered_command(const QWidget& page);

}  // namespace copyscope
