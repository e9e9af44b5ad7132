#include "engine/app/report/json_report.h"

#include "engine/experiment/protocol/json.h"
#include "profiling/analysis/program_summary.h"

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

Json findings_json(const Advice& advice, const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& each : findings) {
    const FindingWords words = words_of(advice, each);
    const std::string change = words.advice(each.answer);
    list.push_back(
        {{"rule", each.rule},
         {"key", each.key},
         {"safety", each.is_checked() ? "checked" : "conditional"},
         {"question", text_or_null(words.question)},
         {"answer", each.answer},
         {"estimate", each.is_upper_bound() ? "upper-bound" : "prediction"},
         {"phase", stage_text(advice, each)},
         {"saving_ns", each.saving},
         {"saving_range_ns", {{"low", each.saving_range.start}, {"high", each.saving_range.end}}},
         {"iteration_saving_ns", each.iteration_saving},
         {"predicted_iteration_ns", each.predicted_iteration},
         {"predicted_ns", each.predicted.time},
         {"message", words.happened + ' ' + (words.question.empty() ? "" : words.question + ' ') + change},
         {"untraced_ns", each.predicted.untraced},
         {"title", words.title},
         {"change", change},
         {"assumes", words.assumes},
         {"one_off", text_or_null(words.one_off)},
         {"range", text_or_null(each.range)},
         {"site", text_or_null(each.site)},
         {"evidence", {{"start_ns", each.evidence.start}, {"end_ns", each.evidence.end}}}});
  }
  return list;
}

void add_advice(Json& run, const Advice& advice) {
  run["advice"] = advice.outlook();
  run["advice_message"] = advice.findings.empty() ? Json(no_findings_text(advice)) : Json();
  run["findings"] = findings_json(advice, advice.findings);
  run["later_findings"] = findings_json(advice, advice.later);
  Json& refused = run["not_advised"] = Json::array();
  for (const Finding& each : advice.not_advised)
    refused.push_back({{"rule", each.rule}, {"reason", refusal_of(advice, each)}});
  run["replay"] = {{"error", advice.replay_error},
                   {"untraced_ns", advice.unchanged.untraced},
                   {"all_fixes_ns", advice.together ? Json(advice.together->time) : Json()},
                   {"basis", basis_text(advice)},
                   {"notes", advice_notes(advice)}};
}

void add_program(Json& run, const ProgramSummary& program) {
  run["startup_ns"] = program.start_up;
  for (const Loop& loop : program.loops) {
    run["loops"].push_back(
        {{"start_ns", loop.span().start},
         {"end_ns", loop.span().end},
         {"iterations", loop.iterations()},
         {"warm_up_iterations", loop.warm_up},
         {"iteration_ns", {{"median", loop.time.median}, {"low", loop.time.low}, {"high", loop.time.high}}},
         {"range", text_or_null(loop.range)}});
  }
  for (const Phase& phase : program.phases)
    run["phases"].push_back(
        {{"kind", name_of(phase.kind)}, {"start_ns", phase.time.start}, {"end_ns", phase.time.end}});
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
            {"startup_ns", 0},
            {"loops", Json::array()},
            {"phases", Json::array()},
            {"devices", Json::array()},
            {"advice", run.trace ? Json() : Json("cannot-tell")},
            {"findings", run.trace ? Json() : Json::array()},
            {"diagnostics", Json::array()}};
  if (run.program) add_program(json, *run.program);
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
