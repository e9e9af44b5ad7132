#include "engine/experiment/describe.h"

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {

std::string describe_step(StepKind kind, const Fields& fields) {
  const auto value = [&](std::string_view name) {
    return fields.find(name) == nullptr ? "?" : fields.text(name);
  };
  // `pattern` filled with the field, or nothing if it was left out.
  const auto part = [&](std::string_view name, fmt::format_string<std::string> pattern) {
    return fields.find(name) == nullptr ? "" : fmt::format(pattern, fields.text(name));
  };
  const auto amount = [&](std::string_view name, std::string_view unit) {
    return fmt::format("{} {}{}", value(name), unit, value(name) == "1" ? "" : "s");
  };
  const std::string where = part("size", ", {}") + part("stream", ", stream {}");
  switch (kind) {
    case StepKind::Copy: {
      const std::string blocking = lower(fields.text("blocking"));
      return fmt::format("Copy {} → {}{}{}", value("from"), value("to"), where,
                         blocking == "true"    ? ", blocking"
                         : blocking == "false" ? ""
                                               : part("blocking", ", blocking {}"));
    }
    case StepKind::Kernel:
      return fmt::format("Kernel {}, {}{}", value("buffer"),
                         fields.find("duration") == nullptr ? amount("rounds", "round") : value("duration"),
                         where);
    case StepKind::Memset:
      return fmt::format("Memset {}{}{}", value("buffer"), part("value", " to {}"), where);
    case StepKind::Sync:
      if (fields.find("stream") != nullptr) return "Wait for stream " + value("stream");
      return fields.find("for") == nullptr ? "Wait for the device" : "Wait for the " + value("for");
    case StepKind::Repeat: return "Repeat " + amount("times", "time");
    case StepKind::Chunks:
      return fmt::format("For each {}{}", value("size"),
                         fields.find("streams") == nullptr ? "" : ", on " + amount("streams", "stream"));
  }
  return {};
}

}  // namespace copyscope
