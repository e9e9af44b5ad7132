#include "gui/export/picture.h"

#include <qcustomplot.h>

#include "engine/app/report/buffer_report.h"
#include "engine/app/report/item_details.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"
#include "gui/ranks/rank_words.h"
#include "gui/theme/theme.h"
#include "gui/timeline/budget_bar.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

Band facts_band(const std::vector<Fact>& facts) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(facts.size());
  for (const Fact& fact : facts) rows.push_back({fact.label, fact.value});
  return table_band(rows, false, 0);
}

class PictureComposer {
 public:
  PictureComposer(const PictureRequest& request, int width)
      : request_(request),
        width_(width),
        sweep_(request.sweep),
        run_(sweep_.runs.at(request.run)),
        chart_(chart_data(sweep_, request.parameter, request.metric)),
        footer_(sweep_.dated_provenance()) {
    for (const Diagnostic& each : run_.diagnostics) {
      if (each.code == "ranks-missing" || each.code == "extrapolated") lacking_ += ' ' + each.message;
    }
  }

  /// All but the footer.
  Bands bands_of(PictureView view) {
    switch (view) {
      case PictureView::Bandwidth: return chart_alone();
      case PictureView::Copies: return copies();
      case PictureView::Compare: return comparison();
      case PictureView::Ranks: return ranks();
      case PictureView::Data: return buffers();
      default: return one_run(view != PictureView::Timeline);
    }
  }

  Band footer(int width) const {
    if (!shows("footer")) return {8};
    return rigid(stacked({{6}, text_band(width, footer_ + lacking_, ui_font(11), theme().muted, 12)}));
  }

  const std::string& title() const { return title_; }

  /// What the window has to the right of the timeline.
  Bands details(int width) const {
    Bands bands{{6},
                heading_band(width, run_.label()),
                text_band(width, standing(sweep_, request_.run), ui_font(12), theme().text)};
    if (const std::optional<Pick>& pick = request_.scene.selected; pick && pick->side == 0) {
      const ItemDetails item = item_details(*request_.lanes, pick->item);
      bands.insert(bands.end(),
                   {heading_band(width, item.title),
                    text_band(width, item.meaning, ui_font(12), theme().text), facts_band(item.facts)});
    }
    const DeviceTotals* lead = job_of(run_) == nullptr ? nullptr : main_device(run_);
    if (!run_.devices.empty())
      bands.push_back(heading_band(
          width, "Totals of " + (lead == nullptr ? "the timeline" : device_title(run_, lead->id))));
    for (const Fact& fact : totals_facts(lead == nullptr ? run_.devices : std::vector{*lead}))
      bands.push_back(facts_band({fact}));
    return bands;
  }

 private:
  Band titled(const std::string& title, const std::string& subtitle, const std::vector<Source>& sources) {
    title_ = request_.title.empty() ? title : request_.title;
    // The badge always stays, so that no simulated picture can be taken for a measured one.
    if (!shows("title")) return title_band(width_, " ", "", sources);
    return title_band(width_, title_, request_.caption.empty() ? subtitle : request_.caption, sources);
  }

  int lone_chart_height() const { return width_ * 5 / 11; }
  bool shows(const char* part) const { return request_.scene.tracks.shows(part); }

  std::string run_title() const {
    return run_.name.starts_with(sweep_.name) ? run_.name : sweep_.name + " · " + run_.name;
  }

  RunRef compared_a() const { return {&sweep_, request_.whole_run ? &*request_.whole_run : &run_}; }

  Scene scene(bool comparing) const {
    Scene scene{.tracks = request_.scene.tracks,
                .range = request_.scene.range,
                .lined_up_at = request_.scene.lined_up_at,
                .all_links = request_.scene.all_links,
                .slide_notes = request_.scene.slide_notes};
    scene.show({&sweep_, &run_}, request_.lanes);
    if (comparing)
      scene.stack(compared_a(), {&*request_.other, &request_.other->runs.front()}, request_.other_lanes);
    if (comparing && !scene.range && scene.basis == Basis::Iteration && !scene.lined_up_at &&
        !request_.scene.interactive) {
      const Loop& loop = *headline_loop(*compared_a().run);
      const Interval view = scene.view_of_iteration(loop.iteration(loop.typical()));
      scene.range = {view.start, view.end};
    }
    for (Pane& pane : scene.panes) {
      std::erase_if(pane.notes, [&](const Note& note) {
        return scene.range && (static_cast<double>(note.time().end) < scene.range->first ||
                               static_cast<double>(note.time().start) > scene.range->second);
      });
    }
    if (request_.view == PictureView::Window) scene.select(request_.scene.selected);
    return scene;
  }

  void note_whiskers() {
    if (sweep_.source == Source::Measured) footer_ += " Whiskers hold half the passes.";
  }

  Bands chart_alone() {
    if (chart_.series.empty()) throw bad_input("There is no chart to draw, as every run failed.");
    // With nothing swept, the chart would be a single point. The run's copies say more.
    if (chart_.parameter.empty() && request_.lanes && request_.metric.empty() &&
        main_device(run_) != nullptr && main_device(run_)->transfer > 0)
      return copies();
    note_whiskers();
    return {titled(chart_title(chart_), sweep_.name, {sweep_.source}),
            chart_band(sweep_, chart_, std::nullopt, lone_chart_height())};
  }

