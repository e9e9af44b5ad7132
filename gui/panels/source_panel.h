#pragma once

#include <QWidget>

#include "engine/app/use_cases/source_files.h"
#include "gui/state/selection.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace copyscope {

class SourceText;

/// The user's own source, with time lost beside each line. It follows the selection, and choosing a line
/// selects its longest call. It is worked out only while it can be seen.
class SourcePanel : public QWidget {
  Q_OBJECT

 public:
  SourcePanel(const Document& document, Selection& selection);

  /// The user has said where the file on show is. Its folder is searched from now on.
  void use_file(const QString& path);

 signals:
  void file_wanted(const QString& name);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  struct Found {
    std::vector<std::filesystem::path> paths;
    std::string text{};  ///< If there is exactly one.
  };

  void refresh();
  void follow_selection();
  void load();
  void show_found(const Found& found);
  void show_message(const QString& text, const char* role);
  /// Null if the run has no lines.
  const FileCosts* current_file() const;
  std::optional<SourceLine> selected_line() const;

  const Document& document_;
  Selection& selection_;
  QComboBox* files_;
  QLabel* hint_;
  QPushButton* locate_;
  SourceText* text_;
  std::vector<FileCosts> costs_;
  std::map<std::string, std::filesystem::path> chosen_;  ///< Where the user has said that files are.
  bool stale_ = true;
  bool moving_ = false;  ///< The cursor is moved by the panel, and not by the user.
  Job ranker_{"Ranking the call sites"};
  Job finder_{"Looking for the source file"};
};

}  // namespace copyscope
