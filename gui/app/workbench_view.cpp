// What the Workbench shows, as a session saves it and as a picture is asked for.
#include <QSettings>

#include "gui/app/workbench.h"
#include "gui/charts/chart_view.h"
#include "gui/ranks/ranks_panel.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/timeline_view.h"

namespace copyscope {
namespace {

std::string write_interval(Interval time) {
  return std::to_string(time.start) + ' ' + std::to_string(time.end);
}

std::optional<Interval> read_interval(const std::string& text) {
  const QString both = qt_text(text);
  const Interval time{both.section(' ', 0, 0).toLongLong(), both.section(' ', 1, 1).toLongLong()};
  const bool is_sound = -end_of_any_run < time.start && time.start < time.end && time.end <= end_of_any_run;
  return is_sound ? std::optional(time) : std::nullopt;
}

}  // namespace

void Workbench::store_view_state(Session& session) const {
  std::map<std::string, std::string> state{{"chart_parameter", chart_->parameter()},
                                           {"chart_figure", chart_->figure()},
                                           {"tracks", write_track_choices(timeline_->scene().tracks)}};
  if (selection_.index()) state["run"] = std::to_string(session.run_number(*selection_.index()));
  std::optional<RunIndex> other = selection_.other_index();
  if (selection_.index() && selection_.other_is_from_a_file()) {
    other = {session.sweeps.size(), 0};
    session.sweeps.push_back(*selection_.other());
    session.sweeps.back().planned_runs = 1;
  }
  if (other) state["compare"] = std::to_string(session.run_number(*other));
  if (const std::optional<Interval> range = timeline_->range()) state["range"] = write_interval(*range);
  if (const std::optional<std::size_t> iteration = timeline_->scene().lined_up_at; iteration && other)
    state["lined_up_at"] = std::to_string(*iteration);
  const Subject& subject = selection_.subject();
  if (!subject.range.empty()) state["subject_range"] = subject.range;
  if (subject.stretch) state["subject_stretch"] = write_interval(*subject.stretch);
  if (subject.rank) state["subject_rank"] = std::to_string(*subject.rank);
  session.view = std::move(state);
}

void Workbench::restore_view_state() {
  const Session& session = document_.session();
  std::map<std::string, std::string> state = session.view;
  chart_->choose(state["chart_parameter"], state["chart_figure"]);
  Subject subject{state["subject_range"], read_interval(state["subject_stretch"])};
  bool has_rank = false;
  if (const std::uint32_t rank = qt_text(state["subject_rank"]).toUInt(&has_rank); has_rank)
    subject.rank = rank;
  if (subject != Subject()) selection_.limit_to(subject);
  if (const std::optional<RunIndex> other = session.saved_run("compare")) selection_.compare_with(*other);
  timeline_->set_tracks(
      state.contains("tracks")
          ? read_track_choices(state["tracks"])
          : TrackChoices{grouping_named(QSettings().value("layout/tracks").toString().toStdString())});
  std::optional<std::size_t> lined_up_at;
  if (!state["lined_up_at"].empty()) lined_up_at = qt_text(state["lined_up_at"]).toULongLong();
  if (const std::optional<Interval> time = read_interval(state["range"]))
    timeline_->set_range(*time, lined_up_at);
}

PictureRequest Workbench::picture() const {
  PictureRequest request{.sweep = selection_.sweep_as_shown(),
                         .run = selection_.index()->run,
                         .lanes = selection_.lanes(),
                         .other = selection_.other(),
                         .other_lanes = selection_.lanes(1),
                         .scene = timeline_->scene(),
                         .parameter = chart_->parameter(),
                         .metric = chart_->figure(),
                         .ranks = ranks_->map().choices()};
  if (const NamedView* slide = selection_.slide())
    std::tie(request.title, request.caption) = std::tie(slide->name, slide->caption);
  if (request.other) {
    const auto [a, b] = selection_.compared();
    request.other->runs.front() = *b.run;
    if (a.run->subject != selection_.subject()) request.whole_run = *a.run;
  }
  return request;
}

}  // namespace copyscope
