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
  list->setCurrentItem(list->topLevelItem(1));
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

  press(Qt::Key_E, Qt::ControlModifier);
  pick("export-part", "Close up");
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
  EXPECT_GE(QByteArray::fromStdString(file_text(scratch / "handout.pdf")).count("/Type /Page\n"), 11);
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
  EXPECT_THAT(words(), HasSubstr("This run had ended at 8.32 ms"));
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
