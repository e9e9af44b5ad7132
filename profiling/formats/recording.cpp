#include "profiling/formats/recording.h"

#include <fstream>

#include <fmt/core.h>

#include "profiling/base/text.h"
#include "profiling/formats/symbols.h"
#include "profiling/spool/reader.h"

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

}  // namespace

int read_recording(const std::vector<std::filesystem::path>& spools, Import& import, const Task& task) {
  Symbolizer symbols;
  const auto warn = [&](const char* code, const std::string& message) {
    const Diagnostic warning{Severity::Warning, code, message};
    if (std::ranges::find(import.diagnostics, warning) == import.diagnostics.end())
      import.diagnostics.push_back(warning);
  };
  int started = 0;
  int cut_short = 0;
  for (std::int64_t i = 0; i < std::ssize(spools); ++i) {
    SpoolReader reader(import.builder, {[&](std::uint32_t process) { return import.new_process(process); },
                                        [&](std::string_view stack) { return symbols.call_site(stack); }});
    if (read_spool(spools[i], reader,
                   task.part(ratio(i, std::ssize(spools)), ratio(i + 1, std::ssize(spools)))) > 0)
      warn("damaged", "Part of the recording was damaged, as by a full disk, and is left out.");
    reader.end_open_ranges();
    const std::map<ProcessStatus, std::string>& said = reader.statuses();
    started += said.contains(ProcessStatus::Tracing) || said.contains(ProcessStatus::Refused) ? 1 : 0;
    cut_short += said.contains(ProcessStatus::Tracing) && !said.contains(ProcessStatus::Ended) &&
                         !said.contains(ProcessStatus::TimeIsUp)
                     ? 1
                     : 0;
    if (said.contains(ProcessStatus::Refused)) warn("not-traced", said.at(ProcessStatus::Refused));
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
  return started;
}

}  // namespace copyscope
