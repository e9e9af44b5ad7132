#include <QPlainTextEdit>
#include <QXmlStreamReader>

#include "engine/app/session/session_file.h"
#include "gui/export/picture_files.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

class Teach : public Timeline {
 protected:
  const Markup& markup() { return window.selection().run()->markup; }

  void add_notes() {
    show_run("overlap", 12);
    QTest::mouseClick(plot(), Qt::LeftButton, {}, middle_of(some(LaneKind::Kernel)));
    press(Qt::Key_N);
    answer_with("<b>busy</b> & alone");
    press(Qt::Key_M);
    answer_with("one kernel");
    drag(plot(), middle_of(some(LaneKind::Upload)), middle_of(some(LaneKind::Download)), Qt::ControlModifier);
    answer_with("");
    press(Qt::Key_F);
    press(Qt::Key_V);
    answer_with("Close up");
  }

  /// All that an SVG says, which must be well formed.
  static QString svg_text(const QByteArray& svg) {
    QString text;
    QXmlStreamReader reader(svg);
    while (!reader.atEnd()) {
      if (reader.readNext() == QXmlStreamReader::Characters) text += reader.text().toString() + '\n';
      EXPECT_NE(reader.name(), QString("image"));
    }
    EXPECT_FALSE(reader.hasError()) << reader.errorString().toStdString();
    return text;
  }
};

TEST_F(Teach, NotesAndViewsCanBeUndoneAndAreSavedWithTheView) {
  add_notes();
  ASSERT_EQ(markup().notes.size(), 3);
  EXPECT_EQ(markup().notes[0].track, "By engine/Kernels");
  EXPECT_EQ(markup().notes[1].time(), some(LaneKind::Kernel).time);
  EXPECT_EQ(markup().notes[2].end_track, "By engine/Download");
  const Markup made = markup();
  const Viewport close = view();

  choose("tab-notes");
  auto* list = find<QTreeWidget>("notes");
  list->setCurrentItem(list->topLevelItem(0));
  press(Qt::Key_Delete);
  EXPECT_EQ(markup().notes.size(), 2);
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(markup(), made);

  press(Qt::Key_S, Qt::ControlModifier);
  name_file(scratch / "notes");
  wait_for_file(scratch / "notes.copyscope");
  choose("new");
  press(Qt::Key_O, Qt::ControlModifier);
  name_file(scratch / "notes.copyscope");
  wait_for([&] { return window.selection().lanes() != nullptr; });
  EXPECT_EQ(markup(), made);
  EXPECT_NEAR(view().start, close.start, 1);
  plot()->setFocus();
  press(Qt::Key_Home);
  press(Qt::Key_PageDown);
  EXPECT_NEAR(view().end, close.end, 1);
}

TEST_F(Teach, ANoteOnTheLowerRunIsItsOwnAndAViewKeepsBoth) {
  show_run("overlap", 12);
  const RunIndex lower{0, 14};
  window.selection().compare_with(lower);
  wait_for([&] { return !window.selection().loading(); });
  const EventId last = window.selection().lanes(1)->trace.size() - 1;
  window.selection().go_to(last, 1);
  choose("add-note");
  answer_with("in B");
  EXPECT_EQ(window.document().session().run(lower).markup.notes.at(0).text, "in B");
  EXPECT_EQ(window.selection().index(), (RunIndex{0, 12}));
  EXPECT_EQ(scene().panes.at(1).notes.size(), 1);

  choose("name-view");
  answer_with("Both");
  const Session saved = load_session_bytes(session_bytes(window.document().session()), "");
  EXPECT_EQ(saved.run({0, 12}).markup.views.at(0).compared, saved.run(lower).name);
  window.selection().compare_with(std::nullopt);
  choose("next-view");
  EXPECT_EQ(window.selection().other_index(), lower);
}