  Bands copies() {
    if (!request_.lanes) throw bad_input("That run has no timeline, and so no copies to draw.");
    const CopyScatter scatter =
        request_.scatter ? *request_.scatter : copy_scatter(sweep_, request_.lanes->trace);
    if (scatter.points.empty()) throw bad_input("That run has no uploads or downloads of a known size.");
    footer_ += ' ' + scatter.curve_source;
    return {titled("Bandwidth of each copy, by its size", run_title(), {sweep_.source}),
            scatter_band(scatter, lone_chart_height())};
  }

  Bands ranks() {
    constexpr std::size_t most_collectives = 6;
    const JobSummary* job = job_of(run_);
    if (job == nullptr)
      throw bad_input(
          "That run is not a job of several ranks. Open all ranks' files together, or their folder.");
    Bands bands{titled(verdict(run_), run_title() + ". " + job_outlook(*job), {sweep_.source}),
                ranks_band(width_, {run_.breakdown, job}, request_.ranks)};
    if (job->collectives.empty()) return bands;
    std::vector<TextRow> rows = collective_rows(*job);
    rows.resize(std::min(rows.size(), most_collectives + 1));
    for (auto column = std::ssize(rows.front()); column-- > 0;) {
      if (std::any_of(rows.begin() + 1, rows.end(), [&](const TextRow& row) { return !row[column].empty(); }))
        continue;
      for (TextRow& row : rows) row.erase(row.begin() + column);
    }
    bands.insert(bands.end(), {{10}, table_band(rows, true, width_ / 8)});
    footer_ += job->collectives.size() > most_collectives
                   ? " The table has the longest collectives of the average rank."
                   : " The table is of the average rank.";
    return bands;
  }

  Bands buffers() {
    if (!run_.breakdown) throw bad_input("That run has no timeline, and so no buffers to draw.");
    if (run_.mark() != nullptr) throw bad_input("An exercise's buffers would give its answer away.");
    const BufferTable& table = run_.breakdown->buffers;
    std::string outlook = buffer_outlook(table, sweep_.is_of_a_program());
    if (table.rows.empty()) throw bad_input(outlook);
    std::erase(outlook, '`');
    if (table.rows.size() > most_buffers_drawn)
      outlook += ' ' + counted(static_cast<std::int64_t>(table.rows.size() - most_buffers_drawn), "buffer") +
                 " with less traffic left out.";
    return {titled("What moves to and from each buffer on the GPU", run_title() + ". " + outlook,
                   {sweep_.source}),
            buffers_band(width_, table)};
  }

  Bands one_run(bool with_chart) {
    if (!request_.lanes && (!with_chart || chart_.series.empty()))
      throw bad_input("That run has no timeline to draw. " + verdict(run_));
    Bands bands{titled(verdict(run_), run_title(), {sweep_.source})};
    if (shows("figures")) bands.push_back(figures_band(headlines(sweep_, run_)));
    std::vector<std::pair<std::string, TimeBudget>> budgets;
    const Run focus = focus_of(run_);
    const bool of_loop = headline_loop(run_) != nullptr;
    if (const TimeBudget* budget = main_budget(focus))
      budgets.emplace_back(budget_label(run_, budget_owner(focus, budget->device)), *budget);
    if (request_.lanes) bands.push_back(timeline_band(width_, scene(false)));
    // The causes go under the legend, where they cannot be taken for a track on the time axis.
    if (shows("causes")) bands.push_back(budget_band(width_, budgets));
    constexpr double nearly_all = 0.99;
    const auto& range = request_.scene.range;
    if (of_loop)
      footer_ += " The figures are of the main loop.";
    else if (range && range->second - range->first < nearly_all * static_cast<double>(run_.time()->median))
      footer_ += " The timeline shows a part; the figures are of the whole.";
    if (run_.traced_time) footer_ += ' ' + tracing_note(run_);
    if (run_.lost.total() > 0) {
      footer_ += ' ' + counted(run_.lost.total(), "record") + " lost.";
    } else if (run_.trace && !run_.lost_records()) {
      footer_ += " Records may be missing.";
    }
    if (with_chart && shows("chart") && !chart_.parameter.empty()) {
      bands.push_back(stacked(
          {heading_band(width_, chart_title(chart_)), chart_band(sweep_, chart_, request_.run, 300)}));
      note_whiskers();
    }
    return bands;
  }

