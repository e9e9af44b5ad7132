#include "engine/app/report/json_report.h"

#include "engine/app/report/buffer_report.h"
#include "engine/experiment/protocol/json.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/analysis/program_summary.h"

namespace copyscope {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json setting_json(const Setting& setting) {
  if (setting.quantity) return setting.quantity->amount;
  if (setting.word == "true" || setting.word == "false") return setting.word == "true";
  return setting.word;
}

Json parameters_json(const Point& point) {
  Json json = Json::object();
  for (const Setting& setting : point) json[setting.name] = setting_json(setting);
  return json;
}

Json device_json(const DeviceTotals& device) {
  return {{"id", device.id},
          {"name", text_or_null(device.name)},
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
          {"download_ns", device.download.busy},
          {"rank", nullptr},
          {"ranks", Json::array()},
          {"compute_ns", device.compute},
          {"communication_ns", device.communication},
          {"exposed_communication_ns", device.exposed_communication()}};
}

Json sites_json(const std::vector<CallSite>& sites) {
  Json list = Json::array();
  for (const CallSite& each : sites) {
    list.push_back({{"call", each.call},
                    {"site", text_or_null(each.site)},
                    {"calls", each.calls},
                    {"lost_ns", each.lost},
                    {"host_ns", each.host_time},
                    {"bytes", each.bytes},
                    {"repeated_bytes", each.repeated_bytes},
                    {"resent_bytes", each.resent_bytes}});
  }
  return list;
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
         {"sites", Json::array()},
         {"evidence", {{"start_ns", each.evidence.start}, {"end_ns", each.evidence.end}}}});
    for (const auto& [site, share] : each.sites)
      list.back()["sites"].push_back({{"site", site}, {"share", share}});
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
         {"watched_iterations", loop.watched.size()},
         {"iteration_ns", {{"median", loop.time.median}, {"low", loop.time.low}, {"high", loop.time.high}}},
         {"range", text_or_null(loop.range)}});
  }
  for (const Phase& phase : program.phases)
    run["phases"].push_back(
        {{"kind", name_of(phase.kind)}, {"start_ns", phase.time.start}, {"end_ns", phase.time.end}});
}

Json kernels_json(const std::vector<KernelTotals>& kernels) {
  Json list = Json::array();
  for (const KernelTotals& each : kernels) {
    list.push_back({{"name", text_or_null(each.name)},
                    {"count", each.count},
                    {"total_ns", each.total},
                    {"shortest_ns", each.shortest},
                    {"longest_ns", each.longest},
                    {"communication", each.is_communication}});
  }
  return list;
}

Json buffers_json(const BufferTable& table) {
  Json list = Json::array();
  for (const BufferTotals& each : table.rows) {
    list.push_back({{"name", each.name},
                    {"site", text_or_null(each.site)},
                    {"memory", each.memory},
                    {"bytes", each.bytes},
                    {"allocations", each.allocations},
                    {"uploaded_bytes", each.uploaded},
                    {"downloaded_bytes", each.downloaded},
                    {"needless_bytes", each.needless},
                    {"uncompared_uploads", each.uploaded ? Json(each.uncompared) : Json()},
                    {"life", Json::array()}});
    for (const LifeStep& step : each.life) list.back()["life"].push_back(step_text(step));
  }
  return list;
}

Json rank_json(const JobSummary& job, const RankSummary& rank) {
  const auto if_known = [&](Nanoseconds time) {
    return job.knows_waiting || job.collectives.empty() ? Json(time) : Json();
  };
  return {{"rank", rank.number},
          {"name", rank.title},
          {"device", rank.device},
          {"time_ns", rank.time.total()},
          {"compute_ns", rank.time.compute},
          {"communication_ns", rank.time.communication},
          {"waiting_ns", if_known(rank.time.waiting)},
          {"transfer_ns", rank.time.transfers},
          {"idle_ns", rank.time.idle},
          {"hidden_communication_ns", rank.hidden_communication},
          {"hidden_waiting_ns", if_known(rank.hidden_waiting)},
          {"partly_traced", rank.is_partly_traced},
          {"times_last", rank.lateness.times_last},
          {"held_up_ns", if_known(rank.lateness.held_up)}};
}

/// The run's devices must be there already.
void add_breakdown(Json& run, const Breakdown& breakdown) {
  const JobSummary& job = breakdown.job;
  run["buffers"] = buffers_json(breakdown.buffers);
  run["kernels"] = kernels_json(breakdown.kernels.by_name);
  run["kernels_by_range"] = kernels_json(breakdown.kernels.by_range);
  for (const RangeGroup& each : breakdown.ranges)
    run["ranges"].push_back({{"name", each.name}, {"count", each.count}, {"time_ns", each.time}});
  std::map<std::uint32_t, std::vector<std::uint32_t>> users;
  for (const RankSummary& rank : job.ranks) {
    run["ranks"].push_back(rank_json(job, rank));
    users[rank.device].push_back(rank.number);
  }
  for (Json& device : run["devices"]) {
    const std::vector<std::uint32_t>& own = users[device["id"].get<std::uint32_t>()];
    device["ranks"] = own;
    if (!own.empty()) device["rank"] = own.front();
  }
  for (const CollectiveTotals& each : job.collectives) {
    run["collectives"].push_back({{"operation", each.operation},
                                  {"group", text_or_null(each.group)},
                                  {"group_size", each.group_size > 0 ? Json(each.group_size) : Json()},
                                  {"count", each.count},
                                  {"bytes", each.bytes},
                                  {"moving_ns", each.moving},
                                  {"waiting_ns", each.waiting},
                                  {"bus_gbps", each.bus_bandwidth()}});
  }
  if (job.is_job()) run["findings_rank"] = job.ranks[job.lead].number;
  if (job.straggler) run["straggler"] = job.ranks[*job.straggler].number;
  for (const std::size_t iteration : job.late_iterations)
    run["straggler_iterations"].push_back(iteration + 1);
}

Json run_json(const Sweep& sweep, const Run& run, std::int64_t number) {
  Json json{{"number", number},
            {"name", run.name},
            {"source", name_of(sweep.source)},
            {"parameters", parameters_json(run.parameters)},
            {"time_ns", nullptr},
            {"traced_time_ns", run.traced_time},
            {"extrapolated", run.is_extrapolated()},
            {"target_met", run.mark() == nullptr ? Json() : Json(run.has_diagnostic(target_met))},
            {"verified", run.verified},
            {"lost_records", run.lost_records()},
            {"startup_ns", 0},
            {"loops", Json::array()},
            {"phases", Json::array()},
            {"devices", Json::array()},
            {"buffers", Json::array()},
            {"kernels", Json::array()},
            {"kernels_by_range", Json::array()},
            {"ranges", Json::array()},
            {"ranks", Json::array()},
            {"collectives", Json::array()},
            {"straggler", nullptr},
            {"straggler_iterations", Json::array()},
            {"findings_rank", nullptr},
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
          shares.push_back(
              {{"cause", name_of(share.cause)}, {"call", text_or_null(share.call)}, {"ns", share.time}});
      }
    }
  }
  if (run.breakdown) add_breakdown(json, *run.breakdown);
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
