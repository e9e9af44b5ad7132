#pragma once

#include "gui/export/picture_files.h"

namespace copyscope {

/// A session as A4 pages: for each sweep its question, experiment, chart and table of runs, and then the
/// timelines of its runs with their notes and named views.
///
/// It is drawn a run at a time on the window's thread, so that the caller can unpack each run on another.
class Handout {
 public:
  Handout(Session session, Look look);

  /// The next run to draw, alone in its sweep, for load_run. Empty once there is none.
  std::optional<Sweep> next_run() const;
  void add_next(const LoadedRun& loaded);
  double share_done() const { return ratio(static_cast<std::int64_t>(next_), std::ssize(runs_)); }
  QByteArray finish();

 private:
  void introduce_sweeps_until(std::size_t end);
  void add_band(const Band& band);
  void end_page();

  Session session_;
  Look look_;
  PdfPages pdf_;
  std::vector<RunIndex> runs_;
  std::size_t next_ = 0;
  std::size_t introduced_ = 0;
  Bands page_;
  int used_ = 0;
  int pages_ = 0;
};

}  // namespace copyscope
