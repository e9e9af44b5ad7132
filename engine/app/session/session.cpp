#include "engine/app/session/session.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/experiment/format/yaml.h"
#include "profiling/base/parallel.h"
#include "profiling/base/text.h"

namespace copyscope {

std::string_view name_of(Source source) {
  constexpr std::array<std::string_view, source_count> names{"measured", "recorded", "imported", "simulated"};
  return names.at(static_cast<std::size_t>(source));
}

std::optional<Timing> Run::time() const {
  return samples.empty() ? std::nullopt : std::optional(summarize(samples));
}

bool Run::failed() const {
  return samples.empty() || std::ranges::any_of(diagnostics, [](const Diagnostic& each) {
           return each.severity == Severity::Error;
         });
}

bool Run::moves_other_data_than(const Run& other) const {
  const Bytes difference =
      std::abs(traffic.upload - other.traffic.upload) + std::abs(traffic.download - other.traffic.download);
  return traffic != Traffic{} && other.traffic != Traffic{} &&
         100 * difference > traffic.upload + traffic.download;
}

bool Run::has_diagnostic(std::string_view code) const {
  return std::ranges::find(diagnostics, code, &Diagnostic::code) != diagnostics.end();
}

std::optional<std::int64_t> Run::lost_records() const {
  const bool uncounted = std::ranges::any_of(
      std::array{"cut-short", "damaged", "file-left-out", "may-lack-records", "no-migrations", "not-traced"},
      [this](const char* code) { return has_diagnostic(code); });
  return trace && !uncounted ? std::optional(lost.total()) : std::nullopt;
}

std::string Run::label() const {
  // A name has its sizes in full only where rounding them would confuse it with another run.
  if (name == exact_point_name(parameters) && name != point_name(parameters)) return name;
  const std::string text = point_label(parameters);
  return text.empty() ? name : text;
}

void Run::attach(const Trace& events, const Task& task) {
  lost = events.tables().lost;
  in_parallel([&] { budgets = Explainer(events, task.part(0, 0.5)).budgets({}, task.part(0.5, 1)); },
              [&] {
                devices = device_totals(events);
                trace = std::make_shared<const PackedTrace>(pack_trace(events, task));
              });
}

const Diagnostic* Run::mark() const {
  const auto found = std::ranges::find_if(diagnostics, [](const Diagnostic& each) {
    return each.code == target_met || each.code == target_missed;
  });
  return found == diagnostics.end() ? nullptr : &*found;
}

Run without_mark(Run run) {
  if (run.mark() != nullptr)
    run.diagnostics.erase(run.diagnostics.begin() + (run.mark() - run.diagnostics.data()));
  return run;
}

std::optional<std::size_t> Sweep::fastest() const {
  // A fast run that fails an exercise is no answer to it.
  const bool any_met =
      std::ranges::any_of(runs, [](const Run& each) { return each.has_diagnostic(target_met); });
  std::vector<std::size_t> all;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!any_met || runs[i].has_diagnostic(target_met)) all.push_back(i);
  }
  return fastest_of(all);
}

std::vector<std::size_t> Sweep::rivals_of(std::size_t run) const {
  const Point& own = runs.at(run).parameters;
  const bool has_variants = std::ranges::any_of(
      runs, [variant = variant_of(own)](const Run& each) { return variant_of(each.parameters) != variant; });
  const auto values = [](const Point& point) {
    // A value that one variant does not use keeps the form in which it was written.
    std::vector<std::pair<std::int64_t, std::string>> swept;
    for (const Setting& each : point) {
      if (each.swept && each.name != variant_parameter)
        swept.emplace_back(each.quantity.value_or(Quantity()).amount, lower(each.word));
    }
    return swept;
  };
  const auto own_values = values(own);
  std::vector<std::size_t> rivals;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!has_variants || values(runs[i].parameters) == own_values) rivals.push_back(i);
  }
  return rivals;
}

std::optional<std::size_t> Sweep::fastest_of(const std::vector<std::size_t>& some) const {
  std::optional<std::size_t> best;
  Nanoseconds least = 0;
  for (const std::size_t i : some) {
    if (!runs[i].ranked()) continue;
    if (const Nanoseconds time = runs[i].time()->median; !best || time < least)
      std::tie(best, least) = std::pair(i, time);
  }
  return best;
}

std::optional<std::size_t> Sweep::run_called(std::string_view run_name) const {
  const auto found = std::ranges::find(runs, run_name, &Run::name);
  return run_name.empty() || found == runs.end() ? std::nullopt
                                                 : std::optional<std::size_t>(found - runs.begin());
}

std::string Sweep::provenance() const {
  if (source == Source::Simulated)
    return (profile.empty() ? "Simulated for " : "Simulated from a profile of ") + device.name;
  if (source == Source::Imported) return "Imported from a trace of " + device.name;
  if (source == Source::Recorded && (runs.empty() || runs.front().devices.empty())) return "Recorded";
  return fmt::format("{} on {}", capitalized(std::string(name_of(source))), device.name);
}

std::string Sweep::dated_provenance() const {
  return provenance() + (started.empty() ? "" : ", " + started.substr(0, started.find('T'))) + '.';
}

std::optional<Experiment> Sweep::parsed_experiment() const {
  try {
    return is_of_a_program() ? std::nullopt : std::optional(read_experiment(experiment, name));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string Sweep::key() const {
  // Two sweeps can start within one second.
  const Nanoseconds first_time =
      runs.empty() || runs.front().samples.empty() ? 0 : runs.front().samples.front();
  return fmt::format("{} {} {} {}", name_of(source), started, first_time, name);
}

Sweep Sweep::with_only(std::size_t run) const {
  return {name, experiment, source, device, profile, started, 1, {runs.at(run)}};
}

RunIndex Session::find_run(std::int64_t number) const {
  std::int64_t before = 0;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    if (number > before && number <= before + std::ssize(sweeps[i].runs))
      return {i, static_cast<std::size_t>(number - before - 1)};
    before += std::ssize(sweeps[i].runs);
  }
  throw bad_input(fmt::format("There is no run {}: the session has {}, numbered from 1.", number,
                              counted(before, "run")));
}

std::int64_t Session::run_number(RunIndex index) const {
  std::size_t before = 0;
  for (std::size_t i = 0; i < index.sweep; ++i) before += sweeps[i].runs.size();
  return static_cast<std::int64_t>(before + index.run + 1);
}

std::optional<RunIndex> Session::saved_run(const std::string& key) const {
  const auto saved = view.find(key);
  for (std::size_t sweep = 0; saved != view.end() && sweep < sweeps.size(); ++sweep) {
    for (std::size_t run = 0; run < sweeps[sweep].runs.size(); ++run) {
      if (std::to_string(run_number({sweep, run})) == saved->second) return RunIndex{sweep, run};
    }
  }
  return std::nullopt;
}

std::optional<RunIndex> Session::first_to_show() const {
  std::optional<RunIndex> shown = saved_run("run");
  for (std::size_t sweep = sweeps.size(); !shown && sweep-- > 0;) {
    if (!sweeps[sweep].runs.empty()) shown = RunIndex{sweep, sweeps[sweep].fastest().value_or(0)};
  }
  return shown;
}

}  // namespace copyscope
