// Plays fixes on the pieces that stand for a trace, and adds up what they save in the whole of it.
#pragma once

#include "engine/prediction/advice/advisor.h"
#include "engine/prediction/replay/partners.h"
#include "engine/prediction/replay/pieces.h"
#include "engine/prediction/replay/playback.h"

namespace copyscope {

/// The replays of all pieces, with some fixes done.
struct PlayedState {
  std::vector<std::shared_ptr<const Replay>> replays;
  std::vector<double> untraced;  ///< The time of each.
  Nanoseconds one_off = 0;       ///< What those fixes cost once.
};

class Estimator {
 public:
  using State = PlayedState;

  /// One form of a rule's fix, tried on a State.
  struct Attempt {
    Finding finding;  ///< With its form, legality, figures and evidence. It has no saving yet.
    State state;
  };

  Estimator(const Structure& structure, const AdviceRequest& request, const Task& task);

  const Machine& machine() const { return machine_; }
  const State& unchanged() const { return base_; }
  /// Those that the lead process has, the one that the verdict is about first.
  std::vector<Stage> stages() const;
  Nanoseconds stage_time(Stage stage) const;
  /// Without CUDA's start-up.
  Nanoseconds working_time() const;
  bool counts_pinning() const { return counts_pinning_; }
  bool is_estimated() const;
  double replay_error() const;
  /// The share of the time in which streams held work that the trace does not show.
  double hidden_share() const;

  std::vector<Attempt> attempt(const Rule& rule, Stage stage, const State& before, const Task& task) const;
  /// With these findings' fixes, in the order of their rules.
  State with(const std::vector<const Finding*>& findings, const Task& task) const;
  Prediction predict(const State& state, const Task& task) const;
  /// The saving with no tracer. It comes from the state's times, so nothing is played.
  Nanoseconds saving_of(const State& state) const;

  /// The median time of an iteration of one of the lead process's loops, of those `within` a time.
  double iteration_time(const State& state, Stage loop, Tracer tracer, const Task& task,
                        Interval within = all_time) const;

  /// The time that the kernels of a typical iteration still need, below which no fix brings it.
  double iteration_floor(const State& state, Stage loop) const;
  /// The most that the whole can gain, as its kernels still have to run.
  double most_saving(const State& state) const;

  /// The other ranks that are played together with the lead.
  const std::vector<Partner>& partners() const { return partners_; }
  Replay replay_stretch(const ProcessStructure& process, Interval stretch) const;
  /// The edits that a finding's rule proposes here in the finding's form, without any that needs a fact which
  /// the finding neither asks for nor knows to be true.
  std::vector<Edit> edits_of(const Finding& finding, const Replay& replay, const ProcessStructure& process,
                             const Replay* punctual) const;
  /// Whether the straggler's fix is for this process too.
  bool is_late(const ProcessStructure& process) const { return late_.contains(process.process); }

 private:
  struct Part {
    const ProcessStructure* process = nullptr;
    ReplayPiece piece{};
    double weight = 1;  ///< From its played time to the time that it stands for.
    double traced = 0;
    double kernel_time = 0;
    std::set<Stage> stages{};
  };
  /// The positions of parts that are played together. The lead's comes first, and then the punctual
  /// partner's.
  using Team = std::vector<std::size_t>;

  void choose_parts();
  std::vector<Playback> play_team(const State& state, const Team& team, Tracer tracer,
                                  const Task& task) const;
  /// Sets the untraced times of a team's parts.
  void time_team(State& state, const Team& team, const Task& task) const;
  static bool is_changed(const State& state, const State& before, const Team& team);
  const Replay* punctual_for(std::size_t part) const;

  RuleInput search_in(const Replay& replay, const ProcessStructure& process, Stage stage,
                      const Replay* punctual) const;
  Pinning pinning_of(const HostMemory& memory) const;
  /// From how much less each part takes, to how much sooner the last process ends.
  double whole_saving(const std::vector<double>& saved) const;
  double kernel_share_left(const State& state) const;
  /// The time that the pinned copies of the busiest copy engine take.
  double link_time_left(const State& state) const;

  const Structure& structure_;
  AdviceRequest request_;
  Machine machine_;
  DeviceProfile fitted_;  ///< With its link scaled to the trace's own copies.
  bool counts_pinning_ = false;
  std::vector<Partner> partners_;
  /// If the lead is the straggler, its process and those of the ranks that are about as late.
  std::set<std::uint32_t> late_;
  std::vector<Part> parts_;
  std::vector<Team> teams_;
  State base_;
  double tracer_time_ = 0;
  Nanoseconds busiest_kernels_ = 0;
};

/// Sorts findings into the order in which their fixes are applied.
std::vector<const Finding*> in_rule_order(std::vector<const Finding*> findings);

}  // namespace copyscope
