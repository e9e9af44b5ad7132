// The words of the findings about how data is copied.
#include <utility>

#include <fmt/core.h>

#include "engine/app/report/form_words.h"

namespace copyscope {
namespace {

const char* pinning_uploads_in_pytorch(const Wording& it) {
  if (it.finding.stage == outside_loops && it.advice.has_loops)
    return "Read the data into a tensor made with pin_memory=True, and move it with a plain .to(device).";
  if (it.advice.machine.program.loader_uses_gpu)
    return "Where the data is moved, copy it from a tensor that is made once with pin_memory=True, by a "
           "plain .to(device). Do not give the DataLoader pin_memory=True: its batches are on the GPU "
           "already, and pinning those fails.";
  return "Give the DataLoader pin_memory=True or, for tensors that you fill yourself, make them once with "
         "pin_memory=True. Keep the plain .to(device): with non_blocking=True, a pinned tensor must not be "
         "written again until its copy is done.";
}

/// "12 uploads", or "12 copies" if they go both ways.
std::string count_by_direction(const Wording& it) {
  if (it.figures.uploaded == 0) return it.count(it.figures.copies, "download");
  if (it.figures.downloaded == 0) return it.count(it.figures.copies, "upload");
  return it.count(it.figures.copies, "copy", "copies");
}

std::string pinning_in_pytorch(const Wording& it) {
  // A direction that moves this many times fewer bytes than the other is not worth a change.
  constexpr double far_fewer = 10;
  std::string change;
  if (it.figures.uploaded > it.figures.downloaded / far_fewer) change += pinning_uploads_in_pytorch(it);
  if (it.figures.downloaded > it.figures.uploaded / far_fewer)
    change +=
        " Download into a tensor that is made once with pin_memory=True, by host.copy_(tensor), which waits "
        "for the data. With non_blocking=True, call torch.cuda.synchronize() before reading it. Give each "
        "result that you keep a tensor of its own.";
  return std::string(trim(change));
}

std::string pinning_in_cuda(const Wording& it) {
  std::string change =
      "Pin the host buffers once, with cudaHostRegister, or allocate them with cudaMallocHost.";
  if (!it.figures.are_async)
    return change + " Keep the calls as they are: cudaMemcpy still waits for its copy.";
  change +=
      " A pageable copy waited by itself, and a pinned cudaMemcpyAsync does not, so put a "
      "cudaStreamSynchronize after each, before the host refills or reads that buffer.";
  if (it.figures.uploaded > 0)
    change +=
        " Leave out an upload's only where its stream is still waited for before any thread writes to "
        "that buffer or frees it, and before work is given to another stream.";
  return change;
}

}  // namespace

FindingWords words_on_pinning(const Wording& it) {
  const Figures& figures = it.figures;
  const bool uploads = figures.uploaded >= figures.downloaded;
  const double bytes = figures.uploaded + figures.downloaded;
  const DeviceProfile& profile = it.advice.machine.expected;
  const std::string copies = capitalized(count_by_direction(it));
  FindingWords words{.title = "Pin the host memory",
                     .change = it.pytorch ? pinning_in_pytorch(it) : pinning_in_cuda(it)};
  words.happened = bytes <= figures.copies * small_copy
                       ? fmt::format(
                             "{} of pageable memory, {} in all, went through the driver's staging. Even an "
                             "asynchronous call then holds the host, and may wait for other work.",
                             copies, it.bytes())
                       : fmt::format(
                             "{} moved {} of pageable memory at {}. That counts the time in which the driver "
                             "stages it on the CPU, and holds the host. Pinned memory moves at {}.",
                             copies, it.bytes(), format_bandwidth(bytes / std::max(1.0, figures.copy_time)),
                             format_bandwidth((uploads ? profile.upload : profile.download).speed()));
  words.assumes = "The buffers are pinned once.";
  const Pinning& pinning = it.finding.pinning;
  // With more blocks than this, the number of calls is worth a thought.
  constexpr std::int64_t few_blocks = 8;
  const bool is_scattered = pinning.blocks > few_blocks;
  words.one_off = fmt::format("Pinning {}{} takes about {}, which is {}counted.", format_size(pinning.bytes),
                              is_scattered ? " in about " + counted(pinning.blocks, "allocation") : "",
                              time_text(pinning.time), it.advice.counts_pinning ? "" : "not ");
  if (is_scattered) words.one_off += " Each call has a fixed cost, so one block for all of them is cheaper.";
  if (const std::optional<Pinning>& worst = it.finding.pinning_at_worst) {
    words.assumes += worst->bytes > pinning.bytes ? " Each iteration uses the same ones." : " They are few.";
    words.assumes += " This trace has no addresses to show that.";
    words.one_off += fmt::format(" If each copy has an allocation of its own, pinning all {} takes about {}.",
                                 format_size(worst->bytes), time_text(worst->time));
  }
  if (it.finding.form == Form::PinWithoutWaiting) {
    words.if_not = words.change;
    words.change =
        "Pin the host buffers once, with cudaHostRegister or cudaMallocHost. cudaMemcpyAsync then returns "
        "before its copy is made, so wait for its stream before the host refills or reads that buffer.";
  } else if (it.finding.form == Form::PinOneBuffer) {
    words.title = "Copy through one pinned buffer";
    words.change = it.pytorch ? "Make one tensor with pin_memory=True. Read each part into it, and move it "
                                "with a plain .to(device), which waits for the copy."
                              : "Allocate one buffer with cudaMallocHost. Read each part into it, and copy "
                                "it with cudaMemcpy, which waits for the copy.";
    words.if_not =
        "Keep the data in one large block and pin that, or leave it. A memcpy into the buffer takes most of "
        "the gain back, and pinning many small allocations costs more than it saves.";
  }
  return words;
}

FindingWords words_on_merging(const Wording& it) {
  const Figures& figures = it.figures;
  FindingWords words{.title = "Merge the small copies", .if_not = "Leave the copies as they are."};
  words.happened = fmt::format(
      "{} moved {} each on average, so their fixed cost outweighs their bytes. {} would carry the same {}.",
      capitalized(it.count(figures.copies, "copy", "copies")),
      Wording::size((figures.uploaded + figures.downloaded) / std::max(1.0, figures.copies)),
      capitalized(it.count(figures.edits, "copy", "copies")), it.bytes());
  const std::string reading =
      figures.downloaded > 0 ? " Read the pieces of a download only after waiting for it." : "";
  if (it.finding.form == Form::LargerChunks) {
    words.title = "Work in larger chunks";
    words.change = it.pytorch ? "Move the inputs of many steps in one tensor and index it on the GPU. Gather "
                                "their results with torch.stack, and download them once."
                              : "Upload the inputs of many kernels in one copy, and download their results "
                                "in one. Each kernel then needs its own part of the device buffers." +
                                    reading;
  } else if (it.pytorch) {
    words.change =
        "Join the tensors with torch.cat or torch.stack, move the result once, and take views of it.";
  } else if (it.finding.form == Form::PackCopies) {
    words.change =
        "Give the pieces places side by side in one device buffer. Where each call is now, copy its piece "
        "into one host buffer; where the last is, copy that buffer once, in the same stream. Do not refill "
        "it until that copy is done." +
        reading;
  } else {
    words.change =
        "Keep the pieces side by side in one buffer, on the host and on the device, and copy it once, in the "
        "same stream. Do not change a piece until that copy is done." +
        reading;
    words.if_not =
        "Leave the copies as they are. For pinned pieces that lie apart, and that do not depend on each "
        "other, cudaMemcpyBatchAsync makes one call of them.";
  }
  words.assumes = it.finding.form == Form::PackCopies ? "The time to pack the pieces is counted." : "";
  return words;
}

FindingWords words_on_strides(const Wording& it) {
  FindingWords words{
      .title = "Copy contiguous memory",
      .if_not = "Leave the layout. If you need most of the array, copying all of it may still be faster."};
  words.happened = fmt::format("{} of {} moved {} {}, far more slowly than contiguous bytes move.",
                               capitalized(it.count(it.figures.copies, "call")), it.calls(), it.bytes(),
                               it.figures.edits < it.figures.copies ? "a row at a time" : "in short rows");
  if (it.finding.form == Form::GatherRows) {
    words.change = it.pytorch ? "Call .contiguous() on the host tensor, and move that."
                              : "Gather the rows in one contiguous host buffer and copy that in one piece; "
                                "scatter a download after waiting for it. Index the device's rows without a "
                                "pitch. Do not refill the buffer until its copy is done.";
    words.assumes = "The time to gather the rows is counted.";
  } else {
    words.change =
        "Keep what the GPU needs in a contiguous array of its own, and copy that in one piece, where the "
        "copy is now.";
  }
  return words;
}

FindingWords words_on_pages(const Wording& it) {
  const Figures& figures = it.figures;
  const bool back_and_forth = figures.faulted_up > 0 && figures.faulted_down > figures.faulted_up / 4;
  FindingWords words{.title = "Prefetch the managed memory"};
  words.happened = back_and_forth
                       ? fmt::format(
                             "Managed pages went back and forth, a few at a time: {} to the GPU as kernels "
                             "touched them, and {} back as the host did. In the trace that took {}.",
                             Wording::size(figures.faulted_up), Wording::size(figures.faulted_down),
                             format_duration(figures.fault_time))
                       : fmt::format(
                             "{} of managed memory moved a few pages at a time, as kernels or the host "
                             "touched it. In the trace that took {}.",
                             Wording::size(figures.faulted_up + figures.faulted_down),
                             format_duration(figures.fault_time));
  words.change =
      "Call cudaMemPrefetchAsync on the kernel's stream before it, and to the host before the sync after "
      "which the host reads. Keep every sync. A prefetch never changes results.";
  words.assumes = "The program knows which pages it will touch, and they fit on the GPU.";
  if (it.finding.form != Form::KeepPages) return words;
  words.title = "Keep the managed pages on the GPU";
  words.if_not = std::exchange(
      words.change,
      "Move that work of the host into a kernel, or out of the loop, so that the pages stay on the GPU.");
  return words;
}

FindingWords words_on_the_link(const Wording& it) {
  const Figures& figures = it.figures;
  const Machine& machine = it.advice.machine;
  if (it.finding.form == Form::HalveBytes) {
    return {
        .title = "PCIe is the limit",
        .happened = fmt::format(
            "The link to the host is busy for most of the GPU's working time, and moves {} at about "
            "its full speed. With half the bytes the run would take {}.",
            it.bytes(), format_duration(static_cast<double>(figures.time_with_half))),
        .change = it.pytorch
                      ? "See whether fewer bytes would do: uint8 or half precision that is converted on the "
                        "GPU, or keeping on the GPU what is used again."
                      : "See whether fewer bytes would do: keeping data on the GPU for more kernels, smaller "
                        "types, or compression. `copyscope record --hash` finds uploads that are repeated.",
        .assumes = "No saving is claimed, as this changes what the program does."};
  }
  return {
      .title = "Find out why PCIe is slow",
      .happened = fmt::format(
          "Large pinned copies ran at {}, where {} {}.",
          format_bandwidth((figures.uploaded + figures.downloaded) / std::max(1.0, figures.copy_time)),
          machine.profiled ? "the profile of " + machine.expected.device.name + " has"
                           : "others in this trace reach",
          format_bandwidth(
              (figures.uploaded >= figures.downloaded ? machine.expected.upload : machine.expected.download)
                  .speed())),
      .change =
          "Run `copyscope doctor` on that machine, which reads the link's generation and width under load. "
          "Run the program on the GPU's NUMA node, with numactl --cpunodebind and --membind, and see whether "
          "another GPU shares the link.",
      .assumes =
          "The machine can be made to reach that speed. An older slot, or a switch that GPUs share, cannot."};
}

}  // namespace copyscope
