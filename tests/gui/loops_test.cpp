// A program's loop in the window: its strip, its iterations, its verdict, and parts and comparisons of it.
#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "gui/app/workbench.h"
#include "gui/panels/compare_panel.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/budget_bar.h"
#include "gui/timeline/phase_strip.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

std::string planted_file(const std::string& name) {
  return source_file("tests/data/planted/" + name + ".copyscope");
}

/// As the command line has it.
Session studied_file(const std::string& name, const Subject& subject = {}) {
  Session session = open_results({planted_file(name)});
  study_runs(session, subject);
  return session;
}

class LoopView : public Timeline {
 protected:
  void open(const std::string& file) {
    window.document().reset(open_file({file}), "");
    settle();
    plot()->setFocus();
  }
  void compare_with(const std::string& name) {
    choose("tab-compare");
    window.findChild<ComparePanel*>()->add_file({qt_text(planted_file(name))});
    settle();
  }
  void save_and_reopen() {
    press(Qt::Key_S, Qt::ControlModifier);
    name_file(scratch / "saved");
    wait_for_file(scratch / "saved.copyscope");
    choose("new");
    open(scratch / "saved.copyscope");
  }
  void analyse(Interval time) {
    window.selection().measure(time);
    click("analyse-range-button");
    settle();
  }
  const Loop& loop() { return window.selection().program()->loops.at(0); }
  std::size_t shown() { return window.selection().iteration().value().iteration; }
  void expect_in_view(Interval time) {
    EXPECT_NEAR(view().x_of(time.start), 0, 0.05 * view().width);
    EXPECT_NEAR(view().x_of(time.end), view().width, 0.05 * view().width);
  }
};

TEST_F(LoopView, AProgramOpensOnATypicalIterationWithTheVerdictOfTheReport) {
  EXPECT_EQ(showing<PhaseStrip>(), nullptr) << "an experiment has no strip";
  open(planted_file("frames-slow"));
  expect_in_view(loop().iteration(loop().typical()));
  EXPECT_THAT(text_of("iteration"), HasSubstr("of 30, typical"));
  const Session session = studied_file("frames-slow");
  const copyscope::Run& run = session.run({});
  EXPECT_THAT(text_of("verdict"), testing::AllOf(verdict(run), HasSubstr("Each iteration")));
  EXPECT_EQ(text_of("headline"), headlines(session.sweeps[0], run).at(0).value);
  EXPECT_EQ(*find<BudgetBar>()->budget(), focus_of(run).budgets.at(0));
  EXPECT_EQ(compose_picture(find<Workbench>()->picture()).title, verdict(run));
}

TEST_F(LoopView, KeysButtonsAndTheStripGoToIterations) {
  open(planted_file("frames-slow"));
  press(Qt::Key_K);
  EXPECT_EQ(shown(), loop().typical() + 1);
  click("iteration-previous-button");
  EXPECT_EQ(shown(), loop().typical());
  click("iteration-slowest-button");
  expect_in_view(loop().iteration(loop().slowest()));
  wait_for([&] { return showing<QLabel>("iteration-difference") != nullptr; });
  click("show-difference");
  EXPECT_TRUE(window.selection().pick());

  auto* strip = find<PhaseStrip>();
  const auto click_at = [&](Interval time) {
    const double x = Frame::tracks_left + strip->placed()->x_of((time.start + time.end) / 2);
    QTest::mouseClick(strip, Qt::LeftButton, {}, {qRound(x), 12});
  };
  click_at(loop().iteration(29));
  EXPECT_EQ(shown(), 29);
  EXPECT_FALSE(find<QWidget>("iteration-next-button")->isEnabled());
  const Interval start_up = window.selection().program()->phases.front().time;
  click_at(start_up);
  expect_in_view(start_up);
  EXPECT_FALSE(window.selection().iteration());
  choose("go-back");
  EXPECT_EQ(shown(), 29);
  save_and_reopen();
  EXPECT_EQ(shown(), 29) << "a saved view wins over the typical iteration";
}

TEST(PhaseLayout, TheSlowestOfAMillionIterationsCanBeClickedAfterALongStartUp) {
  constexpr Nanoseconds start_up = 1'000'000'000'000;
  constexpr std::size_t slow = 654'321;
  Loop loop{.done = {start_up}};
  for (std::size_t i = 0; i < 1'000'000; ++i) loop.done.push_back(loop.done.back() + (i == slow ? 900 : 100));
  const PhaseLayout layout(
      std::make_shared<const ProgramSummary>(
          ProgramSummary{.phases = {{PhaseKind::StartUp, {0, start_up}}, {PhaseKind::Loop, loop.span(), 0}},
                         .loops = {loop}}),
      900);
  EXPECT_GT(layout.phases().at(1).width, 450);
  EXPECT_LE(layout.bars(1).size(), 300);
  EXPECT_EQ(layout.iteration_at(layout.x_of(loop.done[slow])), (IterationIndex{0, slow}));
  EXPECT_EQ(loop.iteration_at(layout.time_at(layout.x_of(loop.done[slow] + 50))), slow);
  EXPECT_FALSE(layout.iteration_at(10));
}