TEST_F(Teach, ALectureOfThreeSlidesKeepsItsOrderRunsAndNotes) {
  const auto add_slide = [&](const char* title) {
    wait_for([&] { return !window.selection().loading(); });
    choose("name-view");
    answer_with(title);
  };
  show_run("overlap", 12);
  add_slide("Problem");
  choose("add-note");
  answer_with("The answer");
  window.selection().compare_with(RunIndex{0, 14});
  add_slide("Both");
  show_alone(14);
  choose("leave-out-legend");
  add_slide("Fix");
  choose("tab-slides");
  window.selection().show_slide({{0, 14}, 0});
  click("slide-up");
  click("slide-caption");
  answer_with("Four streams");

  press(Qt::Key_S, Qt::ControlModifier);
  name_file(scratch / "lecture");
  wait_for_file(scratch / "lecture.copyscope");
  window.document().reset(open_file({scratch / "lecture.copyscope"}), "");
  press(Qt::Key_F11);
  // Each has its title, its number of runs, its number of notes, and whether it has a legend.
  for (const auto& slide : {std::tuple<std::string, std::size_t, std::size_t, bool>{"Problem", 1, 0, true},
                            {"Fix", 1, 0, false},
                            {"Both", 2, 1, true}}) {
    wait_for([&] { return !window.selection().loading(); });
    EXPECT_EQ(std::tuple(text_of("verdict"), scene().panes.size(), scene().panes.at(0).notes.size(),
                         plot()->frame().legend().height() > 0),
              slide);
    press(Qt::Key_PageDown);
  }
  press(Qt::Key_F11);

  choose("export-slides");
  name_file(scratch / "talk");
  wait_for_file(scratch / "talk.pdf");
  EXPECT_EQ(QByteArray::fromStdString(file_text(scratch / "talk.pdf")).count("/Type /Page\n"), 3);
  choose("export-slide-pictures");
  name_file(scratch / "talk");
  wait_for_file(scratch / "talk");
  EXPECT_EQ(QImage(QString::fromStdString(scratch / "talk/slide-03.png")).size(), QSize(1920, 1080));
  const Session& session = window.document().session();
  EXPECT_THAT(
      svg_text(picture_svg(compose_picture(slide_request(session, slides_of(session)[1])))).toStdString(),
      AllOf(HasSubstr("Four streams"), Not(HasSubstr("host waits"))));
}

TEST_F(Teach, ASlideKeepsAPredictionAndItsOwnNotes) {
  show_run("overlap", 12);
  wait_for([&] { return showing<QAbstractButton>("preview-no-overlap") != nullptr; });
  click("preview-no-overlap");
  wait_for([&] { return window.selection().lanes(1) != nullptr; });
  choose("name-view");
  answer_with("Predicted");
  show_alone(0);
  choose("next-view");
  wait_for([&] { return !window.selection().loading(); });
  EXPECT_EQ(text_of("source-badge"), "Measured and simulated");
  choose("add-note");
  answer_with("Only here");
  EXPECT_EQ(scene().panes.at(0).notes.size(), 1);
  click("leave-slide");
  EXPECT_THAT(scene().panes.at(0).notes, IsEmpty());
}

TEST_F(Teach, LabelsCoverNothingAndCanBeDragged) {
  add_notes();
  choose("show-all");
  drag(plot(), middle_of(some(LaneKind::Download)), middle_of(some(LaneKind::Upload)), Qt::ControlModifier);
  answer_with("an arrow");
  const std::vector<NoteLabel> labels = note_labels(plot()->frame());
  ASSERT_EQ(labels.size(), 3);
  for (const NoteLabel& label : labels) {
    const Frame frame = plot()->frame();
    for (const PlacedTrack& track : frame.layout().tracks)
      EXPECT_FALSE(label.box.intersects(frame.track_area(track)));
    for (const NoteLabel& other : labels) EXPECT_EQ(label.box.intersects(other.box), &label == &other);
  }
  const QPoint grip = labels[0].box.center().toPoint();
  drag(plot(), grip, grip - QPoint(100, 0));
  EXPECT_NEAR(note_labels(plot()->frame()).at(0).box.center().x(), grip.x() - 100, 2);
  EXPECT_EQ(load_session_bytes(session_bytes(window.document().session()), "").run({0, 12}).markup, markup());
}

