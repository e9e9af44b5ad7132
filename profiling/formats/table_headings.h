// The headings of the timelines that nvprof and `nsys stats` print as CSV, and the units of their columns.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "profiling/formats/csv_rows.h"

namespace copyscope {

enum class TableColumn {
  Start,
  Duration,
  Name,
  Correlation,
  Size,
  MigratedSize,
  SourceMemory,
  TargetMemory,
  Device,
  Stream,
  FromDevice,
  ToDevice,
  Process,
  Thread,
  GridX,  ///< The other five extents of a kernel follow.
  GridY,
  GridZ,
  BlockX,
  BlockY,
  BlockZ,
};
constexpr int table_column_count = 20;

class TableHeadings {
 public:
  /// Empty unless the line holds the headings of a timeline of GPU work or of CUDA calls.
  static std::optional<TableHeadings> in_line(std::string_view line);

  char separator() const { return separator_; }
  bool is_of_nsys() const { return is_of_nsys_; }
  bool has(TableColumn column) const { return place(column).position.has_value(); }
  /// How many cells a row needs to have all the columns that we read.
  std::size_t width() const { return width_; }
  /// Empty where the table or the row has none.
  std::string_view cell(const CsvRow& row, TableColumn column) const;

  /// nvprof puts the units in a row of their own. Returns whether this is such a row.
  bool take_units(const CsvRow& row);
  std::string_view unit(TableColumn column) const { return place(column).unit; }
  /// How many bytes a unit is. For nvprof a MB is 2^20, and for nsys 10^6.
  std::optional<long double> bytes_in(std::string_view unit) const;
  static std::optional<long double> nanoseconds_in(std::string_view unit);

 private:
  struct ColumnPlace {
    std::optional<std::size_t> position;
    std::string unit;
  };

  TableHeadings(const CsvRow& row, char separator);
  const ColumnPlace& place(TableColumn column) const { return places_.at(static_cast<std::size_t>(column)); }

  std::array<ColumnPlace, table_column_count> places_;
  char separator_;
  std::size_t width_ = 0;
  std::size_t headings_ = 0;
  bool is_of_nsys_ = false;
};

}  // namespace copyscope
