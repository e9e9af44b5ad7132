// Traces of programs in the window.
#include <QTextDocumentFragment>
#include <QToolTip>

#include "engine/app/report/verdict.h"
#include "gui/theme/widgets.h"
#include "profiling/spool/block.h"
#include "profiling/spool/record.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

using Programs = Timeline;

TEST_F(Programs, AWindowThatHasOpenedNothingOffersNoRanges) {
  const MainWindow fresh({"no-such-folder"});
  EXPECT_TRUE(fresh.findChild<QPushButton*>("show-ranges")->isHidden());
}

TEST_F(Programs, ADroppedTraceOpensAndARangeLimitsItsTotals) {
  QMimeData files;
  files.setUrls({QUrl::fromLocalFile(QString::fromStdString(source_file("tests/data/program.spool")))});
  QDragEnterEvent enter({400, 300}, Qt::CopyAction, &files, Qt::LeftButton, {});
  QDropEvent drop({400, 300}, Qt::CopyAction, &files, Qt::LeftButton, {});
  QApplication::sendEvent(&window, &enter);
  QApplication::sendEvent(&window, &drop);
  wait_for([&] { return showing<QAbstractButton>("show-ranges") != nullptr; });
  click("show-ranges");
  wait_for([&] {
    return showing<QTreeWidget>("ranges") != nullptr && find<QTreeWidget>("ranges")->topLevelItemCount() == 2;
  });
  EXPECT_EQ(text_of("source-badge"), "Recorded");
  EXPECT_FALSE(find<QPushButton>("run-button")->isEnabled());
  EXPECT_EQ(window.selection().run()->devices.at(0).copies, 4);

  auto* ranges = find<QTreeWidget>("ranges");
  QTest::mouseClick(ranges->viewport(), Qt::LeftButton, {},
                    ranges->visualItemRect(ranges->topLevelItem(1)).center());
  wait_for([&] { return window.selection().subject().range == "work"; });
  EXPECT_EQ(window.selection().run()->devices.at(0).copies, 2);
  EXPECT_EQ(text_of("headline"), ranges->topLevelItem(1)->text(2).toStdString());
  EXPECT_EQ(headlines(*window.selection().sweep(), *window.selection().run()).at(0).caption,
            "in the range, while traced");

  auto* sites = find<QTreeWidget>("call-sites");
  wait_for([&] { return sites->topLevelItemCount() == 3; });
  QTest::mouseClick(sites->viewport(), Qt::LeftButton, {},
                    sites->visualItemRect(sites->topLevelItem(0)).center());
  EXPECT_EQ(text_of("selection-title"), "cudaMemcpy");

  press(Qt::Key_S, Qt::ControlModifier);
  name_file(scratch / "program");
  wait_for_file(scratch / "program.copyscope");
  EXPECT_EQ(open_results({scratch / "program.copyscope"}).run({}).devices.at(0).copies, 4)
      << "the limit is a way of looking, not a cut";
}

TEST_F(Programs, ANameThatLooksLikeMarkupStaysTextInItsTooltipAndDetails) {
  window.document().reset(
      open_file({scratch.write(
          "t.json", R"([{"ph": "X", "cat": "kernel", "name": "<b>=1+1*/", "ts": 1, "dur": 900}])")}),
      "");
  wait_for([&] { return window.selection().lanes() != nullptr; });
  const QPoint place = middle_of(some(LaneKind::Kernel));
  QHelpEvent rest(QEvent::ToolTip, place, plot()->mapToGlobal(place));
  QTest::mouseMove(plot(), place);
  QApplication::sendEvent(plot(), &rest);
  EXPECT_THAT(QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText().toStdString(),
              HasSubstr("<b>=1+1*/"));
  QTest::mouseClick(plot(), Qt::LeftButton, {}, place);
  int shown = 0;
  for (const QLabel* label : window.findChildren<QLabel*>()) {
    if (!label->text().contains("<b>=")) continue;
    EXPECT_EQ(label->textFormat(), Qt::PlainText);
    ++shown;
  }
  EXPECT_GT(shown, 0);
}

TEST_F(Programs, TheRecordDialogShowsOutputStopsAndExplainsOrOpens) {
  SKIP_WITHOUT_CUDA();
  click("record-button");
  type("record-command", "no-such-program");
  click("start-recording");
  EXPECT_THAT(text_of("record-state"), HasSubstr("could not be started"));
  type("record-command", R"(sh -c "echo '<b>hello'; sleep 600")");
  click("start-recording");
  wait_for([&] { return find<QPlainTextEdit>("program-output")->toPlainText() == "<b>hello\n"; });
  click("stop-recording");
  wait_for([&] { return find<QPushButton>("start-recording")->isEnabled(); });
  EXPECT_THAT(text_of("record-state"), HasSubstr("never started CUDA"));

  // With no GPU, a stand-in leaves the spool that the program left on one.
  const std::string stand_in =
      R"(sh -c "cp )" + source_file("tests/data/program.spool").string() + R"( $COPYSCOPE_RECORD_FOLDER")";
  type("record-command",
       QString::fromStdString(no_gpu_reason().empty() ? sibling_program("known-work").string() + " every-kind"
                                                      : stand_in));
  click("start-recording");
  wait_for([&] { return window.document().is_of_a_program() && window.selection().lanes(); });
  EXPECT_EQ(window.selection().run()->devices.at(0).kernels, 2);
  EXPECT_TRUE(window.isWindowModified());
}

TEST_F(Programs, ARecordingThatCannotBeReadIsKeptAndItsCommandIsNotStored) {
  SKIP_WITHOUT_CUDA();
  const auto spool_of = [](const std::vector<Record>& records) {
    return encode_block(BlockType::Records,
                        {reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record)});
  };
  const std::string spool = scratch.write(
      "1.spool", spool_of({{.start = 1, .end = 2}, {.start = INT64_MAX - 1, .end = INT64_MAX}}));
  choose("record");
  type("record-command",
       QString::fromStdString(scratch.script("train", "cp " + spool + " $COPYSCOPE_RECORD_FOLDER") +
                              " hf_FAKE"));
  click("start-recording");
  wait_for([&] { return text_of("record-state").find("kept in") != std::string::npos; });
  const std::string folder =
      qt_text(text_of("record-state")).section("kept in ", 1).section(',', 0, 0).toStdString();
  click("stop-recording");
  wait_for([&] { return showing<QWidget>("record-state") == nullptr; });
  EXPECT_EQ(file_text(folder + "/1.spool"), file_text(spool));
  std::filesystem::remove_all(folder);
  EXPECT_FALSE(QSettings().contains("record/command"));
}

}  // namespace
}  // namespace copyscope
