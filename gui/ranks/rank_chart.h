// A job's ranks laid out in a rectangle: a heat map of rank by iteration and, beside it, a bar of where each
// rank's time went. The Ranks tab and its picture both draw it.
//
// It never scrolls. Where the ranks outnumber the rows that fit, neighbours share a row, whose cells show the
// highest of them so that one bad rank cannot hide. The straggler and the lead always have rows of their own.
#pragma once

#include <QRectF>

#include "gui/timeline/legend.h"
#include "profiling/analysis/job_summary.h"

namespace copyscope {

enum class RankMeasure { HeldUp, Waited, Compute };
constexpr int rank_measure_count = 3;
/// "Held others up"
const char* title_of(RankMeasure measure);

/// Positions among a job's ranks.
struct RankSpan {
  std::size_t first = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - first; }
  bool holds(std::size_t rank) const { return first <= rank && rank < end; }
  bool operator==(const RankSpan&) const = default;
};

struct RankChoices {
  /// Where the trace does not show who waited, it is compute, whatever is asked for.
  RankMeasure measure = RankMeasure::HeldUp;
  std::optional<RankSpan> ranks{};  ///< By default all.
};

/// The parts of a rank's bar, from left to right.
struct RankPart {
  const char* title;
  Nanoseconds RankTime::* time;
  const char* meaning;
};
constexpr std::array<RankPart, 5> rank_parts{
    {{"compute", &RankTime::compute, "Kernels ran that are no communication."},
     {"communication", &RankTime::communication, "A collective moved data, with no compute beside it."},
     {"waiting", &RankTime::waiting, "A collective waited for the last rank, with no compute beside it."},
     {"transfers", &RankTime::transfers, "Only copies or memsets ran."},
     {"idle", &RankTime::idle, "None of this rank's work was on the GPU."}}};
QColor ink_of(const RankPart& part);

/// The job must outlast it.
class RankChart {
 public:
  static constexpr int header_height = 18;

  RankChart(const JobSummary& job, const RankChoices& choices, const QRect& bounds);
  static int natural_height(const JobSummary& job, int width);

  const JobSummary& job() const { return job_; }
  RankMeasure measure() const { return measure_; }
  const std::vector<RankSpan>& rows() const { return rows_; }
  /// "Rank 3", "Ranks 32–63"
  std::string title_of_row(std::size_t row) const;

  /// What a cell shows: the rank of its row that has the most, and its time for each iteration or collective.
  struct Cell {
    std::size_t rank = 0;
    double time = 0;
  };
  Cell cell(std::size_t row, std::size_t column) const;
  double time_in(std::size_t rank, std::size_t column, RankMeasure measure) const;
  /// The times of the palest and of the darkest colour. They are the same whichever ranks are on show.
  std::pair<double, double> scale() const;
  /// Of a row's ranks, on average.
  RankTime time_of_row(std::size_t row) const;

  const QRect& bounds() const { return bounds_; }
  const QRectF& heat_area() const { return heat_; }
  const QRectF& bar_area() const { return bars_; }
  QRectF label_box(std::size_t row) const;
  QRectF cell_box(std::size_t row, std::size_t column) const;
  /// In the order of rank_parts.
  std::array<QRectF, rank_parts.size()> part_boxes(std::size_t row) const;
  /// Under the rows: the scale of the heat map, and the names of the bars' colours.
  QRectF scale_box() const;
  const Legend& legend() const { return legend_; }

  /// A row's name or, with one of the two others, a cell or a part of its bar.
  struct Spot {
    std::size_t row = 0;
    std::optional<std::size_t> column{};
    std::optional<std::size_t> part{};
  };
  std::optional<Spot> spot_at(QPointF position) const;

 private:
  QRectF strip_of(const QRectF& area, std::size_t row) const;

  const JobSummary& job_;
  RankMeasure measure_;
  QRect bounds_;
  Legend legend_;
  std::vector<RankSpan> rows_;
  QRectF heat_;
  QRectF bars_;
};

}  // namespace copyscope
