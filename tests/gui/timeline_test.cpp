#include "engine/app/session/session_file.h"
#include "gui/charts/scatter_chart.h"
#include "gui/timeline/budget_bar.h"
#include "gui/timeline/scene_painter.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

constexpr std::size_t sixteen_chunks_on_one_stream = 12;

TEST_F(Timeline, ZoomsAtThePointerPansAndGoesBack) {
  const Viewport whole = view();
  const QPointF pointer = plot()->frame().area().topLeft() + QPoint(300, 50);
  QWheelEvent wheel(pointer, plot()->mapToGlobal(pointer), {}, {0, 600}, Qt::NoButton, Qt::ControlModifier,
                    Qt::NoScrollPhase, false);
  QApplication::sendEvent(plot(), &wheel);
  const Viewport zoomed = view();
  EXPECT_LT(zoomed.span(), whole.span() / 3);
  EXPECT_NEAR(zoomed.time_at(300), whole.time_at(300), 1);

  drag(plot(), {500, 100}, {400, 100}, Qt::ShiftModifier);
  EXPECT_NEAR(view().start, zoomed.time_at(100), 1);
  EXPECT_FALSE(window.selection().pick());
  press(Qt::Key_W);
  const Viewport close = view();
  EXPECT_LT(close.span(), zoomed.span());
  press(Qt::Key_Home);
  EXPECT_DOUBLE_EQ(view().span(), whole.span());
  press(Qt::Key_Backspace);
  EXPECT_DOUBLE_EQ(view().start, close.start);

  press(Qt::Key_Home);
  drag(find<QWidget>("overview"), {Frame::tracks_left + 100, 10}, {Frame::tracks_left + 200, 10});
  EXPECT_NEAR(view().start, whole.time_at(100), 1);
  EXPECT_NEAR(view().end, whole.time_at(200), 1);
}

TEST_F(Timeline, AnEventSaysWhatItWaitedForAndLeadsToItsCall) {
  show_run("overlap", sixteen_chunks_on_one_stream);
  const TimelineItem upload = some(LaneKind::Upload);
  QTest::mouseMove(window.windowHandle(), plot()->mapTo(&window, middle_of(upload)));
  EXPECT_EQ(scene().hovered, Pick{upload});
  EXPECT_THAT(QToolTip::text().toStdString(),
              AllOf(HasSubstr("pinned → device"), HasSubstr("download of chunk 7")));
  QTest::mouseClick(plot(), Qt::LeftButton, {}, middle_of(upload));
  EXPECT_EQ(text_of("selection-title"), "Upload · chunk 8");
  EXPECT_EQ(scene().links.size(), 2);
  press(Qt::Key_F);
  EXPECT_NEAR(view().span(), 2.0 * static_cast<double>(upload.time.length()), 1);

  click("fact-link");
  EXPECT_EQ(text_of("selection-title"), "cudaMemcpyAsync · chunk 8");
  EXPECT_LT(view().start, picked().time.start);
  press(Qt::Key_BracketRight);
  EXPECT_EQ(picked(), upload);
  press(Qt::Key_B);
  EXPECT_EQ(text_of("selection-title"), "Download · chunk 7");
  press(Qt::Key_BracketLeft);
  EXPECT_EQ(text_of("selection-title"), "cudaMemcpyAsync · chunk 7");
  press(Qt::Key_Escape);
  EXPECT_EQ(showing<QLabel>("selection-title"), nullptr);
}

TEST_F(Timeline, WorksByKeysAlone) {
  show_run("overlap", sixteen_chunks_on_one_stream);
  for (const Qt::Key key : {Qt::Key_Period, Qt::Key_Period, Qt::Key_Period, Qt::Key_Comma}) press(key);
  EXPECT_EQ(text_of("selection-title"), "Upload · chunk 1");
  press(Qt::Key_Down);
  EXPECT_EQ(text_of("selection-title"), "Kernel · chunk 1");
  const Nanoseconds start = picked().time.start;
  press(Qt::Key_Greater);
  EXPECT_EQ(window.selection().range(), (Interval{start, picked().time.end}));
  press(Qt::Key_P);
  EXPECT_EQ(plot()->frame().layout().tracks.front().track->label, "Kernels");
  press(Qt::Key_X);
  EXPECT_TRUE(plot()->frame().layout().tracks.front().folded);
  press(Qt::Key_Question);
  EXPECT_THAT(text_of("keys"), HasSubstr("Back to the Last View"));
}

