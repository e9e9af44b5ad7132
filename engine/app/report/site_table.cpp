#include "engine/app/report/site_table.h"

namespace copyscope {

std::vector<TextRow> call_site_rows(const std::vector<CallSite>& sites) {
  const auto size = [](Bytes bytes) { return bytes > 0 ? format_size(bytes) : ""; };
  std::vector<TextRow> rows{
      {"Time lost", "Call", "From", "Calls", "In the calls", "Copied", "Already there", "There before"}};
  for (const CallSite& each : sites) {
    rows.push_back({time_text(each.lost), each.call, each.site, format_count(each.calls),
                    time_text(each.host_time), size(each.bytes), size(each.repeated_bytes),
                    size(each.resent_bytes)});
  }
  return rows;
}

}  // namespace copyscope
