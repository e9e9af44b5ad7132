#include "gui/app/try_dialog.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QProcess>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>
#include <mutex>

#include <fmt/core.h>

#include "gui/app/program_entries.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// What the thread that runs the program has last said.
struct TryStatus {
  std::mutex mutex;
  std::string news;
  std::string activity = "Recording the program…";
  std::size_t done = 0;
  std::size_t most = 0;
};

}  // namespace

TryDialog::TryDialog(QWidget* parent, const std::string& recorded, std::vector<std::string> rules,
                     const QString& via)
    : QDialog(parent),
      request_{.fixes = std::move(rules), .wants_session = true, .via = {via.toStdString()}},
      form_(new QWidget),
      state_(make_paragraph(via.isEmpty() ? "" : "It runs on the other machine, through " + via, "muted")),
      progress_(new QProgressBar),
      imitate_(make_button("Run an imitation", "imitate")),
      close_(make_button("Close", "stop-trying")),
      start_(make_button("Run the program", "start-trying", "primary")) {
  setWindowTitle("Try the fix on the program");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(640, 250);
  auto* form = new QFormLayout(form_);
  form->setContentsMargins({});
  add_program_entries(*form, via.isEmpty());
  state_->setObjectName("try-state");
  state_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  progress_->setTextVisible(false);
  progress_->hide();
  imitate_->setToolTip("If the program is not at hand: runs only the recording's copies and kernel times");
  start_->setDefault(true);

  QBoxLayout* buttons = make_row(nullptr, 8);
  buttons->addWidget(imitate_);
  buttons->addStretch();
  for (QPushButton* button : {close_, start_}) buttons->addWidget(button);
  QBoxLayout* column = make_column(this, 10, {18, 16, 18, 14});
  column->addWidget(make_paragraph(
      qt_text(fmt::format("Give the command of {}. Copyscope will run it {} Mind any files that it writes.",
                          in_quotes(recorded), words_on_runs(request_)))));
  column->addWidget(form_);
  column->addWidget(progress_);
  column->addWidget(state_);
  column->addStretch();
  column->addLayout(buttons);
  connect(start_, &QPushButton::clicked, this, &TryDialog::start);
  connect(close_, &QPushButton::clicked, this, &TryDialog::reject);
  connect(imitate_, &QPushButton::clicked, this, [this] {
    accept();
    emit imitation_wanted();
  });
}

void TryDialog::show_state(const QString& message, bool bad) {
  state_->setText(message);
  set_look(state_, "role", bad ? "bad" : "muted");
  for (QWidget* each : std::initializer_list<QWidget*>{form_, imitate_, start_})
    each->setEnabled(!job_.running());
  progress_->setVisible(job_.running());
  close_->setText(job_.running() ? "Stop" : "Close");
}

void TryDialog::start() {
  request_.program = {entered_command(*form_), entered_text(*form_, "folder")};
  stop_ = {};
  const auto status = std::make_shared<TryStatus>();
  const TryListener listener{
      [status](const std::string& sentence) {
        const std::scoped_lock lock(status->mutex);
        status->news = sentence;
      },
      [status](std::size_t done, std::size_t most, const std::string& setting, const char* activity) {
        const std::scoped_lock lock(status->mutex);
        status->activity =
            fmt::format("Run {} of at most {}: {}, with {}.", done + 1, most, activity, setting);
        status->done = done;
        status->most = most;
      }};
  auto* watcher = new QTimer(this);
  const auto show_status = [this, status] {
    const std::scoped_lock lock(status->mutex);
    progress_->setRange(0, static_cast<int>(status->most));
    progress_->setValue(static_cast<int>(status->done));
    show_state(stop_.stop_requested() ? "Stopping…" : qt_text(status->activity), false);
  };
  const auto fail = [this, watcher](const QString& message) {
    delete watcher;
    show_state(message.isEmpty() ? "Stopped." : message, !message.isEmpty());
  };
  job_.start([request = request_, listener, stop = stop_.get_token()](
                 const Task& /*task*/) { return try_program(request, listener, stop); },
             [this, fail, status](const TriedProgram& result) {
               if (result.session.sweeps.size() == 1)
                 return fail(qt_text(program_trials_sentence(result.trials) + ' ' + status->news));
               accept();
               emit tried(result.session);
             },
             fail);
  connect(watcher, &QTimer::timeout, this, show_status);
  watcher->start(100);
  show_status();
}

void TryDialog::reject() {
  if (!job_.running()) return QDialog::reject();
  stop_.request_stop();
}

}  // namespace copyscope
