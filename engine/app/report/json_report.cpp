#include "engine/app/report/json_report.h"

#include "engine/experiment/protocol/json.h"

namespace copyscope {
namespace {

using Json = nlohmann::ordered_json;

Json parameters_json(const Point& point) {
  Json json = Json::object();
  for (const Setting& setting : point) {
    const bool is_flag = setting.word == "true" || setting.word == "false";
    json[setting.name] = setting.quantity ? Json(setting.quantity->amount)
                         : is_flag        ? Json(setting.word == "true")
                                          : Json(setting.word);
  }
  return json;
}

Json device_json(const DeviceTotals& device) {
  return {{"id", device.id},
          {"name", device.name.empty() ? Json() : Json(device.name)},
          {"copies", device.copies},
          {"kernels", device.kernels},
          {"span_ns", device.span},
          {"idle_ns", device.idle},
          {"kernel_ns", device.kernel},
          {"transfer_ns", device.transfer},
          {"overlap_ns", device.overlap},
          {"upload_bytes", device.upload.bytes},
          {"download_bytes", device.download.bytes},
          {"upload_ns", device.upload.busy},
          {"download_ns", device.download.busy}};
}

Json sites_json(const std::vector<CallSite>& sites) {
  Json list = Json::array();
  for (const CallSite& each : sites) {
    list.push_back({{"call", each.call},
                    {"site", each.site.empty() ? Json() : Json(each.site)},
                    {"calls", each.calls},
                    {"lost_ns", each.lost},
                    {"host_ns", each.host_time},
                    {"bytes", each.bytes},
                    {"repeated_bytes", each.repeated_bytes},
                    {"resent_bytes", each.resent_bytes}});
  }
  return list;
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json findings_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& each : findings) {
    list.push_back({{"rule", each.rule},
                    {"saving_ns", each.saving},
                    {"predicted_ns", each.predicted.time},
                    {"message", each.fix.happened + ' ' + each.fix.change},
                    {"untraced_ns", each.predicted.untraced},
                    {"title", each.fix.title},
                    {"change", each.fix.change},
                    {"assumes", each.fix.assumes},
                    {"one_off", text_or_null(each.fix.one_off)},
                    {"range", text_or_null(each.range)},
                    {"site", text_or_null(each.site)},
                    {"evidence", {{"start_ns", each.evidence.start}, {"end_ns", each.evidence.end}}}});
  }
  return list;
}

void add_advice(Json& run, const Advice& advice) {
  run["findings"] = findings_json(advice.findings);
  run["later_findings"] = findings_json(advice.later);
  run["replay"] = {{"error", advice.replay_error},
                   {"untraced_ns", advice.unchanged.untraced},
                   {"all_fixes_ns", advice.together ? Json(advice.together->time) : Json()},
                   {"basis", advice.basis},
                   {"notes", advice.notes}};
}

Json run_json(const Sweep& sweep, const Run& run, std::int64_t number) {
  Json json{{"number", number},
            {"name", run.name},
            {"source", name_of(sweep.source)},
            {"parameters", parameters_json(run.parameters)},
            {"time_ns", nullptr},
            {"traced_time_ns", run.traced_time},
            {"verified", run.verified},
            {"lost_records", run.lost_records()},
            {"devices", Json::array()},
            {"findings", run.trace ? Json() : Json::array()},
            {"diagnostics", Json::array()}};
  if (const auto time = run.time()) {
    json["time_ns"] = {
        {"median", time->median}, {"low", time->low}, {"high", time->high}, {"samples", time->samples}};
  }
  for (const DeviceTotals& device : run.devices) {
    Json& shares = json["devices"].emplace_back(device_json(device))["time_went"] = Json::array();
    for (const TimeBudget& budget : run.budgets) {
      for (const TimeShare& share : budget.shares) {
        if (budget.device == device.id)
          shares.push_back({{"cause", name_of(share.cause)},
                            {"call", share.call.empty() ? Json() : Json(share.call)},
                            {"ns", share.time}});
      }
    }
  }
  for (const Diagnostic& each : run.diagnostics) {
    json["diagnostics"].push_back(
        {{"severity", name_of(each.severity)}, {"code", each.code}, {"message", each.message}});
  }
  return json;
}

}  // namespace

std::string json_report(const Session& session, const AdviceByRun& advice, std::optional<RunIndex> only,
                        const std::vector<CallSite>* its_sites) {
  Json runs = Json::array();
  std::int64_t number = 0;
  for (const Sweep& sweep : session.sweeps) {
    for (const Run& run : sweep.runs) {
      ++number;
      if (only && &run != &session.run(*only)) continue;
      runs.push_back(run_json(sweep, run, number));
      if (const auto own = advice.find(&run); own != advice.end()) add_advice(runs.back(), own->second);
    }
  }
  if (its_sites != nullptr) runs[0]["call_sites"] = sites_json(*its_sites);
  return json_text(Json{{"format", 1}, {"runs", runs}}, 2) + '\n';
}

}  // namespace copyscope
