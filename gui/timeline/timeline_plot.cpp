// What is in view. timeline_pointer.cpp has the mouse.
#include "gui/timeline/timeline_plot.h"

#include "gui/theme/theme.h"

namespace copyscope {
namespace {

void toggle_in(std::set<std::string>& keys, const std::string& key) {
  if (!key.empty() && keys.erase(key) == 0) keys.insert(key);
}

}  // namespace

TimelinePlot::TimelinePlot() : timeline_(new TimelinePlottable(*this)) {
  setObjectName("timeline");
  setAccessibleName("Timeline");
  setFocusPolicy(Qt::StrongFocus);
  xAxis->setVisible(false);
  yAxis->setVisible(false);
  // One buffer to clear and to copy for each frame, in place of two.
  layer("overlay")->setMode(QCPLayer::lmLogical);
  setBackground(theme().paper);
}

void TimelinePlot::edit(const std::function<void(Scene&)>& change) {
  change(timeline_->scene);
  timeline_->scene.scroll = std::clamp(scene().scroll, 0, frame().most_scroll());
  replot(rpQueuedReplot);
  emit view_changed();
}

void TimelinePlot::set_scale(double scale) {
  timeline_->scale = scale;
  set_scroll(0);
}

void TimelinePlot::show_view(const Viewport& wanted, bool gradual) {
  constexpr qint64 milliseconds_between_steps = 500;
  constexpr std::size_t longest_history = 200;
  const Viewport before = view();
  const Viewport kept = scene().clamped(wanted);
  if (kept.start == before.start && kept.end == before.end) return;
  if (!gradual || !since_gradual_move_.isValid() ||
      since_gradual_move_.hasExpired(milliseconds_between_steps))
    history_.push_back(before);
  if (history_.size() > longest_history) history_.erase(history_.begin());
  if (gradual) {
    since_gradual_move_.start();
  } else {
    since_gradual_move_.invalidate();
  }
  edit([&](Scene& scene) { scene.range = {kept.start, kept.end}; });
}

void TimelinePlot::go_back() {
  if (history_.empty()) return;
  edit([&](Scene& scene) { scene.range = {history_.back().start, history_.back().end}; });
  history_.pop_back();
  since_gradual_move_.invalidate();
}

void TimelinePlot::show_range(double start, double end) {
  show_view({start, end}, true);
}

void TimelinePlot::show_all() {
  jump_to({scene().earliest(), scene().length()});
}

void TimelinePlot::jump_to(Interval time) {
  show_view({static_cast<double>(time.start), static_cast<double>(time.end)}, false);
}

void TimelinePlot::zoom(double factor) {
  const Viewport shown = view();
  const std::optional<Interval> focus =
      scene().selected ? scene().on_axis(*scene().selected) : scene().measured;
  const double x = focus ? shown.x_of((focus->start + focus->end) / 2) : -1;
  show_view(shown.zoomed(factor, x >= 0 && x <= shown.width ? x : shown.width / 2.0), true);
}

void TimelinePlot::pan(double share) {
  show_view(view().panned(share * view().width), true);
}

void TimelinePlot::fit(Interval time) {
  const double margin = static_cast<double>(time.length()) / 2;
  show_view({static_cast<double>(time.start) - margin, static_cast<double>(time.end) + margin}, false);
}

void TimelinePlot::reveal(const Pick& pick) {
  const Viewport shown = view();
  const Interval time = scene().on_axis(pick);
  if (shown.x_of(time.end) <= 0 || shown.x_of(time.start) >= shown.width - 4)
    show_view(shown.panned(shown.x_of(time.start) - shown.width / 3.0), false);
  if (pick.side < scene().panes.size() && frame().boxes_of(pick).empty()) {
    const std::vector<Track>& tracks = scene().panes[pick.side].index->tracks;
    const auto holder =
        std::ranges::find_if(tracks, [&](const Track& track) { return track_holds(track, pick.item); });
    if (holder != tracks.end() && holder->rank != none) reveal_rank(pick.side, holder->rank, true);
  }
  const Frame now = frame();
  const std::vector<Frame::Box> boxes = now.boxes_of(pick);
  if (boxes.empty()) return;
  const auto current = std::ranges::find_if(
      boxes, [&](const Frame::Box& box) { return box.placed->track->key() == scene().current_track; });
  scroll_to(*(current == boxes.end() ? boxes.front() : *current).placed);
}

void TimelinePlot::reveal_rank(std::size_t pane, std::size_t rank, bool unfold) {
  const Track& own = scene().panes[pane].index->track_of_rank(rank);
  if (unfold && !is_unfolded(scene().tracks, own)) {
    edit([&](Scene& scene) {
      scene.tracks.folded.erase(std::exchange(unfolded_unasked_, own.key()));
      scene.tracks.folded.insert(own.key());
    });
  }
  // Its last track comes into view first, so that as many of them show as there is room for.
  for (const bool last : {true, false}) {
    const Frame now = frame();
    const PlacedTrack* wanted = nullptr;
    for (const PlacedTrack& placed : now.layout().tracks) {
      if (placed.pane == pane && placed.track->rank == rank && (last || placed.is_rank())) wanted = &placed;
    }
    if (wanted != nullptr) scroll_to(*wanted);
  }
}

void TimelinePlot::set_scroll(int pixels) {
  edit([&](Scene& scene) { scene.scroll = pixels; });
}

void TimelinePlot::scroll_to(const PlacedTrack& placed) {
  const Frame now = frame();
  const int below = std::max(0, placed.top + placed.height() - static_cast<int>(now.area().height()));
  const int move = placed.pinned ? 0 : std::min(below, placed.top - now.layout().pinned_height);
  edit([&](Scene& scene) {
    scene.scroll += move;
    scene.current_track = placed.track->key();
    scene.current_pane = placed.pane;
  });
}

void TimelinePlot::toggle_folded(const std::string& key) {
  if (key == unfolded_unasked_) unfolded_unasked_.clear();
  edit([&](Scene& scene) { toggle_in(scene.tracks.folded, key); });
}

void TimelinePlot::toggle_pinned(const std::string& key) {
  edit([&](Scene& scene) { toggle_in(scene.tracks.pinned, key); });
}

void TimelinePlot::resizeEvent(QResizeEvent* event) {
  QCustomPlot::resizeEvent(event);
  set_scroll(scene().scroll);
}

void TimelinePlot::rebuild() {
  setBackground(theme().paper);
  replot(rpQueuedReplot);
}

}  // namespace copyscope
