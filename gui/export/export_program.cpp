#include "gui/export/export_program.h"

#include <QCommandLineParser>
#include <iostream>

#include <fmt/core.h>

#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/destination.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/typed_values.h"
#include "gui/export/handout.h"
#include "gui/export/page.h"
#include "gui/export/slide_deck.h"
#include "gui/theme/widgets.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

class ExportArguments {
 public:
  explicit ExportArguments(const QCommandLineParser& arguments) : arguments_(arguments) {}

  void run() const {
    const std::string output = text("export");
    const std::string ending = file_ending(output);
    const double scale = parse_picture_scale(text("scale"));
    PictureRequest request{.view = view(), .size = parse_picture_size(text("size")), .look = look()};
    if (request.view == PictureView::Handout && ending != ".pdf")
      throw bad_input("A handout has pages, so name a .pdf file.");
    if (request.view == PictureView::Slides && ending != ".pdf" && output_kind_of(output))
      throw bad_input("Slides are one .pdf file, or a folder of pictures.");
    std::vector<std::string> files = std_texts(arguments_.positionalArguments());
    const Session session = open_results_at_terminal(files);
    files.push_back(text("with"));
    const auto tell = [](const Written& written) {
      if (!written.notice.empty()) std::cerr << printable(written.notice) << '\n';
    };
    std::optional<Destination> destination;
    if (const std::optional<OutputKind> kind = output_kind_of(output))
      destination.emplace(output, *kind, files);
    if (const std::unique_ptr<Publication> whole = publication(session, request, scale)) {
      with_progress("Drawing", [&](const Task& task) { whole->draw_all(task); });
      tell(write_publication(whole->finish(), output, files));
      return;
    }
    choose_runs(session, request);
    choose_chart(request);
    choose_part(request);
    request.scene.tracks.left_out.merge(left_out_of(request));
    tell(destination->write(picture_writer(compose_picture(request), ending, scale)));
  }

 private:
  std::string text(const char* option) const { return arguments_.value(option).toStdString(); }

  Look look() const {
    if (text("theme") == "dark") return Look::Dark;
    return text("theme").starts_with('g') ? Look::Greyscale : Look::Light;
  }

  bool names_another_run() const { return !text("with").empty() || !text("with-run").empty(); }

  PictureView view() const {
    if (!text("view").empty()) return picture_view_named(text("view"));
    if (names_another_run()) return PictureView::Compare;
    return text("named").empty() ? PictureView::Overview : PictureView::Timeline;
  }

  /// Null if one picture is wanted.
  std::unique_ptr<Publication> publication(const Session& session, const PictureRequest& request,
                                           double scale) const {
    const bool is_page = output_kind_of(text("export")) == OutputKind::Page;
    if (!is_page && request.view != PictureView::Slides && request.view != PictureView::Handout)
      return nullptr;
    std::vector<const char*> for_one_picture{"run",  "named",    "from",  "to",
                                             "with", "with-run", "range", "rank"};
    if (is_page)
      for_one_picture.insert(for_one_picture.end(),
                             {"view", "without", "size", "scale", "theme", "tracks", "against", "figure"});
    for (const char* option : for_one_picture) {
      if (!text(option).empty() && request.view != PictureView::Handout)
        throw bad_input(fmt::format("--{} is for a single picture, and {} of the whole session.", option,
                                    is_page ? "a page is" : "slides are"));
    }
    if (is_page) return std::make_unique<Page>(session);
    if (request.view == PictureView::Handout) return std::make_unique<Handout>(session, request.look);
    return std::make_unique<SlideDeck>(
        session, SlideDeck::Options{file_ending(text("export")) == ".pdf",
                                    text("size").empty() ? parse_picture_size("slide") : request.size,
                                    request.look, scale, left_out()});
  }

  std::set<std::string> left_out() const {
    const std::vector<std::string> parts = split_list(lower(text("without")));
    return {parts.begin(), parts.end()};
  }

  /// The same, of which each must be a part or a track that the picture has.
  std::set<std::string> left_out_of(const PictureRequest& request) const {
    std::vector<std::string> known(picture_parts.begin(), picture_parts.end());
    for (const LaneIndex* lanes : {request.lanes.get(), request.other_lanes.get()}) {
      if (lanes == nullptr) continue;
      for (const Track& track : lanes->tracks) {
        const std::string label = lower(track.label.substr(0, track.label.find(',')));
        if (std::ranges::count(known, label) == 0) known.push_back(label);
      }
    }
    std::set<std::string> parts = left_out();
    for (const std::string& part : parts) {
      if (std::ranges::count(known, part) == 0)
        throw bad_input(
            fmt::format("The picture has no part {}. {}", in_quotes(part), suggestion(part, known)));
    }
    return parts;
  }

  RunIndex numbered(const Session& session, const char* option) const {
    return text(option).empty() ? *session.first_to_show()
                                : session.find_run(arguments_.value(option).toLongLong());
  }

  /// With no number, a view's name chooses the run that has it.
  RunIndex main_run(const Session& session) const {
    const auto is_wanted = [this](const NamedView& view) {
      return same_name(view.name, trim(text("named")));
    };
    for (std::size_t sweep = 0; text("run").empty() && sweep < session.sweeps.size(); ++sweep) {
      for (std::size_t run = 0; run < session.sweeps[sweep].runs.size(); ++run) {
        if (std::ranges::any_of(session.run({sweep, run}).markup.views, is_wanted)) return {sweep, run};
      }
    }
    return numbered(session, "run");
  }

