#include "tests/code/random_experiment.h"

#include <random>

#include <fmt/core.h>

#include "engine/experiment/format/check.h"
#include "engine/experiment/format/yaml.h"

namespace copyscope {
namespace {

/// Proposes steps blindly, and keeps those that leave the experiment valid. The draws are in separate
/// statements or in braces, which fixes their order, so a seed means the same under every compiler.
class ExperimentDrawer {
 public:
  explicit ExperimentDrawer(std::uint32_t seed) : random_(seed) {}

  std::string draw() {
    head_ = filled("environment: {?}\nbuffers:\n", {pick({"", "", "CUDA_DEVICE_MAX_CONNECTIONS: 4"})});
    add_buffer("h0", pick({"pinned", "mapped", "registered", "write-combined", "mapped, huge_pages: true"}));
    add_buffer("h1", pick({"pageable", "pageable", "pinned", "pinned, numa: 1"}));
    add_buffer("d0", pick({"device", "pool"}));
    add_buffer("d1", pick({"device", "device", "managed", "device, gpu: second"}));
    add_buffer("m", "managed");
    add_buffer("p", pick({"pageable", "pageable, numa: 70, huge_pages: true"}));
    add_buffer("t",
               pick({"device", "pool", "pageable", "pinned", "managed", "registered", "mapped, numa: 0"}));
    return head_ + "steps: [" + steps("@", 0) + "]\n";
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  std::string number(int least, int most) { return std::to_string(least + below(most - least + 1)); }
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  std::string maybe(const char* field, const std::string& value) {
    return below(3) == 0 ? fmt::format(", {}: {}", field, value) : "";
  }
  std::string buffer() { return pick({"h0", "h0", "h1", "d0", "d0", "d1", "m", "p", "t"}); }
  std::string stream() { return maybe("stream", number(0, 3)); }
  std::string bytes() { return pick({number(1, 40), number(500, 9000), "1 KiB", "4 KiB"}); }

  /// Puts the parts in place of the question marks.
  static std::string filled(std::string text, const std::vector<std::string>& parts) {
    for (const std::string& part : parts) text.replace(text.find('?'), 1, part);
    return text;
  }
  static std::string placed(std::string around, const std::string& inside) {
    return around.replace(around.find('@'), 1, inside);
  }

  void add_buffer(const char* name, const std::string& memory) {
    head_ += filled("  ?: {memory: ?, size: ?}\n",
                    {name, memory, pick({"16 KiB", "16 KiB", number(3000, 30000)})});
  }

  std::string copy_form() {
    const std::string scattered_method = pick({"direct", "2d", "3d", "batch", "packed, via: p"});
    switch (below(7)) {
      case 0:
        return filled(", array: 9x5x4x3, box: ?x?x?x?, at: 2x1x1x0?, method: ?",
                      {number(1, 7), number(1, 4), number(1, 3), number(1, 3), maybe("element", "3"),
                       scattered_method});
      case 1:
        return filled(", sizes: ???, method: ?", {pick({"100", "[3, 1 KiB, 50]"}), maybe("gap", bytes()),
                                                  maybe("count", number(1, 4)), scattered_method});
      case 2: return filled(", method: staged??", {maybe("threads", number(1, 3)), maybe("slot", "4 KiB")});
      default:
        return filled("???", {maybe("size", bytes()), maybe("slice", pick({"both", "from", "to", "neither"})),
                              pick({"", "", ", method: kernel"})});
    }
  }

  std::string part_of_buffer() {
    return filled("buffer: ???", {buffer(), maybe("offset", bytes()), maybe("size", bytes())});
  }

  std::string action() {
    const std::string event = pick({"e0", "e1"});
    switch (below(18)) {
      case 0:
      case 1: return filled("kernel: {?, rounds: ??}", {part_of_buffer(), number(1, 9), stream()});
      case 2:
        return filled("kernel: {?, duration: 3 s??}", {part_of_buffer(), maybe("fills", "true"), stream()});
      case 3: return filled("memset: {???}", {part_of_buffer(), maybe("value", number(0, 255)), stream()});
      case 4:
        return filled("prefetch: {buffer: m???}", {maybe("to", "host"), maybe("size", bytes()), stream()});
      case 5:
        return pick({"host: 7 us",
                     filled("host: {buffer: ?, rounds: 2?}", {buffer(), maybe("size", bytes())}),
                     filled("host: {from: ?, to: ?}", {buffer(), buffer()})});
      case 6: return pick({"sync: device", "sync: threads", "sync: {for: stream" + stream() + "}"});
      case 7: return filled("record: {event: ??}", {event, stream()});
      case 8: return pick({"sync: {event: " + event + "}", filled("wait: {event: ??}", {event, stream()})});
      // These are left for the end of the pass to undo.
      case 9: return pick({"alloc: t", "register: p"});
      default:
        return filled("copy: {from: ?, to: ??????}",
                      {buffer(), buffer(), copy_form(), maybe("from_offset", bytes()),
                       maybe("to_offset", bytes()), maybe("blocking", "true"), stream()});
    }
  }

  /// Steps with "@" where more steps go.
  std::string block() {
    const auto holding = [](const std::string& opening) { return "{" + opening + ", steps: [@]}"; };
    const auto chunks = [&] {
      return filled("chunks: {size: ????",
                    {pick({"4 KiB", number(900, 9000)}), maybe("streams", number(1, 4)),
                     maybe("first", number(1, 3)), maybe("order", "breadth-first")});
    };
    switch (below(12)) {
      case 0: return holding("repeat: " + number(0, 3));
      case 1:
      case 2: return holding("every: " + number(1, 3));
      case 3: return holding("streams: " + pick({"legacy", "legacy", "per-thread"}));
      case 4:
        return holding(
            filled("streams: {kind: ??}", {pick({"blocking", "non-blocking"}), maybe("priority", "high")}));
      case 5:
      case 6: return holding("graph: {}");
      case 7: return holding("thread: " + number(1, 3));
      case 8:
        return holding(filled("?, slots: ??}", {chunks(), number(1, 3), pick({"", ", halo: " + bytes()})}));
      case 9:
        return pick({filled("{alloc: {buffer: t?}}, @, {free: {buffer: t?}}", {stream(), stream()}),
                     "{register: p}, @, {unregister: p}",
                     "{alloc: t}, {register: t}, @, {unregister: t}, {free: t}"});
      default: return holding(chunks() + "}");
    }
  }

  bool is_valid(const std::string& all_steps) const {
    const CheckedExperiment checked =
        check_experiment(read_experiment(head_ + "steps: [" + all_steps + "]\n", "random"));
    return checked.problems.empty() && checked.runs.front().cost.operations < 1000;
  }

  /// Returns steps that are valid in place of the "@" in `around`, or nothing if it finds none.
  std::string steps(const std::string& around, int depth) {
    std::string list;
    int wanted = depth == 0 ? 4 : 1 + below(3);
    for (int tries = depth == 0 ? 100 : 8; tries > 0 && wanted > 0; --tries) {
      const std::string before = list.empty() ? "" : list + ", ";
      std::string next;
      if (below(6) < 4 - depth) {
        const std::string outline = block();
        const std::string inner = placed(around, before + outline);
        // This step is valid in any block, so it shows at once whether the block itself is.
        if (!is_valid(placed(inner, "{memset: m}"))) continue;
        const std::string inside = steps(inner, depth + 1);
        if (inside.empty()) continue;
        next = placed(outline, inside);
      } else {
        next = "{" + action() + "}";
        if (!is_valid(placed(around, before + next))) continue;
      }
      list = before + next;
      --wanted;
    }
    return list;
  }

  std::mt19937 random_;
  std::string head_;
};

}  // namespace

std::string random_experiment(std::uint32_t seed) {
  return ExperimentDrawer(seed).draw();
}

}  // namespace copyscope
