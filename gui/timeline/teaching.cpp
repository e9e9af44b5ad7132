#include "gui/timeline/teaching.h"

#include "engine/app/report/verdict.h"
#include "gui/state/note_edits.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/timeline_plot.h"

namespace copyscope {

Teaching::Teaching(TimelinePlot& plot, Document& document, Selection& selection)
    : QWidget(&plot), plot_(plot), document_(document), selection_(selection) {
  constexpr double cursor_step = 0.02;  // A share of the view.
  hide();
  add_key(*this, "Add a Note…", "add-note", {Qt::Key_N}, [this] { add_note(here()); });
  add_key(*this, "Mark the Range or Selection…", "mark", {Qt::Key_M}, [this] { mark(); });
  add_key(*this, "Start or End an Arrow at the Selection", "add-arrow", {Qt::Key_R},
          [this] { start_or_end_arrow(); });
  add_separator(*this);
  add_key(*this, "Add This View as a Slide…", "name-view", {Qt::Key_V}, [this] { add_slide(); });
  add_key(*this, "Update the Slide to This View", "update-slide", {Qt::SHIFT | Qt::Key_V},
          [this] { update_slide(); });
  add_key(
      *this, "Next Slide", "next-view", {Qt::Key_PageDown}, [this] { step_slide(true); }, Reach::Timeline);
  add_key(
      *this, "Previous Slide", "previous-view", {Qt::Key_PageUp}, [this] { step_slide(false); },
      Reach::Timeline);
  add_separator(*this);
  add_key(*this, "Play or Pause", "play", {Qt::Key_Space}, [this] { toggle_playing(); }, Reach::Timeline);
  add_key(
      *this, "Move the Cursor Back", "cursor-back", {Qt::Key_Left}, [this] { move_cursor(-cursor_step); },
      Reach::Timeline);
  add_key(
      *this, "Move the Cursor On", "cursor-on", {Qt::Key_Right}, [this] { move_cursor(cursor_step); },
      Reach::Timeline);

  connect(&plot, &TimelinePlot::arrow_drawn, this, &Teaching::add_note);
  connect(&plot, &TimelinePlot::label_moved, this,
          [this](std::size_t pane, std::size_t note, Nanoseconds time) {
            edit_notes(document_, selection_, pane, "Move label", [&](std::vector<Note>& notes) {
              if (note < notes.size()) notes[note].label_at = time - plot_.scene().panes[pane].shift;
            });
          });
  connect(&selection, &Selection::run_changed, this, &Teaching::cancel);
  connect(&document, &Document::was_reset, this, [this] { last_slide_.reset(); });
  connect(&selection, &Selection::slide_changed, this, [this] {
    if (!selection_.slide_index()) return;
    cancel();
    const std::vector<SlideIndex> slides = slides_of(document_.session());
    last_slide_ = std::ranges::find(slides, *selection_.slide_index()) - slides.begin();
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
  ask_text(window(), what, needs_text ? "Note:" : "Label (you can leave it empty):", "",
           [this, note = std::move(note), what, needs_text, side = in_other ? 1 : 0,
            run = selection_.index()](const std::string& text) {
             if ((needs_text && text.empty()) || run != selection_.index()) return;
             edit_notes(document_, selection_, side, what,
                        [&](std::vector<Note>& notes) { notes.emplace_back(note).text = text; });
             selection_.measure(std::nullopt);
           });
}

void Teaching::mark() {
  const Viewport view = plot_.view();
  Interval time{std::llround(view.start), std::llround(view.end)};
  if (selection_.pick()) time = plot_.scene().on_axis(*selection_.pick());
  if (selection_.range()) time = *selection_.range();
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

std::optional<NamedView> Teaching::capture() {
  if (!has_run()) return std::nullopt;
  const Viewport view = plot_.view();
  NamedView now{.time = {std::llround(view.start), std::llround(std::max(view.start + 1, view.end))},
                .tracks = plot_.scene().tracks,
                .lined_up_at = plot_.scene().lined_up_at,
                .notes = StackedNotes{selection_.notes(0), selection_.notes(1)}};
  if (!selection_.lanes(1)) return now;
  now.compared = selection_.other()->runs.front().name;
  const std::optional<RunIndex>& other = selection_.other_index();
  if (other && other->sweep == selection_.index()->sweep) return now;
  const std::vector<Sweep>& sweeps = document_.session().sweeps;
  now.compared_in = other ? sweeps[other->sweep].key() : selection_.other()->key();
  if (std::ranges::find(sweeps, now.compared_in, &Sweep::key) != sweeps.end()) return now;
  // A prediction, or a run of another file, must be in the session for the slide to show it again.
  if (document_.is_receiving_runs()) {
    emit document_.draft().refused("Wait until the runs have finished.");
    return std::nullopt;
  }
  document_.add_sweep(*selection_.other());
  return now;
}

void Teaching::add_slide() {
  if (!has_run()) return;
  ask_text(window(), "Add a slide", "Title (if you leave it empty, the verdict):", "",
           [this](const std::string& name) {
             std::optional<NamedView> slide = capture();
             if (!slide) return;
             slide->name = name;
             if (name.empty()) {
               const std::optional<Comparison> comparison = selection_.comparison();
               slide->name = comparison ? comparison->verdict : verdict(*selection_.run());
             }
             slide->position = position_before(document_.session(), std::numeric_limits<std::size_t>::max());
             document_.edit_markup(*selection_.index(), "Add slide",
                                   [&](Markup& markup) { markup.views.push_back(*slide); });
           });
}

void Teaching::update_slide() {
  const std::optional<SlideIndex> index = selection_.slide_index();
  if (!index) {
    emit document_.draft().refused(
        "Choose a slide in the Slides tab first. Then change its view, and update it.");
  } else if (const std::optional<NamedView> now = capture()) {
    edit_slide(document_, *index, "Update slide", [&](NamedView& slide) {
      std::tie(slide.time, slide.tracks, slide.lined_up_at) =
          std::tie(now->time, now->tracks, now->lined_up_at);
    });
  }
}

void Teaching::step_slide(bool forward) {
  const std::vector<SlideIndex> slides = slides_of(document_.session());
  if (slides.empty()) return;
  const auto last = static_cast<std::ptrdiff_t>(slides.size()) - 1;
  const std::ptrdiff_t next =
      last_slide_ ? static_cast<std::ptrdiff_t>(*last_slide_) + (forward ? 1 : -1) : 0;
  selection_.show_slide(slides[std::clamp<std::ptrdiff_t>(next, 0, last)]);
}

void Teaching::toggle_playing() {
  since_last_move_.start();
  if (player_.isActive() || !has_run()) {
    player_.stop();
  } else {
    player_.start();
  }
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