  /// Returns all of the run, whatever part of it the picture is about.
  Run load_main_run(PictureRequest& request) const {
    Subject subject{text("range")};
    if (!text("rank").empty()) subject.rank = arguments_.value("rank").toUInt();
    Run& run = request.sweep.runs[request.run];
    if (!run.trace) {
      if (!subject.is_whole()) throw bad_input("That run has no timeline, and so no ranges.");
      return run;
    }
    const Sweep alone = request.sweep.with_only(request.run);
    const LoadedRun loaded =
        with_progress("Studying the run", [&](const Task& task) { return load_run(alone, {}, task); });
    request.lanes = loaded.lanes;
    run = loaded.whole->run;
    if (subject != Subject()) {
      const Study part = study_run(alone, loaded.lanes, subject);
      run = part.run;
      const Interval reach = part.structure->scope().time().reach();
      if (!subject.is_whole()) request.scene.range = {reach.start, reach.end};
    }
    return loaded.whole->run;
  }

  void choose_runs(const Session& session, PictureRequest& request) const {
    const RunIndex index = main_run(session);
    request.sweep = session.sweeps[index.sweep];
    request.run = index.run;
    const Run whole = load_main_run(request);
    std::optional<RunIndex> second;
    if (!names_another_run()) {
      const std::optional<std::size_t> slide = named_slide(request.sweep.runs[request.run]);
      const bool may_stack = request.view == PictureView::Timeline || request.view == PictureView::Compare;
      if (slide && may_stack) second = compared_on(session, {index, *slide});
      if (!second && request.view != PictureView::Compare) return;
      if (!second) second = session.saved_run("compare");
      if (!second) throw bad_input("Say what to compare with: --with FILE, --with-run N, or both.");
    }
    const Session other = text("with").empty() ? session : open_results_at_terminal({text("with")});
    if (!second)
      second =
          text("with-run").empty() ? twin_in(other, session.run(index).name) : numbered(other, "with-run");
    const RunIndex other_index = *second;
    request.other = other.sweeps[other_index.sweep].with_only(other_index.run);
    if (other.run(other_index).trace) {
      const Subject& subject = request.sweep.runs[request.run].subject;
      const LoadedRun loaded = with_progress("Studying the other run", [&](const Task& task) {
        return load_run(*request.other, subject, task);
      });
      request.other_lanes = loaded.lanes;
      request.other->runs.front() = loaded.part ? loaded.part->run : loaded.whole->run;
      if (!loaded.part && subject != Subject()) request.whole_run = whole;
    }
    request.scene.tracks.grouping = Grouping::Engines;
  }

  void choose_chart(PictureRequest& request) const {
    request.parameter = text("against");
    const std::vector<std::string> swept = swept_parameters(request.sweep);
    if (!request.parameter.empty() && std::ranges::none_of(swept, [&](const std::string& each) {
          return same_name(each, request.parameter);
        }))
      throw bad_input(fmt::format("{} is not a swept parameter. {}", in_quotes(request.parameter),
                                  suggestion(request.parameter, swept)));
    if (text("figure").empty()) return;
    const Metric& metric = find_metric(text("figure"));
    if (chart_data(request.sweep, "", metric.key).metric != &metric)
      throw bad_input(fmt::format("None of these runs has the figure {}.", metric.key));
    request.metric = metric.key;
  }

  /// Its position among the run's. Throws an Error if it has none of the name that was given.
  std::optional<std::size_t> named_slide(const Run& run) const {
    const std::string name(trim(text("named")));
    if (name.empty()) return std::nullopt;
    const std::vector<NamedView>& views = run.markup.views;
    const auto view =
        std::ranges::find_if(views, [&](const NamedView& each) { return same_name(each.name, name); });
    if (view == views.end())
      throw bad_input(fmt::format(
          "There is no slide called {}. {}", in_quotes(name),
          views.empty() ? "Slides are added in the window, with V." : suggestion(name, names_of(views))));
    return view - views.begin();
  }

  void choose_part(PictureRequest& request) const {
    const Run& run = request.sweep.runs[request.run];
    if (const std::optional<std::size_t> slide = named_slide(run))
      request.use_slide(run.markup.views[*slide]);
    if (!text("tracks").empty()) request.scene.tracks.grouping = grouping_named(text("tracks"));
    if (!request.lanes || (text("from").empty() && text("to").empty())) return;
    const Nanoseconds length = std::max(request.lanes->trace.length(),
                                        request.other_lanes ? request.other_lanes->trace.length() : 0);
    const Nanoseconds from =
        text("from").empty() || text("from") == "0" ? 0 : parse_as(Dimension::Duration, text("from"));
    const Nanoseconds to =
        text("to").empty() ? length : std::min(length, parse_as(Dimension::Duration, text("to")));
    if (from >= to)
      throw bad_input(fmt::format("--from must be before --to, and within the run's {}.",
                                  format_duration(static_cast<double>(length))));
    request.scene.range = {from, to};
  }

  const QCommandLineParser& arguments_;
};

}  // namespace

void add_export_options(QCommandLineParser& arguments) {
  for (const char* option : {"export", "view", "run", "against", "figure", "size", "scale", "theme", "tracks",
                             "named", "from", "to", "with", "with-run", "range", "rank", "without"})
    arguments.addOption({option, "As for `copyscope export`.", "value"});
}

void export_from_arguments(const QCommandLineParser& arguments) {
  ExportArguments(arguments).run();
}

}  // namespace copyscope
