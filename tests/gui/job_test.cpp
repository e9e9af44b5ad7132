// A job of several ranks in the window: its rows, its collectives, the Ranks and Kernels tabs, and its
// pictures.
#include <QTableView>

#include "engine/app/report/csv_report.h"
#include "engine/app/report/item_details.h"
#include "gui/app/workbench.h"
#include "gui/export/picture_files.h"
#include "gui/ranks/rank_map.h"
#include "gui/ranks/rank_words.h"
#include "gui/theme/theme.h"
#include "gui/timeline/budget_bar.h"
#include "profiling/analysis/event_query.h"
#include "profiling/analysis/program_summary.h"
#include "tests/gui/made_job.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsSupersetOf;
using testing::Pair;

std::vector<std::string> keys_of_rank(const LaneIndex& index, std::uint32_t rank) {
  std::vector<std::string> keys;
  for (const Track& track : index.tracks) {
    if (track.rank == rank) keys.push_back(track.key());
  }
  return keys;
}

std::map<std::string, std::string> facts_of_event(const LaneIndex& index, EventId event) {
  std::map<std::string, std::string> facts;
  for (const Fact& fact : item_details(index, item_for_event(index.trace, event)).facts)
    facts[fact.label] = fact.value;
  return facts;
}

EventId first_match(const Trace& trace, const std::string& query) {
  return EventQuery(query).find_in(trace).at(0);
}

TEST(JobTracks, RanksThatShareAGpuHaveTheirOwnWorkAndOneTrackOfItsIdleness) {
  const auto index =
      index_lanes(MadeJob({.ranks = 2, .late = 1, .layout = JobShape::Layout::SharedGpu}).finish());
  EXPECT_THAT(
      keys_of_rank(*index, 1),
      ElementsAre("Rank 1/GPU work", "Rank 1/Ranges", "Rank 1/Host thread", "Rank 1, GPU 0/Upload",
                  "Rank 1, GPU 0/Kernels", "Rank 1, GPU 0/Communication", "Rank 1, by stream/Stream 7"));
  EXPECT_THAT(keys_of_rank(*index, none),
              ElementsAre("Shared GPU 0/Bandwidth", "Shared GPU 0/Overlap, idle"));
  for (const Lane& lane : index->track_of_rank(1).rows.at(0).lanes) {
    for (std::size_t i = 0; i < lane.size(); ++i) ASSERT_EQ(index->trace.place(lane.event(i)).process, 1);
  }
}

TEST(JobTracks, OneProcessWithSeveralGpusKeepsTheKeysThatSessionsStore) {
  const auto index =
      index_lanes(MadeJob({.ranks = 2, .late = 1, .layout = JobShape::Layout::OneProcess}).finish());
  EXPECT_THAT(keys_of_rank(*index, 1), IsSupersetOf({"GPU 1/GPU work", "GPU 1/Kernels", "GPU 1/Overlap, idle",
                                                     "GPU 1, by stream/Stream 7"}));
  EXPECT_THAT(keys_of_rank(*index, none), IsSupersetOf({"/Host thread 1", "/Host thread 2"}));
}

TEST(JobTracks, AChromeTraceHasEachEventOnce) {
  const Trace trace = MadeJob({.ranks = 3, .late = 1, .overlaps = true}).finish();
  std::ostringstream out;
  write_chrome_trace(session_of_program(trace), {}, out);
  EXPECT_EQ(QByteArray::fromStdString(out.str()).count("\"copyscope process\""), trace.size());
}

TEST(JobDetails, ACollectiveSaysWhoCameLastOrThatThisIsUnknown) {
  const auto job = index_lanes(MadeJob({}).finish());
  // The bus moves 2 × 7/8 of 36 MB in 900 µs.
  EXPECT_THAT(facts_of_event(*job, first_match(job->trace, "communication rank 2")),
              IsSupersetOf({Pair("On", "Rank 2, GPU 2"), Pair("Last to arrive", "Rank 5"),
                            Pair("Of which moving", "900 µs"), Pair("Bus bandwidth", "70.0 GB/s"),
                            Pair("Group", "world")}));
  EXPECT_THAT(facts_of_event(*job, first_match(job->trace, "communication rank 5")),
              IsSupersetOf({Pair("Last to arrive", "this rank"), Pair("Of which waiting", "none")}));

  const auto alone = index_lanes(MadeJob({.ranks = 1, .late = 0}).finish());
  const EventId kernel = first_match(alone->trace, "communication");
  EXPECT_THAT(item_details(*alone, item_for_event(alone->trace, kernel)).meaning,
              HasSubstr("cannot be known"));
  EXPECT_FALSE(facts_of_event(*alone, kernel).contains("Last to arrive"));
  EXPECT_THAT(keys_of_rank(*alone, none), Contains("By engine/Communication"));
}

