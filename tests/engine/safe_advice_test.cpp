// Advice that is checked must be safe. Random experiments, whose true data flow is known, are analysed by
// their traces alone. Each checked fix is then done to the Plan as its words say, and the checks for races
// and for missing data judge the result.
#include <random>

#include <fmt/core.h>

#include "engine/app/report/finding_words.h"
#include "engine/app/use_cases/plan_answers.h"
#include "engine/experiment/verify/plan_checks.h"
#include "tests/support/advice.h"

namespace copyscope {
namespace {

class LoopDrawer {
 public:
  explicit LoopDrawer(std::uint32_t seed) : random_(seed) {}

  /// A loop in which the host fills and reads its buffers between the GPU's work, as programs do.
  std::string draw() {
    streams_ = 1 + pick(2);
    const char* memory = std::array{"pageable", "pageable", "pinned"}.at(pick(3));
    const char* shared = std::array{"device", "device", "device", "managed", "mapped"}.at(pick(5));
    size_ = std::array{"64", "16K", "1M"}.at(pick(3));
    std::string body;
    for (auto count = 2 + pick(5); count > 0; --count)
      body += (body.empty() ? "" : ", ") + step(std::string_view(shared) != "device");
    return fmt::format(
        "buffers: {{in: {{memory: {0}, size: 1M}}, out: {{memory: {0}, size: 1M}}, a: {{memory: device, "
        "size: 1M}},"
        " b: {{memory: {1}, size: 1M}}, scratch: {{memory: device, size: 1M}}}}\n"
        "steps: [alloc: a, alloc: b, alloc: in, alloc: out, {{repeat: 12, steps: [{2}]}}, sync: {{}}, free: "
        "a, free: b, free: in, free: out]",
        memory, shared, body);
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }

  std::string step(bool is_shared) {
    const std::size_t stream = pick(streams_);
    const char* device = pick(2) == 0 ? "a" : "b";
    const std::string wait =
        pick(2) == 0 ? ", sync: {}" : fmt::format(", sync: {{for: stream, stream: {}}}", stream);
    const std::string maybe_wait = pick(5) == 0 ? "" : wait;
    const char* blocking = pick(2) == 0 ? "true" : "false";
    switch (pick(8)) {
      case 0:
        return fmt::format(
            "host: {{buffer: in, size: 64, rounds: 1}}, copy: {{from: in, to: a, size: {}, stream: {}, "
            "blocking: {}}}{}",
            size_, stream, blocking, maybe_wait);
      case 1:
        return fmt::format(
            "copy: {{from: a, to: out, size: {}, stream: {}, blocking: {}}}{}, host: {{buffer: out, size: "
            "64, rounds: 1}}",
            size_, stream, blocking, maybe_wait);
      case 2:
        return fmt::format(
            "alloc: scratch, kernel: {{buffer: scratch, size: 4K, rounds: 9, stream: {}}}, free: scratch",
            stream);
      case 3:
        if (is_shared)
          return fmt::format(
              "kernel: {{buffer: b, size: 4K, rounds: 9, stream: {}}}{}, host: {{buffer: b, size: 64, "
              "rounds: 1}}",
              stream, wait);
        [[fallthrough]];
      default:
        return fmt::format("kernel: {{buffer: {}, size: 4K, rounds: 9, stream: {}}}{}", device, stream,
                           maybe_wait);
    }
  }

  std::mt19937 random_;
  std::size_t streams_ = 1;
  const char* size_ = "";
};

/// Does to a Plan what the words of a finding tell a person to do.
class PlanEditor {
 public:
  PlanEditor(const Plan& plan, const Replay& replay)
      : plan_(plan), replay_(replay), replaced_(plan.ops.size()) {
    // The trace has one call for each operation that is not the host's own, in order.
    const auto is_call_op = [&](const Op& op) {
      const bool by_malloc = (op.kind == OpKind::Alloc || op.kind == OpKind::Free) &&
                             plan.buffers[op.target].memory == Memory::Pageable;
      return !is_host_work(op.kind) && !by_malloc;
    };
    std::size_t op = 0;
    for (const ReplayCall& call : replay.calls) {
      while (call.event != none && op < plan.ops.size() && !is_call_op(plan.ops[op])) ++op;
      op_of_call_.push_back(call.event == none ? none : op++);
    }
  }

