// The commands of `copyscope`. Each takes its parsed options and returns the exit code, or throws an Error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/destination.h"
#include "engine/app/use_cases/gpu_runner.h"
#include "engine/experiment/format/check.h"

namespace copyscope {

/// For the commands that use a GPU.
struct ReachOptions {
  std::string via;
  std::string timeout;
  bool install = false;
};
/// What a launcher says while we wait goes to stderr.
WorkerOptions worker_options(const ReachOptions& reach);

struct RunOptions {
  std::string experiment;
  std::string output;
  std::vector<std::string> settings;
  std::string device = "auto";
  ReachOptions reach;
  bool json = false;
  bool tune = false;
  std::string profile;   ///< For tuning.
  std::string exercise;  ///< For marking: the file whose target and job count.
};
int run_command(const RunOptions& options);
/// Where `-o` leads, if it is given. The profile of `--device sim:PROFILE` counts among the inputs.
std::optional<Destination> run_destination(const RunOptions& options, OutputKind kind,
                                           std::vector<std::string> inputs);

/// Runs it, saves the results, and then prints them. `profile` guides tuning, and is simulated where no
/// device is named. `view` goes into the session.
int run_and_report(const CheckedExperiment& experiment, const RunOptions& options,
                   const std::optional<Destination>& destination, const std::optional<DeviceProfile>& profile,
                   const std::map<std::string, std::string>& view = {});

/// For the commands that can look at a part of a run.
struct SubjectOptions {
  std::optional<std::string> range;
  std::string from;
  std::string to;
  std::optional<std::uint32_t> rank;
};
/// Throws an Error if a time cannot be read.
Subject subject_of(const SubjectOptions& options);

struct ReportOptions {
  std::vector<std::string> files;
  SubjectOptions subject;
  std::optional<std::int64_t> run;
  std::string profile;
  bool json = false;
  bool reveal = false;
};
int report_command(const ReportOptions& options);
AdviceOptions advice_options(const ReportOptions& options);

/// The run of that number, or else the one that the session opens on. The session must have runs.
RunIndex chosen_run(const Session& session, std::optional<std::int64_t> number);

/// On stderr, for the commands whose output has no place for what a run's trace lacks.
void tell_warnings(const Run& run);

struct TryOptions {
  ReportOptions trace;
  std::vector<std::string> rules;
  RunOptions running;
  std::vector<std::string> program;  ///< With one, there are no files.
  std::string folder;
};
int try_command(const TryOptions& options);
int try_program_command(const TryOptions& options);

struct ExportOptions {
  std::vector<std::string> files;
  std::string range;
  std::string output;
  std::string view;
  std::optional<std::int64_t> run;
  std::string against;
  std::string figure;
  std::string size;
  std::string scale;
  std::string theme;
  std::string tracks;
  std::string named;
  std::string without;
  std::string from;
  std::string to;
  std::string other;
  std::optional<std::int64_t> other_run;
  std::optional<std::uint32_t> rank;
};
int export_command(const ExportOptions& options);

struct RecordOptions {
  std::vector<std::string> command;
  std::string output;
  ReachOptions reach;
  std::string name;
  std::string folder;
  std::string delay;
  std::string duration;
  std::string range;
  bool arguments = false;
  bool stacks = false;
  bool hash = false;
};
int record_command(const RecordOptions& options);
/// The files among a program's arguments, which an output must not replace.
std::vector<std::string> files_named_in(const std::vector<std::string>& command);

/// Turns this process into the program, with the boost library preloaded. It returns only by throwing.
int boost_command(const std::vector<std::string>& command);

struct CompareOptions {
  SubjectOptions subject;
  std::string a;
  std::string b;
  std::optional<std::int64_t> run_a;
  std::optional<std::int64_t> run_b;
  std::optional<std::string> fail_if_slower;
  bool json = false;
};
int compare_command(const CompareOptions& options);

struct CalibrateOptions {
  std::string output;
  std::string device = "0";
  ReachOptions reach;
  std::string from;
  std::optional<std::string> link;
  std::optional<int> copy_engines;
};
int calibrate_command(const CalibrateOptions& options);

struct ExerciseOptions {
  std::string experiment;
  std::string output;
  std::vector<std::string> settings;
  std::optional<std::int64_t> run;
  std::string target;
  std::string device;
  std::string task;
  std::string answer;
};
int exercise_command(const ExerciseOptions& options);

int lessons_command(const bool& json);

struct DoctorOptions {
  unsigned short device = 0;
  ReachOptions reach;
};
int doctor_command(const DoctorOptions& options);

/// `files` may be empty.
int open_command(const std::vector<std::string>& files);

/// Parses the command line and runs its command. Prints any error, and returns the exit code.
int dispatch(int argc, const char* const* argv);

}  // namespace copyscope
