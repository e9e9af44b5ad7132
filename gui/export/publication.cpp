#include "gui/export/publication.h"

#include <future>
#include <numeric>
#include <thread>

#include "engine/app/report/explanation.h"
#include "engine/app/use_cases/exercise.h"
#include "engine/experiment/format/yaml.h"

namespace copyscope {

void Publication::draw_all(const Task& task) {
  // Another thread prepares the parts ahead, unless holding them all could take over some hundred megabytes.
  constexpr std::int64_t most_events_held = 2'000'000;
  const std::int64_t count = std::ssize(parts_);
  std::int64_t largest_run = 0;
  for (const Sweep& sweep : session().sweeps) {
    for (const Run& run : sweep.runs) {
      if (run.trace) largest_run = std::max<std::int64_t>(largest_run, run.trace->events);
    }
  }
  std::vector<std::future<Drawing>> drawings;
  std::vector<std::packaged_task<Drawing()>> preparations;
  for (std::int64_t i = 0; i < count; ++i) {
    const Task share = task.part(ratio(i, count), ratio(i + 1, count));
    drawings.push_back(preparations.emplace_back(std::bind_front(parts_[i], share)).get_future());
  }
  // Each is moved out as it runs, so that nothing holds its run once it is drawn.
  const auto prepare = [&](std::int64_t part) { std::exchange(preparations[part], {})(); };
  std::jthread ahead;
  if (count * largest_run <= most_events_held) {
    ahead = std::jthread([&](const std::stop_token& stop) {
      for (std::int64_t i = 0; i < count && !stop.stop_requested(); ++i) prepare(i);
    });
  }
  for (std::int64_t i = 0; i < count; ++i) {
    if (!ahead.joinable()) prepare(i);
    drawings[i].get()();
  }
}

std::vector<std::size_t> runs_to_draw(const Sweep& sweep, std::size_t most) {
  std::vector<std::size_t> order(sweep.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t run) { return !sweep.runs[run].trace; });
  std::ranges::stable_sort(order, {},
                           [&](std::size_t run) { return sweep.runs[run].time().value_or(Timing()).median; });
  std::set<std::size_t> chosen;
  for (std::size_t i = 0; i < most && !order.empty(); ++i)
    chosen.insert(order[i * (order.size() - 1) / std::max<std::size_t>(1, most - 1)]);
  for (const std::size_t run : order) {
    if (sweep.runs[run].markup != Markup()) chosen.insert(run);
  }
  order.assign(chosen.begin(), chosen.end());
  std::ranges::stable_partition(order, [&](std::size_t run) { return sweep.runs[run].markup != Markup(); });
  return order;
}

std::vector<std::vector<std::string>> run_rows(const Sweep& sweep) {
  std::vector<std::vector<std::string>> rows{
      {"Run", "End to end", "Spread", "Up, GB/s", "Down, GB/s", "GPU idle", "Data"}};
  for (const Run& run : sweep.runs) {
    const auto figure = [&](const char* key) {
      const std::optional<Figure> found = find_metric(key).of(run);
      return found ? format_significant(found->value) : "";
    };
    const std::optional<Figure> idle = find_metric("idle_percent").of(run);
    std::string data;
    if (run.verified) data = *run.verified ? "verified" : "wrong";
    rows.push_back({run.label(),
                    run.time() ? format_duration(static_cast<double>(run.time()->median)) : "failed",
                    run.samples.size() > 1 ? format_spread(*run.time()) : "", figure("upload_gbps"),
                    figure("download_gbps"), idle ? format_percent(idle->value / 100) : "", data});
  }
  return rows;
}

SweepWords words_around(const Session& session, const Sweep& sweep) {
  if (sweep.is_of_a_program()) return {};
  const Experiment own = read_experiment(sweep.experiment, "The experiment");
  const Experiment edited =
      session.experiment.empty() ? own : read_experiment(session.experiment, "The experiment");
  return {edited.name == own.name ? edited.description : own.description,
          own.exercise ? target_text(*own.exercise) : "", explanation_of(edited, sweep)};
}

Written write_publication(const std::vector<Publication::File>& files, const std::filesystem::path& path,
                          const std::vector<std::string>& inputs) {
  if (!files.at(0).name.empty()) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) throw bad_input("Cannot make the folder " + path.string() + ": " + error.message() + '.');
  }
  // Every name is checked before the first file is written.
  std::vector<Destination> destinations;
  for (const Publication::File& file : files) {
    const std::filesystem::path own = file.name.empty() ? path : path / file.name;
    const std::optional<OutputKind> kind = output_kind_of(own);
    if (!kind) throw bad_input(own.string() + " has no ending that Copyscope exports to.");
    destinations.emplace_back(own, *kind, inputs);
  }
  Written all{path};
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Written written = destinations[i].write(bytes_writer(files[i].bytes));
    if (files[i].name.empty()) return written;
    all.notice += written.notice;
  }
  return all;
}

}  // namespace copyscope
