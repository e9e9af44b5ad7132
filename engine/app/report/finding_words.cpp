#include "engine/app/report/finding_words.h"

#include <fmt/core.h>

#include "engine/app/report/form_words.h"

namespace copyscope {
namespace {

/// It follows "Is it true that".
std::string need_text(Need need, const Finding& finding) {
  switch (need) {
    case Need::ResultCanWait:
      return finding.form == Form::ReadLessOften
                 ? "the loop can go on for some iterations without looking at the value that it reads back"
                 : "the host can issue the next work without first reading what it downloaded";
    case Need::SourceIsKept:
      return "the host can leave an upload's buffer alone, or use a second one, while the GPU catches up";
    case Need::NoHostAccess:
      return "the host touches no managed or mapped memory that these kernels use, until the loop ends";
    case Need::NoOutsideReader:
      return "no other thread or process, as through MPI, relies on that work being done at that point";
    case Need::NoHiddenUse:
      return "the host does not rely on a graph or a host function being done at that point, nor frees "
             "memory that the work uses";
    case Need::TimingCanWait: return "the program can read its event timers after the loop";
    case Need::IndependentParts:
      if (finding.form == Form::PartThreads) return "no thread's work needs the results of another's";
      return finding.form == Form::DealJobs
                 ? "each round has its own data, and needs no result of an earlier round"
                 : "the work in each stream needs no result from another chunk";
    case Need::DivisibleKernels: return "each part of the result depends only on the same part of the input";
    case Need::InputsKnownAhead:
      return "the next inputs are known before the results of the earlier work are";
    case Need::LayoutCanChange: return "the data can be kept side by side on the host from the start";
    case Need::BufferCanBeReused:
      return "each part of the data can be read or made straight in one buffer, which is then used again";
    case Need::SameLaunches:
      return "the same kernels run each time, on the same buffers and shapes, and the host needs to do "
             "nothing between them";
    case Need::DeviceCopyUnchanged:
      return "each of these uploads goes to the buffer that already has its bytes, and no kernel writes to "
             "that buffer";
    case Need::ChangesAreKnown:
      return "the program can tell when the host changes these data, and no kernel changes them between "
             "their last copy and the upload";
    case Need::HostLeavesData:
      return finding.form == Form::PassOnDevice
                 ? "the host never changes these data before it sends them back"
                 : "the host never changes these data between the uploads";
    case Need::HostSkipsResult: return "the host does nothing else with these downloads until the loop ends";
    case Need::CastDoesNotShrink:
      return "the tensor's type on the host is no wider than the one that it is given";
    case Need::SameAnswer: return "one answer, or one object, from that call would serve every iteration";
    case Need::LoaderLeavesGpu:
      return "the Dataset and the collate function, which now use the GPU, can return CPU tensors and do "
             "without it";
    case Need::RoundsAreAlike: return "the rounds that were not looked at use data of their own too";
    case Need::KernelsStayInChunk:
      return "no kernel reaches another round's data, on the GPU or in pinned memory, past the chunk that it "
             "is given or through stored pointers";
    case Need::HostLeavesPages: return "the host can do without touching that memory between the kernels";
  }
  return "";
}

std::string needs_text(const std::set<Need>& needs, const Finding& finding) {
  std::string facts;
  for (const Need need : needs) facts += (facts.empty() ? "" : ", and that ") + need_text(need, finding);
  return facts;
}

FindingWords words_of_form(const Wording& it) {
  switch (it.finding.form) {
    case Form::KeepOnDevice:
    case Form::ReturnWhenChanged:
    case Form::PassOnDevice:
    case Form::KeepBothWays:
    case Form::SkipDownloads: return words_on_round_trips(it);
    case Form::UploadOnce:
    case Form::SkipUploads:
    case Form::RestoreOnDevice: return words_on_repeats(it);
    case Form::CastOnDevice:
    case Form::KeepContiguous: return words_on_conversion(it);
    case Form::GatherRows:
    case Form::ContiguousLayout: return words_on_strides(it);
    case Form::PackCopies:
    case Form::MergeCopies:
    case Form::LargerChunks: return words_on_merging(it);
    case Form::KeepPool:
    case Form::ReuseMemory:
    case Form::ReuseMemoryWithoutWait: return words_on_allocation(it);
    case Form::KeepLookups:
    case Form::KeepAnswers: return words_on_slow_calls(it);
    case Form::Prefetch:
    case Form::KeepPages: return words_on_pages(it);
    case Form::Pin:
    case Form::PinWithoutWaiting:
    case Form::PinOneBuffer: return words_on_pinning(it);
    case Form::MendLink:
    case Form::HalveBytes: return words_on_the_link(it);
    case Form::JoinStreams:
    case Form::PartThreads: return words_on_default_stream(it);
    case Form::DropIdleWaits:
    case Form::ReadTimersLater:
    case Form::DropWaits:
    case Form::ReadLessOften: return words_on_waits(it);
    case Form::DealJobs:
    case Form::SplitJobs:
    case Form::StreamForEachEngine:
    case Form::SendAhead: return words_on_overlap(it);
    case Form::Graph:
    case Form::LoadAhead:
    case Form::HostPauses: return words_on_the_host(it);
    case Form::CatchUp: return words_on_the_straggler(it);
    case Form::HideCommunication: return words_on_communication(it);
  }
  return {};
}

}  // namespace

std::string FindingWords::advice(std::optional<bool> answer) const {
  if (question.empty() || answer == true) return change;
  return answer ? if_not : fmt::format("If yes: {} If no: {}", change, if_not);
}

FindingWords words_of(const Advice& advice, const Finding& finding) {
  FindingWords words = words_of_form({advice, finding});
  if (finding.is_checked()) {
    words.if_not.clear();
    if (!finding.met_needs.empty())
      words.assumes += fmt::format("{}The experiment's steps show that {}.", words.assumes.empty() ? "" : " ",
                                   needs_text(finding.met_needs, finding));
    if (words.assumes.empty()) words.assumes = "Nothing that the trace does not show.";
    return words;
  }
  const std::string facts = needs_text(finding.needs, finding);
  words.question = fmt::format("Is it true that {}?", facts);
  words.assumes = capitalized(facts) + '.';
  // A title that commands would be followed before the question is read.
  if (finding.answer != true)
    words.title = fmt::format("Could you {}{}?", lower(words.title.substr(0, 1)), words.title.substr(1));
  if (words.title.starts_with("Could you do not ")) words.title = "Could the loop go on without waiting?";
  return words;
}

std::string action_of(const Advice& advice, const Finding& finding) {
  if (finding.form == Form::HalveBytes) return "Move half the bytes";
  if (finding.form == Form::HostPauses) return "Without the host's pauses";
  if (finding.form == Form::CatchUp) return advice.job.lead + " as quick as the others";
  if (finding.form == Form::HideCommunication) return "With all communication hidden";
  return words_of_form({advice, finding}).title;
}

std::string refusal_of(const Advice& advice, const Finding& finding) {
  if (finding.refutation == Refutation::FeedsNextUpload)
    return "Each round uploads what the one before it downloaded, so the rounds cannot overlap.";
  if (finding.refutation == Refutation::ChangedOnDevice)
    return "The uploaded bytes are also read back, so a kernel changes them, and the upload restores them.";
  return "You answered no. " + words_of(advice, finding).if_not;
}

}  // namespace copyscope
