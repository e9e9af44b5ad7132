// The Data tab, on a made program that sends one image up and back.
#include "engine/app/session/trace_run.h"
#include "tests/gui/window_driver.h"
#include "tests/support/made_program.h"

namespace copyscope {
namespace {

Trace image_up_and_back() {
  constexpr std::int64_t image = std::int64_t{1} << 40;
  constexpr std::int64_t gradient = 2 * image;
  MadeProgram program;
  for (const auto& [name, address] : {std::pair{"<b>image", image}, {"gradient", gradient}}) {
    program.call("cudaMalloc");
    program.detail(Detail::TargetAddress, address);
    program.detail(Detail::Size, 16 * mebibyte);
    program.detail(Detail::Variable, program.builder().intern(name));
  }
  for (int i = 0; i < 10; ++i) {
    program.copy(EventKind::Upload, 16 * mebibyte, MemoryKind::Pageable);
    program.detail(Detail::TargetAddress, image);
    program.detail(Detail::Repeated, static_cast<std::int64_t>(Repeat::Same));
    program.kernel("void filters::smooth<float>(float*, float*)", 100 * microsecond);
    for (const std::int64_t address : {image, gradient}) program.detail(Detail::PointsAt, address + 64);
    program.copy(EventKind::Download, 16 * mebibyte, MemoryKind::Pageable);
    program.detail(Detail::SourceAddress, image);
  }
  return std::move(program).finish();
}

class DataTab : public Window {
 protected:
  void arrange() override {
    Sweep sweep{.name = "denoise", .source = Source::Recorded, .planned_runs = 1};
    sweep.runs.push_back(run_of_trace("denoise", image_up_and_back()));
    window.document().reset({Opened::Kind::SessionFile, {.sweeps = {sweep}}, {}}, "denoise.copyscope");
    choose("tab-data");
    settle();
  }
  void click_buffer(int row) const {
    auto* list = find<QTreeWidget>("buffers");
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                      list->visualItemRect(list->topLevelItem(row)).center());
    settle();
  }
};

TEST_F(DataTab, ListsTheBuffersAndLightsTheWorkOfOne) {
  const QTreeWidget* list = find<QTreeWidget>("buffers");
  ASSERT_EQ(list->topLevelItemCount(), 2);
  EXPECT_EQ(list->topLevelItem(0)->text(0).trimmed(), "<b>image");
  EXPECT_EQ(list->topLevelItem(0)->text(5).trimmed(), "144 MiB");
  EXPECT_EQ(list->topLevelItem(0)->data(6, Qt::AccessibleTextRole), "↑ back unchanged, smooth, ↓ to host");
  EXPECT_THAT(text_of("buffer-outlook"), testing::StartsWith("144 MiB of the 160 MiB"));
  click_buffer(0);
  EXPECT_EQ(text_of("search-status"), "30 found");
  click_buffer(1);
  EXPECT_EQ(text_of("search-status"), "10 found");
  choose("find-next");
  EXPECT_EQ(window.selection().pick().value().item.kind, LaneKind::Kernel);

  type("search", "download");
  settle();
  EXPECT_THAT(list->selectedItems(), IsEmpty());
  click_buffer(0);
  EXPECT_EQ(find<QLineEdit>("search")->text(), "");
  choose("tab-events");
  settle();
  EXPECT_EQ(find<QTableView>("events")->model()->rowCount(), window.selection().lanes()->trace.size());
}

}  // namespace
}  // namespace copyscope
