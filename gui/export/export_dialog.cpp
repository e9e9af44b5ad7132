#include "gui/export/export_dialog.h"

#include <QApplication>
#include <QClipboard>
#include <QFormLayout>
#include <QListWidget>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QTimer>

#include "engine/app/report/job_report.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string chosen_word(const QComboBox* list) {
  return list->currentData().toString().toStdString();
}

}  // namespace

ExportDialog::ExportDialog(PictureRequest shown, QWidget* parent)
    : QDialog(parent),
      shown_(std::move(shown)),
      form_(new QFormLayout),
      pixels_(new QLineEdit("1600 × 900")),
      scale_(new QLineEdit("1")),
      title_(new QLineEdit),
      preview_(make_paragraph("", "muted")),
      summary_(make_paragraph("", "muted", 12)),
      copy_(make_button("Copy", "copy-picture")),
      save_(make_button("Save…", "save-picture", "primary")) {
  setWindowTitle("Export a picture");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(QSize(1180, 660).boundedTo(parent->size() - QSize(60, 60)));
  fill_form();
  preview_->setObjectName("preview");
  preview_->setAlignment(Qt::AlignCenter);
  preview_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  summary_->setObjectName("picture-summary");
  copy_->setToolTip("To the clipboard");
  save_->setDefault(true);
  QPushButton* close_button = make_button("Close", "close-export");
  QBoxLayout* buttons = make_row(nullptr, 6);
  QPushButton* page = make_button("Save the whole session as a web page…", "save-page");
  connect(page, &QPushButton::clicked, this, [this] {
    accept();
    emit page_requested();
  });
  for (QPushButton* button : {close_button, copy_, save_}) buttons->addWidget(button);
  auto* side = new QWidget;
  side->setFixedWidth(270);
  QBoxLayout* column = make_column(side, 10);
  column->addLayout(form_);
  list_parts();
  column->addWidget(parts_, 1);
  column->addWidget(summary_);
  column->addLayout(buttons);
  column->addWidget(page);
  page->setFont(ui_font(12));
  auto* stage = new QFrame;
  stage->setProperty("role", "stage");
  make_column(stage, 0, {12, 12, 12, 12})->addWidget(preview_);
  QBoxLayout* row = make_row(this, 16, {16, 16, 16, 16});
  row->addWidget(side);
  row->addWidget(stage, 1);

  connect(close_button, &QPushButton::clicked, this, &QDialog::reject);
  connect(save_, &QPushButton::clicked, this, [this] {
    attempt([this](const Picture& picture) {
      const QString view = view_->currentData().toString();
      const FileFiller write = picture_writer(picture, chosen_word(format_), scale());
      accept();
      emit save_requested((view == "overview" ? "" : '-' + view) + format_->currentData().toString(), write);
    });
  });
  connect(copy_, &QPushButton::clicked, this, [this] {
    attempt([this](const Picture& picture) {
      auto content = std::make_unique<QMimeData>();
      content->setImageData(picture_image(picture, scale()));
      if (chosen_word(format_) == ".svg") content->setData("image/svg+xml", picture_svg(picture));
      QApplication::clipboard()->setMimeData(content.release());
      accept();
      emit copied();
    });
  });
  if (!shown_.lanes) return;
  gatherer_.start([sweep = shown_.sweep, index = shown_.lanes](
                      const Task& task) { return copy_scatter(sweep, index->trace, task); },
                  [this](CopyScatter scatter) {
                    shown_.scatter = std::move(scatter);
                    if (chosen_word(view_) == "copies") refresh();
                  },
                  [](const QString& /*message*/) {});
}

QComboBox* ExportDialog::add_choice(const QString& label, const QString& name,
                                    const QList<std::pair<QString, QString>>& entries) {
  auto* list = new Dropdown("export-" + name);
  list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  list->setAccessibleName(label);
  for (const auto& [text, word] : entries) list->addItem(text, word);
  list->setCurrentIndex(std::max(0, list->findData(QSettings().value("export/" + name))));
  form_->addRow(make_label(label, "muted"), list);
  connect(list, &QComboBox::activated, this, [this, list, name] {
    QSettings().setValue("export/" + name, list->currentData());
    refresh();
  });
  return list;
}

void ExportDialog::fill_form() {
  const auto add_entry = [this](const QString& label, const QString& name, QLineEdit* entry) {
    entry->setObjectName("export-" + name);
    entry->setAccessibleName(label);
    form_->addRow(make_label(label, "muted"), entry);
    connect(entry, &QLineEdit::textEdited, this, &ExportDialog::refresh);
  };
  form_->setVerticalSpacing(8);
  view_ = add_choice("Picture", "view",
                     {{"Timeline", "timeline"},
                      {"Timeline and chart", "overview"},
                      {"Chart", "bandwidth"},
                      {"Copies by size", "copies"},
                      {"Comparison", "compare"},
                      {"Whole window", "window"}});
  const auto offer = [this](const char* title, const char* word) {
    view_->insertItem(view_->findData("compare"), title, word);
    if (QSettings().value("export/view") == word) view_->setCurrentIndex(view_->findData(word));
  };
  const Run& run = shown_.sweep.runs.at(shown_.run);
  if (job_of(run) != nullptr) offer("Ranks", "ranks");
  if (run.breakdown && !run.breakdown->buffers.rows.empty()) offer("Buffers", "data");
  if (shown_.other || chosen_word(view_) == "compare")
    view_->setCurrentIndex(view_->findData(shown_.other ? "compare" : "timeline"));
  part_ = add_choice("Part", "part", {{"As in the window", "window"}, {"The whole run", "all"}});
  tracks_ = add_choice(
      "Tracks", "tracks",
      {{"As in the window", ""}, {"By engine", "engines"}, {"By stream", "streams"}, {"Both", "both"}});
  title_->setPlaceholderText(shown_.title.empty() ? "The verdict" : qt_text(shown_.title));
  title_->setMaxLength(200);
  add_entry("Title", "title", title_);
  size_ = add_choice("Size", "size",
                     {{"Slide, 16:9", "slide"},
                      {"Paper, 180 mm wide", "paper"},
                      {"A4 page, landscape", "a4"},
                      {"As tall as it needs", "fit"},
                      {"Custom", "custom"}});
  add_entry("Pixels", "pixels", pixels_);
  look_ = add_choice("Theme", "look", {{"Light", "light"}, {"Dark", "dark"}, {"Greyscale", "greyscale"}});
  format_ = add_choice("Format", "format", {{"PNG", ".png"}, {"SVG", ".svg"}, {"PDF", ".pdf"}});
  add_entry("Scale", "scale", scale_);
}

