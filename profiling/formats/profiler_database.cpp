#include "profiling/formats/profiler_database.h"

#include <fmt/core.h>

#include "profiling/formats/nsight.h"
#include "profiling/formats/nvprof.h"

namespace copyscope {

FileNotes read_profiler_database(const std::filesystem::path& file, Import& import, const Task& task) {
  try {
    ProfilerTables tables(file, task);
    const auto has = [&](std::string_view part) { return tables.has_any(part); };
    if (has("rocpd_"))
      throw bad_input(
          fmt::format("{} is a database of rocprof, which Copyscope does not read. Record the program with "
                      "`copyscope record`, or open a trace of Nsight Systems or PyTorch.",
                      file.string()));
    // The two have tables of the same names, whose columns and numbers differ.
    if (has("StringTable") && has("CUPTI_ACTIVITY_KIND_")) {
      read_nvprof_tables(tables, import);
    } else if (has("StringIds") || has("CUPTI_ACTIVITY_KIND_") || has("TARGET_INFO_") || has("META_DATA")) {
      read_nsight_tables(tables, import);
    } else {
      throw bad_input(
          fmt::format("{} is an SQLite database, but not a Copyscope session or an export of Nsight Systems "
                      "or nvprof.",
                      file.string()));
    }
    return {.cut_short = tables.cut_short()};
  } catch (const DatabaseError& error) {
    throw bad_input(fmt::format("{} is damaged or cut short: {}. Copy it or export it again.", file.string(),
                                error.what()));
  }
}

}  // namespace copyscope