TEST_F(Teach, APictureHasNoOutlineAndLeavesOutWhatIsUnticked) {
  show_run("overlap", 12);
  PictureRequest request{.view = PictureView::Timeline,
                         .sweep = window.selection().sweep_as_shown(),
                         .run = 12,
                         .lanes = window.selection().lanes()};
  const QByteArray whole = picture_svg(compose_picture(request));
  request.scene.selected = Pick{some(LaneKind::Kernel)};
  EXPECT_EQ(picture_svg(compose_picture(request)), whole);
  request.scene.tracks.left_out = {"title",  "figures", "ruler",       "legend",
                                   "causes", "footer",  "host thread", "overlap"};
  const std::string words = svg_text(picture_svg(compose_picture(request))).toStdString();
  EXPECT_THAT(words, AllOf(HasSubstr("Upload"), HasSubstr("Measured")));
  for (const char* gone : {"end to end", " ms", "host waits", "time went", "H200", "Host thread", "idle"}) {
    EXPECT_THAT(svg_text(whole).toStdString(), HasSubstr(gone));
    EXPECT_THAT(words, Not(HasSubstr(gone)));
  }
}

TEST_F(Teach, AnExerciseIsSetSolvedSavedAndHandedOut) {
  show_run("pinned", 0);
  choose("set-exercise");
  type("exercise-target", "10 ms");
  QTest::keyClicks(find<QPlainTextEdit>("exercise-answer"), "Pin it.");
  click("make-exercise");
  EXPECT_FALSE(Job::under_way().empty()) << "the run is checked off the window's thread";
  settle();
  const QWidgetList windows = QApplication::topLevelWidgets();
  const auto made = std::ranges::find(windows, "exercise", &QWidget::objectName);
  ASSERT_NE(made, windows.end());
  const std::unique_ptr<MainWindow> other(dynamic_cast<MainWindow*>(*made));
  wait_for([&] { return !other->control().running(); });
  save_session(other->document().snapshot().session, scratch / "task.copyscope");

  window.document().reset(open_file({scratch / "task.copyscope"}), "");
  focus_window();
  wait_for([&] { return !window.selection().loading() && Job::under_way().empty(); });
  EXPECT_THAT(text_of("verdict"), HasSubstr("Not yet"));
  for (const char* hidden : {"finding-title", "explanation", "exercise-solution"})
    EXPECT_EQ(showing<QLabel>(hidden), nullptr);
  click("reveal-findings");
  click("reveal-answer");
  EXPECT_NE(showing<QLabel>("finding-title"), nullptr);
  EXPECT_EQ(text_of("exercise-solution"), "Pin it.");
  pick("buffer-0-memory", "pinned");
  run_to_the_end();
  EXPECT_THAT(text_of("verdict"), HasSubstr("Target met"));
  choose("export-page");
  name_file(scratch / "task");
  wait_for_file(scratch / "task.html");
  EXPECT_THAT(file_text(scratch / "task.html"), HasSubstr("<summary>Show the answer</summary>\n<p>Pin it."));
}

TEST_F(Teach, AnArrowCanBeDrawnByKeys) {
  for (const Qt::Key key : {Qt::Key_Period, Qt::Key_R, Qt::Key_Down, Qt::Key_Period, Qt::Key_R}) press(key);
  answer_with("then");
  EXPECT_EQ(markup().notes.at(0).track, "By engine/Upload");
  EXPECT_EQ(markup().notes.at(0).end_track, "By engine/Kernels");
}