TEST(JobDetails, APeerCopyHasBothEnds) {
  TraceBuilder builder;
  builder.add({.end = 10,
               .place = {.device = 0, .stream = 1},
               .kind = EventKind::PeerCopy,
               .from_device = 1,
               .to_device = 2},
              0);
  EXPECT_THAT(facts_of_event(*index_lanes(std::move(builder).finish()), 0),
              IsSupersetOf({Pair("Source", "GPU 1"), Pair("Destination", "GPU 2")}));
}

class JobView : public Timeline {
 protected:
  static void settle() {
    Window::settle();
    QTest::qWait(5);
  }
  void open(const Session& session) {
    window.document().reset({Opened::Kind::Trace, session, {}}, "");
    settle();
    plot()->setFocus();
  }
  void open(const JobShape& shape) { open(session_of_program(MadeJob(shape).finish())); }
  const Trace& trace() { return window.selection().lanes()->trace; }
  RankMap* map() const { return find<RankMap>(); }
  void click_map(const QRectF& box) const {
    QTest::mouseClick(map(), Qt::LeftButton, {}, box.center().toPoint());
  }

  /// Whether all of a track is on the screen.
  bool shows(const std::string& key, std::size_t pane = 0) const {
    const Frame frame = plot()->frame();
    const PlacedTrack* placed = frame.find_track(key, pane);
    return placed != nullptr && frame.area().contains(frame.track_area(*placed));
  }
  std::string cell(int row, int column) const {
    return find<QTableView>("kernels")->model()->index(row, column).data().toString().toStdString();
  }
};

TEST_F(JobView, EightRanksFitASmallWindowAndUnfoldOneByOne) {
  window.showNormal();
  window.resize(1280, 720);
  open(JobShape{});
  ASSERT_EQ(window.size(), QSize(1280, 720));
  for (int rank = 0; rank < 8; ++rank) EXPECT_TRUE(shows(rank_name(rank) + "/GPU work")) << rank;
  EXPECT_EQ(plot()->frame().layout().tracks.size(), 8);
  EXPECT_EQ(scene().panes.at(0).straggler, 5);
  const auto* tabs = find<QTabWidget>("tabs")->tabBar();
  EXPECT_GE(tabs->width(), tabs->sizeHint().width());

  const Frame frame = plot()->frame();
  const double y = frame.track_area(*frame.find_track("Rank 1/GPU work", 0)).center().y();
  QTest::mouseClick(plot(), Qt::LeftButton, {}, {40, qRound(y)});
  EXPECT_TRUE(shows("Rank 1/Host thread"));
  EXPECT_EQ(plot()->frame().find_track("Rank 0/Host thread", 0), nullptr);

  for (const std::string rank : {"6", "7"}) {
    window.selection().go_to(first_match(trace(), "sync rank " + rank));
    EXPECT_TRUE(shows("Rank " + rank + "/Host thread"));
  }
  EXPECT_THAT(scene().tracks.folded, ElementsAre("Rank 1/GPU work", "Rank 7/GPU work"))
      << "only the user's own stays open";
}

