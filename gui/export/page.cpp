#include "gui/export/page.h"

#include <QCryptographicHash>
#include <QJsonDocument>

#include "engine/app/report/job_report.h"
#include "engine/app/report/program_report.h"
#include "engine/app/use_cases/advise.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/experiment/format/yaml.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/base/text.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

constexpr std::size_t most_page_timelines = 40;
constexpr std::size_t most_evidence_places = 3;
constexpr int page_width = 1110;

QString escaped(std::string_view text) {
  return qt_text(printable(text)).toHtmlEscaped();
}

/// An element around HTML. It is left out if that is empty.
QString element(const QString& tag_and_attributes, const QString& html) {
  return html.isEmpty()
             ? html
             : '<' + tag_and_attributes + '>' + html + "</" + tag_and_attributes.section(' ', 0, 0) + ">\n";
}

QString paragraphs(const std::string& text) {
  QString html;
  for (const QString& line : qt_text(text).split('\n')) html += element("p", escaped(line.toStdString()));
  return html;
}

QString folded_away(const char* summary, const QString& html) {
  return html.isEmpty() ? html : element("details", element("summary", summary) + html);
}

QString packed_picture(const Picture& picture) {
  return element(R"(div class="picture" tabindex="0")",
                 packed_element({{"svg", QString(picture_svg(picture))}, {"words", qt_text(picture.title)}}));
}

QString table_html(const std::vector<std::vector<std::string>>& rows,
                   const std::function<QString(std::size_t, const QString&)>& first_cell) {
  QString html;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    html += "<tr>";
    for (const std::string& cell : rows[row]) {
      const QString text = escaped(cell);
      if (row == 0) {
        html += "<th>" + text;
      } else {
        html += "<td>" + (&cell == rows[row].data() ? first_cell(row - 1, text) : text);
      }
    }
  }
  return element(R"(div class="wide" tabindex="0")", element("table", html));
}

/// `first_place` is the position of the first finding's evidence among the timeline's places.
QString findings_html(const Advice& advice, std::size_t first_place) {
  QString html = advice.findings.empty() ? paragraphs(no_findings_text(advice)) : "";
  for (const std::vector<Finding>* list : {&advice.findings, &advice.later}) {
    for (std::size_t i = 0; i < list->size(); ++i) {
      const Finding& finding = (*list)[i];
      const FindingWords words = words_of(advice, finding);
      QString parts;
      for (const auto& [label, text] : finding_parts(advice, finding))
        parts += element("dt", escaped(label)) + element("dd", escaped(text));
      const bool has_place = list == &advice.findings && i < most_evidence_places;
      html += element(
          QString(R"(article class="%1")").arg(finding.is_checked() ? "checked" : "conditional"),
          element("h4", escaped(words.title)) +
              element(R"(p class="saving")",
                      escaped(capitalized(safety_text(finding)) + ": " + saving_text(advice, finding))) +
              paragraphs(words.happened) + element("dl", parts) +
              (has_place ? element(QString(R"(button data-place="%1")").arg(first_place + i), "Show me")
                         : ""));
    }
  }
  for (const Finding& finding : advice.not_advised)
    html += paragraphs("Not advised: " + action_of(advice, finding) + ". " +
                       capitalized(refusal_of(advice, finding)));
  for (const std::string& note : advice_notes(advice)) html += paragraphs(note);
  return element("h3", "Findings") + html + element(R"(p class="muted")", escaped(basis_text(advice)));
}

QString figures_html(const Sweep& sweep, const Run& run) {
  QString html;
  for (const Headline& each : headlines(sweep, run))
    html += element("li title=\"" + escaped(each.meaning) + '"',
                    element("b", escaped(each.value)) + escaped(each.caption));
  return element(R"(ul class="figures")", html);
}

QString remarks_html(const Run& run, const std::string& how_it_stands) {
  QString html = paragraphs(how_it_stands + ' ' + tracing_note(run));
  for (const Diagnostic& each : run.diagnostics) {
    if (&each != run.mark()) html += paragraphs(each.message);
  }
  if (run.lost.total() > 0) html += paragraphs(counted(run.lost.total(), "record") + " lost.");
  return html;
}

QString notes_html(const Run& run) {
  QString html;
  for (const Note& note : run.markup.notes) {
    if (!note.text.empty()) html += element("li", escaped(note.text + " (at " + time_text(note.start) + ')'));
  }
  return element("ul", html);
}

/// The page's script finds a run by the values of its parameters.
QString run_tag(const Session& session, RunIndex index) {
  QJsonObject values;
  for (const Setting& each : session.run(index).parameters)
    values[qt_text(each.name)] = qt_text(each.exact_text());
  return QString(R"(section class="run" id="run-%1" %2 data-values=")")
             .arg(session.run_number(index))
             .arg(index == session.first_to_show() ? "data-first" : "hidden") +
         QString(QJsonDocument(values).toJson(QJsonDocument::Compact)).toHtmlEscaped() + '"';
}