  /// Returns false for an edit that changes no operation.
  bool apply(const Edit& edit) {
    if (const auto* pin = std::get_if<edit::Pin>(&edit)) {
      const Op& copy = plan_.ops.at(op_of_call_[pin->call]);
      pinned_.insert(plan_.buffers[copy.source].on_host() ? copy.source : copy.target);
    } else if (const auto* drop = std::get_if<edit::DropWait>(&edit)) {
      std::vector<Op> ops;
      Op op = plan_.ops.at(op_of_call_[drop->call]);
      if (op.kind == OpKind::CopyBare) op.kind = OpKind::Copy;
      if (op.kind == OpKind::Copy) ops.push_back(op);
      if (drop->keeps_order) order_all_streams(ops);
      replaced_[op_of_call_[drop->call]] = ops;
    } else if (const auto* reuse = std::get_if<edit::ReuseMemory>(&edit)) {
      const bool syncs = reuse->keeps_wait && replay_.calls[reuse->call].waits();
      replaced_[op_of_call_[reuse->call]] =
          syncs ? std::vector<Op>{{.kind = OpKind::SyncDevice}} : std::vector<Op>();
    } else {
      return false;
    }
    return true;
  }

  Plan result() const {
    Plan edited = plan_;
    edited.ops.clear();
    edited.events += static_cast<int>(plan_.streams.size());
    for (const std::size_t buffer : pinned_) edited.buffers[buffer].memory = Memory::Pinned;
    for (std::size_t i = 0; i < plan_.ops.size(); ++i) {
      for (const Op& op : replaced_[i].value_or(std::vector{plan_.ops[i]})) {
        edited.ops.push_back(op);
        // "Put a cudaStreamSynchronize after each."
        if (op.kind == OpKind::Copy && pinned_.contains(op.source) != pinned_.contains(op.target))
          edited.ops.push_back({.step = op.step, .stream = op.stream, .kind = OpKind::SyncStream});
      }
    }
    leave_out_spare_waits(edited);
    return edited;
  }

 private:
  /// "Leave out an upload's only where its stream is still waited for before any thread writes to that buffer
  /// or frees it, and before work is given to another stream."
  void leave_out_spare_waits(Plan& edited) const {
    std::vector<Op>& ops = edited.ops;
    for (auto i = std::ssize(ops) - 1; i-- > 0;) {
      const Op& upload = ops[i];
      if (upload.kind != OpKind::Copy || !pinned_.contains(upload.source)) continue;
      const auto waits = [&](const Op& op) {
        return op.kind == OpKind::SyncDevice || (op.kind == OpKind::SyncStream && op.stream == upload.stream);
      };
      const auto next = std::find_if(ops.begin() + i + 2, ops.end(), [&](const Op& op) {
        if (is_host_work(op.kind) || op.kind == OpKind::Free) return op.target == upload.source;
        return waits(op) || op.stream != upload.stream;
      });
      if (next != ops.end() && waits(*next)) ops.erase(ops.begin() + i + 1);
    }
  }

  void order_all_streams(std::vector<Op>& ops) const {
    const auto count = static_cast<std::uint16_t>(plan_.streams.size());
    for (std::uint16_t stream = 0; stream < count; ++stream)
      ops.push_back({.amount = plan_.events + stream, .stream = stream, .kind = OpKind::Record});
    for (std::uint16_t stream = 0; stream < count; ++stream) {
      for (std::uint16_t other = 0; other < count; ++other)
        ops.push_back({.amount = plan_.events + other, .stream = stream, .kind = OpKind::Wait});
    }
  }