void ExportDialog::list_parts() {
  constexpr int most_listed = 200;
  parts_ = new QListWidget;
  parts_->setObjectName("export-parts");
  parts_->setAccessibleName("What the picture shows");
  parts_->setToolTip("Take the tick away to leave a part out");
  parts_->setFont(ui_font(12));
  parts_->setFlow(QListView::LeftToRight);
  parts_->setWrapping(true);
  parts_->setGridSize({126, 21});
  parts_->setSelectionMode(QAbstractItemView::NoSelection);
  QStringList names;
  for (const char* part : picture_parts) names.append(qt_text(capitalized(part)));
  for (const LaneIndex* lanes : {shown_.lanes.get(), shown_.other_lanes.get()}) {
    for (std::size_t i = 0; lanes != nullptr && i < lanes->tracks.size() && names.size() < most_listed; ++i) {
      if (const QString label = qt_text(lanes->tracks[i].label); !names.contains(label)) names.append(label);
    }
  }
  for (const QString& name : names)
    (new QListWidgetItem(name, parts_))
        ->setCheckState(shown_.scene.tracks.shows(name.toStdString()) ? Qt::Checked : Qt::Unchecked);
  connect(parts_, &QListWidget::itemChanged, this, &ExportDialog::refresh);
}

PictureRequest ExportDialog::request() const {
  PictureRequest wanted = shown_;
  wanted.view = picture_view_named(chosen_word(view_));
  wanted.look = static_cast<Look>(look_->currentIndex());
  wanted.size =
      parse_picture_size(chosen_word(size_) == "custom" ? pixels_->text().toStdString() : chosen_word(size_));
  if (part_->currentIndex() == 1)
    wanted.scene = {.tracks = shown_.scene.tracks, .slide_notes = shown_.scene.slide_notes};
  wanted.scene.tracks.left_out.clear();
  for (int row = 0; row < parts_->count(); ++row) {
    if (parts_->item(row)->checkState() == Qt::Unchecked)
      wanted.scene.tracks.left_out.insert(copyscope::lower(parts_->item(row)->text().toStdString()));
  }
  if (tracks_->currentIndex() > 0) wanted.scene.tracks.grouping = grouping_named(chosen_word(tracks_));
  if (!title_->text().trimmed().isEmpty()) wanted.title = title_->text().simplified().toStdString();
  if (wanted.view == PictureView::Copies && gatherer_.running()) throw run_failed("Gathering the copies…");
  return wanted;
}

double ExportDialog::scale() const {
  return chosen_word(format_) == ".png" ? parse_picture_scale(scale_->text().toStdString()) : 1;
}

void ExportDialog::attempt(const std::function<void(const Picture&)>& use) {
  bool done = true;
  try {
    use(compose_picture(request()));
  } catch (const Error& error) {
    done = false;
    summary_->clear();
    preview_->setText(error.what());
  }
  for (QPushButton* button : {copy_, save_}) button->setEnabled(done);
}

void ExportDialog::refresh() {
  const bool raster = chosen_word(format_) == ".png";
  const bool has_tracks =
      !QStringList{"bandwidth", "copies", "ranks", "data"}.contains(view_->currentData().toString());
  form_->setRowVisible(pixels_, chosen_word(size_) == "custom");
  form_->setRowVisible(scale_, raster);
  for (QWidget* list : {part_, tracks_}) list->setEnabled(has_tracks);
  attempt([&](const Picture& picture) {
    constexpr double mm_in_point = 25.4 / 72;
    const QSize pixels = pixel_size(picture, scale());
    const QSize mm =
        (QSizeF(picture.size.width, picture.size.height) * picture.size.points * mm_in_point).toSize();
    summary_->setText(raster ? QString("%1 × %2 pixels").arg(pixels.width()).arg(pixels.height())
                             : QString("%1 × %2 mm, as shapes and text").arg(mm.width()).arg(mm.height()));
    const double fit = std::min(ratio(preview_->width(), picture.size.width),
                                ratio(preview_->height(), picture.size.height));
    // Thin lines survive better when they are drawn large and then shrunk.
    const QImage large = picture_image(picture, 2 * fit * devicePixelRatioF() / picture.size.pixels);
    QPixmap small =
        QPixmap::fromImage(large.scaled(large.size() / 2, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    small.setDevicePixelRatio(devicePixelRatioF());
    preview_->setPixmap(small);
  });
}

void ExportDialog::resizeEvent(QResizeEvent* /*event*/) {
  QTimer::singleShot(0, this, &ExportDialog::refresh);
}

}  // namespace copyscope
