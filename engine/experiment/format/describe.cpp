#include "engine/experiment/format/describe.h"

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

class StepWords {
 public:
  explicit StepWords(const Fields& fields) : fields_(fields) {}

  bool has(std::string_view name) const { return fields_.find(name) != nullptr; }
  std::string value(std::string_view name) const { return has(name) ? fields_.text(name) : "?"; }

  /// `pattern` filled with the field, or nothing if that was left out or is `usual`.
  std::string part(std::string_view name, fmt::format_string<std::string> pattern,
                   std::string_view usual = "") const {
    return !has(name) || same_name(value(name), usual) ? "" : fmt::format(pattern, value(name));
  }
  std::string amount(std::string_view name, std::string_view unit) const {
    return fmt::format("{} {}{}", value(name), unit, value(name) == "1" ? "" : "s");
  }
  std::string where() const { return part("size", ", {}") + part("stream", ", stream {}"); }

  std::string pieces() const {
    if (!has("sizes")) return "";
    if (!has("count")) return ", a list";
    const std::string sizes = value("sizes");
    return fmt::format(", {} × {}", value("count"),
                       sizes.find(',') == std::string::npos ? sizes : '(' + sizes + ')');
  }
  std::string copy() const {
    const std::string blocking =
        same_name(value("blocking"), "true") ? ", blocking" : part("blocking", ", blocking {}", "false");

    return fmt::format("{} → {}{}{}{}{}{}", value("from"), value("to"), part("box", ", box {}"), pieces(),
                       where(), part("method", ", {}", "direct"), blocking);
  }
  std::string arithmetic() const {
    return fmt::format("{}, {}{}", value("buffer"),
                       has("duration") ? value("duration") : amount("rounds", "multiply-add"), where());
  }

 private:
  const Fields& fields_;
};

}  // namespace

std::string describe_step(StepKind kind, const Fields& fields) {
  const StepWords step(fields);
  switch (kind) {
    case StepKind::Copy: return "Copy " + step.copy();
    case StepKind::Kernel: return "Kernel on " + step.arithmetic();
    case StepKind::Memset:
      return "Memset " + step.value("buffer") + step.part("value", " to {}") + step.where();
    case StepKind::Prefetch:
      return "Prefetch " + step.value("buffer") + step.part("to", " to the {}") + step.where();
    case StepKind::Host:
      if (step.has("from")) return "CPU copies " + step.copy();
      if (step.has("buffer")) return "CPU works on " + step.arithmetic();
      return "CPU is busy for " + step.value("duration");
    case StepKind::Sync:
      if (step.has("stream") || step.has("event"))
        return "Wait for" + step.part("stream", " stream {}") + step.part("event", " event {}");
      return step.has("for") ? "Wait for the " + step.value("for") : "Wait for the device";
    case StepKind::Record: return "Record event " + step.value("event") + step.where();
    case StepKind::Wait:
      return "Stream" + step.part("stream", " {}") + " waits for event " + step.value("event");
    case StepKind::Alloc: return "Allocate " + step.value("buffer");
    case StepKind::Free: return "Free " + step.value("buffer");
    case StepKind::Register: return "Register " + step.value("buffer");
    case StepKind::Unregister: return "Unregister " + step.value("buffer");
    case StepKind::Repeat: return "Repeat " + step.amount("times", "time");
    case StepKind::Chunks:
      return "For each " + step.value("size") + step.part("first", ", the first {}") +
             (step.has("streams") ? ", on " + step.amount("streams", "stream") : "") +
             step.part("order", ", {}", "depth-first") +
             (step.has("slots") ? ", through " + step.amount("slots", "slot") : "");
    case StepKind::Every: return "Every " + step.amount("rounds", "round");
    case StepKind::Streams:
      return "On" + step.part("priority", " {} priority", "normal") + step.part("kind", " {}") + " streams";
    case StepKind::Graph: return "As a CUDA graph";
    case StepKind::Thread: return "On host thread " + (step.has("number") ? step.value("number") : "1");
    case StepKind::Variant: return "Variant: " + step.value("name");
  }
  return {};
}

}  // namespace copyscope