TEST_F(JobView, WaitingLooksUnlikeMovingAndHiddenWorkCanBePicked) {
  open(JobShape{.overlaps = true});
  plot()->jump_to(window.selection().program()->loops.at(0).iteration(0));
  const EventId reduce = first_match(trace(), "communication rank 2");
  const QRectF box = box_of(item_for_event(trace(), reduce));
  plot()->replot();
  const QImage image = plot()->grab().toImage();
  EXPECT_EQ(image.pixelColor(qRound(box.left()) + 6, qRound(box.center().y())),
            theme().ink(LaneKind::Waiting));
  EXPECT_EQ(image.pixelColor(qRound(box.right()) - 3, qRound(box.top()) + 1),
            theme().ink(LaneKind::Communication));
  for (const EventId event : {first_match(trace(), "beside rank 2"), reduce}) {
    const double x = box_of(item_for_event(trace(), first_match(trace(), "beside rank 2"))).center().x();
    QTest::mouseClick(plot(), Qt::LeftButton, {}, {qRound(x), middle_of(item_for_event(trace(), event)).y()});
    EXPECT_EQ(picked().event, event);
  }
}

TEST_F(JobView, ACellShowsItsRankAndIteration) {
  open(JobShape{});
  click_map(map()->chart().cell_box(2, 7));
  EXPECT_EQ(window.selection().iteration().value().iteration, 7);
  EXPECT_TRUE(shows("Rank 2/Host thread"));
  QTest::keyClick(map(), Qt::Key_Right);
  QTest::keyClick(map(), Qt::Key_Down);
  EXPECT_EQ(window.selection().iteration().value().iteration, 8);
  EXPECT_EQ(scene().current_track, "Rank 3/GPU work");

  EXPECT_NEAR(map()->chart().cell(5, 4).time, MadeJob::delay, 100 * microsecond);
  EXPECT_EQ(map()->chart().cell(2, 4).time, 0);
  pick("rank-measure", "Waited for others");
  EXPECT_NEAR(map()->chart().cell(2, 4).time, MadeJob::delay, 100 * microsecond);
  EXPECT_THAT(spot_text(map()->chart(), {5, 4}), HasSubstr("Rank 5, iteration 5\nHeld others up: 2.9"));
  click("rank-collectives");
  EXPECT_EQ(find<QTreeWidget>("collectives")->topLevelItem(0)->text(0).trimmed(), "all_reduce");

  show_run("overlap", 12);
  EXPECT_EQ(showing<RankMap>(), nullptr);
  choose("tab-ranks");
  EXPECT_EQ(showing<QWidget>("rank-subject"), nullptr) << "only a job has the tab";
}

TEST_F(JobView, ARankBecomesTheSubjectAndIsUndoneAndSaved) {
  open(JobShape{});
  EXPECT_THAT(text_of("findings-whose"), HasSubstr("Found on rank 5."));
  press(Qt::Key_K);
  const double start = view().start;
  click_map(map()->chart().label_box(2));
  choose("analyse-rank");
  settle();
  const auto expect_rank_two = [&] {
    EXPECT_EQ(find<BudgetBar>()->budget()->device, 2);
    EXPECT_THAT(text_of("findings-whose"), HasSubstr("Found on rank 2."));
    EXPECT_EQ(text_of("totals-whose"), "On GPU 2 (rank 2).");
    EXPECT_EQ(find<QComboBox>("rank-subject")->currentText(), "Analyse rank 2");
  };
  expect_rank_two();
  EXPECT_EQ(view().start, start);
  choose("undo");
  EXPECT_EQ(find<BudgetBar>()->budget()->device, 5);
  choose("redo");
  settle();
  window.selection().measure(Interval{0, trace().length() / 2});
  click("analyse-range-button");
  settle();
  EXPECT_THAT(text_of("subject"), HasSubstr("of rank 2, from"));

  Session saved = window.document().session();
  find<Workbench>()->store_view_state(saved);
  open(saved);
  expect_rank_two();
  click("analyse-whole-button");
  settle();
  expect_rank_two();
  saved.view["subject_rank"] = "99";
  open(saved);
  EXPECT_EQ(find<BudgetBar>()->budget()->device, 5);
}

