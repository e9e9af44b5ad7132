// The window's work on traces of 100,000 to 10 million events, side by side. Needs no GPU and no display.
// Each size is a simulated pipeline whose times are jittered, as a real trace's are, so that it packs no
// better.
//
//   scale-bench                 prints the table
//   scale-bench make N FILE     writes such a session
//   scale-bench open FILE       measures it, in a process of its own so that the memory is its alone
//   scale-bench job             measures a job of 512 ranks of 20,000 events each, which it makes in memory
#include <ctime>
#include <fstream>
#include <iostream>
#include <random>

#include <fmt/core.h>

#include "engine/app/report/text_table.h"
#include "engine/app/session/session_file.h"
#include "engine/experiment/format/check.h"
#include "engine/experiment/format/yaml.h"
#include "engine/prediction/model/simulator.h"
#include "gui/app/main_window.h"
#include "gui/export/picture_files.h"
#include "gui/ranks/rank_map.h"
#include "gui/theme/theme.h"
#include "gui/timeline/timeline_plot.h"
#include "profiling/analysis/event_query.h"
#include "profiling/base/allocator.h"
#include "tests/gui/made_job.h"

namespace copyscope {
namespace {

void make_session(std::int64_t events, const std::string& file) {
  const std::string yaml = fmt::format(R"(
name: A long pipeline
buffers: {{in: {{memory: pinned, size: {0}K}}, gpu: {{memory: device, size: {0}K}}, out: {{memory: pinned, size: {0}K}}}}
steps:
  - chunks: {{size: 64K, streams: 4}}
    steps: [{{copy: {{from: in, to: gpu}}}}, {{kernel: {{buffer: gpu, rounds: 200}}}}, {{copy: {{from: gpu, to: out}}}}]
)",
                                       64 * (events / 6));
  const DeviceProfile profile = load_profile(default_profile);
  const Plan plan = require_valid(read_experiment(yaml, ""), "").plan(0);
  const Trace even = simulate(plan, profile);
  EditableEvents columns = editable_copy(even.columns());
  TraceTables tables = even.tables();
  std::mt19937 random(static_cast<std::uint32_t>(events));
  Nanoseconds delay = 0;
  for (EventId id = 0; id < even.size(); ++id) {
    delay += static_cast<Nanoseconds>(random() % 512);
    columns.start[id] += delay;
    columns.end[id] =
        std::max(columns.start[id], columns.end[id] + delay - static_cast<Nanoseconds>(random() % 512));
  }
  tables.length += delay;
  Run run{.name = "A long pipeline", .samples = {tables.length}, .traffic = plan.traffic()};
  run.attach(Trace(tables, std::move(columns)));
  const Session session{yaml,
                        {{.name = run.name,
                          .experiment = yaml,
                          .source = Source::Simulated,
                          .device = profile.device,
                          .planned_runs = 1,
                          .runs = {run}}}};
  replace_file(file, session_filler(session));
}

double peak_memory() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

double milliseconds_of(const std::function<void()>& work) {
  QElapsedTimer clock;
  clock.start();
  work();
  return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

/// Of this thread, which draws. Unlike the time on the clock, other programs do not add to it.
double cpu_milliseconds_of(const std::function<void()>& work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  };
  const double before = now();
  work();
  return now() - before;
}

void say(const std::string& what, double figure) {
  std::cout << what << '\t' << format_significant(figure) << '\n';
}

/// For each zoom from the whole trace down to 100 ns, the median of frames at random places.
std::vector<double> frame_times(TimelinePlot& plot,
                                double (*time_of)(const std::function<void()>&) = milliseconds_of) {
  constexpr int frames = 15;
  const auto length = static_cast<double>(plot.scene().length());
  std::mt19937 random(static_cast<std::uint32_t>(length));
  std::vector<double> medians;
  for (int halvings = 0; std::ldexp(length, -halvings) > 100; ++halvings) {
    const double span = std::ldexp(0.98 * length, -halvings);
    std::vector<double> times(frames);
    for (double& time : times) {
      const double start = std::uniform_real_distribution(0.0, length - span)(random);
      time = time_of([&] {
        plot.show_range(start, start + span);
        plot.replot(QCustomPlot::rpImmediateRefresh);
      });
    }
    std::ranges::sort(times);
    medians.push_back(times[frames / 2]);
  }
  return medians;
}

void measure_session(const std::string& file) {
  // This throws if there is no such file, whose first frame would never come.
  const auto bytes_on_disk = static_cast<double>(std::filesystem::file_size(file));
  const double memory_before = peak_memory();
  std::optional<MainWindow> window;
  say("open to the first frame, ms", milliseconds_of([&] {
        window.emplace(QStringList{QString::fromStdString(file)}).resize(1600, 960);
        window->show();
        while (!window->selection().lanes()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        window->findChild<TimelinePlot*>()->replot(QCustomPlot::rpImmediateRefresh);
      }));
  const std::shared_ptr<const LaneIndex> index = window->selection().lanes();
  say("peak memory of the whole process, MB", peak_memory() / 1e6);
  say("  of which opening the window and the file, bytes an event",
      (peak_memory() - memory_before) / index->trace.size());
  say("on disk, bytes an event", bytes_on_disk / index->trace.size());

  TimelinePlot plot;
  plot.resize(1600 + Frame::tracks_left + Frame::right_margin, 460);
  plot.show();
  plot.edit([&](Scene& scene) { scene.panes = {{index}}; });
  QCoreApplication::processEvents();
  const std::vector<double> frames = frame_times(plot);
  say("a frame of all of it, ms", frames.front());
  say("a frame at the slowest zoom, ms", std::ranges::max(frames));

  QCoreApplication::processEvents();
  std::vector<EventId> found;
  say("search, ms", milliseconds_of([&] { found = EventQuery("-memset >1ns").find_in(index->trace); }));
  say("sort by duration, ms",
      milliseconds_of([&] { sort_events(index->trace, found, EventField::Duration, true); }));
  say("show the event table, ms", milliseconds_of([&] {
        window->findChild<QAction*>("tab-events")->trigger();
        QCoreApplication::processEvents();
      }));
  say("save, ms",
      milliseconds_of([&] { replace_file(file, session_filler(window->document().snapshot().session)); }));
  const Picture picture = compose_picture({.view = PictureView::Timeline,
                                           .size = parse_picture_size("slide"),
                                           .sweep = *window->selection().sweep(),
                                           .lanes = index});
  PdfPages pdf("");
  pdf.add(picture);
  say("a slide as SVG, kB", static_cast<double>(picture_svg(picture).size()) / 1000);
  say("a slide as PDF, kB", static_cast<double>(pdf.finish().size()) / 1000);
}

void measure_job() {
  MainWindow window;
  // It starts maximized on the small screen that Qt makes up.
  window.showNormal();
  window.resize(1600, 960);
  const auto settle = [] {
    while (!Job::under_way().empty()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QCoreApplication::processEvents();
  };
  settle();
  const Session session = session_of_program(
      MadeJob({.ranks = 512, .iterations = 107, .kernels = 60, .overlaps = true}).finish());
  say("from the session to the first frame, ms", milliseconds_of([&] {
        window.document().reset({Opened::Kind::Trace, session, {}}, "");
        while (!window.selection().lanes()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QCoreApplication::processEvents();
      }));
  say("events", window.selection().lanes()->trace.size());
  settle();
  auto* in_window = window.findChild<TimelinePlot*>();
  TimelinePlot wide;
  wide.resize(1600 + Frame::tracks_left + Frame::right_margin, 460);
  wide.show();
  wide.edit([&](Scene& scene) { scene.panes = in_window->scene().panes; });
  QCoreApplication::processEvents();
  const auto measure = [](const std::string& what, TimelinePlot& plot) {
    say(what + ", pixels of tracks", plot.frame().area().width() * plot.frame().area().height());
    say(what + ", slowest zoom, ms", std::ranges::max(frame_times(plot)));
    const std::vector<double> frames = frame_times(plot, cpu_milliseconds_of);
    say(what + ", slowest zoom, ms of CPU", std::ranges::max(frames));
    say(what + ", all of the run, ms of CPU", frames.front());
  };
  measure("a frame in a window of 1600 x 960", *in_window);
  measure("a frame of 1600 pixels of tracks", wide);
  in_window->reveal_rank(0, 5, true);
  measure("a frame in the window with a rank unfolded", *in_window);
  say("the Ranks tab, ms of CPU", cpu_milliseconds_of([&] { window.findChild<RankMap*>()->repaint(); }));
  say("peak memory, with the making of the job, MB", peak_memory() / 1e6);
}

void print_table(const QTemporaryDir& folder) {
  std::vector<TextRow> rows{{"events"}};
  for (const std::int64_t events : {100'000, 1'000'000, 10'000'000}) {
    QProcess::execute(QCoreApplication::applicationFilePath(),
                      {"make", QString::number(events), folder.filePath("s.copyscope")});
    QProcess child;
    child.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    child.start(QCoreApplication::applicationFilePath(), {"open", folder.filePath("s.copyscope")});
    child.waitForFinished(-1);
    rows[0].push_back(format_count(events));
    for (std::size_t row = 1; child.canReadLine(); ++row) {
      const QList<QByteArray> cells = child.readLine().chopped(1).split('\t');
      if (row == rows.size()) rows.push_back({cells[0].toStdString()});
      rows[row].push_back(cells[1].toStdString());
    }
  }
  std::cout << format_table(rows, "lrrr");
}

}  // namespace
}  // namespace copyscope

int main(int argc, char** argv) try {
  copyscope::keep_freed_memory();  // As the window does.
  const QTemporaryDir folder;
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"}) qputenv(name, folder.path().toUtf8());
  qputenv("QT_QPA_PLATFORM", "offscreen");
  QLoggingCategory::setFilterRules("*.warning=false");
  const QApplication application(argc, argv);
  copyscope::apply_theme(false);
  if (argc == 4) copyscope::make_session(std::stoll(argv[2]), argv[3]);
  if (argc == 3) copyscope::measure_session(argv[2]);
  if (argc == 2) copyscope::measure_job();
  if (argc == 1) copyscope::print_table(folder);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