  Bands comparison() {
    if (!request_.other) throw bad_input("There is no second run to compare with.");
    if (!request_.lanes || !request_.other_lanes)
      throw bad_input("One of the two runs has no timeline to draw.");
    const Sweep& other = *request_.other;
    const Comparison result = compare_runs(compared_a(), {&other, &other.runs.front()});
    if (other.dated_provenance() != footer_) footer_ = "A: " + footer_ + " B: " + other.dated_provenance();
    if (run_.traced_time || other.runs.front().traced_time)
      footer_ += " Times are medians of untraced passes; timelines are of one traced pass.";
    if (request_.whole_run) footer_ += ' ' + missing_subject_text(run_.subject);
    for (const std::string& caveat : result.caveats) footer_ += ' ' + caveat;
    std::vector<std::pair<std::string, TimeBudget>> budgets;
    const ComparedTimes sides = compared_times(*compared_a().run, other.runs.front());
    for (const auto& [label, side] :
         {std::pair<std::string, const ComparedSide*>{"A's ", &sides.a}, {"B's ", &sides.b}}) {
      const TimeBudget* budget = main_budget(side->run);
      if (budget == nullptr) continue;
      const std::string owner = budget_owner(side->run, budget->device);
      TimeBudget& drawn =
          budgets.emplace_back(owner.empty() ? "Where " + label + "time went" : label + owner, *budget)
              .second;
      // The two bars share a scale, so loops of different lengths are drawn for one iteration.
      for (TimeShare& share : drawn.shares)
        share.time = std::llround(static_cast<double>(share.time) / side->units);
    }
    return {
        titled(result.verdict, sweep_.name == other.name ? sweep_.name : "", {sweep_.source, other.source}),
        timeline_band(width_, scene(true)), shows("causes") ? budget_band(width_, budgets) : Band()};
  }

  const PictureRequest& request_;
  int width_;
  const Sweep& sweep_;
  const Run& run_;
  ChartData chart_;
  std::string footer_;
  std::string lacking_;
  std::string title_;
};

/// All that the window shows, less its controls. It has more room than other pictures, and so smaller text.
Picture compose_window(const PictureRequest& request) {
  constexpr int width = 1536;
  constexpr int side = 280;
  const double room = ratio(width, request.size.width);
  const PictureSize size{width, qRound(request.size.height * room), request.size.pixels / room,
                         request.size.points / room};
  Bands left = experiment_bands(side, request.sweep.experiment);
  const int left_width = left.empty() ? 0 : side;
  left.insert(left.begin(), {{16}, text_band(side, request.sweep.name, ui_font(15, true), theme().text, 0)});
  PictureComposer composer(request, size.width - left_width - side);
  Bands middle = composer.bands_of(request.other_lanes ? PictureView::Compare : PictureView::Overview);
  middle.push_back(composer.footer(size.width - left_width - side));
  const auto panel = [](Bands bands) {
    bands.push_back({10});
    return Band{0, [content = stacked(std::move(bands))](QCPPainter& painter, const QRect& area) {
                  painter.fillRect(area, theme().chrome);
                  if (area.width() > 0) content.paint(painter, area);
                }};
  };
  return {size, request.look, composer.title(),
          beside({{left_width, panel(left)},
                  {size.width - left_width - side, stacked(middle)},
                  {side, panel(composer.details(side))}})};
}

Picture compose_single(const PictureRequest& request) {
  PictureComposer composer(request, request.size.width);
  Bands bands = composer.bands_of(request.view);
  bands.push_back(composer.footer(request.size.width));
  return {request.size, request.look, composer.title(), stacked(std::move(bands))};
}

}  // namespace

PictureView picture_view_named(std::string_view name) {
  return static_cast<PictureView>(std::ranges::find(picture_view_names, name) - picture_view_names.begin());
}

void PictureRequest::use_slide(const NamedView& slide) {
  title = slide.name;
  caption = slide.caption;
  scene = {.tracks = slide.tracks,
           .range = std::pair<double, double>(slide.time.start, slide.time.end),
           .lined_up_at = slide.lined_up_at,
           .slide_notes = slide.notes};
  // The window has no causes over two runs, and a slide is what the window showed.
  if (other) scene.tracks.left_out.insert("causes");
  if (other && view == PictureView::Timeline) view = PictureView::Compare;
}

PictureRequest run_request(const Session& session, RunIndex run, std::optional<RunIndex> other,
                           const Task& task) {
  PictureRequest request{.view = other ? PictureView::Compare : PictureView::Timeline,
                         .sweep = session.sweeps.at(run.sweep).with_only(run.run)};
  const auto load = [&](Sweep& alone, const Task& part) {
    const LoadedRun loaded = load_run(alone, {}, part);
    alone.runs.front() = loaded.whole->run;
    return loaded.lanes;
  };
  request.lanes = load(request.sweep, task.part(0, other ? 0.5 : 1));
  if (!other) return request;
  request.other = session.sweeps.at(other->sweep).with_only(other->run);
  request.other_lanes = load(*request.other, task.part(0.5, 1));
  request.scene.tracks.grouping = Grouping::Engines;
  return request;
}

PictureRequest slide_request(const Session& session, SlideIndex slide, const Task& task) {
  PictureRequest request = run_request(session, slide.run, compared_on(session, slide), task);
  request.use_slide(slide_at(session, slide));
  return request;
}

Picture compose_picture(const PictureRequest& request) {
  const ThemeScope look(request.look);
  Picture picture = request.view == PictureView::Window ? compose_window(request) : compose_single(request);
  constexpr int tallest = 6000;
  if (picture.size.height == 0) picture.size.height = std::min(tallest, picture.content.height);
  return picture;
}

}  // namespace copyscope