TEST_F(JobView, TheLateOneOfManyRanksIsInEveryView) {
  open(JobShape{.ranks = 512, .late = 300, .iterations = 5, .kernels = 2});
  EXPECT_TRUE(shows("Rank 300/GPU work"));
  EXPECT_THAT(map()->chart().rows(), Contains(RankSpan{300, 301}));
  EXPECT_GE(map()->chart().label_box(0).height(), 13);
  for (int clicks = 0; map()->chart().rows().front().size() > 1; ++clicks) {
    ASSERT_LT(clicks, 3);
    click_map(map()->chart().label_box(0));
  }
  click("rank-all");
  EXPECT_EQ(map()->chart().rows().back().end, 512);

  PictureRequest request = find<Workbench>()->picture();
  request.size = parse_picture_size("slide");
  for (const PictureView kind : {PictureView::Timeline, PictureView::Ranks}) {
    request.view = kind;
    EXPECT_TRUE(picture_svg(compose_picture(request)).contains(">Rank 300<"));
  }
  window.selection().compare_with_file(window.document().session().sweeps.at(0));
  settle();
  EXPECT_TRUE(shows("Rank 300/GPU work", 0) && shows("Rank 300/GPU work", 1));
  const PlacedHeading more = plot()->frame().layout().headings.at(1);
  EXPECT_EQ(more.text, "507 more ranks");
  QTest::mouseClick(plot(), Qt::LeftButton, {}, {40, qRound(plot()->frame().y_of(more.top + 5))});
  EXPECT_EQ(plot()->frame().layout().tracks.size(), 1024);
}

TEST_F(JobView, ThePictureOfRanksKeepsNamesAsTextAndNeedsAJob) {
  PictureRequest request = find<Workbench>()->picture();
  request.view = PictureView::Ranks;
  EXPECT_THAT(error_of([&] { compose_picture(request); }), HasSubstr("not a job"));
  open(JobShape{.group = "<b>&"});
  request = find<Workbench>()->picture();
  request.view = PictureView::Ranks;
  EXPECT_THAT(picture_svg(compose_picture(request)).toStdString(),
              testing::AllOf(HasSubstr("&lt;b&gt;&amp;"), HasSubstr(">late<")));
}

TEST_F(JobView, KernelsAreListedSortedFilteredAndShown) {
  open(JobShape{});
  choose("tab-kernels");
  settle();
  EXPECT_THAT(cell(0, 0), HasSubstr("AllReduce"));
  EXPECT_EQ(cell(0, 1), "80");
  EXPECT_THAT(text_of("kernel-count"), HasSubstr("7 names, added up over 8 ranks"));
  auto* table = find<QTableView>("kernels");
  table->horizontalHeader()->setSortIndicator(0, Qt::AscendingOrder);
  settle();
  EXPECT_EQ(cell(1, 0), "layer_1");
  type("kernel-filter", "LAYER_3");
  settle();
  ASSERT_EQ(table->model()->rowCount(), 1);
  QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                    table->visualRect(table->model()->index(0, 0)).center());
  std::vector<EventId> named = EventQuery("layer_3").find_in(trace());
  sort_events(trace(), named, EventField::Duration, true);
  EXPECT_EQ(picked().event, named.at(0));
  EXPECT_GT(box_of(picked()).width(), view().width / 3);

  type("kernel-filter", "odd");
  click("kernels-by-range");
  choose("tab-ranks");
  pick("rank-subject", "Analyse rank 0");
  choose("tab-kernels");
  settle();
  EXPECT_EQ(cell(0, 1), "30") << "three kernels in each of one rank's ten iterations";
}

TEST_F(JobView, TheStragglersEvidenceIsItsPauseAndItCannotBeTried) {
  open(JobShape{});
  click("show-straggler");
  EXPECT_GT(scene().evidence.value().time().length(), millisecond);
  EXPECT_EQ(showing<QAbstractButton>("try-straggler"), nullptr);
}

TEST(JobWords, WithRanksMissingNobodyIsClearedOfBeingLate) {
  EXPECT_THAT(job_outlook({.knows_waiting = true, .lacks_ranks = true}), HasSubstr("a missing one may"));
}

TEST_F(JobView, AComparisonNamesTheKernelsThatDifferNearItsTop) {
  open(JobShape{});
  window.selection().compare_with_file(session_of_program(MadeJob({.overlaps = true}).finish()).sweeps.at(0));
  settle();
  click("show-differences");
  EXPECT_EQ(find<QTreeWidget>("differences")->topLevelItem(2)->text(0), "beside");
  EXPECT_THAT(text_of("compare-caveats"), HasSubstr("(rank 5) in B"));
}

}  // namespace
}  // namespace copyscope
