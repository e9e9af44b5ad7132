// The document: an experiment, and the results of running it.
#pragma once

#include <map>
#include <memory>

#include "engine/app/session/notes.h"
#include "engine/app/session/packed_trace.h"
#include "engine/experiment/format/plan.h"
#include "engine/experiment/format/points.h"
#include "engine/experiment/protocol/device_info.h"
#include "profiling/analysis/causes.h"
#include "profiling/analysis/totals.h"
#include "profiling/base/statistics.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// Where figures come from. Everything that shows them says this.
enum class Source { Measured, Recorded, Imported, Simulated };
constexpr int source_count = 4;
std::string_view name_of(Source source);

/// The name of a device whose trace does not give it.
constexpr const char* unnamed_gpu = "an unnamed GPU";

/// The codes of the diagnostics that say how a run of an exercise did.
constexpr const char* target_met = "target-met";
constexpr const char* target_missed = "target-missed";

struct Breakdown;
struct ProgramSummary;

/// The result at one point of a sweep.
struct Run {
  std::string name{};
  Point parameters{};
  std::vector<Nanoseconds> samples{};  ///< End to end, untraced. Empty if the run failed.
  std::optional<Nanoseconds> traced_time{};
  Traffic traffic{};
  std::optional<bool> verified{};  ///< Unknown where no data really moved.
  std::vector<Diagnostic> diagnostics{};

  // From the trace, if there is one.
  std::vector<DeviceTotals> devices{};
  std::vector<TimeBudget> budgets{};
  LostRecords lost{};
  std::shared_ptr<const PackedTrace> trace{};

  Markup markup{};

  // These are never stored. with_structure works them out from the trace.
  Subject subject{};  ///< What its time and its totals are limited to.
  std::shared_ptr<const ProgramSummary> program{};
  std::shared_ptr<const Breakdown> breakdown{};
  std::optional<std::uint32_t> lead_device{};  ///< Of a job, the GPU of the rank that its figures are about.

  std::optional<Timing> time() const;
  /// Whether anything went wrong: it did not run, or its data was wrong.
  bool failed() const;
  /// Whether its time means anything: it did not fail, and was not wrong on purpose.
  bool sound() const { return !failed() && verified != false; }
  /// Whether it competes with the others: it is sound, and not there for reference.
  bool ranked() const { return sound() && !has_diagnostic("reference"); }
  /// Whether their traffic differs by more than a hundredth. It is false if one has no traffic, since page
  /// faults may have moved its data.
  bool moves_other_data_than(const Run& other) const;
  bool has_diagnostic(std::string_view code) const;
  /// Whether it is known that the job had more ranks than its trace has.
  bool lacks_ranks() const { return has_diagnostic("ranks-missing") || has_diagnostic("file-left-out"); }
  /// Whether its time and its traffic are worked out from parts of it. Its trace is then the longest part's.
  bool is_extrapolated() const { return has_diagnostic("extrapolated"); }
  /// Null unless it is a run of an exercise. Its verdict is then this, and its findings are hidden.
  const Diagnostic* mark() const;
  /// How many records its trace lacks. Unknown if it has no trace, or if that lacks some that nobody counted.
  std::optional<std::int64_t> lost_records() const;
  /// Its name in few words: "4 MiB × 4 streams".
  std::string label() const;
  /// Sets the trace and all that follows from it.
  void attach(const Trace& events, const Task& task = {});
};

/// As if it were no exercise's, so that its own verdict and its findings are shown.
Run without_mark(Run run);

/// One experiment, run once over its points on one device.
struct Sweep {
  std::string name{};
  std::string experiment{};  ///< YAML. Empty for a trace of a program.
  Source source = Source::Measured;
  DeviceInfo device{};
  std::string profile{};          ///< JSON: what it was simulated from, or its GPU's if that was calibrated.
  std::string started{};          ///< UTC, as 2026-01-31T12:00:00Z.
  std::int64_t planned_runs = 0;  ///< More than there are, if it was stopped.
  std::vector<Run> runs{};

  bool is_of_a_program() const { return experiment.empty(); }
  /// Nothing for a program, or if a damaged file has text there that is no experiment.
  std::optional<Experiment> parsed_experiment() const;
  /// The run with the least end-to-end time among those that are ranked.
  std::optional<std::size_t> fastest() const;
  /// The runs that `run` is held against, with itself. Where there are variants, those at the same parameters
  /// do the same job, and the others may not.
  std::vector<std::size_t> rivals_of(std::size_t run) const;
  std::optional<std::size_t> fastest_of(const std::vector<std::size_t>& some) const;
  /// An empty name finds none.
  std::optional<std::size_t> run_called(std::string_view run_name) const;
  /// "Measured on NVIDIA H200", "Simulated from a profile of NVIDIA H200".
  std::string provenance() const;
  /// With the day, as a sentence.
  std::string dated_provenance() const;
  /// Tells it from the other sweeps of a session, whichever of them are added or deleted.
  std::string key() const;
  /// A copy with only this run.
  Sweep with_only(std::size_t run) const;
};

/// A run's position in a session.
struct RunIndex {
  std::size_t sweep = 0;
  std::size_t run = 0;
  bool operator==(const RunIndex&) const = default;
};

struct Session {
  /// YAML, as it was last edited. It may have mistakes, and differ from the sweeps'.
  std::string experiment{};
  std::vector<Sweep> sweeps{};
  std::map<std::string, std::string> view{};  ///< What the window showed.

  /// Runs are numbered from 1 through all the sweeps. Throws an Error if there is no such number.
  RunIndex find_run(std::int64_t number) const;
  std::int64_t run_number(RunIndex index) const;
  /// The run whose number `view` has under this key, if there is one.
  std::optional<RunIndex> saved_run(const std::string& key) const;
  /// The run to show first: the one on show when it was saved, or else the last sweep's fastest.
  std::optional<RunIndex> first_to_show() const;
  const Run& run(RunIndex index) const { return sweeps.at(index.sweep).runs.at(index.run); }
};

}  // namespace copyscope
