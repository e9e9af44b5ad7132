// The words of the findings about what the host calls, and when it waits.
#include <utility>

#include <fmt/core.h>

#include "engine/app/report/form_words.h"

namespace copyscope {
namespace {

constexpr const char* order_by_events =
    " Where the work after a wait is in another stream than the work before it, order the two with "
    "cudaEventRecord and cudaStreamWaitEvent.";
constexpr const char* keep_for_timers = " Keep a wait before a timer on the host is read.";

std::string dropping_in_pytorch(const Wording& it) {
  const std::string streams =
      it.figures.has_streams ? " Where a wait ordered two streams, use wait_stream in its place." : "";
  if (it.finding.form == Form::ReadLessOften)
    return "Keep the values on the GPU, as by total += loss.detach(), and call .item() or .cpu() only every "
           "20th step, or after the loop. A test that ends the loop then ends it up to that many steps "
           "later." +
           streams;
  if (it.figures.follows_values)
    return "torch.tensor(list, device=…), and .to(device) of a small tensor, wait for all the GPU's work. "
           "Make the tensor on the host, and move it with .pin_memory().to(device, non_blocking=True). That "
           "takes a copy, so the list may be changed at once." +
           streams;
  if (it.finding.is_checked())
    return "Take torch.cuda.synchronize() out of the step, and keep one after the loop. The stream keeps its "
           "own order, and .item() and .cpu() wait by themselves." +
           streams + keep_for_timers;
  return "Move pinned tensors with non_blocking=True, and take torch.cuda.synchronize() out of the step. "
         "Before the host reads a downloaded tensor, or writes one that it uploaded, wait for that copy with "
         "a torch.cuda.Event." +
         streams;
}

std::string dropping_in_cuda(const Wording& it) {
  const std::string streams = it.figures.has_streams ? order_by_events : "";
  if (it.finding.form == Form::ReadLessOften)
    return "Keep the values on the device, and copy them and wait only every 20th iteration, or after the "
           "loop. A test that ends the loop then ends it up to that many iterations later, so those extra "
           "iterations must do no harm." +
           streams;
  if (it.finding.is_checked()) {
    std::string change;
    // Some of the calls are syncs. The counts may be estimates, so they need not be exactly equal otherwise.
    constexpr double beyond_rounding = 1.01;
    if (it.figures.calls > beyond_rounding * it.figures.copies)
      change +=
          "Remove the syncs that follow kernels, and keep the last one, after the loop. Keep any that "
          "follows an asynchronous copy. ";
    if (it.figures.copies > 0)
      change +=
          "Make the small uploads with cudaMemcpyAsync, in the kernels' stream, and leave their memory "
          "pageable: the call then takes the bytes at once. ";
    return std::string(trim(change)) + streams + keep_for_timers;
  }
  return "Copy with cudaMemcpyAsync and pinned memory, and wait once, after the loop. Before the host reads "
         "a downloaded buffer, or refills one that it uploaded, wait for that copy with a CUDA event; two "
         "buffers in turn keep that wait short." +
         streams;
}

}  // namespace

FindingWords words_on_allocation(const Wording& it) {
  const std::string time = format_duration(it.figures.host_time);
  if (it.finding.form == Form::KeepPool) {
    return {.title = "Let the memory pool keep its memory",
            .happened = fmt::format("The stream-ordered pool gives its memory back at every sync, and has to "
                                    "map it again for the next allocation. {} of {} took {}.",
                                    capitalized(it.count(it.figures.calls, "call")), it.calls(2), time),
            .change =
                "Before the loop, get the pool with cudaDeviceGetDefaultMemPool, and set its "
                "cudaMemPoolAttrReleaseThreshold to UINT64_MAX with cudaMemPoolSetAttribute. Keep the syncs.",
            .assumes = "No other program needs that memory between the iterations."};
  }
  FindingWords words{
      .title = "Allocate once, outside the loop",
      .happened = fmt::format("{} of {} took {}, with any time in which they waited for the GPU's work.",
                              capitalized(it.count(it.figures.calls, "call")), it.calls(5), time),
      .assumes = "There is room to keep the buffers.",
      .one_off = "The first round still allocates."};
  if (it.pytorch) {
    words.change =
        "Stop calling torch.cuda.empty_cache() in the loop, and leave PyTorch's caching allocator switched "
        "on. If it frees because memory is short, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True. If a "
        "library or an extension allocates, give it a workspace that it can keep.";
    words.if_not = words.change;
    return words;
  }
  const std::string reuse =
      "Allocate or register the largest size once, before the loop, and reuse it. A reused buffer holds its "
      "old bytes, so clear it if the code counts on zeros.";
  words.change =
      reuse +
      " Freeing also waited for the whole device, so put a cudaDeviceSynchronize where each free was.";
  if (it.finding.form == Form::ReuseMemoryWithoutWait) {
    if (it.finding.is_checked()) {
      words.change =
          reuse + " The frees waited for nothing that the host uses, so no sync takes their place.";
      return words;
    }
    words.happened += " Freeing also waits for the whole device, which stops streams from overlapping.";
    words.if_not = std::exchange(
        words.change,
        reuse + " Give each stream buffers of its own, and wait for the device once, after the loop.");
  }
  return words;
}

FindingWords words_on_slow_calls(const Wording& it) {
  return {
      .title = fmt::format("Call {} once, outside the loop", it.calls()),
      .happened = fmt::format("{} of {} took {}, though they give the GPU no work.",
                              capitalized(it.count(it.figures.calls, "call")), it.calls(3),
                              format_duration(it.figures.host_time)),
      .change = it.finding.is_checked()
                    ? "Ask once for each device, before the loop, and keep the answer, which never changes."
                    : "Make that call once, before the loop, and keep its answer or what it creates. Destroy "
                      "that after the loop.",
      .if_not = "Keep the calls, or make them only in the iterations that need a new answer."};
}

FindingWords words_on_default_stream(const Wording& it) {
  FindingWords words{.title = "Stay out of the default stream",
                     .if_not = "Leave that work in the default stream, whose waiting is what orders it."};
  if (it.finding.form == Form::PartThreads) {
    words.happened =
        "Several host threads put their work in the one legacy default stream, so it takes turns.";
    words.change = it.pytorch
                       ? "Give each thread a torch.cuda.Stream(). It must call wait_stream on the stream "
                         "that made its inputs, and record_stream on those tensors."
                       : "Give each thread a stream for all of its work, or compile with --default-stream "
                         "per-thread. Each thread must wait for its stream before it reads a result.";
    return words;
  }
  words.happened = fmt::format(
      "{} of {} used the legacy default stream. It waits for every other stream and holds them all up, so "
      "they take turns.",
      capitalized(it.count(it.figures.calls, "call")), it.calls());
  words.change =
      it.pytorch ? "Put that work inside `with torch.cuda.stream(s):`, with the rest of its chunk. An "
                   "extension must launch on at::cuda::getCurrentCUDAStream()."
                 : "Give that call its chunk's stream: the fourth value in <<<…>>>, or cudaMemcpyAsync and "
                   "cudaMemsetAsync. Wait for that stream before the host reads or refills the buffer. Do "
                   "not make the streams non-blocking while other work is left in the default stream.";
  return words;
}

FindingWords words_on_waits(const Wording& it) {
  if (it.finding.form == Form::ReadTimersLater) {
    return {
        .title = "Read the timers after the loop",
        .happened = fmt::format("The host waited {} to read an event timer, for {} in all. Each time the GPU "
                                "had finished all its work before it got more.",
                                it.count(it.figures.calls, "time"), format_duration(it.figures.host_time)),
        .change =
            "Give each iteration events of its own, remove the wait before each elapsed time, and read "
            "them all after one wait at the end of the loop. Or switch the timers off." +
            std::string(it.figures.has_streams && !it.pytorch ? order_by_events : ""),
        .if_not = "Keep the waits."};
  }
  const std::string where = it.pytorch && it.figures.follows_values
                                ? "after small uploads such as torch.tensor(list, device=…)"
                                : "mostly in " + it.calls();
  return {.title = it.finding.form == Form::ReadLessOften ? "Stop reading back at every step"
                                                          : "Do not wait inside the loop",
          .happened =
              fmt::format("The host waited {}, {}, for {} in all. Each time the GPU had finished all its "
                          "work before it got more.",
                          it.count(it.figures.calls, "time"), where, format_duration(it.figures.host_time)),
          .change = it.pytorch ? dropping_in_pytorch(it) : dropping_in_cuda(it),
          .if_not = "Keep the waits: the program needs them.",
          .assumes = "The waits only follow work whose results stay on the GPU."};
}

FindingWords words_on_overlap(const Wording& it) {
  const char* can = it.advice.copy_engines < 2 ? "a copy and a kernel" : "both directions and a kernel";
  FindingWords words{.title = "Overlap copies with kernels",
                     .if_not = "Keep the one stream: its order is what makes the results right."};
  const std::string buffers =
      " Each stream needs buffers of its own, on the device and on the host, and the host must wait for a "
      "stream before it reads or refills them. Leave none of that work in the default stream.";
  if (it.finding.form == Form::SendAhead) {
    words.happened = fmt::format(
        "Uploads and kernels take turns on one stream, so the GPU computes nothing while {} arrives. This "
        "GPU can run {} at once.",
        Wording::size(it.figures.uploaded), can);
    words.change = it.pytorch
                       ? "Upload the next batch inside `with torch.cuda.stream(side):`, with "
                         "non_blocking=True, while this one is computed. Before using it, call "
                         "current_stream().wait_stream(side) and batch.record_stream(current_stream()). Do "
                         "not write to its pinned tensor until the copy is done."
                       : "Upload the next step's input on a second non-blocking stream, into a second device "
                         "buffer, while this step is computed. Order each upload after the last kernel that "
                         "read its buffer, and each step after its upload, with cudaStreamWaitEvent. Wait "
                         "for an upload before refilling its host buffer.";
  } else if (it.finding.form == Form::StreamForEachEngine) {
    const ChunkEvidence& chunks = it.advice.machine.program.chunks;
    words.happened = fmt::format(
        "Copies and kernels take turns on one stream, and this GPU can run {} at once. Each of the {} whose "
        "addresses were recorded copies {} of its own, and its kernels are given no other round's.{}",
        can, counted(chunks.seen_rounds, "round"), chunks.use == ChunkUse::OwnBuffers ? "buffers" : "bytes",
        chunks.unseen_rounds == 0
            ? ""
            : fmt::format(" Another {} may differ: `record --arguments` looks at them all.",
                          format_count(chunks.unseen_rounds)));
    words.change =
        "Make three streams with cudaStreamCreate: one for the uploads, one for the kernels and one for the "
        "downloads, each in today's order. With cudaEventRecord and cudaStreamWaitEvent, make a round's "
        "kernels wait for its uploads, and its downloads for both. Wherever the program now waits, or "
        "records an event, wait for all three first.";
    words.assumes = "The kernels reach the copied buffers only through their arguments.";
  } else if (it.finding.form == Form::SplitJobs) {
    words.happened = fmt::format(
        "The data moves in one piece, so each stage waits for all of the one before it. This GPU can run {} "
        "at once.",
        can);
    words.change = fmt::format(
        "Cut the data into about 16 chunks. Put each chunk's cudaMemcpyAsync calls and kernels on one of {} "
        "streams in turn, and wait for them all before the host reads the result or refills the input.",
        pipeline_streams);
  } else {
    words.happened = fmt::format(
        "{} of copies and kernels take turns on one stream, so each waits for all the work before it. This "
        "GPU can run {} at once.",
        capitalized(it.count(it.figures.edits, "round")), can);
    words.change =
        fmt::format("Put each round's cudaMemcpyAsync calls and kernels on one of {} streams in turn.{}",
                    pipeline_streams, buffers);
  }
  if (it.figures.kernels > 0) return words;
  words.title = "Use both directions at once";
  words.happened = "Uploads and downloads take turns on one stream, and this GPU has a copy engine for each.";
  return words;
}

FindingWords words_on_the_host(const Wording& it) {
  const Figures& figures = it.figures;
  if (it.finding.form == Form::Graph) {
    return {
        .title = "Launch the kernels as a graph",
        .happened = fmt::format(
            "The host takes longer to launch {}, of {} each on average, than the GPU takes to run them.{}",
            it.count(figures.kernels, "kernel"),
            format_duration(figures.kernel_time / std::max(1.0, figures.kernels)),
            it.pytorch ? " Part of that is the profiler's own cost." : ""),
        .change = it.pytorch ? "Use torch.compile(mode=\"reduce-overhead\"), or capture the step with "
                               "torch.cuda.graph and copy each input into the captured tensors. A graph "
                               "overwrites its outputs, so clone those that you keep."
                             : "Capture the launches in a CUDA graph once, and launch that. It keeps the "
                               "arguments as they were captured, so put what changes in device memory.",
        .if_not = "Make fewer and larger kernels: fuse them, or use a larger batch.",
        .one_off = "The graph must be captured and built once."};
  }
  if (it.finding.form == Form::LoadAhead) {
    return {
        .title = "Load the data while the GPU works",
        .happened = fmt::format("The host spent {} in the DataLoader, and the GPU had no work meanwhile.",
                                format_duration(figures.pauses)),
        .change =
            std::string(
                it.needs(Need::LoaderLeavesGpu)
                    ? "First move their GPU work into the training loop, as a worker that uses CUDA fails. "
                    : "") +
            "Give the DataLoader num_workers above 0, or more of them, until its __next__ no longer "
            "waits. Each worker has its own copy of the dataset and its own random numbers, so an "
            "IterableDataset must share out its items with get_worker_info().",
        .if_not =
            "Keep num_workers at 0, and make the Dataset itself quicker, as by decoding each item once and "
            "keeping it.",
        .assumes = "There are enough cores for the workers to keep up."};
  }
  return {.title = "The host is busy while the GPU is idle",
          .happened = fmt::format("The host spent {} between CUDA calls, in pauses of about {}, and the GPU "
                                  "had no work for much of that. The trace does not say what the host did.",
                                  format_duration(figures.pauses),
                                  format_duration(figures.pauses / std::max(1.0, figures.calls))),
          .change = it.pytorch ? "No change can be named yet. A CPU profiler such as py-spy, or "
                                 "record_function around the parts of a step, will show what happens there."
                               : "No change can be named yet. A CPU profiler, or NVTX ranges around the "
                                 "parts of an iteration, will show what happens there.",
          .assumes =
              "The pauses may be needed: the host may be using a result, or waiting for a file or another "
              "process."};
}

}  // namespace copyscope
