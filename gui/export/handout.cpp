#include "gui/export/handout.h"

#include <qcustomplot.h>

#include "gui/theme/theme.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr PictureSize a4_page{900, 1273, 1, 595.3 / 900};
constexpr int page_margin = 40;
constexpr int page_room = a4_page.height - 3 * page_margin;
constexpr int text_width = a4_page.width - 2 * page_margin;
constexpr std::size_t most_timelines = 24;

Bands run_tables(const Sweep& sweep) {
  constexpr std::size_t rows_in_table = 40;
  const std::vector<std::vector<std::string>> all = run_rows(sweep);
  Bands tables;
  for (std::size_t first = 1; first < all.size(); first += rows_in_table) {
    std::vector<std::vector<std::string>> rows{all.front()};
    std::ranges::copy(std::span(all).subspan(first, std::min(rows_in_table, all.size() - first)),
                      std::back_inserter(rows));
    tables.push_back(stacked({{10}, table_band(rows, true, 84)}));
  }
  return tables;
}

}  // namespace

Handout::Handout(Session whole, Look look)
    : Publication(std::move(whole)), look_(look), pdf_(session().sweeps.at(0).name) {
  const auto draw = [this](const PictureRequest& request) { add_picture(request); };
  const std::vector<SlideIndex> slides = slides_of(session());
  for (std::size_t sweep = 0; sweep < session().sweeps.size(); ++sweep) {
    add_part([sweep](const Session& /*all*/, const Task& /*task*/) { return sweep; },
             [this](std::size_t own) { introduce(session().sweeps[own]); });
    // Slides replace the runs' timelines, as their author has chosen what to show.
    if (!slides.empty()) continue;
    for (const std::size_t run : runs_to_draw(session().sweeps[sweep], most_timelines))
      add_part([sweep, run](const Session& all,
                            const Task& task) { return run_request(all, {sweep, run}, {}, task); },
               draw);
  }
  for (const SlideIndex slide : slides)
    add_part([slide](const Session& all, const Task& task) { return slide_request(all, slide, task); },
             [this, is_first = slide == slides.front()](const PictureRequest& request) {
               if (is_first) end_page();
               add_picture(request);
             });
}

void Handout::introduce(const Sweep& sweep) {
  const ThemeScope look(look_);
  const SweepWords words = words_around(session(), sweep);
  end_page();
  add_band(title_band(text_width, sweep.name, sweep.dated_provenance(), {sweep.source}));
  add_band(text_band(text_width, words.question, ui_font(15), theme().text, 10));
  add_band(words.target.empty() ? text_band(text_width, words.explanation, ui_font(13), theme().text)
                                : text_band(text_width, words.target, ui_font(15, true), theme().text));
  if (const ChartData chart = chart_data(sweep); !chart.parameter.empty() && !chart.series.empty())
    add_band(
        stacked({heading_band(text_width, chart_title(chart)), chart_band(sweep, chart, std::nullopt, 280)}));
  for (const Band& table : run_tables(sweep)) add_band(table);
  if (const std::size_t drawn = runs_to_draw(sweep, most_timelines).size();
      drawn < sweep.runs.size() && slides_of(session()).empty())
    add_band(text_band(text_width,
                       "The timelines of " + counted(static_cast<std::int64_t>(drawn), "run") + " follow.",
                       ui_font(12), theme().muted));
  if (&sweep != session().sweeps.data() && std::prev(&sweep)->experiment == sweep.experiment) return;
  const Bands lines = experiment_bands(text_width * 2 / 3, sweep.experiment);
  if (const int height = stacked(lines).height; height < page_room / 2 && used_ + height > page_room)
    end_page();
  for (const Band& line : lines) add_band(beside({{text_width * 2 / 3, line}}));
}

void Handout::add_picture(PictureRequest request) {
  const ThemeScope look(look_);
  request.size = {text_width};
  request.look = look_;
  // Two fit on a page, unless they would be crushed.
  Band band = compose_picture(request).content;
  band.height = std::min(band.height, band.height < page_room * 2 / 3 ? page_room / 2 : page_room);
  add_band(band);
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
  page_.push_back(table_band({{session().sweeps.front().name, std::to_string(++pages_)}}, false, 0));
  pdf_.add(
      {a4_page, look_, "", beside({{page_margin, {}}, {text_width, stacked(std::exchange(page_, {}))}})});
  used_ = 0;
}

std::vector<Publication::File> Handout::finish() {
  const ThemeScope look(look_);
  end_page();
  std::set<std::string> answered;
  for (const Sweep& sweep : session().sweeps) {
    const SweepWords words = words_around(session(), sweep);
    if (words.target.empty() || words.explanation.empty() || !answered.insert(words.explanation).second)
      continue;
    add_band(heading_band(text_width, "Answer: " + sweep.name));
    add_band(text_band(text_width, words.explanation, ui_font(13), theme().text));
  }
  end_page();
  return {{"", pdf_.finish()}};
}

}  // namespace copyscope
