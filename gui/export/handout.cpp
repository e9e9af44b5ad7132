#include "gui/export/handout.h"

#include <numeric>

#include <qcustomplot.h>

#include "engine/app/report/explanation.h"
#include "engine/experiment/format/yaml.h"
#include "gui/theme/theme.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr PictureSize a4_page{900, 1273, 1, 595.3 / 900};
constexpr int page_margin = 40;
constexpr int page_room = a4_page.height - 3 * page_margin;
constexpr int text_width = a4_page.width - 2 * page_margin;
constexpr std::size_t most_timelines = 24;

/// Those with notes and, up to a limit, others from the fastest to the slowest.
std::vector<std::size_t> runs_to_draw(const Sweep& sweep) {
  std::vector<std::size_t> order(sweep.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t run) { return !sweep.runs[run].trace; });
  std::ranges::stable_sort(order, {},
                           [&](std::size_t run) { return sweep.runs[run].time().value_or(Timing()).median; });
  std::set<std::size_t> chosen;
  for (std::size_t i = 0; i < most_timelines && !order.empty(); ++i)
    chosen.insert(order[i * (order.size() - 1) / (most_timelines - 1)]);
  for (const std::size_t run : order) {
    if (sweep.runs[run].markup != Markup()) chosen.insert(run);
  }
  order.assign(chosen.begin(), chosen.end());
  std::ranges::stable_partition(order, [&](std::size_t run) { return sweep.runs[run].markup != Markup(); });
  return order;
}

Bands run_tables(const Sweep& sweep) {
  constexpr std::size_t rows_in_table = 40;
  Bands tables;
  for (std::size_t first = 0; first < sweep.runs.size(); first += rows_in_table) {
    std::vector<std::vector<std::string>> rows{
        {"Run", "End to end", "Spread", "Up, GB/s", "Down, GB/s", "GPU idle", "Data"}};
    for (const Run& run :
         std::span(sweep.runs).subspan(first, std::min(rows_in_table, sweep.runs.size() - first))) {
      const auto figure = [&](const char* key) {
        const std::optional<Figure> found = find_metric(key).of(run);
        return found ? format_significant(found->value) : "";
      };
      const std::optional<Figure> idle = find_metric("idle_percent").of(run);
      rows.push_back({run.label(),
                      run.time() ? format_duration(static_cast<double>(run.time()->median)) : "failed",
                      run.samples.size() > 1 ? format_spread(*run.time()) : "", figure("upload_gbps"),
                      figure("download_gbps"), idle ? format_percent(idle->value / 100) : "",
                      !run.verified   ? ""
                      : *run.verified ? "verified"
                                      : "wrong"});
    }
    tables.push_back(stacked({{10}, table_band(rows, true, 84)}));
  }
  return tables;
}

}  // namespace

Handout::Handout(Session session, Look look)
    : session_(std::move(session)), look_(look), pdf_(session_.sweeps.at(0).name) {
  for (std::size_t sweep = 0; sweep < session_.sweeps.size(); ++sweep) {
    for (const std::size_t run : runs_to_draw(session_.sweeps[sweep])) runs_.push_back({sweep, run});
  }
}

std::optional<Sweep> Handout::next_run() const {
  if (next_ == runs_.size()) return std::nullopt;
  return session_.sweeps[runs_[next_].sweep].with_only(runs_[next_].run);
}

void Handout::introduce_sweeps_until(std::size_t end) {
  for (; introduced_ < end; ++introduced_) {
    const Sweep& sweep = session_.sweeps[introduced_];
    end_page();
    add_band(title_band(text_width, sweep.name, sweep.dated_provenance(), {sweep.source}));
    if (!sweep.experiment.empty() && !session_.experiment.empty()) {
      const Experiment experiment = read_experiment(session_.experiment, "The experiment");
      if (experiment.name == sweep.name)
        add_band(text_band(text_width, experiment.description, ui_font(15), theme().text, 10));
      add_band(text_band(text_width, explanation_of(experiment, sweep), ui_font(13), theme().text));
    }
    if (const ChartData chart = chart_data(sweep); !chart.parameter.empty() && !chart.series.empty())
      add_band(stacked(
          {heading_band(text_width, chart_title(chart)), chart_band(sweep, chart, std::nullopt, 280)}));
    for (const Band& table : run_tables(sweep)) add_band(table);
    if (const std::size_t drawn = runs_to_draw(sweep).size(); drawn < sweep.runs.size())
      add_band(text_band(text_width,
                         "The timelines of " + counted(static_cast<std::int64_t>(drawn), "run") + " follow.",
                         ui_font(12), theme().muted));
    const Bands lines = experiment_bands(text_width * 2 / 3, sweep.experiment);
    if (const int height = stacked(lines).height; height < page_room / 2 && used_ + height > page_room)
      end_page();
    for (const Band& line : lines) add_band(beside({{text_width * 2 / 3, line}}));
  }
}

void Handout::add_next(const LoadedRun& loaded) {
  const ThemeScope look(look_);
  const RunIndex index = runs_.at(next_++);
  introduce_sweeps_until(index.sweep + 1);
  PictureRequest request{.view = PictureView::Timeline,
                         .size = {text_width},
                         .look = look_,
                         .sweep = session_.sweeps[index.sweep].with_only(index.run),
                         .lanes = loaded.lanes};
  request.sweep.runs.front() = loaded.whole->run;
  const auto add_picture = [&] {
    // Two fit on a page, unless they would be crushed.
    Band band = compose_picture(request).content;
    band.height = std::min(band.height, band.height < page_room * 2 / 3 ? page_room / 2 : page_room);
    add_band(band);
  };
  add_picture();
  for (const NamedView& view : session_.run(index).markup.views) {
    request.view = PictureView::Timeline;
    request.use_view(view, session_.sweeps[index.sweep]);
    add_picture();
  }
}

void Handout::add_band(const Band& band) {
  if (used_ + band.height > page_room) end_page();
  page_.push_back({std::min(page_room, band.height), band.paint});
  used_ += band.height;
}

void Handout::end_page() {
  if (page_.empty()) return;
  page_.insert(page_.begin(), {page_margin});
  page_.push_back({std::max(0, page_room - used_) + 20});
  page_.push_back(table_band({{session_.sweeps.front().name, std::to_string(++pages_)}}, false, 0));
  pdf_.add(
      {a4_page, look_, "", beside({{page_margin, {}}, {text_width, stacked(std::exchange(page_, {}))}})});
  used_ = 0;
}

QByteArray Handout::finish() {
  const ThemeScope look(look_);
  introduce_sweeps_until(session_.sweeps.size());
  end_page();
  return pdf_.finish();
}

}  // namespace copyscope