QString chooser_html(const Sweep& sweep, const std::vector<std::size_t>& drawn) {
  QString html;
  for (const std::string& name : swept_parameters(sweep)) {
    std::vector<std::string> values;
    for (const Run& run : sweep.runs) {
      const auto own = std::ranges::find(run.parameters, name, &Setting::name);
      if (own != run.parameters.end() && std::ranges::count(drawn, &run - sweep.runs.data()) > 0 &&
          std::ranges::count(values, own->exact_text()) == 0)
        values.push_back(own->exact_text());
    }
    QString options;
    for (const std::string& value : values)
      options += "<option value=\"" + escaped(value) + "\">" + escaped(value) + "</option>";
    html += element("label", escaped(name) + ' ' + element("select name=\"" + escaped(name) + '"', options));
  }
  return element(R"(div class="chooser")", html);
}

}  // namespace

struct Page::PreparedRun {
  PictureRequest request;
  std::optional<Advice> advice{};
  std::string code{};
};

Page::Page(Session whole) : Publication(std::move(whole)), runs_(session().sweeps.size()) {
  const std::vector<SlideIndex> slides = slides_of(session());
  const std::optional<RunIndex> first = session().first_to_show();
  const std::optional<RunIndex> other = session().saved_run("compare");
  if (first && other && slides.empty() && session().run(*first).trace && session().run(*other).trace)
    add_part([first, other](const Session& all,
                            const Task& task) { return run_request(all, *first, other, task); },
             [this](const PictureRequest& request) { opening_ = figure(request); });
  for (const SlideIndex slide : slides)
    add_part([slide](const Session& all, const Task& task) { return slide_request(all, slide, task); },
             [this](const PictureRequest& request) { slides_ += figure(request); });
  qsizetype count = 0;
  for (std::size_t sweep = 0; sweep < session().sweeps.size(); ++sweep) {
    std::vector<std::size_t>& runs = drawn_.emplace_back(runs_to_draw(
        session().sweeps[sweep], std::max<std::size_t>(1, most_page_timelines / session().sweeps.size())));
    if (first && first->sweep == sweep && session().run(*first).trace &&
        std::ranges::count(runs, first->run) == 0)
      runs.push_back(first->run);
    // The small ones come first, and leave what they do not need of their share to the large ones.
    std::ranges::stable_sort(runs, {},
                             [&](std::size_t run) { return session().run({sweep, run}).trace->events; });
    for (const std::size_t run : runs) {
      const RunIndex index{sweep, run};
      add_part([index](const Session& all, const Task& task) { return prepare_run(all, index, task); },
               [this, index](const PreparedRun& prepared) { add_run(index, prepared); });
      ++count;
    }
  }
  timelines_.emplace(count);
}

Page::PreparedRun Page::prepare_run(const Session& session, RunIndex index, const Task& task) {
  PreparedRun prepared{{.sweep = session.sweeps[index.sweep].with_only(index.run)}};
  Sweep& alone = prepared.request.sweep;
  const LoadedRun loaded = load_run(alone, {}, task.part(0, 0.6));
  prepared.advice =
      advise(alone, alone.runs.front(), loaded.whole->structure, {}, task.part(0.6, 1)).advice();
  prepared.request.lanes = loaded.lanes;
  alone.runs.front() = loaded.whole->run;
  if (alone.is_of_a_program()) return prepared;
  const CheckedExperiment checked = check_experiment(read_experiment(alone.experiment, "The experiment"));
  if (!checked.runs.empty())
    prepared.code = cuda_code(checked, run_named(checked, alone.runs.front().name)).text();
  return prepared;
}

QString Page::figure(const PictureRequest& request) {
  PictureRequest sized = request;
  sized.size = {page_width, 0, 1, 1};
  return element("figure", packed_picture(compose_picture(sized)));
}

