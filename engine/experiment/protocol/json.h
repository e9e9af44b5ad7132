// What the files that write JSON share. Include it from sources only, as it is heavy.
#pragma once

#include <optional>

#include <nlohmann/json.hpp>

#include "engine/experiment/protocol/messages.h"

/// Unknown is null.
template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  template <class Json>
  static void to_json(Json& json, const std::optional<Value>& value) {
    json = value ? Json(*value) : Json(nullptr);
  }
  template <class Json>
  static void from_json(const Json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.template get<Value>());
  }
};

namespace copyscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LinkState, driver, generation, width, gpu_generation,
                                                most_width, gpu_numa_node, cpu_numa_node, numa_nodes,
                                                integrated)

/// Throws nlohmann's exceptions, also for nesting or a number that would be unsafe to convert.
nlohmann::json parse_json(std::string_view text);

/// Users' names need not be valid UTF-8, and must not make the output fail.
template <class Json>
std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace copyscope
