// The words of the findings that are about a job's ranks together.
#include <fmt/core.h>

#include "engine/app/report/form_words.h"
#include "engine/app/report/job_report.h"

namespace copyscope {
namespace {

/// In what a late rank differs from one that is on time, and what to do about that.
std::pair<std::string, std::string> why_late(const Wording& it) {
  const Figures& figures = it.figures;
  const bool has_more = it.advice.findings.size() + it.advice.later.size() > 1;
  const std::string see_findings = has_more ? " The findings below are that rank's own." : "";
  const bool is_work = figures.quickened > figures.pauses + figures.cheapened;
  if (is_work && figures.copy_time > figures.kernel_time) {
    return {
        fmt::format("Its copies take {} longer in all than those of a rank that is on time, and move at {}.",
                    format_duration(figures.quickened),
                    format_bandwidth((figures.uploaded + figures.downloaded) / figures.copy_time)),
        "See whether it copies more bytes than the others, or from pageable memory. If not, its link is "
        "slower: run `copyscope doctor` on its GPU, and see with `nvidia-smi topo -m` whether it runs on "
        "that GPU's NUMA node." +
            see_findings};
  }
  if (is_work) {
    return {fmt::format("Its kernels and copies take {} longer in all than those of a rank that is on time.",
                        format_duration(figures.quickened)),
            "See whether it is given more work, such as longer sequences, a larger shard or the last layers. "
            "If so, share the work out evenly. If not, check its GPU's clocks with "
            "`nvidia-smi -q -d PERFORMANCE`, and whether anything else uses that GPU." +
                see_findings};
  }
  if (figures.cheapened > figures.pauses) {
    return {fmt::format("It spends {} more in CUDA calls, most of all {}, than a rank that is on time.",
                        format_duration(figures.cheapened), it.calls()),
            "Find out why those calls are slow, or are made, on that rank alone." + see_findings};
  }
  return {fmt::format("Its host spends {} more between CUDA calls than that of a rank that is on time.",
                      format_duration(figures.pauses)),
          "Find what its host does there and the others' do not, such as loading data, logging or saving, "
          "and speed that up or move it to another thread. Do not make it skip a collective: the others "
          "would hang." +
              see_findings};
}

const char* hiding_communication(const Wording& it) {
  if (it.pytorch)
    return "Start each collective earlier, with async_op=True, and call wait() on it before its tensor is "
           "read or changed. With DDP, a smaller bucket_cap_mb starts them earlier, and no_sync() leaves "
           "them out of the steps that only accumulate gradients.";
  return "Run each collective in a stream of its own beside work that does not touch its buffers. Order it "
         "with events, after what fills them and before what reads them. Every rank must issue its "
         "collectives in the same order.";
}

}  // namespace

FindingWords words_on_the_straggler(const Wording& it) {
  const JobFacts& job = it.advice.job;
  const auto [difference, change] = why_late(it);
  const std::string others =
      job.also_late.empty()
          ? ""
          : fmt::format(" {} {} about as late, and taken to catch up too.",
                        capitalized(list_of_ranks(job.also_late)), job.also_late.size() == 1 ? "is" : "are");
  return {.title = job.lead + (job.ranks == 2 ? " holds up the other" : " holds up the others"),
          .happened =
              fmt::format("It came last to {} of {}, and {} waited {} longer than it did. {}{}",
                          format_count(job.lateness.times_last), counted(job.lateness.meetings, "collective"),
                          job.ranks == 2 ? "the other rank" : "the middle rank",
                          format_duration(static_cast<double>(job.lateness.behind)), difference, others),
          .change = change,
          .assumes = "It can be made as quick as the others. The gain is that of the whole job."};
}

FindingWords words_on_communication(const Wording& it) {
  const bool knows_waiting = it.advice.job.knows_waiting && !it.advice.job.lacks_ranks;
  const std::string collectives = it.count(it.figures.edits, "collective");
  return {.title = knows_waiting ? "Communication is not hidden behind compute"
                                 : "The GPU waits for its collectives",
          .happened = knows_waiting
                          ? fmt::format("Once all ranks were there, {} took {} to move their data, and the "
                                        "job waited for some of that.",
                                        collectives, format_duration(it.figures.quickened))
                          : fmt::format("It spent {} in {}. Without the traces of all ranks, it cannot be "
                                        "known how much of that is waiting for one that is late.",
                                        format_duration(it.figures.quickened), collectives),
          .change = knows_waiting ? hiding_communication(it)
                                  : "First open the traces of all ranks together, as one folder. If a rank "
                                    "is late, hiding the communication gains nothing.",
          .assumes =
              "There is other work that can run meanwhile. If there is none, only fewer bytes or a faster "
              "link will help: hold the bus bandwidth against that of nccl-tests."};
}

}  // namespace copyscope
