#pragma once

#include <QWidget>

#include "gui/composer/field_editor.h"
#include "gui/state/draft.h"

class QBoxLayout;
class QPushButton;

namespace copyscope {

/// A section of the composer with a row for each parameter, or for each buffer: its name, its editors, a
/// button that removes it, and its mistakes.
class NamedRows : public QWidget {
 public:
  /// Rows that have an error are shown all the same.
  void set_folded(bool folded);

 protected:
  /// `noun` is "parameter" or "buffer".
  NamedRows(Draft& draft, Spot::Part part, const QString& noun);

  /// Makes the rows agree with the draft. A subclass calls it once it is built.
  void refresh();
  Draft& draft() const { return draft_; }
  /// Names a row's widget, for tests and for merging the steps of undo.
  QString widget_name(std::size_t row, const QString& part) const;

  /// Shows the draft's row in its editors.
  using Updater = std::function<void(const ProblemsAt& problems)>;
  virtual Updater add_editors(std::size_t row, QBoxLayout& line, QBoxLayout& below) = 0;
  virtual std::vector<std::string> names() const = 0;
  virtual void add(Experiment& experiment) const = 0;
  virtual void remove(Experiment& experiment, std::size_t row) const = 0;
  virtual void rename(Experiment& experiment, std::size_t row, const std::string& name) const = 0;

 private:
  struct Line {
    QLineEdit* name = nullptr;
    QLabel* problem = nullptr;
    Updater update;
  };

  Line make_line(std::size_t row);
  void commit_name(std::size_t row);

  Draft& draft_;
  Spot::Part part_;
  QString noun_;
  QWidget* rows_;
  QBoxLayout* list_;
  QPushButton* unfold_;
  bool folded_ = false;
  std::vector<Line> lines_;
};

class ParameterRows final : public NamedRows {
 public:
  explicit ParameterRows(Draft& draft);

 private:
  Updater add_editors(std::size_t row, QBoxLayout& line, QBoxLayout& below) override;
  std::vector<std::string> names() const override;
  void add(Experiment& experiment) const override;
  void remove(Experiment& experiment, std::size_t row) const override;
  void rename(Experiment& experiment, std::size_t row, const std::string& name) const override;
};

class BufferRows final : public NamedRows {
 public:
  explicit BufferRows(Draft& draft);

 private:
  Updater add_editors(std::size_t row, QBoxLayout& line, QBoxLayout& below) override;
  std::vector<std::string> names() const override;
  void add(Experiment& experiment) const override;
  void remove(Experiment& experiment, std::size_t row) const override;
  void rename(Experiment& experiment, std::size_t row, const std::string& name) const override;
};

}  // namespace copyscope
