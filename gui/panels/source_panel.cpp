#include "gui/panels/source_panel.h"

#include <QBoxLayout>
#include <QDateTime>
#include <QDir>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSettings>

#include "gui/panels/source_text.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr const char* source_folders_key = "source-folders";

}  // namespace

SourcePanel::SourcePanel(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      files_(new Dropdown("source-files")),
      hint_(new ElidedLabel("muted", 12)),
      locate_(make_button("Find it…", "locate-source", "small")),
      text_(new SourceText) {
  files_->setAccessibleName("The files, by time lost");
  files_->setProperty("role", "small");

  files_->setMaximumWidth(280);
  hint_->setObjectName("source-hint");
  QBoxLayout* top = make_row(nullptr, 10);
  top->addWidget(files_);
  top->addWidget(hint_, 1);
  top->addWidget(locate_);
  QBoxLayout* column = make_column(this, 5, {20, 6, 20, 8});
  column->addLayout(top);
  column->addWidget(text_, 1);
  column->addStretch();
  setFocusProxy(text_);

  const auto mark_stale = [this] {
    stale_ = true;
    refresh();
  };
  connect(&document, &Document::was_reset, this, [this] { chosen_.clear(); });
  connect(&selection, &Selection::lanes_changed, this, [mark_stale](std::size_t side) {
    if (side == 0) mark_stale();
  });
  connect(&selection, &Selection::limit_changed, this, mark_stale);
  connect(&selection, &Selection::pick_changed, this, &SourcePanel::follow_selection);
  connect(files_, &QComboBox::activated, this, [this] { load(); });
  connect(locate_, &QPushButton::clicked, this, [this] { emit file_wanted(qt_text(current_file()->file)); });
  connect(text_, &QPlainTextEdit::cursorPositionChanged, this, [this] {
    if (moving_ || current_file() == nullptr) return;
    const auto line = current_file()->lines.find(text_->current_line());
    if (line != current_file()->lines.end()) selection_.go_to(line->second.longest);
  });
}

const FileCosts* SourcePanel::current_file() const {
  return files_->currentIndex() < 0 ? nullptr : &costs_.at(files_->currentIndex());
}

void SourcePanel::showEvent(QShowEvent* /*event*/) {
  refresh();
  follow_selection();
}

void SourcePanel::show_message(const QString& text, const char* role) {
  hint_->setText(text);
  set_look(hint_, "role", role);
  for (QWidget* part : std::initializer_list<QWidget*>{files_, locate_}) part->setVisible(!costs_.empty());
}

void SourcePanel::refresh() {
  if (!stale_) return;
  // The lines on show name events of another run, so they go even while the panel is hidden.
  for (Job* job : {&ranker_, &finder_}) job->cancel();
  files_->clear();
  costs_.clear();
  text_->hide();
  show_message("", "muted");
  if (!isVisible() || !selection_.lanes()) return;
  stale_ = false;
  ranker_.start([structure = selection_.structure()](
                    const Task& task) { return costs_by_line(rank_call_sites(*structure, task)); },
                [this](std::vector<FileCosts> costs) {
                  costs_ = std::move(costs);
                  for (const FileCosts& file : costs_)
                    files_->addItem(qt_text(file.file) + " · " + duration_text(file.lost));
                  if (costs_.empty())
                    return show_message(
                        "This trace has no source lines. Record a program that was compiled with -g, or give "
                        "PyTorch's profiler with_stack=True.",
                        "muted");
                  load();
                  follow_selection();
                },
                [this](const QString& message) {
                  stale_ = true;
                  show_message(failure_text(message), "bad");
                });
}

std::optional<SourceLine> SourcePanel::selected_line() const {
  const std::optional<Pick>& pick = selection_.pick();
  if (!pick || pick->side != 0 || pick->item.event == none) return std::nullopt;
  const Trace& trace = selection_.lanes()->trace;
  const EventId call = trace.columns().call[pick->item.event];
  return source_line_of(trace.text(trace.columns().step[call == none ? pick->item.event : call]));
}

void SourcePanel::follow_selection() {
  const std::optional<SourceLine> line = isVisible() ? selected_line() : std::nullopt;
  const auto file = line ? std::ranges::find(costs_, line->file, &FileCosts::file) : costs_.end();
  if (file == costs_.end()) return;
  if (&*file != current_file()) {
    files_->setCurrentIndex(static_cast<int>(file - costs_.begin()));
    return load();
  }
  const QScopedValueRollback by_the_panel(moving_, true);
  text_->go_to_line(line->line);
}

void SourcePanel::use_file(const QString& path) {
  constexpr int most_folders = 10;
  if (current_file() == nullptr) return;
  QStringList folders = QSettings().value(source_folders_key).toStringList();
  folders.prepend(QFileInfo(path).absolutePath());
  folders.removeDuplicates();
  QSettings().setValue(source_folders_key, folders.mid(0, most_folders));
  chosen_[current_file()->file] = path.toStdString();
  load();
}

void SourcePanel::load() {
  const std::string name = current_file()->file;
  // A project's own folder comes before those of the projects that were looked at earlier.
  QStringList folders{
      QFileInfo(document_.path().isEmpty() ? document_.origin() : document_.path()).absolutePath(),
      QDir::currentPath()};
  folders += QSettings().value(source_folders_key).toStringList();
  folders.removeDuplicates();
  folders.removeAll("");
  std::vector<std::filesystem::path> places;
  for (const QString& folder : folders) places.emplace_back(folder.toStdString());
  text_->hide();
  finder_.start(
      [name, places, chosen = chosen_.contains(name) ? chosen_[name] : ""](const Task& task) {
        Found found{chosen.empty() ? find_source_file(name, places, task) : std::vector{chosen}};
        if (found.paths.size() == 1) found.text = read_source_file(found.paths.front());
        return found;
      },
      [this](const Found& found) { show_found(found); },
      [this](const QString& message) { show_message(failure_text(message), "bad"); });
}

void SourcePanel::show_found(const Found& found) {
  const FileCosts& file = *current_file();
  if (found.paths.size() != 1)
    return show_message(
        (found.paths.empty() ? "There is no file of this name" : "There are several files of this name") +
            QString(" near the session. Say where it is."),
        "caution");
  const QScopedValueRollback by_the_panel(moving_, true);
  text_->show_file(qt_text(found.text), file.lines);
  text_->show();
  const std::optional<SourceLine> selected = selected_line();
  text_->go_to_line(selected && selected->file == file.file
                        ? selected->line
                        : std::ranges::max_element(file.lines, {}, [](const auto& each) {
                            return each.second.lost;
                          })->first);
  const QFileInfo on_disk(qt_text(found.paths.front().string()));
  const QDateTime recorded = QDateTime::fromString(qt_text(selection_.sweep()->started), Qt::ISODate);
  if (file.lines.rbegin()->first > text_->blockCount()) {
    show_message("This file is shorter than the one that ran, so it is another one: " + on_disk.filePath(),
                 "bad");
  } else if (recorded.isValid() && on_disk.lastModified() > recorded.addSecs(1)) {
    show_message("It is newer than the run, so its lines may have moved: " + on_disk.filePath(), "caution");
  } else {
    show_message(on_disk.filePath(), "muted");
  }
}

}  // namespace copyscope
