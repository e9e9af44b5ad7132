#include "gui/ranks/rank_chart.h"

#include <cmath>

#include <fmt/core.h>

#include "gui/theme/theme.h"
#include "gui/timeline/frame.h"

namespace copyscope {
namespace {

constexpr double thinnest_rank_row = 13;
constexpr double usual_rank_row = 26;
constexpr double tallest_rank_row = 44;
/// One machine's GPUs get a row each, however little room there is.
constexpr std::size_t least_rank_rows = 8;
constexpr int legend_room = 380;

int rank_legend_width(int width) {
  return std::min(legend_room, width * 11 / 20);
}

Legend rank_legend(const JobSummary& job, int width) {
  Legend legend(rank_legend_width(width));
  for (const RankPart& part : rank_parts) {
    if (std::ranges::none_of(job.ranks, [&](const RankSummary& rank) { return rank.time.*part.time > 0; }))
      continue;
    if (part.time == &RankTime::waiting) {
      legend.add_waiting(part.title);
    } else {
      legend.add(ink_of(part), part.title);
    }
  }
  return legend;
}

/// Rows of 1, 2, 4 and so on ranks, which keeps the ranks of one machine together.
std::vector<RankSpan> group_ranks(const JobSummary& job, RankSpan shown, std::size_t most_rows) {
  const auto stands_alone = [&](std::size_t rank) { return rank == job.lead || rank == job.straggler; };
  for (std::size_t each = 1;; each *= 2) {
    std::vector<RankSpan> rows;
    for (std::size_t rank = shown.first; rank < shown.end; ++rank) {
      if (rows.empty() || rank % each == 0 || stands_alone(rank) || stands_alone(rank - 1))
        rows.push_back({rank, rank});
      ++rows.back().end;
    }
    if (rows.size() <= most_rows) return rows;
  }
}

}  // namespace

const char* title_of(RankMeasure measure) {
  constexpr std::array<const char*, rank_measure_count> titles{"Held others up", "Waited for others",
                                                               "Computed"};
  return titles.at(static_cast<std::size_t>(measure));
}

QColor ink_of(const RankPart& part) {
  if (part.time == &RankTime::compute) return theme().ink(Cause::Kernels);
  if (part.time == &RankTime::communication) return theme().ink(Cause::Communication);
  if (part.time == &RankTime::waiting) return theme().ink(LaneKind::Waiting);
  // The usual grey of transfers is too near that of communication.
  if (part.time == &RankTime::transfers)
    return theme().look == Look::Greyscale ? theme().ink(LaneKind::Upload) : theme().ink(Cause::Transfers);
  return theme().ink(Cause::HostBusy);
}

RankChart::RankChart(const JobSummary& job, const RankChoices& choices, const QRect& bounds)
    : job_(job),
      measure_(job.knows_waiting ? choices.measure : RankMeasure::Compute),
      bounds_(bounds),
      legend_(rank_legend(job, bounds.width())) {
  constexpr double gap = 16;
  constexpr double share_of_the_map = 0.58;
  const double room = std::max(1, bounds.height() - header_height - legend_.height());
  const bool is_sound = choices.ranks && choices.ranks->size() > 0 && choices.ranks->end <= job.ranks.size();
  rows_ = group_ranks(job, is_sound ? *choices.ranks : RankSpan{0, job.ranks.size()},
                      std::max(least_rank_rows, static_cast<std::size_t>(room / thinnest_rank_row)));
  const auto count = static_cast<double>(rows_.size());
  const double height = count * std::clamp(std::floor(room / count), 1.0, tallest_rank_row);
  const double width = std::max(2.0, bounds.width() - Frame::tracks_left - Frame::right_margin - gap);
  heat_ = QRectF(bounds.left() + Frame::tracks_left, bounds.top() + header_height,
                 std::ceil(width * share_of_the_map), height);
  bars_ = QRectF(heat_.right() + gap, heat_.top(), width - heat_.width(), height);
}

int RankChart::natural_height(const JobSummary& job, int width) {
  // There is room for 32 rows, and for the two ranks that stand alone to cut theirs in three.
  constexpr double most_room = 36 * 18;
  return header_height + rank_legend(job, width).height() +
         static_cast<int>(std::min(most_room, usual_rank_row * static_cast<double>(job.ranks.size())));
}

std::string RankChart::title_of_row(std::size_t row) const {
  const RankSpan& span = rows_[row];
  if (span.size() == 1) return job_.ranks[span.first].title;
  return fmt::format("Ranks {}–{}", job_.ranks[span.first].number, job_.ranks[span.end - 1].number);
}

double RankChart::time_in(std::size_t rank, std::size_t column, RankMeasure measure) const {
  constexpr std::array fields{&RankCell::held_up, &RankCell::waited, &RankCell::compute};
  return ratio(job_.ranks[rank].cells[column].*fields.at(static_cast<std::size_t>(measure)),
               static_cast<std::int64_t>(job_.columns[column].count));
}

RankChart::Cell RankChart::cell(std::size_t row, std::size_t column) const {
  Cell most{rows_[row].first, 0};
  for (std::size_t rank = rows_[row].first; rank < rows_[row].end; ++rank) {
    if (const double time = time_in(rank, column, measure_); time > most.time) most = {rank, time};
  }
  return most;
}

std::pair<double, double> RankChart::scale() const {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  std::int64_t steps = 0;
  for (std::size_t column = 0; column < job_.columns.size(); ++column) {
    // The warm-up would leave all the rest pale.
    if (job_.columns[column].time.end <= job_.measured.start) continue;
    steps += static_cast<std::int64_t>(job_.columns[column].count);
    for (std::size_t rank = 0; rank < job_.ranks.size(); ++rank) {
      least = std::min(least, time_in(rank, column, measure_));
      most = std::max(most, time_in(rank, column, measure_));
    }
  }
  // Differences that are slight beside an iteration stay pale.
  const double noticeable =
      std::max(1.0, ratio(job_.measured.length(), std::max<std::int64_t>(1, steps)) / 10);
  const double low =
      measure_ == RankMeasure::Compute ? std::max(0.0, std::min(least, most - noticeable / 2)) : 0;
  return {low, std::max(most, low + noticeable)};
}

RankTime RankChart::time_of_row(std::size_t row) const {
  RankTime mean;
  for (const RankSummary& rank : std::span(job_.ranks).subspan(rows_[row].first, rows_[row].size())) {
    for (const RankPart& part : rank_parts)
      mean.*part.time += rank.time.*part.time / static_cast<Nanoseconds>(rows_[row].size());
  }
  return mean;
}

QRectF RankChart::strip_of(const QRectF& area, std::size_t row) const {
  const double height = area.height() / static_cast<double>(rows_.size());
  return {area.left(), area.top() + height * static_cast<double>(row), area.width(), height};
}

QRectF RankChart::label_box(std::size_t row) const {
  QRectF box = strip_of(heat_, row);
  box.setRight(heat_.left() - 6);
  box.setLeft(bounds_.left() + Frame::label_left);
  return box;
}

QRectF RankChart::cell_box(std::size_t row, std::size_t column) const {
  const auto edge = [this](std::size_t before) {
    return std::round(heat_.left() +
                      heat_.width() * static_cast<double>(before) / static_cast<double>(job_.columns.size()));
  };
  QRectF box = strip_of(heat_, row);
  box.setLeft(edge(column));
  box.setRight(edge(column + 1));
  return box;
}

std::array<QRectF, rank_parts.size()> RankChart::part_boxes(std::size_t row) const {
  const RankTime time = time_of_row(row);
  std::array<QRectF, rank_parts.size()> boxes;
  QRectF box = strip_of(bars_, row);
  Nanoseconds so_far = 0;
  for (std::size_t part = 0; part < boxes.size(); ++part) {
    so_far += time.*rank_parts.at(part).time;
    box.setRight(
        std::round(bars_.left() + bars_.width() * ratio(so_far, std::max<Nanoseconds>(1, time.total()))));
    boxes.at(part) = box;
    box.setLeft(box.right());
  }
  return boxes;
}

QRectF RankChart::scale_box() const {
  const double right = std::min(bars_.left(), bars_.right() - rank_legend_width(bounds_.width()));
  return {QPointF(bounds_.left() + Frame::label_left, heat_.bottom()),
          QPointF(right, heat_.bottom() + legend_.height())};
}

std::optional<RankChart::Spot> RankChart::spot_at(QPointF position) const {
  if (position.y() < heat_.top() || position.y() >= heat_.bottom()) return std::nullopt;
  Spot spot{static_cast<std::size_t>((position.y() - heat_.top()) / strip_of(heat_, 0).height())};
  const auto is_in = [&](const QRectF& box) {
    return box.left() <= position.x() && position.x() < box.right();
  };
  for (std::size_t column = 0; column < job_.columns.size(); ++column) {
    if (is_in(cell_box(spot.row, column))) spot.column = column;
  }
  const auto parts = part_boxes(spot.row);
  if (const auto* const part = std::ranges::find_if(parts, is_in); part != parts.end())
    spot.part = part - parts.begin();
  return spot;
}

}  // namespace copyscope
