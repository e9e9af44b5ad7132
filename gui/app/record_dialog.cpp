#include "gui/app/record_dialog.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <csignal>

#include "gui/app/program_entries.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {

RecordDialog::RecordDialog(QWidget* parent, const QString& via)
    : QDialog(parent),
      via_(via),
      form_(make_form()),
      output_(new QPlainTextEdit),
      state_(make_paragraph(via.isEmpty() ? "" : "It runs on the other machine, through " + via, "muted")),
      start_(make_button("Record", "start-recording", "primary")),
      close_(make_button("Close", "stop-recording")) {
  constexpr int most_lines = 2000;
  setWindowTitle("Record a program");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(680, 560);
  output_->setObjectName("program-output");
  output_->setReadOnly(true);
  output_->setMaximumBlockCount(most_lines);
  output_->setFont(ui_font(12));
  output_->setPlaceholderText(
      "The program's output appears here. It gets no input; for that, use copyscope record in a terminal.");
  state_->setObjectName("record-state");
  state_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  start_->setDefault(true);
  QBoxLayout* buttons = make_row(nullptr, 8);
  buttons->addWidget(state_, 1);
  for (QPushButton* button : {close_, start_}) buttons->addWidget(button, 0, Qt::AlignBottom);
  QBoxLayout* column = make_column(this, 10, {18, 16, 18, 14});
  column->addWidget(form_);
  column->addWidget(output_, 1);
  column->addLayout(buttons);
  connect(start_, &QPushButton::clicked, this, &RecordDialog::start);
  connect(close_, &QPushButton::clicked, this, &RecordDialog::reject);
  connect(&watcher_, &QTimer::timeout, this, &RecordDialog::watch);
}

RecordDialog::~RecordDialog() {
  if (watcher_.isActive()) program_->signal(SIGTERM);
}

QWidget* RecordDialog::make_form() {
  auto* page = new QWidget;
  auto* form = new QFormLayout(page);
  form->setContentsMargins({});
  form->setVerticalSpacing(7);
  add_program_entries(*form, via_.isEmpty());
  add_entry(*form, "Name", "name", "the program, and the numbers and files among its arguments");
  add_entry(*form, "Start after", "delay", "at once; or a time such as 5 s");
  add_entry(*form, "Record for", "duration", "until it ends");
  add_entry(*form, "Only the range", "range", "everything; or the name of an NVTX range");
  const std::initializer_list<std::pair<const char*, const char*>> extras{
      {"stacks", "Its source line (compile with -g)"},
      {"hash", "Whether the GPU already has its bytes (slow)"},
      {"arguments", "The buffers that it uses"}};
  for (const auto& [name, text] : extras) {
    const QString key = QString("record/") + name;
    auto* box = new QCheckBox(text);
    box->setObjectName(QString("record-") + name);
    box->setChecked(QSettings().value(key).toBool());
    connect(box, &QCheckBox::toggled, this, [key](bool on) { QSettings().setValue(key, on); });
    form->addRow(make_label(name == extras.begin()->first ? "For every call" : "", "muted"), box);
  }
  return page;
}

RecordRequest RecordDialog::request() const {
  const auto text = [this](const char* name) { return entered_text(*form_, name); };
  const auto is_on = [this](const char* name) {
    return findChild<QCheckBox*>(QString("record-") + name)->isChecked();
  };
  RecordRequest wanted{.name = text("name"),
                       .directory = text("folder"),
                       .range = text("range"),
                       .arguments = is_on("arguments"),
                       .stacks = is_on("stacks"),
                       .hash = is_on("hash"),
                       .via = {via_.toStdString()}};
  wanted.command = entered_command(*form_);
  if (!text("delay").empty()) wanted.delay = parse_recording_time("Start after", text("delay"));
  if (!text("duration").empty()) wanted.duration = parse_recording_time("Record for", text("duration"));
  return wanted;
}

void RecordDialog::show_state(const QString& message, bool bad) {
  const bool busy = watcher_.isActive() || reader_.running();
  state_->setText(message);
  set_look(state_, "role", bad ? "bad" : "muted");
  form_->setEnabled(!busy);
  start_->setEnabled(!busy);
  const char* to_end = interrupted_ ? "Kill" : "Stop";
  close_->setText(watcher_.isActive() ? to_end : "Close");
}

void RecordDialog::start() {
  try {
    RecordRequest wanted = request();
    log_folder_ = std::make_unique<TemporaryFolder>();
    wanted.log = log_folder_->path() / "output";
    spools_ = std::make_shared<SpoolFolder>();
    program_ = start_recording(wanted, spools_->path());
    log_.close();
    log_.setFileName(qt_text(wanted.log));
    log_.open(QIODevice::ReadOnly | QIODevice::Unbuffered);
  } catch (const std::exception& error) {
    show_state(error.what(), true);
    return;
  }
  output_->clear();
  interrupted_ = false;
  watcher_.start(100);
  show_state("Recording…", false);
}

void RecordDialog::watch() {
  constexpr qint64 most_at_once = 64 * kibibyte;
  const bool ended = program_->exit_code().has_value();
  log_.seek(std::max(log_.pos(), log_.size() - most_at_once));
  if (const QByteArray more = log_.read(most_at_once); !more.isEmpty()) {
    output_->moveCursor(QTextCursor::End);
    output_->insertPlainText(QString::fromUtf8(more));
  }
  if (!ended) return;
  watcher_.stop();
  reader_.start([program = program_, spools = spools_](const Task& task) { return program->result(task); },
                [this](const Sweep& sweep) {
                  spools_->discard();
                  const Run& run = sweep.runs.front();
                  if (run.trace) {
                    accept();
                    emit recorded(sweep);
                    return;
                  }
                  QStringList reasons;
                  for (const Diagnostic& each : run.diagnostics) reasons.append(qt_text(each.message));
                  show_state(reasons.join(' '), true);
                },
                [this](const QString& message) {
                  show_state((message.isEmpty() ? "Reading was cancelled." : message) + ' ' +
                                 qt_text(spools_->where_kept()),
                             true);
                });
  show_state("Reading the recording…", false);
}

void RecordDialog::reject() {
  if (reader_.running()) {
    reader_.interrupt();
    return;
  }
  if (!watcher_.isActive()) {
    QDialog::reject();
    return;
  }
  program_->signal(std::exchange(interrupted_, true) ? SIGKILL : SIGINT);
  show_state("Stopping. What has been recorded is kept.", false);
}

}  // namespace copyscope
