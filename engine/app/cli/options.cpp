#include "engine/app/cli/options.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/report/picture_options.h"
#include "engine/app/report/table_csv.h"

namespace copyscope {
namespace {

/// Adds a command whose options are an `Options`, filled in by the flags that `describe` declares.
template <class Options, class Describe>
void add_command(CLI::App& app, const char* name, const char* summary, int (*command)(const Options&),
                 int& code, const Describe& describe) {
  const auto options = std::make_shared<Options>();
  CLI::App* sub = app.add_subcommand(name, summary);
  sub->footer("");
  describe(*sub, *options);
  sub->callback([options, command, &code] { code = command(*options); });
}

template <class Names>
void add_choice(CLI::App& sub, const char* flag, std::string& value, const char* help, const Names& names) {
  sub.add_option(flag, value, help)
      ->transform(
          CLI::IsMember(std::vector<std::string>(std::begin(names), std::end(names)), CLI::ignore_case)
              .description(""))
      ->type_name("WORD");
}

constexpr const char* file_help =
    "A session, a lesson's name, or an Nsight Systems or PyTorch trace; for several ranks, their files or "
    "their folder";
void add_subject_options(CLI::App& sub, SubjectOptions& options) {
  sub.add_option("--range", options.range,
                 "Only the NVTX ranges, operators or steps of this name, with the work that they issued")
      ->type_name("NAME");
  sub.add_option("--from", options.from, "Only from this time of the run on, as in 2.5s")->type_name("TIME");
  sub.add_option("--to", options.to, "Only up to this time")->type_name("TIME");
  sub.add_option("--rank", options.rank, "Of a job, this rank in detail")->type_name("N");
}

void add_reach(CLI::App& sub, ReachOptions& reach) {
  sub.add_option("--via", reach.via,
                 "On another machine, through a launcher in quotes, as 'ssh HOST' or 'srun --gres=gpu:1'")
      ->type_name("COMMAND")
      ->each([](const std::string& command) { launcher_words(command); });
  sub.add_flag("--install", reach.install, "If that machine has no Copyscope, copy it there without asking")
      ->needs("--via");
  sub.add_option("--timeout", reach.timeout,
                 "Give up on a worker or a launcher that is silent this long, as in 90s")
      ->type_name("TIME");
}

void describe_record(CLI::App& sub, RecordOptions& options) {
  // From the program's name on, every word is the program's.
  sub.positionals_at_end();
  sub.add_option("PROGRAM", options.command, "After --, the program and its arguments");
  sub.add_option(
         "-o,--output", options.output,
         "The session to write, by default PROGRAM.copyscope; or a folder, for a file for each rank of a job")
      ->type_name("SESSION");
  add_reach(sub, options.reach);
  sub.add_option("--name", options.name,
                 "The run's name; by default the program's, with the numbers and files among its arguments")
      ->type_name("TEXT");
  sub.add_option("--in", options.folder, "Start the program in this folder")->type_name("FOLDER");
  sub.add_option("--delay", options.delay, "Start this long after the program does, as in 5s")
      ->type_name("TIME");
  sub.add_option("--duration", options.duration, "Stop recording after this long; the program goes on")
      ->type_name("TIME");
  sub.add_option("--range", options.range, "Record only what the NVTX ranges of this name issue")
      ->type_name("NAME");
  sub.add_flag("--arguments", options.arguments,
               "Take the addresses of every copy and kernel, and the nodes of every graph");
  sub.add_flag("--stacks", options.stacks,
               "Take the source line of every copy and sync, and not of a sample");
  sub.add_flag("--hash", options.hash,
               "Compare every upload with what the GPU holds; includes the other two");
}

constexpr const char* profile_help =
    "A file or a bundled name; by default the calibrated or bundled profile of the same GPU";

void describe_running(CLI::App& sub, RunOptions& options, const char* output_help) {
  sub.add_option("-o,--output", options.output, output_help)->type_name("SESSION");
  sub.add_option("--device", options.device, "auto (the default), a GPU's number, sim or sim:PROFILE")
      ->type_name("DEVICE");
  add_reach(sub, options.reach);
  sub.add_flag("--json", options.json, "Print JSON in place of the table");
}

void describe_run(CLI::App& sub, RunOptions& options) {
  sub.add_option("EXPERIMENT", options.experiment, "An experiment file, a session or a lesson's name")
      ->required();
  sub.add_option("--set", options.settings,
                 "Replace a parameter: 4MiB, a list as 1,2,4, or a range as 4K..1M,x4")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  describe_running(sub, options, "Save the results as a session");
}

void describe_exercise(CLI::App& sub, ExerciseOptions& options) {
  sub.add_option("EXPERIMENT", options.experiment, "An experiment file, a session or a lesson's name")
      ->required();
  sub.add_option("--target", options.target, "The time to reach, as in 10ms")->type_name("TIME")->required();
  sub.add_option("-o,--output", options.output, "The .yaml file for the students")
      ->type_name("OUT")
      ->required();
  sub.add_option("--run", options.run, "The run to start from, numbered from 1")->type_name("N");
  sub.add_option("--set", options.settings, "Replace a parameter, as for run")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  sub.add_option("--device", options.device,
                 "A simulated GPU's name (by default h200), or gpu for any real one")
      ->type_name("NAME");
  sub.add_option("--task", options.task, "What the students are asked; by default the description")
      ->type_name("TEXT");
  sub.add_option("--answer", options.answer, "What they are shown on request")->type_name("TEXT");
}

void describe_trace(CLI::App& sub, ReportOptions& options) {
  sub.add_option("FILE", options.files, file_help)->required();
  add_subject_options(sub, options.subject);
  sub.add_option("--run", options.run, "Only this run, numbered from 1")->type_name("N");
  sub.add_option("--profile", options.profile, profile_help)->type_name("PROFILE");
}

void describe_compare(CLI::App& sub, CompareOptions& options) {
  sub.add_option("A", options.a, "The baseline: a session, a trace or a lesson's name")->required();
  sub.add_option("B", options.b, "The other; runs of the same name are paired");
  add_subject_options(sub, options.subject);
  sub.add_option("--run-a", options.run_a, "Only this run of A, numbered from 1")->type_name("N");
  sub.add_option("--run-b", options.run_b, "Only this run of B")->type_name("N");
  sub.add_option("--fail-if-slower", options.fail_if_slower,
                 "Exit with 1 if B is slower by more than this, as in 5%")
      ->type_name("PERCENT");
  sub.add_flag("--json", options.json, "Print JSON in place of the table");
}

void describe_export(CLI::App& sub, ExportOptions& options) {
  sub.add_option("FILE", options.files, file_help)->required();
  sub.add_option("--range", options.range, "For a picture or a table: only the time in this range")
      ->type_name("NAME");
  sub.add_option(
         "-o,--output", options.output,
         "A .png, .svg, .pdf, .html, .csv, .json, .yaml, .cu or .copyscope file; for slides, also a folder")
      ->type_name("OUT")
      ->required();
  std::vector<std::string_view> views(picture_view_names.begin(), picture_view_names.end());
  std::ranges::copy_if(table_view_names, std::back_inserter(views), [](std::string_view name) {
    return std::ranges::count(picture_view_names, name) == 0;
  });
  add_choice(sub, "--view", options.view,
             "overview, timeline, bandwidth, copies, compare, ranks, data, window, handout or slides; "
             "for a .csv, timeline, ranks, collectives, kernels, ranges or data",
             views);
  sub.add_option("--rank", options.rank,
                 "Of a job: the rank that a picture is about, or whose kernels a table has")
      ->type_name("N");
  sub.add_option("--run", options.run, "The run, numbered from 1; by default the fastest")->type_name("N");
  sub.add_option("--size", options.size, "fit (the default), slide, paper, a4, or pixels as 1600x900")
      ->type_name("SIZE");
  sub.add_option("--scale", options.scale, "For a PNG, a factor on its pixels")->type_name("X");
  add_choice(sub, "--theme", options.theme, "light (the default), dark or greyscale",
             std::array{"light", "dark", "greyscale", "grayscale", "grey", "gray"});
  add_choice(sub, "--tracks", options.tracks, "engines, streams or both",
             std::array{"engines", "streams", "both"});
  sub.add_option("--from", options.from, "Where the timeline starts, as in 2ms")->type_name("TIME");
  sub.add_option("--to", options.to, "Where it ends")->type_name("TIME");
  sub.add_option("--named", options.named, "A slide that was made in the window")->type_name("NAME");
  sub.add_option("--without", options.without,
                 "Tracks to leave out, or title, figures, ruler, notes, legend, causes, chart or footer")
      ->type_name("A,B");
  sub.add_option("--with", options.other, "The file of the run to compare with")->type_name("FILE");
  sub.add_option("--with-run", options.other_run, "That run's number")->type_name("N");
  sub.add_option("--against", options.against, "The chart's parameter; by default the chunk size")
      ->type_name("PARAMETER");
  sub.add_option("--figure", options.figure, "The chart's figure, such as time_ms; by default upload_gbps")
      ->type_name("KEY");
}

void require_file_or_program(const CLI::App& sub, const TryOptions& options) {
  if (options.program.empty() == options.trace.files.empty())
    throw bad_input("Name a file or a program: copyscope try FILE, or copyscope try -- PROGRAM ARGS");
  for (const CLI::Option* given : sub.parse_order()) {
    const std::string name = given->get_name();
    if (options.program.empty() && name == "--in")
      throw bad_input("--in is for trying a program, and not a file.");
    constexpr std::array for_programs{"--fix", "--json", "--profile", "--output",
                                      "--in",  "--via",  "--install", "--timeout"};
    if (!options.program.empty() && std::ranges::count(for_programs, name) == 0)
      throw bad_input(fmt::format("{} is for trying a file, and not a program.", name));
  }
}

int try_either(const TryOptions& options) {
  return options.program.empty() ? try_command(options) : try_program_command(options);
}

}  // namespace

void add_commands(CLI::App& app, int& code, const std::vector<std::string>& program) {
  add_command(
      app, "open", "Open a session, an experiment, a trace or a lesson in the window", open_command, code,
      [](CLI::App& sub, std::vector<std::string>& files) { sub.add_option("FILE", files, file_help); });
  add_command(app, "record", "Record an unmodified CUDA program: record [OPTIONS] -- PROGRAM ARGS",
              record_command, code, [&program](CLI::App& sub, RecordOptions& options) {
                describe_record(sub, options);
                sub.parse_complete_callback(
                    [&] { options.command.insert(options.command.end(), program.begin(), program.end()); });
              });
  add_command(
      app, "boost", "Run a CUDA program with the fixes that keep its results: boost -- PROGRAM ARGS",
      boost_command, code, [&program](CLI::App& sub, std::vector<std::string>& command) {
        sub.positionals_at_end();
        sub.add_option("PROGRAM", command, "After --, the program and its arguments");
        sub.parse_complete_callback([&] { command.insert(command.end(), program.begin(), program.end()); });
      });
  add_command(app, "run", "Run an experiment on a GPU or, with none, on the simulator", run_command, code,
              [](CLI::App& sub, RunOptions& options) {
                describe_run(sub, options);
                sub.add_option("--exercise", options.exercise,
                               "For marking: judge it by this exercise's target and job")
                    ->type_name("FILE");
              });
  add_command(app, "tune", "Find an experiment's best parameters, running only the most promising",
              run_command, code, [](CLI::App& sub, RunOptions& options) {
                options.tune = true;
                describe_run(sub, options);
                sub.add_option("--profile", options.profile, profile_help)->type_name("PROFILE");
              });
  add_command(app, "report", "Print a run's totals and findings, or the results in a session", report_command,
              code, [](CLI::App& sub, ReportOptions& options) {
                describe_trace(sub, options);
                sub.add_flag("--reveal", options.reveal,
                             "Of an exercise, also the verdict, the findings and the answer");
                sub.add_flag("--json", options.json, "Print JSON in place of the table");
              });
  add_command(
      app, "try", "Run a program before and after its fixes (try -- PROGRAM ARGS), or imitate a trace's",
      try_either, code, [&program](CLI::App& sub, TryOptions& options) {
        describe_trace(sub, options.trace);
        sub.get_option("FILE")->required(false);
        sub.parse_complete_callback([&] {
          options.program = program;
          require_file_or_program(sub, options);
        });
        sub.add_option("--fix", options.rules,
                       "A finding's id, or several; by default a file's first, or all that can be "
                       "applied to a program")
            ->type_name("ID")
            ->delimiter(',')
            ->allow_extra_args(false);
        sub.add_option("--in", options.folder, "Start the program in this folder")->type_name("FOLDER");
        describe_running(sub, options.running,
                         "Save the results as a session or, in a .yaml, only write the experiment");
      });
  add_command(app, "compare", "Say whether run B is faster than run A, slower, or about equal",
              compare_command, code, describe_compare);
  add_command(app, "export", "Write a picture, a table or the experiment; needs no display", export_command,
              code, describe_export);
  add_command(app, "exercise", "Set a run of an experiment as an exercise, with a target time",
              exercise_command, code, describe_exercise);
  add_command(
      app, "lessons", "List the lessons and exercises, whose names serve as files", lessons_command, code,
      [](CLI::App& sub, bool& json) { sub.add_flag("--json", json, "Print JSON in place of the list"); });
  add_command(app, "doctor", "Measure this machine's link, and explain a low figure", doctor_command, code,
              [](CLI::App& sub, DoctorOptions& options) {
                add_reach(sub, options.reach);
                sub.add_option("--device", options.device, "The GPU's number; by default 0")->type_name("N");
              });
  add_command(app, "calibrate", "Measure a GPU into a profile for predictions, or derive one",
              calibrate_command, code, [](CLI::App& sub, CalibrateOptions& options) {
                sub.add_option("-o,--output", options.output, "The file to write; by default it is printed")
                    ->type_name("PROFILE");
                sub.add_option("--device", options.device, "The GPU's number; by default 0")->type_name("N");
                add_reach(sub, options.reach);
                sub.add_option("--from", options.from, "Measure nothing, and derive from this profile")
                    ->type_name("PROFILE");
                sub.add_option("--link", options.link,
                               "With --from: the speed of a large pinned upload, as in 25GB/s")
                    ->type_name("GB/s");
                sub.add_option("--copy-engines", options.copy_engines,
                               "With --from: with 1, the directions take turns")
                    ->type_name("N");
              });
}

}  // namespace copyscope