TEST_F(Timeline, EveryKeyIsInAMenuAndNoneIsUsedTwice) {
  std::set<QKeySequence> keys;
  for (const QAction* action : window.findChildren<QAction*>()) {
    if (action->shortcutContext() == Qt::WidgetShortcut) continue;
    for (const QKeySequence& key : action->shortcuts()) {
      EXPECT_TRUE(keys.insert(key).second) << key.toString().toStdString();
      EXPECT_TRUE(std::ranges::any_of(action->associatedObjects(), [](QObject* each) {
        return qobject_cast<QMenu*>(each);
      })) << action->text().toStdString();
    }
  }
  for (const char* key : {"W", "A", "S", "D", "F", "Home", "Backspace", ",", ".", "[", "]", "M", "/", "?"})
    EXPECT_TRUE(keys.contains(QKeySequence(key))) << key;
}

TEST_F(Timeline, ADragSnapsToEdgesAndGivesTheRangesTotals) {
  show_run("overlap", sixteen_chunks_on_one_stream);
  const TimelineItem kernel = some(LaneKind::Kernel);
  const QRect box = box_of(kernel).toRect();
  drag(plot(), {box.left() + 3, box.center().y()}, {box.right() + 4, box.center().y()});
  EXPECT_EQ(window.selection().range(), kernel.time);
  wait_for([&] { return window.selection().range_totals().has_value(); });
  EXPECT_EQ(window.selection().range_totals()->devices.at(0).kernels, 1);
  EXPECT_THAT(find<BudgetBar>()->budget()->shares,
              ElementsAre(TimeShare{Cause::Kernels, "", kernel.time.length()}));
  EXPECT_THAT(text_of("selection-title"), HasSubstr("A range of"));
}

TEST_F(Timeline, TheBarOfCausesLeadsToAGapThatIsExplained) {
  show_run("hidden-sync", 2);
  auto* bar = find<BudgetBar>();
  const std::vector<TimeShare>& shares = bar->budget()->shares;
  const auto blocked = std::ranges::find(shares, "cudaFree", &TimeShare::call);
  QTest::mouseClick(bar, Qt::LeftButton, {}, bar->boxes().at(blocked - shares.begin()).center().toPoint());
  wait_for([&] { return window.selection().pick().has_value(); });
  EXPECT_EQ(text_of("selection-title"), "Idle gap");
  EXPECT_THAT(text_of("selection-meaning"), HasSubstr("held in cudaFree"));
}

TEST_F(Timeline, TracksFoldAndPinByTheMouse) {
  const auto label_of = [&](const char* key) {
    const Frame frame = plot()->frame();
    return pin_area(frame, *frame.find_track(key, 0)).center().toPoint();
  };
  QTest::mouseClick(plot(), Qt::LeftButton, {}, label_of("By engine/Upload") - QPoint(60, 0));
  QTest::mouseClick(plot(), Qt::LeftButton, {}, label_of("By stream/Stream 2"));
  EXPECT_EQ(scene().tracks, (TrackChoices{Grouping::Both, {"By engine/Upload"}, {"By stream/Stream 2"}}));
  const int heading = plot()->frame().layout().headings.back().top;
  QTest::mouseClick(plot(), Qt::LeftButton, {}, {40, Frame::ruler_height + heading + 8});
  EXPECT_EQ(plot()->frame().layout().tracks.back().track->label, "Overlap, idle");
}