TEST_F(LoopView, AMeasuredRangeBecomesTheSubjectAndIsUndoneAndSaved) {
  open(planted_file("frames-slow"));
  const std::string whole = text_of("verdict");
  const Subject subject{.stretch = Interval{loop().done[4], loop().done[12]}};
  analyse(*subject.stretch);
  EXPECT_EQ(text_of("verdict"), verdict(studied_file("frames-slow", subject).run({})));
  EXPECT_EQ(window.selection().structure()->subject(), subject) << "the findings are made from this";
  choose("undo");
  EXPECT_EQ(text_of("verdict"), whole);
  choose("redo");
  settle();
  save_and_reopen();
  EXPECT_EQ(window.selection().run()->subject, subject);
  click("analyse-whole-button");
  EXPECT_EQ(text_of("verdict"), whole);
}

TEST_F(LoopView, AnAnswerIsCountedSavedAndTakenBack) {
  open(planted_file("loss-each-step-slow"));
  EXPECT_EQ(text_of("safety-blocking-sync"), "Conditional");
  click("answer-no-blocking-sync");
  settle();
  EXPECT_TRUE(window.isWindowModified());
  EXPECT_EQ(showing<QWidget>("preview-blocking-sync"), nullptr);
  save_and_reopen();
  EXPECT_NE(text_of("refusal-blocking-sync"), "");
  click("answer-again-blocking-sync");
  settle();
  click("answer-yes-blocking-sync");
  settle();
  EXPECT_THAT(window.document().session().run({}).markup.answers,
              testing::ElementsAre(testing::Pair(testing::_, true)));
  choose("undo");
  settle();
  EXPECT_NE(showing<QWidget>("answer-yes-blocking-sync"), nullptr);
}

TEST_F(LoopView, PreviewAllWaitsForTheAnswer) {
  open(planted_file("frames-slow"));
  EXPECT_EQ(text_of("safety-pageable-memory"), "Checked");
  EXPECT_EQ(showing<QWidget>("preview-all"), nullptr);
  click("answer-yes-no-overlap");
  settle();
  click("preview-all");
  EXPECT_TRUE(find<QAbstractButton>("preview-no-overlap")->isChecked());
}

TEST_F(LoopView, AComparisonIsThatOfTheCommandLinedUpAndSaved) {
  open(planted_file("frames-slow"));
  compare_with("frames-fixed");
  const Session a = studied_file("frames-slow");
  const Session b = studied_file("frames-fixed");
  const Comparison expected = compare_runs({a.sweeps.data(), &a.run({})}, {b.sweeps.data(), &b.run({})});
  const auto expect_comparison = [&] {
    EXPECT_EQ(find<QLabel>("compare-verdict")->text(), with_whole_figures(qt_text(expected.verdict)));
    EXPECT_THAT(text_of("compare-caveats"), HasSubstr("by iteration"));
    EXPECT_EQ(scene().panes.at(1).shift, expected.starts[0] - expected.starts[1]);
  };
  expect_comparison();
  save_and_reopen();
  expect_comparison();

  choose("iteration-next");
  const Nanoseconds start = headline_loop(b.run({}))->iteration(shown()).start;
  EXPECT_EQ(start + scene().panes.at(1).shift, loop().iteration(shown()).start);
  const Trace& trace = window.selection().lanes(1)->trace;
  EventId kernel = trace.started_before(start);
  while (trace.columns().kind[kernel] != EventKind::Kernel) ++kernel;
  const Pick pick{item_for_event(trace, kernel), 1};
  QTest::mouseClick(plot(), Qt::LeftButton, {}, plot()->frame().boxes_of(pick).at(0).rect.center().toPoint());
  EXPECT_EQ(window.selection().pick().value().item.event, kernel)
      << "B's events are picked where they are drawn";
}

TEST_F(LoopView, ChoosingANoteOfBGoesToWhereItIsDrawn) {
  Opened both = open_file({planted_file("frames-slow")});
  Sweep& fixed = both.session.sweeps.emplace_back(open_results({planted_file("frames-fixed")}).sweeps.at(0));
  fixed.runs.at(0).markup.notes = {{.text = "Here", .start = 1000, .end = 1000}};
  both.session.view = {{"run", "1"}, {"compare", "2"}};
  window.document().reset(both, "");
  settle();
  const Nanoseconds drawn_at = scene().panes.at(1).notes.at(0).start;
  ASSERT_GT(std::abs(static_cast<double>(drawn_at - 1000)), view().span());
  choose("tab-notes");
  auto* notes = find<QTreeWidget>("notes");
  notes->setCurrentItem(notes->topLevelItem(0));
  EXPECT_THAT(view().x_of(drawn_at), AllOf(testing::Ge(0), testing::Le(view().width)));
}

TEST_F(LoopView, BothRunsGetTheSubjectOrNeitherDoes) {
  open(planted_file("frames-slow"));
  compare_with("frames-fixed");
  const Nanoseconds end_of_b = window.selection().lanes(1)->trace.length();
  analyse({end_of_b / 2, end_of_b});
  EXPECT_EQ(window.selection().comparison()->basis, Basis::Range);
  ASSERT_GT(loop().span().end, end_of_b + 1'000'000);
  analyse({end_of_b + 1, loop().span().end});
  EXPECT_EQ(window.selection().comparison()->basis, Basis::Iteration);
  EXPECT_THAT(text_of("compare-caveats"), HasSubstr("both runs are compared whole"));
}

}  // namespace
}  // namespace copyscope
