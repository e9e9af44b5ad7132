#include "gui/timeline/teaching.h"

#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/timeline_plot.h"

namespace copyscope {

Teaching::Teaching(TimelinePlot& plot, Document& document, Selection& selection)
    : QWidget(&plot), plot_(plot), document_(document), selection_(selection) {
  hide();
  add_key(*this, "Add a Note…", "add-note", {Qt::Key_N}, [this] { add_note(here()); });
  add_key(*this, "Mark the Range or Selection…", "mark", {Qt::Key_M}, [this] { mark(); });
  add_key(*this, "Start or End an Arrow at the Selection", "add-arrow", {Qt::Key_R},
          [this] { start_or_end_arrow(); });
  add_separator(*this);
  add_key(*this, "Name This View…", "name-view", {Qt::Key_V}, [this] { name_view(); });
  add_key(
      *this, "Next Named View", "next-view", {Qt::Key_PageDown}, [this] { step_view(true); },
      Reach::Timeline);
  add_key(
      *this, "Previous Named View", "previous-view", {Qt::Key_PageUp}, [this] { step_view(false); },
      Reach::Timeline);
  add_separator(*this);
  add_key(*this, "Play or Pause", "play", {Qt::Key_Space}, [this] { toggle_playing(); }, Reach::Timeline);
  add_key(
      *this, "Move the Cursor Back", "cursor-back", {Qt::Key_Left}, [this] { move_cursor(-0.02); },
      Reach::Timeline);
  add_key(
      *this, "Move the Cursor On", "cursor-on", {Qt::Key_Right}, [this] { move_cursor(0.02); },
      Reach::Timeline);

  connect(&plot, &TimelinePlot::arrow_drawn, this, &Teaching::add_note);
  connect(&selection, &Selection::run_changed, this, [this] {
    cancel();
    shown_view_.reset();
  });
  connect(&selection, &Selection::pick_changed, this, [this] {
    if (!arrow_start_) return;
    const Note end = here();
    plot_.edit([&](Scene& scene) {
      scene.unfinished_arrow = {NoteKind::Arrow,     "",       arrow_start_->start, end.start,
                                arrow_start_->track, end.track};
    });
  });
  player_.setInterval(16);
  connect(&player_, &QTimer::timeout, this, [this] {
    constexpr double milliseconds_for_the_view = 10'000;
    move_cursor(static_cast<double>(since_last_move_.restart()) / milliseconds_for_the_view);
  });
}

Note Teaching::here() const {
  const Viewport view = plot_.view();
  const std::optional<Pick>& pick = selection_.pick();
  const std::optional<Interval> time = pick ? plot_.scene().on_axis(*pick) : selection_.range();
  const auto within = [&](Nanoseconds moment) {
    return std::clamp(static_cast<double>(moment), view.start, view.end);
  };
  const Nanoseconds middle =
      std::llround((time ? within(time->start) + within(time->end) : view.start + view.end) / 2);
  return {.start = middle, .end = middle, .track = pick ? plot_.scene().current_track : ""};
}

void Teaching::add_note(Note note) {
  if (!has_run()) return;
  const bool in_other =
      selection_.other() && (note.track.empty() ? selection_.pick() && selection_.pick()->side == 1
                                                : plot_.scene().current_pane == 1);
  if (in_other && !selection_.other_index()) {
    emit document_.draft().refused("B is a prediction or from another file, so it cannot keep notes here.");
    return;
  }
  // A note is kept in the times of its own run.
  const Nanoseconds shift = in_other ? plot_.scene().panes.back().shift : 0;
  for (Nanoseconds* time : {&note.start, &note.end}) *time = std::max<Nanoseconds>(0, *time - shift);
  const bool needs_text = note.kind == NoteKind::Text;
  const QString what = "Add " + qt_text(name_of(note.kind));
  ask_text(window(), what, needs_text ? "Its text:" : "Its label, if it needs one:", "",
           [this, note = std::move(note), what, needs_text,
            run = in_other ? *selection_.other_index() : *selection_.index()](const std::string& text) {
             if (needs_text && text.empty()) return;
             document_.edit_markup(run, what,
                                   [&](Markup& markup) { markup.notes.emplace_back(note).text = text; });
             selection_.measure(std::nullopt);
           });
}

void Teaching::mark() {
  const Viewport view = plot_.view();
  const Interval time = selection_.range()  ? *selection_.range()
                        : selection_.pick() ? plot_.scene().on_axis(*selection_.pick())
                                            : Interval{std::llround(view.start), std::llround(view.end)};
  add_note({NoteKind::Span, "", time.start, time.end});
}

void Teaching::start_or_end_arrow() {
  const std::optional<Note> arrow = plot_.scene().unfinished_arrow;
  if (!arrow_start_) {
    arrow_start_ = here();
    QToolTip::showText(plot_.mapToGlobal(QPoint(Frame::tracks_left, 0)),
                       "Select where the arrow ends, and press R again.", &plot_);
    return;
  }
  cancel();
  if (arrow) add_note(*arrow);
}

void Teaching::name_view() {
  if (!has_run()) return;
  const Viewport view = plot_.view();
  NamedView now{"",
                {std::llround(std::max(0.0, view.start)), std::llround(std::max(1.0, view.end))},
                plot_.scene().tracks};
  if (const auto& other = selection_.other_index(); other && other->sweep == selection_.index()->sweep)
    now.compared = selection_.other()->runs.front().name;
  ask_text(window(), "Name this view", "Its name, which is also the title of its picture:", "",
           [this, now, run = *selection_.index()](const std::string& name) {
             if (name.empty()) return;
             document_.edit_markup(run, "Name view", [&](Markup& markup) {
               std::erase_if(markup.views, [&](const NamedView& each) { return each.name == name; });
               markup.views.emplace_back(now).name = name;
             });
           });
}

void Teaching::show_view(const NamedView& view) {
  cancel();
  if (const std::optional<std::size_t> other = selection_.sweep()->run_called(view.compared)) {
    if (const RunIndex index{selection_.index()->sweep, *other}; selection_.other_index() != index)
      selection_.compare_with(index);
  }
  plot_.edit([&](Scene& scene) { scene.tracks = view.tracks; });
  plot_.show_range(static_cast<double>(view.time.start), static_cast<double>(view.time.end));
  emit view_shown(qt_text(view.name));
}

void Teaching::step_view(bool forward) {
  if (!has_run() || selection_.run()->markup.views.empty()) return;
  const std::vector<NamedView>& views = selection_.run()->markup.views;
  shown_view_ = (shown_view_.value_or(forward ? views.size() - 1 : 0) + (forward ? 1 : views.size() - 1)) %
                views.size();
  show_view(views[*shown_view_]);
}

void Teaching::toggle_playing() {
  since_last_move_.start();
  player_.isActive() || !has_run() ? player_.stop() : player_.start();
}

void Teaching::move_cursor(double share_of_view) {
  const Viewport view = plot_.view();
  const double time = std::max(view.start, plot_.scene().cursor.value_or(0)) + share_of_view * view.span();
  if (time >= view.end) player_.stop();
  plot_.edit([&](Scene& scene) {
    scene.cursor = time >= view.end || time < view.start ? std::nullopt : std::optional(time);
  });
}

bool Teaching::cancel() {
  const bool any = plot_.scene().cursor || arrow_start_;
  player_.stop();
  arrow_start_.reset();
  plot_.edit([](Scene& scene) {
    scene.cursor.reset();
    scene.unfinished_arrow.reset();
  });
  return any;
}

}  // namespace copyscope
