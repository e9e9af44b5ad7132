#include "gui/timeline/navigation.h"

#include "engine/app/report/metrics.h"
#include "gui/timeline/timeline_plot.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

class Navigator {
 public:
  Navigator(TimelinePlot& plot, Selection& selection) : plot_(plot), selection_(selection) {}

  void fit() const {
    if (selection_.range()) {
      plot_.fit(*selection_.range());
    } else if (selection_.pick()) {
      plot_.fit(plot_.scene().on_axis(*selection_.pick()));
    } else {
      plot_.show_all();
    }
  }

  /// With `measuring`, the measured range grows to take the next item in.
  void step(bool forward, bool measuring) const {
    const Frame frame = plot_.frame();
    const PlacedTrack* placed = current_track(frame);
    if (placed == nullptr) return;
    const std::optional<Pick> before = selection_.pick();
    const Scene& scene = plot_.scene();
    const Nanoseconds shift = scene.panes[placed->pane].shift;
    const TimelineItem edge{
        .time = {frame.time_at(forward ? frame.area().left() : frame.area().right()) - shift - 1}};
    const std::optional<TimelineItem> next =
        neighbour_in(*placed->track, before ? before->item : edge, forward);
    if (!next) return;
    plot_.scroll_to(*placed);
    selection_.go_to({*next, placed->pane});
    const Interval added = scene.on_axis({*next, placed->pane});
    const Interval so_far = selection_.range().value_or(before ? scene.on_axis(*before) : added);
    selection_.measure(measuring ? std::optional(Interval{std::min(so_far.start, added.start),
                                                          std::max(so_far.end, added.end)})
                                 : std::nullopt);
  }

  /// Selects what that track has at the same time.
  void change_track(bool down) const {
    const Frame frame = plot_.frame();
    const std::vector<PlacedTrack>& tracks = frame.layout().tracks;
    const PlacedTrack* from = current_track(frame);
    if (from == nullptr) return;
    const PlacedTrack& to =
        tracks[std::clamp<std::ptrdiff_t>(from - tracks.data() + (down ? 1 : -1), 0, std::ssize(tracks) - 1)];
    plot_.scroll_to(to);
    if (to.track->rows.empty()) return;
    const Interval time = selection_.pick() ? plot_.scene().on_axis(*selection_.pick()) : Interval();
    const double x =
        std::clamp<double>(frame.view().x_of((time.start + time.end) / 2), 0, frame.view().width);
    if (const auto item = item_near(*to.track, to.track->rows.front(), frame.view_of(to.pane), x,
                                    std::max(x, frame.view().width - x)))
      selection_.select(Pick{*item, to.pane});
  }

  void follow_link(bool forward, bool waits) const {
    const std::vector<Link>& links = plot_.scene().links;
    const auto link = std::ranges::find(links, waits, &Link::waits);
    if (link != links.end()) selection_.go_to(Pick(forward ? link->to : link->from));
  }

  void go_to_worst_gap() const {
    const TimeBudget* budget = selection_.run() == nullptr ? nullptr : main_budget(*selection_.focus());
    if (budget != nullptr) selection_.go_to_worst(budget->device, budget->worst_idleness());
  }

  void act_on_track(void (TimelinePlot::*toggle)(const std::string&)) const {
    const Frame frame = plot_.frame();
    if (const PlacedTrack* placed = current_track(frame)) (plot_.*toggle)(placed->track->key());
  }

  void leave_track_out() const {
    const Frame frame = plot_.frame();
    if (const PlacedTrack* placed = current_track(frame))
      plot_.edit(
          [label = lower(placed->track->label)](Scene& scene) { scene.tracks.left_out.insert(label); });
  }

 private:
  /// The one that was last used, or else the first with GPU work.
  const PlacedTrack* current_track(const Frame& frame) const {
    if (const PlacedTrack* placed = frame.find_track(plot_.scene().current_track, plot_.scene().current_pane))
      return placed;
    const std::vector<PlacedTrack>& tracks = frame.layout().tracks;
    const auto found = std::ranges::find_if(tracks, [](const PlacedTrack& each) {
      return each.is_rank() || each.track->group == TrackGroup::Engine ||
             each.track->group == TrackGroup::Stream;
    });
    if (found != tracks.end()) return &*found;
    return tracks.empty() ? nullptr : tracks.data();
  }

