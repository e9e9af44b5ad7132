#include "profiling/formats/recording.h"

#include <fstream>

#include <fmt/core.h>

#include "profiling/base/text.h"
#include "profiling/formats/symbols.h"
#include "profiling/spool/reader.h"
#include "profiling/spool/spool_file.h"
#include "profiling/trace/sampled.h"

namespace copyscope {
namespace {

/// Returns how many of its blocks were damaged.
std::int64_t read_spool(const std::filesystem::path& file, SpoolReader& reader, const Task& task) {
  std::ifstream input(file, std::ios::binary);
  const auto size = static_cast<Bytes>(std::filesystem::file_size(file));
  BlockReader blocks;
  std::string bytes(mebibyte, '\0');
  // A process that is still running may be adding to it.
  for (Bytes done = 0; done < size && input.read(bytes.data(), std::ssize(bytes)).gcount() > 0;
       done += input.gcount()) {
    task.reach(ratio(done, size));
    blocks.feed(std::string_view(bytes).substr(0, input.gcount()));
    while (const std::optional<Block> block = blocks.next()) reader.read(*block);
  }
  return blocks.damaged_blocks();
}

void remark_on_graphs(const std::vector<Trace>& processes, ImportFacts& import) {
  // That is what CUPTI adds to a graph's launch for each node, on an H200.
  constexpr Nanoseconds node_cost = microsecond;
  std::int64_t wholes = 0;
  std::int64_t nodes = 0;
  std::int64_t untimed = 0;
  Nanoseconds node_time = 0;
  Nanoseconds length = 0;
  for (const Trace& trace : processes) {
    const EventColumns& events = trace.columns();
    length = std::max(length, trace.length());
    for (EventId id = 0; id < trace.size(); ++id) {
      if (events.kind[id] == EventKind::Overhead && trace.text(events.name[id]) == untimed_graph) ++untimed;
      if (events.call[id] == none || trace.traits(events.call[id]).kind != CallKind::GraphLaunch) continue;
      const bool is_whole = trace.text(events.name[id]) == whole_graph;
      ++(is_whole ? wholes : nodes);
      node_time += is_whole ? 0 : events.end[id] - events.start[id];
    }
  }
  std::string sample;
  if (untimed > 0) {
    sample = fmt::format(
        "The nodes were traced in {}. CUPTI cannot time the two launches after such a one, so those are in "
        "no total. ",
        counted((untimed + 1) / 2, "other launch", "other launches"));
  }
  if (wholes > 0)
    import.remark(
        {Severity::Note, "graphs-not-expanded",
         fmt::format(
             "{} as one kernel, since tracing the nodes of a graph slows it. {}Record with --arguments "
             "to see them all.",
             counted(wholes, "launch of a graph counts", "launches of graphs count each"), sample)});
  // It matters if it is over a tenth of the nodes' own time, and over a hundredth of the run.
  const Nanoseconds added = nodes * node_cost;
  if (untimed == 0 && 10 * added > node_time && 100 * added > length)
    import.remark({Severity::Warning, "graphs-slowed",
                   fmt::format("Its graphs were traced node by node, which added up to about {} to their "
                               "launches. That time is in the figures.",
                               format_duration(static_cast<double>(added)))});
}

}  // namespace

RecordedProcesses read_recording(const std::vector<std::filesystem::path>& spools, ImportFacts& import,
                                 const Task& task) {
  Symbolizer symbols;
  const auto warn = [&](const char* code, const std::string& message) {
    import.remark({Severity::Warning, code, message});
  };
  std::vector<Trace> traces;
  int started = 0;
  int cut_short = 0;
  for (std::int64_t i = 0; i < std::ssize(spools); ++i) {
    TraceBuilder builder;
    SpoolReader reader(
        builder, [&](std::string_view stack, bool allocates) { return symbols.call_site(stack, allocates); });
    if (read_spool(spools[i], reader,
                   task.part(ratio(i, std::ssize(spools)), ratio(i + 1, std::ssize(spools)))) > 0)
      warn("damaged", "Part of the recording was damaged, as by a full disk, and is left out.");
    reader.end_open_ranges();
    import.note_copy_engines(reader.copy_engines());
    const std::int64_t unwritten = SpoolFile::loss_in(spools[i].filename().string());
    builder.add_lost({.dropped = unwritten});
    traces.push_back(with_sites_of_lookalikes(std::move(builder).finish()));
    if (unwritten == 0 && !reader.has_records())
      warn("file-left-out", fmt::format("A file is left out, and the totals lack it. {} is empty or damaged.",
                                        printable(spools[i].filename().string())));
    if (unwritten > 0)
      warn("not-written",
           "Some records could not be written: the disk was full, or the program had no file descriptor "
           "free.");
    const std::map<ProcessStatus, std::string>& said = reader.statuses();
    const bool was_traced = said.contains(ProcessStatus::Tracing);
    const bool has_ended = said.contains(ProcessStatus::Ended) || said.contains(ProcessStatus::TimeIsUp);
    if (was_traced || said.contains(ProcessStatus::Refused) || unwritten > 0) ++started;
    if (was_traced && !has_ended && unwritten == 0) ++cut_short;
    if (said.contains(ProcessStatus::Refused))
      warn("not-traced", without_folders(said.at(ProcessStatus::Refused)));
    if (said.contains(ProcessStatus::NoMigrations))
      warn("no-migrations", fmt::format("The program uses managed memory, and CUPTI refused to trace page "
                                        "migrations here ({}). They are "
                                        "missing, and their time counts as the kernels' or the host's.",
                                        said.at(ProcessStatus::NoMigrations)));
    if (said.contains(ProcessStatus::Displaced))
      warn("not-traced",
           "The program started a profiler of its own, such as torch.profiler, which took the records from "
           "then on. Switch that off, or open the trace that it wrote.");
  }
  if (cut_short > 0) {
    warn("cut-short",
         fmt::format("Cut short: {} did not exit normally, so up to about the last second is missing.",
                     started == 1
                         ? "the program"
                         : fmt::format("{} of {}", cut_short, counted(started, "process", "processes"))));
  }
  remark_on_graphs(traces, import);
  return {std::move(traces), started};
}

Trace without_recorders_pauses(Trace joined, ImportFacts& import) {
  const IntervalSet pauses = reading_pauses(joined);
  if (pauses.length() >= millisecond)
    import.remark(
        {Severity::Note, "pauses-cut",
         fmt::format(
             "The recorder held the program for {} of its whole run, to compare its "
             "uploads with what the GPU had. That time is cut from the timeline, and is in no figure.",
             format_duration(static_cast<double>(pauses.length())))});
  return without_time(std::move(joined), pauses);
}

}  // namespace copyscope
