// A run, a sweep or a comparison as a picture that stands alone: with its verdict, legend, units, device and
// source.
#pragma once

#include "engine/app/report/picture_options.h"
#include "gui/export/bands.h"

namespace copyscope {

/// `name` must be one of picture_view_names.
PictureView picture_view_named(std::string_view name);

/// It owns all that it needs, so it can wait while new runs come in.
struct PictureRequest {
  PictureView view = PictureView::Overview;
  PictureSize size{};
  Look look = Look::Light;

  Sweep sweep{};
  std::size_t run = 0;
  std::shared_ptr<const LaneIndex> lanes{};  ///< Null if the run has no trace.
  std::optional<Sweep> other{};              ///< With the one run to compare with.
  std::shared_ptr<const LaneIndex> other_lanes{};
  std::optional<Run> whole_run{};        ///< Compared in place of the run, if the other lacks its subject.
  std::optional<CopyScatter> scatter{};  ///< Worked out here if it is needed and not given.

  /// Its tracks, range and slide's notes are used, but not its panes.
  Scene scene{};
  std::string title{};      ///< In place of the verdict.
  std::string parameter{};  ///< Of the chart, as for chart_data.
  std::string metric{};
  RankChoices ranks{};

  std::string caption{};

  /// Its title, caption, view and notes. A timeline becomes a comparison if there is an `other`.
  void use_slide(const NamedView& slide);
};

/// Unpacks the runs of a slide, so it belongs on another thread than the window's.
PictureRequest slide_request(const Session& session, SlideIndex slide, const Task& task = {});
/// The same for a run, or for two that are stacked.
PictureRequest run_request(const Session& session, RunIndex run, std::optional<RunIndex> other,
                           const Task& task = {});

struct Picture {
  PictureSize size;  ///< With its height.
  Look look = Look::Light;
  std::string title;
  Band content;
};

/// Uses widgets, so it is for the window's thread. Throws an Error if there is nothing to draw.
Picture compose_picture(const PictureRequest& request);

}  // namespace copyscope