TEST_F(Teach, TheDialogPreviewsCopiesAndSaves) {
  add_notes();
  press(Qt::Key_E, Qt::ControlModifier);
  wait_for([&] { return !find<QLabel>("preview")->pixmap().isNull(); });
  EXPECT_EQ(text_of("picture-summary"), "1920 × 1080 pixels");
  pick("export-view", "Comparison");
  EXPECT_THAT(text_of("preview"), HasSubstr("no second run"));
  EXPECT_FALSE(find<QPushButton>("save-picture")->isEnabled());
  pick("export-view", "Timeline");
  pick("export-size", "Custom");
  type("export-pixels", "1000x800");
  type("export-scale", "1.5");
  pick("export-look", "Greyscale");
  click("copy-picture");
  EXPECT_EQ(QApplication::clipboard()->image().size(), QSize(1500, 1200));
  EXPECT_TRUE(QApplication::clipboard()->image().allGray());

  choose("next-view");
  press(Qt::Key_E, Qt::ControlModifier);
  pick("export-format", "SVG");
  click("save-picture");
  name_file(scratch / "close");
  wait_for_file(scratch / "close.svg");
  const std::string text =
      svg_text(QByteArray::fromStdString(file_text(scratch / "close.svg"))).toStdString();
  for (const char* part : {"Close up", "<b>busy</b> & alone", "Measured on NVIDIA H200", "download", " ms"})
    EXPECT_THAT(text, HasSubstr(part));

  choose("export-handout");
  name_file(scratch / "handout");
  wait_for_file(scratch / "handout.pdf");
  EXPECT_GE(QByteArray::fromStdString(file_text(scratch / "handout.pdf")).count("/Type /Page\n"), 2);
}

TEST_F(Teach, ClosingTheWindowWaitsForAnExportThatIsBeingDrawn) {
  choose("export-handout");
  name_file(scratch / "late");
  EXPECT_FALSE(window.close());
  wait_for([&] { return !window.isVisible() && std::filesystem::exists(scratch / "late.pdf"); });
}

TEST_F(Teach, EveryPictureIsTrueVectorAndSaysWhereItCameFrom) {
  const Session session = open_lesson("overlap").session;
  PictureRequest request{.size = parse_picture_size("slide"),
                         .sweep = session.sweeps[0],
                         .lanes = index_lanes(unpack_trace(*session.run({}).trace)),
                         .other = session.sweeps[0].with_only(window.selection().index()->run),
                         .other_lanes = window.selection().lanes()};
  for (const PictureView view : {PictureView::Overview, PictureView::Timeline, PictureView::Bandwidth,
                                 PictureView::Copies, PictureView::Compare, PictureView::Window}) {
    request.view = view;
    const QByteArray svg = picture_svg(compose_picture(request));
    EXPECT_THAT(svg_text(svg).toStdString(), AllOf(HasSubstr("Measured on NVIDIA H200"), HasSubstr("GB/s")));
    EXPECT_LT(svg.size(), 1'000'000);
  }
  request.view = PictureView::Compare;
  const auto words = [&] { return svg_text(picture_svg(compose_picture(request))).toStdString(); };
  EXPECT_THAT(words(), testing::Not(HasSubstr("had ended")));
  request.scene.range = {2e7, 3e7};
  EXPECT_THAT(words(), HasSubstr("This run had ended at 8.21 ms"));
}

TEST_F(Teach, PresentingEnlargesAndPlays) {
  press(Qt::Key_F11);
  EXPECT_EQ(showing<QTabWidget>("tabs"), nullptr);
  EXPECT_GT(plot()->scale(), 1.2);
  EXPECT_GT(find<QLabel>("verdict")->font().pixelSize(), 22);
  press(Qt::Key_Space);
  wait_for([&] { return scene().cursor.value_or(0) > 0.01 * view().span(); });
  press(Qt::Key_Escape);
  EXPECT_FALSE(scene().cursor);
  press(Qt::Key_Escape);
  EXPECT_NE(showing<QTabWidget>("tabs"), nullptr);
}

}  // namespace
}  // namespace copyscope
