#pragma once

#include <iosfwd>
#include <optional>

#include "profiling/base/task.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// Writes RFC 4180 rows.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out, char separator = ',') : out_(out), separator_(separator) {}

  /// Text that a spreadsheet would run as a formula gets an apostrophe in front.
  void text(std::string_view text);
  /// What is unknown is left empty.
  void integer(std::optional<std::int64_t> number);
  void real(std::optional<double> number);
  void end_row();

 private:
  std::ostream& out_;
  char separator_;
  std::string row_;
};

/// A row for each event. `source` says where the trace came from, and stands in every row.
void write_events_csv(const Trace& trace, std::string_view source, std::ostream& out, const Task& task = {});

}  // namespace copyscope