  const Plan& plan_;
  const Replay& replay_;
  std::vector<std::size_t> op_of_call_;
  std::vector<std::optional<std::vector<Op>>> replaced_;
  std::set<std::size_t> pinned_;
};

struct SafetyTally {
  std::map<std::string, int> checked;  ///< Fixes that were done and judged, by rule.
  int conditional_that_break = 0;
  int answered_by_plan = 0;
};

void judge_findings(std::uint32_t seed, bool asks_the_plan, SafetyTally& tally) {
  const std::string yaml = LoopDrawer(seed).draw();
  const Plan plan = experiment_from(yaml).plan(0);
  if (!find_races(plan).empty()) return;
  const Advisor advisor(
      std::make_shared<const Structure>(std::make_shared<const Trace>(simulate(plan, h200()))),
      {.profile = h200(),
       .simulated = true,
       .met_needs = asks_the_plan ? needs_met_by(plan) : std::set<Need>()});
  const ProcessStructure& process = advisor.structure().lead();
  const Replay replay = advisor.fixed({}, process, {0, process.reach.end + 1});
  for (const Finding& finding : advisor.advice().findings) {
    PlanEditor editor(plan, replay);
    const std::vector<Edit> edits = advisor.edits_of(finding, replay, process);
    if (!std::ranges::all_of(edits, [&](const Edit& each) { return editor.apply(each); })) continue;
    const Plan edited = editor.result();
    const std::vector<PlanFault> races = find_races(edited);
    if (!finding.is_checked()) {
      tally.conditional_that_break += races.empty() ? 0 : 1;
      continue;
    }
    ++tally.checked[finding.rule];
    tally.answered_by_plan += finding.met_needs.empty() || edits.empty() ? 0 : 1;
    EXPECT_THAT(races, IsEmpty()) << finding.key << " breaks seed " << seed << ": " << races.front().message
                                  << '\n'
                                  << yaml;
    EXPECT_LE(find_missing_data(edited).size(), find_missing_data(plan).size()) << finding.key << '\n'
                                                                                << yaml;
  }
}

TEST(SafeAdvice, NoCheckedFixBreaksARandomProgram) {
  SafetyTally tally;
  for (std::uint32_t seed = 1; seed <= 1500 && !HasFailure(); ++seed) judge_findings(seed, false, tally);
  // The test says nothing unless it met such fixes, and unless its judges can see a break.
  for (const char* rule : {"blocking-sync", "pageable-memory", "allocation-in-loop"})
    EXPECT_GE(tally.checked[rule], 20) << rule;
  EXPECT_GE(tally.conditional_that_break, 20);
}

TEST(SafeAdvice, NorDoesOneWhoseQuestionThePlanAnswered) {
  SafetyTally tally;
  for (std::uint32_t seed = 1; seed <= 1500 && !HasFailure(); ++seed) judge_findings(seed, true, tally);
  EXPECT_GE(tally.answered_by_plan, 20);
}

TEST(PlanAnswers, LeaveOpenWhatTheStepsDoNotShow) {
  const auto meets = [](const std::string& steps, Need need) {
    return needs_met_by(experiment_from(with_buffers(steps)).plan(0)).contains(need);
  };
  const std::string job = "copy: {from: in, to: a}, kernel: {buffer: a, rounds: 9}, copy: {from: a, to: out}";
  const std::string chunks = "{chunks: 1M, steps: [" + job + "]}";
  for (const Need need : {Need::IndependentParts, Need::ResultCanWait, Need::SourceIsKept,
                          Need::LayoutCanChange, Need::DivisibleKernels})
    EXPECT_TRUE(meets(chunks, need));
  EXPECT_FALSE(meets("{repeat: 2, steps: [" + job + "]}", Need::IndependentParts));
  EXPECT_FALSE(meets("{repeat: 2, steps: [" + job + "]}", Need::LayoutCanChange));
  EXPECT_FALSE(meets("{chunks: {size: 1M, slots: 1}, steps: [" + job + "]}", Need::IndependentParts));
  EXPECT_FALSE(meets(job + ", copy: {from: out, to: b}", Need::InputsKnownAhead));
  EXPECT_FALSE(meets(job + ", sync, host: {buffer: in, rounds: 1}", Need::SourceIsKept));
  EXPECT_FALSE(meets(chunks + ", host: 1 ms", Need::ResultCanWait));
  EXPECT_FALSE(meets(chunks + ", kernel: {buffer: a, duration: 1 ms}", Need::IndependentParts));
}

TEST(PlanAnswers, LeaveTheFixInItsPreview) {
  const Advisor advisor = advisor_of("overlap", "", 13);
  const Finding& finding = advisor.advice().findings.at(0);
  ASSERT_THAT(finding.met_needs, Not(IsEmpty()));
  EXPECT_GT(preview({}, advisor, {finding.key}).runs.at(0).devices.at(0).overlap, 0);
}

TEST(PlanAnswers, SpareALessonItsQuestion) {
  const Advice advice = advisor_of("overlap", "", 13).advice();
  ASSERT_EQ(advice.findings.at(0).rule, "no-overlap");
  const FindingWords words = words_of(advice, advice.findings.front());
  EXPECT_EQ(words.question, "");
  EXPECT_THAT(words.assumes, HasSubstr("The experiment's steps show that each round has its own data"));
}

}  // namespace
}  // namespace copyscope
