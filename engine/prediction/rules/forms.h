// The forms that a rule's fix can take. Each has its own words in the reports.
#pragma once

#include <cstdint>
#include <string_view>

namespace copyscope {

enum class Form : std::uint8_t {
  KeepOnDevice,
  ReturnWhenChanged,
  PassOnDevice,
  SkipDownloads,
  KeepBothWays,
  UploadOnce,
  SkipUploads,
  RestoreOnDevice,
  CastOnDevice,
  KeepContiguous,
  GatherRows,
  ContiguousLayout,
  PackCopies,
  MergeCopies,
  LargerChunks,
  KeepPool,
  ReuseMemory,
  ReuseMemoryWithoutWait,
  KeepLookups,
  KeepAnswers,
  Prefetch,
  KeepPages,
  Pin,
  PinWithoutWaiting,
  PinOneBuffer,
  MendLink,
  JoinStreams,
  PartThreads,
  DropIdleWaits,
  ReadTimersLater,
  DropWaits,
  ReadLessOften,
  DealJobs,
  SplitJobs,
  SendAhead,
  StreamForEachEngine,
  Graph,
  LoadAhead,
  HostPauses,
  CatchUp,
  HideCommunication,
  HalveBytes,
};
constexpr int form_count = static_cast<int>(Form::HalveBytes) + 1;

struct FormTraits {
  std::string_view name;  ///< Saved answers name a finding by it, so it never changes.
  /// How far the real saving may be from the predicted one, as a share of it. Removing a wait is played from
  /// measured times alone; a changed copy is timed by a profile; new code is guessed at.
  double uncertainty = 0;
  bool is_cautious = false;     ///< It takes only those of its edits that are checked.
  bool is_upper_bound = false;  ///< It shows what is at stake, and not what a known change would save.
  /// For ranking: the share of its saving that it is worth while it is conditional. It is less for a change
  /// that rebuilds the loop, or whose needs seldom hold.
  double worth = 2.0 / 3;
};

const FormTraits& traits_of(Form form);

}  // namespace copyscope
