#include "gui/timeline/geometry.h"

#include <random>

#include "gui/timeline/track_layout.h"
#include "profiling/trace/builder.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// Looks at every item for every pixel.
void check_lane(const Lane& lane, const RowGeometry& geometry, const Viewport& view,
                double tolerance = 1e-6) {
  std::vector<std::size_t> wide;
  std::vector<double> shares(view.width);
  for (std::size_t item = 0; item < lane.size(); ++item) {
    const double left = view.x_of(lane.time(item).start);
    const double right = view.x_of(lane.time(item).end);
    if (static_cast<double>(lane.time(item).length()) * view.width >= view.span()) {
      if (right > 0 && left < view.width) wide.push_back(item);
      continue;
    }
    for (int x = 0; x < view.width; ++x)
      shares[x] += std::max(0.0, std::min(right, x + 1.0) - std::max<double>(left, x));
  }
  std::vector<std::size_t> drawn;
  for (const Bar& bar : geometry.bars) {
    RC_ASSERT(0 <= bar.left && bar.left < bar.right && bar.right <= view.width);
    if (bar.lane == &lane) drawn.push_back(bar.item);
  }
  RC_ASSERT(drawn == wide);
  for (const Sliver& sliver : geometry.slivers) {
    RC_ASSERT(sliver.top < 1 + tolerance);
    if (sliver.lane == &lane) shares[sliver.x] -= sliver.top - sliver.bottom;
  }
  for (const double unexplained : shares) RC_ASSERT(std::abs(unexplained) < tolerance);
}

RC_GTEST_PROP(Geometry, AgreesWithBruteForce,
              (std::uint32_t seed, std::uint16_t start, std::uint16_t span, std::uint8_t width)) {
  const auto index = index_lanes(random_trace(seed, 300));
  const Viewport view{start % 500 + 0.371, start % 500 + 1.113 + (seed + span) % 1000, 1 + width % 60};
  for (const Track& track : index->tracks) {
    for (const Row& row : track.rows) {
      const RowGeometry geometry = row_geometry(row, PixelGrid(index->trace, view));
      for (const Lane& lane : row.lanes) check_lane(lane, geometry, view);
      for (const Bar& bar : geometry.bars) {
        const auto hit = item_near(track, row, view, (bar.left + bar.right) / 2, 0);
        RC_ASSERT(hit && hit->time == bar.lane->whole_time(bar.item) && row_holds(row, *hit));
      }
    }
  }
}

RC_GTEST_PROP(Geometry, OfCrowdedPixelsIsOffByLessThanCanBeSeen, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  TraceBuilder builder;
  Nanoseconds now = 0;
  for (int i = 0; i < 4000; ++i) {
    // Each moves a byte a nanosecond, so the bandwidth is the share of the time that they fill.
    const auto length = static_cast<Nanoseconds>(1 + random() % (random() % 1000 == 0 ? 50'000 : 40));
    builder.add({.start = now,
                 .end = now + length,
                 .bytes = length,
                 .place = {.device = 0, .stream = 1},
                 .kind = EventKind::Upload},
                0);
    now += length + static_cast<Nanoseconds>(random() % (random() % 1000 == 0 ? 50'000 : 40));
  }
  const auto index = index_lanes(std::move(builder).finish());
  const PixelGrid grid(index->trace, {0.371, static_cast<double>(now), static_cast<int>(1 + seed % 40)});
  const Row& row = index->tracks.front().rows.front();
  const double at_both_edges = 2 * most_misplaced_share;
  check_lane(row.lanes.front(), row_geometry(row, grid), grid.view, at_both_edges);
  const std::vector<double> shares = share_by_pixel(row.lanes.front(), grid);
  const std::vector<double> rates = bandwidth_by_pixel(*index, 0, LaneKind::Upload, grid);
  for (int x = 0; x < grid.view.width; ++x) RC_ASSERT(std::abs(rates[x] - shares[x]) < at_both_edges);
}

RC_GTEST_PROP(Geometry, BandwidthAgreesWithBruteForce,
              (std::uint32_t seed, std::uint16_t start, std::uint8_t width)) {
  const auto index = index_lanes(random_trace(seed, 600));
  const Viewport view{start % 500 + 0.371, start % 500 + 1.113 + seed % 1000, 1 + width % 60};
  const std::vector<double> rates =
      bandwidth_by_pixel(*index, 0, LaneKind::Upload, PixelGrid(index->trace, view));
  for (int x = 0; x < view.width; ++x) {
    double bytes = 0;
    for (EventId id = 0; id < index->trace.size(); ++id) {
      const Event copy = index->trace.event(id);
      if (copy.kind != EventKind::Upload || copy.place.device != 0) continue;
      const auto share_before = [&](int edge) {
        const double elapsed = view.time_at(edge) - static_cast<double>(copy.start);
        return elapsed <= 0 ? 0 : std::min(1.0, elapsed / static_cast<double>(copy.duration()));
      };
      bytes += static_cast<double>(copy.bytes) * (share_before(x + 1) - share_before(x));
    }
    RC_ASSERT(std::abs(rates[x] * view.span() / view.width - bytes) < 1e-4);
  }
}

TEST(Viewport, ZoomsAtThePointerAndStaysInTheTrace) {
  const Viewport view{1000, 2000, 100};
  EXPECT_DOUBLE_EQ(view.zoomed(4, 30).time_at(30), 1300);
  EXPECT_DOUBLE_EQ(view.zoomed(4, 30).span(), 250);
  EXPECT_DOUBLE_EQ(view.panned(-500).clamped(5000).start, 0);
  EXPECT_DOUBLE_EQ(view.zoomed(0.01, 0).clamped(5000).end, 5000);
  EXPECT_DOUBLE_EQ(view.zoomed(1e9, 0).clamped(5000).span(), 100);
}

TEST(TrackLayout, ShrinksToFitAndThenOverflows) {
  const auto index = index_lanes(unpack_trace(*simulated_session(small_pipeline()).run({0, 1}).trace));
  EXPECT_LE(lay_out_tracks({{{index}}, {Grouping::Both}}, 250).height, 250);
  EXPECT_GT(lay_out_tracks({{{index}}, {Grouping::Both}}, 50).height, 50);
  EXPECT_EQ(lay_out_tracks({{{index}}, {Grouping::Streams}}, 500).tracks.back().track->label, "Stream 3");
  EXPECT_EQ(lay_out_tracks({{{index}}, {Grouping::Engines}}, 500).tracks.back().track->label,
            "Overlap, idle");
}

}  // namespace
}  // namespace copyscope
