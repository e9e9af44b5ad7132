// What the advisor concludes. It holds figures and no prose: engine/app/report puts it in words.
#pragma once

#include "engine/prediction/advice/host_memory.h"
#include "engine/prediction/rules/rule.h"

namespace copyscope {

struct Prediction {
  Nanoseconds time = 0;
  /// Without the tracer, where it made a difference and the time was taken with it.
  std::optional<Nanoseconds> untraced{};

  /// What savings are taken from.
  Nanoseconds own_time() const { return untraced.value_or(time); }
};

/// What the calls of a finding did, in the lead process. Of a long trace these are estimates.
struct Figures {
  double calls = 0;
  double edits = 0;      ///< How many copies are left after a merge, or how many jobs or graphs there are.
  double host_time = 0;  ///< In those calls.
  double pauses = 0;     ///< The part of the host's own time before them that the fix takes away.
  double cheapened = 0;  ///< The part of the host's time in them that the fix takes away.
  double quickened = 0;  ///< The part of their work's time that the fix takes away.
  double copies = 0;
  double uploaded = 0;
  double downloaded = 0;
  double copy_time = 0;  ///< From each copy's call to its end, less any wait for other work.
  double kernels = 0;
  double kernel_time = 0;
  double faulted_up = 0;
  double faulted_down = 0;
  double fault_time = 0;
  int widening = 1;                  ///< How many times larger a cast on the host has made the uploads.
  Nanoseconds time_with_half = 0;    ///< Of the run, if its large copies moved half the bytes.
  std::vector<std::string> names{};  ///< Of the calls, the one with the most time first.
  bool are_async = false;            ///< Some of its copies are made by asynchronous calls.
  bool has_streams = false;          ///< The stage uses more than one stream.
  bool follows_values = false;       ///< Most of its waits follow the upload of a few bytes.
};

/// What the recorder saw of all the uploads that share their lines and buffers with a finding's.
struct UploadEvidence {
  /// The uploads of one line, or of all unknown lines, that the finding is about.
  struct Line {
    std::string site{};
    bool keeps_openings = true;
    bool is_whole = false;  ///< They are all of that line's, to whatever buffer.
    std::vector<std::string> buffers{};
  };

  UploadCounts all{};
  std::vector<Line> lines{};
  std::vector<std::string> buffers{};
  std::string download_site{};  ///< Of the bytes that come back. Empty if it is unknown.
};

/// Host memory that a fix pins once, and how long that takes.
struct Pinning : HostMemory {
  Nanoseconds time = 0;
};

struct Finding {
  std::string key{};  ///< Unique within the advice, and the same whenever that finding is made again.
  std::string rule{};
  Form form = Form::Pin;
  Stage stage = outside_loops;
  std::set<Need> needs{};                  ///< With none it is checked, and otherwise conditional.
  std::set<Need> met_needs{};              ///< Its other needs, which an experiment's steps meet.
  std::optional<bool> answer{};            ///< Whether the user has said that its needs hold.
  std::optional<Refutation> refutation{};  ///< Of one that is not advised.
  bool is_later = false;                   ///< Its saving comes on top of those of the counted findings.

  Nanoseconds saving = 0;  ///< Of the whole run or subject, with no tracer and after any one-off cost.
  Interval saving_range{};
  std::optional<Nanoseconds> iteration_saving{};  ///< For a loop's finding.
  Nanoseconds iteration_time = 0;                 ///< With no tracer, as the saving is.
  /// With the tracer, as a new recording would show it.
  std::optional<Nanoseconds> predicted_iteration{};
  Nanoseconds stage_time = 0;
  Prediction predicted{};
  Pinning pinning{};
  /// Where the trace has no addresses: the cost if each copy has an allocation of its own. PyTorch has none,
  /// as it reuses its pinned memory whatever the source was.
  std::optional<Pinning> pinning_at_worst{};

  Figures figures{};
  UploadEvidence uploads{};
  std::string range{};  ///< The innermost one around its evidence. Empty if it is unknown, as `site` may be.
  std::string site{};
  /// The few sites with most of its calls' time, each with its share. The first is `site`.
  std::vector<std::pair<std::string, double>> sites{};
  Interval evidence{};   ///< A stretch of the trace that shows it,
  EventId event = none;  ///< and a call there.

  bool is_checked() const { return needs.empty(); }
  bool is_upper_bound() const { return traits_of(form).is_upper_bound; }
  /// Whether the trace refutes it, or the user has answered no.
  bool is_ruled_out() const { return refutation || answer == false; }
  /// Whether its saving is in the totals: it is a prediction, and checked or confirmed.
  bool is_counted() const { return !is_upper_bound() && (is_checked() || answer == true); }
};

/// Why it cannot be said that nothing is worth fixing.
enum class Doubt : std::uint8_t {
  NoWork,
  NoCalls,
  MissingRecords,
  HiddenWork,
  Communication,
  UnknownSizes,
  IdleOnce
};

/// What the words need to know of a job.
struct JobFacts {
  std::size_t ranks = 0;
  std::string lead{};                    ///< The title of the rank that the findings are of.
  std::vector<std::string> also_late{};  ///< The titles of the ranks that are about as late as the straggler.
  Lateness lateness{};                   ///< Of the lead.
  bool knows_waiting = false;
  bool lacks_ranks = false;
};

struct Advice {
  Prediction unchanged{};
  double replay_error = 0;               ///< Of the unchanged replay, as a share of the trace's time.
  std::vector<Finding> findings{};       ///< What to do first comes first.
  std::vector<Finding> later{};          ///< What is worth doing once the counted findings are done.
  std::vector<Finding> not_advised{};    ///< Refuted by the trace, or by the user's answer.
  std::optional<Prediction> together{};  ///< With all that are counted, if there are several.
  std::optional<Doubt> doubt{};          ///< Only where there are no findings.

  // What the words need to know.
  Machine machine{};
  JobFacts job{};
  int copy_engines = 0;
  bool is_program = false;
  bool has_loops = false;
  bool counts_pinning = false;  ///< The time includes the program's set-up, and so any one-off cost.
  bool is_estimated = false;    ///< Pieces of the trace stood for all of it.
  bool lacks_records = false;
  Nanoseconds pinning_at_start = 0;  ///< How long the program took to pin memory before its work,
  Nanoseconds unpinning_at_end = 0;  ///< and to free it afterwards.

  /// By its key, or else the first of a rule. Null if there is none.
  const Finding* find(std::string_view key) const;
  /// "findings", "nothing-to-fix" or "cannot-tell"
  std::string_view outlook() const;
};

/// For each finding's key, whether its needs hold.
using Answers = std::map<std::string, bool>;

}  // namespace copyscope
