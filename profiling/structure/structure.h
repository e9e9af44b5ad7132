// What is worked out once from a trace, for the verdict, comparisons and the findings to share: its
// dependencies, and the phases and loops of the part that a person has chosen.
#pragma once

#include <memory>

#include "profiling/structure/loops.h"
#include "profiling/structure/ranks.h"

namespace copyscope {

enum class PhaseKind : std::uint8_t {
  StartUp,  ///< CUDA's own.
  SetUp,
  WarmUp,
  Loop,
  Between,  ///< Two loops.
  End,
  Work,  ///< All of a program that has no loop.
};

/// "start-up", "set-up", "loop"
std::string_view name_of(PhaseKind kind);

struct Phase {
  PhaseKind kind = PhaseKind::Work;
  Interval time{};          ///< Until the work that it issued had ended.
  std::size_t loop = none;  ///< Its position among the loops, for a loop or its warm-up.

  bool operator==(const Phase&) const = default;
};

struct ProcessStructure : ProcessCalls {
  Nanoseconds gpu_time = 0;  ///< The sum of its work's durations, without communication.
  bool has_work = false;
  std::vector<Loop> loops{};  ///< The one with the most time first.

  /// In order of time. They cover `reach`.
  std::vector<Phase> phases() const;
};

/// Immutable, so any thread may read it.
class Structure {
 public:
  /// `graph` is worked out if it is not given. Throws an Error if the trace lacks the subject, or Stopped.
  explicit Structure(std::shared_ptr<const Trace> trace, Subject subject = {},
                     std::shared_ptr<const Dependencies> graph = nullptr, const Task& task = {});

  const Trace& trace() const { return *trace_; }
  const Dependencies& dependencies() const { return *graph_; }
  const std::shared_ptr<const Dependencies>& shared_dependencies() const { return graph_; }
  const Subject& subject() const { return subject_; }
  const Scope& scope() const { return scope_; }
  /// The time that counts.
  Nanoseconds time() const { return scope_.is_whole() ? trace_->length() : scope_.time().length(); }

  /// The lead comes first, and then those with the most GPU work. There is at least one, which may have no
  /// calls.
  const std::vector<ProcessStructure>& processes() const { return processes_; }
  /// The process that the verdict is about.
  const ProcessStructure& lead() const { return processes_.front(); }

  /// The first call within a range, and on its thread, that issues work. `none` if there is none.
  EventId first_issue_in(const ProcessStructure& process, EventId range) const;

  /// A trace with more than one is a job.
  const std::vector<Rank>& ranks() const { return ranks_; }
  /// The process of the rank that the subject names, or `none`.
  std::uint32_t chosen_process() const { return subject_.rank ? lead().process : none; }
  /// The position of the lead process's rank. There must be ranks.
  std::size_t lead_rank() const { return lead_rank_; }
  /// For each rank, in the main loop after its warm-up or, with no loop, after the start-up.
  const std::vector<Lateness>& lateness() const { return lateness_; }
  /// Positions among the ranks: of those that are behind the rest, and of the one that holds the job up most.
  const std::vector<std::size_t>& late() const { return late_; }
  std::optional<std::size_t> straggler() const { return straggler_; }

 private:
  /// Gives the position of each place's process.
  std::vector<std::size_t> list_processes();
  // These two run at once.
  void gather_calls(const std::vector<std::size_t>& process_of_place);
  void gather_other_events(const std::vector<std::size_t>& process_of_place);
  void choose_lead();

  std::shared_ptr<const Trace> trace_;
  std::shared_ptr<const Dependencies> graph_;
  Subject subject_;
  Scope scope_;
  std::vector<ProcessStructure> processes_;
  std::vector<Rank> ranks_;
  std::size_t lead_rank_ = 0;
  std::vector<Lateness> lateness_;
  std::vector<std::size_t> late_;
  std::optional<std::size_t> straggler_;
};

}  // namespace copyscope