TEST_F(Timeline, SearchTableAndScatterShareOneSelection) {
  show_run("overlap", sixteen_chunks_on_one_stream);
  press(Qt::Key_Slash);
  QTest::keyClicks(QApplication::focusWidget(), "Download >1 MiB");
  press(Qt::Key_Return);
  wait_for([&] { return text_of("search-status") == "1 of 16"; });
  EXPECT_EQ(text_of("selection-title"), "Download · chunk 0");

  press(Qt::Key_3, Qt::ControlModifier);
  auto* table = find<QTableView>("events");
  EXPECT_EQ(text_of("event-count"), "16 of 97 events");
  QTest::mouseClick(table->horizontalHeader()->viewport(), Qt::LeftButton, {}, {40, 8});
  wait_for([&] { return table->model()->index(0, 9).data().toString().startsWith("chunk 15"); });
  QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, {40, 30});
  EXPECT_EQ(text_of("selection-title"), "Download · chunk 14");
  press(Qt::Key_F3);
  EXPECT_EQ(table->currentIndex().row(), 0);

  click("copy-events");
  wait_for([&] { return text_of("event-count") == "Copied 16 rows."; });
  const QStringList cells = QApplication::clipboard()->text().section("\r\n", 1, 1).split('\t');
  EXPECT_EQ(cells.at(0).toLongLong(), picked().time.start);
  EXPECT_EQ(cells.at(4), "16777216");
  table->selectAll();
  EXPECT_FALSE(table->horizontalHeader()->selectionModel()->hasSelection())
      << "painting a heading would then look at every row";

  press(Qt::Key_2, Qt::ControlModifier);
  auto* scatter = find<ScatterChart>();
  wait_for([&] { return !scatter->scatter().points.empty(); });
  QTest::mouseClick(scatter, Qt::LeftButton, {},
                    scatter->position_of(scatter->scatter().points.front()).toPoint());
  EXPECT_EQ(picked().event, scatter->scatter().points.front().example);
}

TEST_F(Timeline, RunsOfOneSessionOrTwoAreStackedAndJudged) {
  show_run("overlap", sixteen_chunks_on_one_stream);
  click("compare-fastest");
  wait_for([&] { return scene().panes.size() == 2; });
  click("show-differences");
  EXPECT_THAT(text_of("compare-verdict"), HasSubstr("B is faster: 2."));
  const Frame frame = plot()->frame();
  QTest::mouseClick(
      plot(), Qt::LeftButton, {},
      frame.track_area(*frame.find_track("By engine/Kernels", 1)).topLeft().toPoint() + QPoint(100, 3));
  EXPECT_EQ(window.selection().pick().value().side, 1);

  save_session(open_lesson("overlap").session, scratch / "other.copyscope");
  click("compare-file");
  name_file(scratch / "other.copyscope");
  wait_for([&] { return text_of("compare-verdict").starts_with("About equal"); });
  EXPECT_THAT(find<QComboBox>("compare-with")->currentText().toStdString(), HasSubstr("other.copyscope"));
  QTest::keyClick(find<QComboBox>("compare-with"), Qt::Key_Home);
  EXPECT_EQ(scene().panes.size(), 1);
}

TEST_F(Timeline, ALoadCanBeCancelledAndTriedAgain) {
  const int threads = qApp->findChild<QThreadPool*>()->maxThreadCount();
  QSemaphore gate;
  for (int i = 0; i < threads; ++i) qApp->findChild<QThreadPool*>()->start([&] { gate.acquire(); });
  window.selection().show_run({0, 0});
  wait_for([&] { return showing<QLabel>("activity") != nullptr; });
  EXPECT_EQ(text_of("activity"), "Loading the timeline…");
  click("cancel-activity");
  EXPECT_FALSE(window.selection().loading()) << "Cancel does not wait for the work to notice";
  gate.release(threads);
  EXPECT_THAT(text_of("timeline-placeholder"), HasSubstr("cancelled"));
  window.selection().show_run({0, 0});
  wait_for([&] { return window.selection().lanes() != nullptr; });
  qApp->findChild<QThreadPool*>()->waitForDone();
}

TEST_F(Timeline, TheLayoutIsRemembered) {
  find<QSplitter>("split-main")->setSizes({400, 900, 298});
  click("tracks-streams");
  choose("tab-events");
  window.close();
  MainWindow again;
  again.resize(1600, 960);
  again.show();
  EXPECT_EQ(again.findChild<QSplitter*>("split-main")->sizes().front(), 400);
  EXPECT_EQ(again.findChild<QTabWidget*>("tabs")->currentIndex(), 2);
  again.findChild<QAction*>("new")->trigger();
  EXPECT_EQ(again.findChild<TimelinePlot*>()->scene().tracks.grouping, Grouping::Streams);
}

}  // namespace
}  // namespace copyscope