  TimelinePlot& plot_;
  Selection& selection_;
};

}  // namespace

QAction* add_key(QWidget& owner, const QString& text, const char* name, const QList<QKeySequence>& keys,
                 const std::function<void()>& act, Reach reach) {
  QAction* action = owner.addAction(text);
  action->setObjectName(name);
  action->setShortcuts(keys);
  action->setShortcutContext(reach == Reach::Window ? Qt::WindowShortcut : Qt::WidgetWithChildrenShortcut);
  QObject::connect(action, &QAction::triggered, &owner, act);
  return action;
}

void add_separator(QWidget& owner) {
  owner.addAction("")->setSeparator(true);
}

void add_navigation(TimelinePlot& plot, Selection& selection) {
  constexpr double zoom_step = 1.6;
  constexpr double pan_step = 0.15;  // A share of the view.
  const Navigator go(plot, selection);
  add_key(plot, "Zoom In", "zoom-in", {Qt::Key_W, Qt::Key_Plus, Qt::Key_Equal},
          [&plot] { plot.zoom(zoom_step); });
  add_key(plot, "Zoom Out", "zoom-out", {Qt::Key_S, Qt::Key_Minus}, [&plot] { plot.zoom(1 / zoom_step); });
  add_key(plot, "Pan Left", "pan-left", {Qt::Key_A}, [&plot] { plot.pan(-pan_step); });
  add_key(plot, "Pan Right", "pan-right", {Qt::Key_D}, [&plot] { plot.pan(pan_step); });
  add_key(plot, "Fit Selection", "fit", {Qt::Key_F}, [go] { go.fit(); });
  add_key(plot, "Show All", "show-all", {Qt::Key_Home}, [&plot] { plot.show_all(); });
  add_key(plot, "Back to the Last View", "go-back", {Qt::Key_Backspace}, [&plot] { plot.go_back(); });
  add_separator(plot);
  add_key(plot, "Previous Event", "step-back", {Qt::Key_Comma}, [go] { go.step(false, false); });
  add_key(plot, "Next Event", "step-on", {Qt::Key_Period}, [go] { go.step(true, false); });
  add_key(plot, "Measure Back to the Previous", "measure-back", {Qt::Key_Less},
          [go] { go.step(false, true); });
  add_key(plot, "Measure On to the Next", "measure-on", {Qt::Key_Greater}, [go] { go.step(true, true); });
  add_key(plot, "Go to Its Call", "to-call", {Qt::Key_BracketLeft}, [go] { go.follow_link(false, false); });
  add_key(plot, "Go to Its GPU Work", "to-work", {Qt::Key_BracketRight},
          [go] { go.follow_link(true, false); });
  add_key(plot, "Go to What It Waited For", "to-blocker", {Qt::Key_B}, [go] { go.follow_link(false, true); });
  add_key(plot, "Go to the Worst Gap", "to-gap", {Qt::Key_G}, [go] { go.go_to_worst_gap(); });
  add_separator(plot);
  add_key(plot, "Track Above", "track-up", {Qt::Key_Up}, [go] { go.change_track(false); }, Reach::Timeline);
  add_key(
      plot, "Track Below", "track-down", {Qt::Key_Down}, [go] { go.change_track(true); }, Reach::Timeline);
  add_key(plot, "Fold or Unfold the Track", "fold", {Qt::Key_X},
          [go] { go.act_on_track(&TimelinePlot::toggle_folded); });
  add_key(plot, "Pin or Unpin the Track", "pin", {Qt::Key_P},
          [go] { go.act_on_track(&TimelinePlot::toggle_pinned); });
  add_key(plot, "Leave the Track Out", "leave-out-track", {Qt::Key_H}, [go] { go.leave_track_out(); });
  add_key(plot, "Show All Tracks, Unfolded and Unpinned", "reset-tracks", {Qt::SHIFT | Qt::Key_X},
          [&plot] { plot.edit([](Scene& scene) { scene.tracks = {scene.tracks.grouping}; }); });
}

}  // namespace copyscope
