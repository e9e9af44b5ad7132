// The words of the findings about bytes that need not move.
#include <fmt/core.h>

#include "engine/app/report/form_words.h"

namespace copyscope {
namespace {

/// "image", or "a, b, c and 4 more buffers". PyTorch keeps many tensors in one allocation, whose name would
/// say nothing.
std::string buffers_of(const Wording& it) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> names = it.finding.uploads.buffers;
  if (it.pytorch || names.empty()) return it.pytorch ? "the tensor" : "the data";
  if (names.size() > most_named) {
    const std::string rest = counted(std::ssize(names) - std::int64_t{most_named} + 1, "more buffer");
    names.resize(most_named);
    names.back() = rest;
  }
  return join_words(names, "and");
}

/// The same where there is room for one name only.
std::string short_buffers_of(const Wording& it) {
  return it.pytorch || it.finding.uploads.buffers.size() == 1 ? buffers_of(it) : "the data";
}

/// How often something was seen, and whether that is all there was to see.
std::string how_often(const Wording& it, std::int64_t times) {
  const UploadHabit& all = it.finding.uploads.all;
  const std::string of_compared = times == all.compared()
                                      ? "all " + counted(times, "upload")
                                      : format_count(times) + " of the " + counted(all.compared(), "upload");
  if (all.compared() == all.later()) return of_compared + " after the first.";
  return fmt::format("{} that were compared with their target. Another {} were not compared, and may differ.",
                     of_compared, format_count(all.later() - all.compared()));
}

constexpr const char* same_with_other_input = "The program treats these buffers alike with other input.";
constexpr const char* keep_the_wait =
    " Where a copy that goes was also the wait for earlier work, put a sync in its place.";

std::string upload_when_changed(const Wording& it) {
  return it.pytorch ? "Keep the tensor on the GPU, and move it again only when the host has changed it."
                    : fmt::format(
                          "Keep the first upload to {}. After that, upload only when the host has "
                          "changed the data, which a flag can record.{}",
                          buffers_of(it), keep_the_wait);
}

std::string upload_once(const Wording& it) {
  return it.pytorch ? "Keep the tensor that is on the GPU, and use it in place of moving the host's again."
                    : fmt::format(
                          "Keep the first upload to each part of {} after its allocation, and leave "
                          "out this line's later ones to there.{}",
                          buffers_of(it), keep_the_wait);
}

}  // namespace

FindingWords words_on_round_trips(const Wording& it) {
  const UploadEvidence& seen = it.finding.uploads;
  if (it.finding.form == Form::SkipDownloads) {
    return {.title = "Leave out the downloads too",
            .happened =
                fmt::format("{} brought {} of {} to the host, which sent it back unchanged. A "
                            "recording cannot show whether the host also read it.",
                            capitalized(it.count(it.figures.copies, "download")), it.bytes(), buffers_of(it)),
            .change = fmt::format("Download {} once, after the loop.{}", buffers_of(it),
                                  it.pytorch ? "" : keep_the_wait),
            .if_not = "Keep the downloads. If the host reads only a part, download only that part."};
  }
  if (it.finding.form == Form::PassOnDevice) {
    return {.title = "Copy on the GPU, and not through the host",
            .happened = fmt::format("Bytes that had been downloaded from another place went up to {} in {}",
                                    buffers_of(it), how_often(it, seen.all.count(UploadEffect::Returns))),
            .change = it.pytorch
                          ? "Keep the tensor on the GPU, by .clone() if it is changed in place later, "
                            "and use that."
                          : "Where the data are downloaded, also copy them to a spare buffer on the "
                            "device. Copy from there, with cudaMemcpyDeviceToDevice, in place of the "
                            "upload. That copy does not hold the host, so keep any wait that it needs.",
            .if_not = "Keep the uploads, or move the host's change into a kernel."};
  }
  FindingWords words{.title = fmt::format("Keep {} on the GPU", short_buffers_of(it)),
                     .change = upload_when_changed(it),
                     .if_not = "Keep the uploads."};
  words.happened = fmt::format("What was downloaded{} went back unchanged to {}, which still held it, in {}",
                               seen.download_site.empty() ? "" : " at " + seen.download_site, buffers_of(it),
                               how_often(it, seen.all.unchanged()));
  if (it.finding.is_checked()) words.change = upload_once(it) + " Keep the downloads.";
  words.assumes = same_with_other_input;
  return words;
}

FindingWords words_on_repeats(const Wording& it) {
  const UploadHabit& all = it.finding.uploads.all;
  const std::string second_copy =
      it.pytorch ? "Move the tensor to the GPU once, and take a .clone() of it in place of each upload."
                 : fmt::format(
                       "Upload the data once, to a second buffer on the device. In place of each upload, "
                       "copy from there to {} with cudaMemcpyDeviceToDevice, in the same stream. That "
                       "copy does not hold the host, so put a sync after it where the upload was also "
                       "the wait for earlier work.",
                       buffers_of(it));
  if (it.finding.form == Form::RestoreOnDevice) {
    return {.title = "Keep a second copy on the GPU",
            .happened = fmt::format(
                "The same bytes went to {} in {} The GPU overwrites them in between, so "
                "they have to be put back.",
                buffers_of(it),
                how_often(it, all.count(UploadEffect::Restores) + all.count(UploadEffect::Repeats))),
            .change = second_copy,
            .if_not = "Keep the uploads.",
            .assumes = fmt::format("The GPU has room for the second copy. {}", same_with_other_input)};
  }
  FindingWords words{.title = "Upload constant data once",
                     .change = it.finding.is_checked() ? upload_once(it) : upload_when_changed(it),
                     .if_not =
                         "Keep the uploads, or keep a second copy on the device and restore the buffer "
                         "from that.",
                     .assumes = same_with_other_input};
  words.happened = all.compared() == 0
                       ? fmt::format("{} sent {} that had been uploaded before.",
                                     capitalized(it.count(it.figures.copies, "upload")), it.bytes())
                       : fmt::format("The bytes that went to {} were there already in {}", buffers_of(it),
                                     how_often(it, all.unchanged()));
  return words;
}

FindingWords words_on_conversion(const Wording& it) {
  const bool is_cast = it.finding.form == Form::CastOnDevice;
  FindingWords words;
  words.happened = fmt::format(
      "Before {}, PyTorch spent {} on the CPU to {}. It then sent {} from a temporary tensor, which is "
      "pageable even if yours is pinned.",
      it.count(it.figures.copies, "upload"), format_duration(it.figures.pauses),
      is_cast ? "change the tensor's type" : "gather a tensor that is not contiguous", it.bytes());
  if (is_cast) {
    words.title = "Change the type on the GPU";
    words.change =
        "Write tensor.to(device).to(dtype) in place of tensor.to(device, dtype). The prediction moves the "
        "same "
        "bytes, so a narrower type on the host, such as uint8, saves more.";
    words.if_not = "Convert the data once, ahead of the loop or in the DataLoader's workers.";
  } else {
    words.title = "Keep the tensor contiguous on the host";
    words.change =
        "Make the tensor contiguous where it is made, ahead of the loop or in the DataLoader's workers.";
    words.if_not = "If it is most of a larger tensor, move all of that and take the slice on the GPU.";
  }
  return words;
}

}  // namespace copyscope
