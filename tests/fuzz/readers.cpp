#include "tests/fuzz/readers.h"

#include <fstream>
#include <sstream>

#include "engine/app/report/comparison.h"
#include "engine/app/report/csv_report.h"
#include "engine/app/report/json_report.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/text_report.h"
#include "engine/app/report/verdict.h"
#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/open.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/experiment/format/yaml.h"
#include "engine/experiment/verify/forewarn.h"
#include "engine/prediction/model/simulator.h"
#include "profiling/spool/block.h"
#include "tests/fuzz/database_edits.h"
#include "tests/support/imported.h"

namespace copyscope {
namespace {

/// libFuzzer would take longer work for a hang.
constexpr std::int64_t most_work = 3000;

std::string as_file(std::string_view bytes) {
  static const Scratch scratch;
  std::ofstream(scratch / "input", std::ios::binary) << bytes;
  return scratch / "input";
}

void use_run(const Session& session, RunIndex index) {
  const Run& run = session.run(index);
  const Sweep& sweep = session.sweeps[index.sweep];
  text_report(session, index);
  compare_runs({&sweep, &run}, {&sweep, &sweep.runs.front()});
  if (!run.trace || run.trace->events > most_work || run.trace->details > most_work) return;
  const auto trace = std::make_shared<const Trace>(unpack_trace(*run.trace));
  std::ostringstream out;
  write_events_csv(session, index, out);
  write_chrome_trace(session, index, out);
  call_site_report(rank_call_sites(*trace, {}));
  const std::vector<RangeGroup> ranges = range_groups(*trace);
  const bool in_range = !ranges.empty() && trace->size() % 2 == 0;
  const auto structure =
      std::make_shared<const Structure>(trace, Subject{in_range ? ranges.front().name : ""});
  const Run studied = with_structure(sweep, run, *structure);
  verdict(studied);
  phase_report(studied, *structure);
  compare_runs({&sweep, &studied}, {&sweep, &studied});
  const Advisor advisor = advise(sweep, run, structure);
  advice_report(advisor.advice());
  if (advisor.advice().findings.empty()) return;
  preview(sweep, advisor, {advisor.advice().findings.front().rule});
  trial_of(advisor, {advisor.advice().findings.front().rule}, run.name);
}

void use_results(const std::string& file, std::size_t choice = 0) {
  const Session session = open_results({file});
  std::ostringstream out;
  text_report(session);
  json_report(session);
  write_runs_csv(session, out);
  if (const std::size_t sweep = choice % session.sweeps.size(); !session.sweeps[sweep].runs.empty())
    use_run(session, {sweep, 0});
}

void use_experiment(std::string_view bytes) {
  static const DeviceProfile profile = load_profile(default_profile);
  const Experiment experiment = read_experiment(std::string(bytes), "input");
  // A session keeps its experiment as we write it, so that must always read back.
  if (const std::string why = error_of([&] { read_experiment(write_experiment(experiment), "written"); });
      why != "no error")
    throw std::logic_error(why);
  const CheckedExperiment checked = require_valid(experiment, "input");
  const std::size_t run = bytes.size() % checked.runs.size();
  cuda_code(checked, run);
  if (checked.runs[run].cost.operations > most_work) return;
  judge_plan(checked, run);
  simulate(checked.plan(run), profile);
}

void use_profile(std::string_view bytes) {
  static const CheckedExperiment experiment = experiment_from(file_text(source_file("tests/data/ways.yaml")));
  const DeviceProfile profile = read_profile(bytes, "input");
  write_profile(derive_profile(profile, {10}));
  const std::size_t run = std::hash<std::string_view>()(bytes) % experiment.runs.size();
  if (experiment.runs[run].cost.operations > most_work) return;
  const auto trace = std::make_shared<const Trace>(simulate(experiment.plan(run), profile));
  advice_report(Advisor(std::make_shared<const Structure>(trace), {.profile = profile}).advice());
}

/// Bytes that are not a spool already are taken for its records, which a checksum would otherwise guard.
std::string as_spool(std::string_view bytes) {
  if (bytes.starts_with("CSPL")) return std::string(bytes);
  std::string spool;
  char number = 0;
  for (const char* name :
       {"cudaMemcpyAsync", "cudaStreamSynchronize", "cudaFree", "cudaMalloc", "cudaMemcpy2D", "a range"})
    spool += encode_block(BlockType::Name, std::string{++number, 0, 0, 0} + name);
  return spool + encode_block(BlockType::Records, bytes);
}

void use_database(const std::string& seed, std::string_view bytes) {
  const bool is_whole = bytes.starts_with("SQLite");
  const std::string file = as_file(is_whole ? bytes : seed);
  if (!is_whole) edit_database(file, bytes);
  use_results(file, bytes.size());
}

}  // namespace

void feed_reader(std::string_view reader, std::string_view bytes) {
  static const std::string session = file_text(source_file("tests/data/formats/session-1.copyscope"));
  static const std::string nsight = database_of(file_text(source_file("tests/data/nsight.sql")));
  static const std::string nvprof = database_of(file_text(source_file("tests/data/nvprof.sql")));
  const auto use_trace = [&] { use_results(as_file(bytes)); };
  const std::map<std::string_view, std::function<void()>> readers{
      {"experiment", [&] { use_experiment(bytes); }},
      {"profile", [&] { use_profile(bytes); }},
      {"spool", [&] { use_results(as_file(as_spool(bytes))); }},
      {"chrome", use_trace},
      {"xla", use_trace},
      {"table", use_trace},
      {"archive", use_trace},
      {"visual-profiler", use_trace},
      {"nvprof", [&] { use_database(nvprof, bytes); }},
      {"session", [&] { use_database(session, bytes); }},
      {"nsight", [&] { use_database(nsight, bytes); }}};
  error_of(readers.at(reader));
}

}  // namespace copyscope