void Page::add_run(RunIndex index, const PreparedRun& prepared) {
  const Sweep& sweep = session().sweeps[index.sweep];
  const Run& run = prepared.request.sweep.runs.front();
  const Advice& advice = *prepared.advice;
  std::vector<PagePlace> places = places_to_show(run, *prepared.request.lanes);
  const std::size_t first_evidence = places.size();
  for (std::size_t i = 0; i < std::min(most_evidence_places, advice.findings.size()); ++i) {
    const Interval time = advice.findings[i].evidence;
    // The title of an exercise's finding would give the answer away.
    places.push_back({run.mark() == nullptr ? words_of(advice, advice.findings[i]).title
                                            : "Close up " + std::to_string(i + 1),
                      Interval{time.start - time.length() / 4, time.end + time.length() / 4 + 1}});
  }
  const std::shared_future<QString> timeline = timelines_->add(prepared.request, places, prepared.code);

  QString tables;
  const auto add_table = [&](PictureView view) {
    PictureRequest request = prepared.request;
    request.view = view;
    tables += figure(request);
  };
  if (job_of(run) != nullptr) add_table(PictureView::Ranks);
  if (sweep.is_of_a_program() && run.breakdown && run.breakdown->buffers.has_traffic())
    add_table(PictureView::Data);

  QString findings = findings_html(advice, first_evidence);
  if (run.mark() != nullptr) findings = folded_away("Show the findings", findings);
  QString below = element(R"(div class="muted")", remarks_html(run, standing(sweep, index.run))) +
                  notes_html(run) + tables + findings;
  if (!prepared.code.empty())
    below += folded_away("This run as CUDA code", R"(<pre class="code" tabindex="0"></pre>)");
  runs_[index.sweep].push_back({run_tag(session(), index),
                                element(R"(p class="muted")", escaped(run.label())) +
                                    element("h3", escaped(verdict(run))) + figures_html(sweep, run),
                                timeline, below});
}

QString Page::sweep_section(std::size_t index) const {
  const ThemeScope look(Look::Light);
  const Sweep& sweep = session().sweeps[index];
  const SweepWords words = words_around(session(), sweep);
  QString html =
      element(index == 0 ? "h1" : "h2", escaped(sweep.name)) +
      element(sweep.source == Source::Simulated ? R"(p class="badge simulated")" : R"(p class="badge")",
              escaped(sweep.dated_provenance())) +
      element(R"(p class="question")", escaped(words.question)) +
      element(R"(p class="target")", escaped(words.target));
  if (index == 0) html += opening_;
  if (words.target.empty()) html += paragraphs(words.explanation);
  if (index == 0 && !slides_.isEmpty()) html += element("h2", "Slides") + slides_;
  if (const ChartData chart = chart_data(sweep); !chart.parameter.empty() && !chart.series.empty()) {
    const Band band = chart_band(sweep, chart, std::nullopt, 320);
    html += element("h2", escaped(chart_title(chart))) +
            packed_picture({{page_width, band.height, 1, 1}, Look::Light, chart_title(chart), band});
  }
  if (sweep.runs.size() > 1 && !runs_[index].empty())
    html += element("h2", "Each run") + chooser_html(sweep, drawn_[index]);
  if (runs_[index].empty() && !sweep.runs.empty()) html += paragraphs(verdict(sweep.runs.front()));
  for (const DrawnRun& run : runs_[index])
    html += element(run.tag, run.above + element(R"(div class="timeline")", run.timeline.get()) + run.below);
  if (sweep.runs.size() > 1) {
    html += folded_away(
        "All runs as a table", table_html(run_rows(sweep), [&](std::size_t run, const QString& label) {
          return std::ranges::count(drawn_[index], run) == 0
                     ? label
                     : element(QString(R"(a href="#run-%1")").arg(session().run_number({index, run})), label);
        }));
  }
  if (!sweep.is_of_a_program()) {
    Experiment experiment = read_experiment(sweep.experiment, "The experiment");
    experiment.explanation.clear();
    html +=
        folded_away("The experiment, to run it with Copyscope",
                    element(R"(pre tabindex="0")", qt_text(write_experiment(experiment)).toHtmlEscaped()));
  }
  if (!words.target.empty()) html += folded_away("Show the answer", paragraphs(words.explanation));
  return element(R"(section class="sweep")", html);
}

std::vector<Publication::File> Page::finish() {
  QString body;
  for (std::size_t sweep = 0; sweep < session().sweeps.size(); ++sweep) body += sweep_section(sweep);
  const QByteArray script = resource_bytes(":/page/page.js");
  // Only our own script may run, and nothing may be fetched.
  const QByteArray policy =
      "default-src 'none'; img-src blob: data:; style-src 'unsafe-inline'; script-src 'sha256-" +
      QCryptographicHash::hash(script, QCryptographicHash::Sha256).toBase64() + "'";
  return {{"",
           "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"generator\" "
           "content=\"Copyscope " +
               qt_text(version()).toUtf8() +
               "\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" +
               R"(<meta http-equiv="Content-Security-Policy" content=")" + policy +
               "\">\n<link rel=\"icon\" href=\"data:,\">\n" +
               element("title", escaped(session().sweeps.at(0).name)).toUtf8() + "<style>" +
               resource_bytes(":/page/page.css") + "</style>\n" +
               "<noscript>The pictures on this page need JavaScript.</noscript>\n" +
               element("main", body).toUtf8() + "<footer>Made with Copyscope</footer>\n<script>" + script +
               "</script>\n</html>\n"}};
}

}  // namespace copyscope
