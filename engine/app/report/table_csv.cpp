#include "engine/app/report/table_csv.h"

#include <ostream>

#include "profiling/formats/csv.h"

namespace copyscope {
namespace {

void write_ranks(const Breakdown& breakdown, CsvWriter& csv) {
  const JobSummary& job = breakdown.job;
  const auto if_known = [&](Nanoseconds time) {
    csv.integer(job.knows_waiting || job.collectives.empty() ? std::optional(time) : std::nullopt);
  };
  for (const RankSummary& rank : job.ranks) {
    csv.integer(rank.number);
    csv.text(rank.title);
    csv.integer(rank.device);
    for (const Nanoseconds time : {rank.time.total(), rank.time.compute, rank.time.communication})
      csv.integer(time);
    if_known(rank.time.waiting);
    for (const Nanoseconds time : {rank.time.transfers, rank.time.idle, rank.hidden_communication})
      csv.integer(time);
    if_known(rank.hidden_waiting);
    csv.integer(rank.lateness.times_last);
    if_known(rank.lateness.held_up);
    csv.end_row();
  }
}

void write_collectives(const Breakdown& breakdown, CsvWriter& csv) {
  for (const CollectiveTotals& each : breakdown.job.collectives) {
    csv.text(each.operation);
    csv.text(each.group);
    csv.integer(each.group_size > 0 ? std::optional(each.group_size) : std::nullopt);
    csv.integer(each.count);
    csv.integer(each.bytes);
    csv.integer(each.moving);
    csv.integer(each.waiting);
    csv.real(each.bus_bandwidth());
    csv.end_row();
  }
}

void write_kernels(const Breakdown& breakdown, CsvWriter& csv) {
  for (const KernelTotals& each : breakdown.kernels.by_name) {
    csv.text(each.name);
    for (const std::int64_t figure : {each.count, each.total, each.shortest, each.longest})
      csv.integer(figure);
    csv.text(each.is_communication ? "true" : "false");
    csv.end_row();
  }
}

void write_ranges(const Breakdown& breakdown, CsvWriter& csv) {
  std::map<std::string_view, const KernelTotals*> launched;
  for (const KernelTotals& each : breakdown.kernels.by_range) launched[each.name] = &each;
  for (const RangeGroup& each : breakdown.ranges) {
    const KernelTotals* kernels = launched[each.name];
    csv.text(each.name);
    csv.integer(each.count);
    csv.integer(each.time);
    csv.integer(kernels == nullptr ? 0 : kernels->count);
    csv.integer(kernels == nullptr ? 0 : kernels->total);
    csv.end_row();
  }
}

void write_buffers(const Breakdown& breakdown, CsvWriter& csv) {
  for (const BufferTotals& each : breakdown.buffers.rows) {
    for (const std::string* text : {&each.name, &each.site, &each.memory}) csv.text(*text);
    csv.integer(each.bytes);
    csv.integer(each.allocations);
    for (const std::optional<Bytes>& bytes : {each.uploaded, each.downloaded, each.needless})
      csv.integer(bytes);
    csv.integer(each.uploaded ? std::optional(each.uncompared) : std::nullopt);
    csv.end_row();
  }
}

struct CsvTable {
  std::string_view heading;
  void (*write_rows)(const Breakdown& breakdown, CsvWriter& csv);
};

/// In the order of their names.
constexpr std::array<CsvTable, table_view_names.size()> csv_tables{{
    {"rank,name,device,time_ns,compute_ns,communication_ns,waiting_ns,transfer_ns,idle_ns,hidden_"
     "communication_ns,hidden_waiting_ns,times_last,held_up_ns\r\n",
     write_ranks},
    {"operation,group,group_size,count,bytes,moving_ns,waiting_ns,bus_gbps\r\n", write_collectives},
    {"kernel,count,total_ns,shortest_ns,longest_ns,communication\r\n", write_kernels},
    {"range,count,time_ns,kernels,kernel_ns\r\n", write_ranges},
    {"buffer,site,memory,bytes,allocations,uploaded_bytes,downloaded_bytes,needless_bytes,uncompared_"
     "uploads\r\n",
     write_buffers},
}};

}  // namespace

void write_table_csv(const Breakdown& breakdown, std::string_view view, std::ostream& out) {
  const CsvTable& table = csv_tables.at(std::ranges::find(table_view_names, view) - table_view_names.begin());
  out << table.heading;
  CsvWriter csv(out);
  table.write_rows(breakdown, csv);
}

bool is_table_csv(std::string_view start) {
  return std::ranges::any_of(csv_tables,
                             [&](const CsvTable& each) { return start.starts_with(each.heading); });
}

}  // namespace copyscope
