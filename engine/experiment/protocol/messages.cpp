#include "engine/experiment/protocol/messages.h"

#include "engine/experiment/protocol/json.h"
#include "profiling/base/error.h"

namespace copyscope {

void to_json(nlohmann::json& json, const DeviceInfo& device) {
  json = {{"id", device.id},
          {"name", device.name},
          {"compute_capability", device.compute_capability},
          {"cuda_driver", device.cuda_driver},
          {"memory_bytes", device.memory_bytes},
          {"multiprocessors", device.multiprocessors},
          {"copy_engines", device.copy_engines},
          {"exclusive", device.exclusive}};
}

void from_json(const nlohmann::json& json, DeviceInfo& device) {
  device = {json.at("id"),           json.at("name"),         json.at("compute_capability"),
            json.at("cuda_driver"),  json.at("memory_bytes"), json.at("multiprocessors"),
            json.at("copy_engines"), json.at("exclusive")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostic, severity, code, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, device, experiment, run, read_link, quick)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Hello, protocol, devices, no_gpu_reason, no_trace_reason,
                                                cupti_version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Progress, activity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, samples, upload_bytes, download_bytes, verified, diagnostics,
                                   failed, link)

std::string encode_request(const Request& request) {
  return json_text(nlohmann::json(request)) + '\n';
}

std::string encode_message(const WorkerMessage& message) {
  constexpr std::array names{"hello", "progress", "result"};
  nlohmann::json json;
  std::visit([&](const auto& body) { json[names.at(message.index())] = body; }, message);
  return json_text(json);
}

Request decode_request(std::string_view line) {
  try {
    return parse_json(line);
  } catch (const nlohmann::json::exception& error) {
    throw bad_input(std::string("The worker was sent something that is not a request: ") + error.what());
  }
}

WorkerMessage decode_message(std::string_view json) {
  try {
    const nlohmann::json parsed = parse_json(json);
    if (parsed.contains("hello")) return parsed["hello"].get<Hello>();
    if (parsed.contains("progress")) return parsed["progress"].get<Progress>();
    return parsed.at("result").get<Result>();
  } catch (const nlohmann::json::exception& error) {
    throw run_failed(std::string("The worker sent a message that cannot be read: ") + error.what());
  }
}

}  // namespace copyscope
