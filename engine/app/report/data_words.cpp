// The words of the findings about bytes that need not move.
#include <fmt/core.h>

#include "engine/app/report/form_words.h"

namespace copyscope {
namespace {

std::string quoted_buffers(std::vector<std::string> names) {
  for (std::string& name : names) name = in_quotes(name);
  return names.empty() ? "memory whose allocation was not recorded" : join_words(names, "and");
}

/// "'image'", or "12 buffers". PyTorch keeps many tensors in one allocation, whose name would say nothing.
std::string buffers_of(const Wording& it) {
  constexpr std::size_t most_named = 3;
  const std::vector<std::string>& names = it.finding.uploads.buffers;
  if (it.pytorch || names.empty()) return it.pytorch ? "the tensor" : "the data";
  return names.size() > most_named ? counted(std::ssize(names), "buffer") : quoted_buffers(names);
}

/// The same where there is room for one name only.
std::string short_buffers_of(const Wording& it) {
  const std::vector<std::string>& names = it.finding.uploads.buffers;
  return it.pytorch || (names.size() == 1 && !names.front().starts_with("buffer (")) ? buffers_of(it)
                                                                                     : "the data";
}

/// "the uploads to 'image' at solver.cu:41 in step". It leaves nothing out, as people follow it to the
/// letter.
std::string uploads_of(const Wording& it, const UploadEvidence::Line& line) {
  constexpr std::size_t many = 4;
  const bool names_buffers = !it.pytorch && (!line.is_whole || line.buffers.size() < many);
  return fmt::format("the uploads{}{}", names_buffers ? " to " + quoted_buffers(line.buffers) : "",
                     line.site.empty() ? "" : " at " + line.site);
}

/// The same for those of its lines that do, or do not, keep their first uploads. Empty if there is none.
std::string uploads_of(const Wording& it, std::optional<bool> keep_openings = {}) {
  std::vector<UploadEvidence::Line> lines;
  for (const UploadEvidence::Line& line : it.finding.uploads.lines) {
    if (line.keeps_openings != keep_openings.value_or(line.keeps_openings)) continue;
    if (lines.empty() || lines.back().site != line.site) {
      lines.push_back(line);
    } else {
      std::ranges::copy(line.buffers, std::back_inserter(lines.back().buffers));
    }
  }
  std::string text;
  for (const UploadEvidence::Line& line : lines)
    text += (text.empty() ? "" : ", and ") + uploads_of(it, line);
  return text;
}

/// How often something was seen, and whether that is all there was to see.
std::string how_often(const Wording& it, std::int64_t times) {
  const UploadEvidence& seen = it.finding.uploads;
  const std::int64_t compared = seen.all.compared();
  std::string text = "all ";
  if (times == 1) text = "the ";
  if (times == 2) text = "both of the ";
  if (times < compared) text = format_count(times) + " of the ";
  text += counted(compared, "upload");
  if (compared < seen.all.all())
    return text +
           fmt::format(
               " that the recorder compared. Another {} may differ: `record --hash` compares them all.",
               format_count(seen.all.all() - compared));
  return text + (uploads_of(it, true).empty() ? "." : " after the first.");
}

constexpr const char* same_with_other_input =
    "The program treats these buffers alike with other input, and at any time that was not recorded.";
constexpr const char* keep_the_wait =
    " Where a copy that goes was also the wait for earlier work, put a sync in its place.";

std::string upload_when_changed(const Wording& it) {
  if (it.pytorch) return "Keep the tensor on the GPU, and move it again only when the host has changed it.";
  const std::string uploads = uploads_of(it);
  return fmt::format(
      "Of {}, keep the first to each part of a buffer after its allocation. Make the others only "
      "when the host has changed the data, which a flag can record.{}",
      uploads.empty() ? "these uploads" : uploads, keep_the_wait);
}

std::string upload_once(const Wording& it) {
  if (it.pytorch)
    return fmt::format("Keep each tensor that is on the GPU, and use it in place of repeating {}.",
                       uploads_of(it));
  std::string change;
  if (const std::string uploads = uploads_of(it, true); !uploads.empty())
    change =
        fmt::format("Of {}, keep only the first to each part of a buffer after its allocation. ", uploads);
  if (const std::string uploads = uploads_of(it, false); !uploads.empty())
    change += "Leave out " + uploads + '.';
  return std::string(trim(change)) + keep_the_wait;
}

std::string restore_from_spare(const Wording& it) {
  if (it.pytorch)
    return fmt::format(
        "Move each tensor to the GPU once, and take a .clone() of it in place of repeating {}.",
        uploads_of(it));
  return fmt::format(
      "Of {}, keep only the first to each part of a buffer after its allocation, and save its bytes in spare "
      "device memory. Each line and part needs its own. In place of the others, copy from there with "
      "cudaMemcpyDeviceToDevice, in the same stream. That does not hold the host, so put a sync after it "
      "where the upload was also the wait for earlier work.",
      uploads_of(it));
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
  if (it.finding.form == Form::KeepBothWays) {
    return {
        .title = "Leave out the downloads too",
        .happened = fmt::format(
            "The downloads{} feed those uploads. A recording cannot show whether the host also reads them.",
            seen.download_site.empty() ? "" : " at " + seen.download_site),
        .change =
            fmt::format("{} Download {} once, after the loop.", upload_when_changed(it), buffers_of(it)),
        .if_not = "Keep the downloads. If the host reads only a part, download only that part."};
  }
  if (it.finding.form == Form::PassOnDevice) {
    return {.title = "Copy on the GPU, and not through the host",
            .happened = fmt::format("Bytes that had been downloaded earlier went up to {} in {}",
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
  const UploadCounts& all = it.finding.uploads.all;
  if (it.finding.form == Form::RestoreOnDevice && all.count(UploadEffect::Resends) > 0) {
    return {.title = "Keep constant data on the GPU",
            .happened = fmt::format(
                "The same bytes as before were sent again, though not always to the same memory, in {}",
                how_often(it, all.needless() - all.count(UploadEffect::Returns))),
            .change =
                it.pytorch
                    ? restore_from_spare(it)
                    : fmt::format(
                          "Upload the data once, to device memory that stays allocated. In place of {}, copy "
                          "from there with cudaMemcpyDeviceToDevice, in the same stream.{}",
                          uploads_of(it), keep_the_wait),
            .if_not = "Keep the uploads."};
  }
  if (it.finding.form == Form::RestoreOnDevice) {
    return {.title = "Keep a second copy on the GPU",
            .happened = fmt::format(
                "The same bytes as before went to {} in {} They are overwritten in between, so they have to "
                "be put back.",
                buffers_of(it),
                how_often(it, all.count(UploadEffect::Restores) + all.count(UploadEffect::Repeats))),
            .change = restore_from_spare(it),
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
  const bool has_operators = it.advice.machine.program.has_operators;
  // Only PyTorch's own trace tells a gather from a cast that keeps the size.
  const char* gathering =
      has_operators ? "gather a tensor that is not contiguous" : "gather the tensor or change its type";
  FindingWords words;
  words.happened = fmt::format(
      "Before {}, PyTorch spent {}{} on the CPU to {}. It then sent {} from a temporary tensor, which is "
      "pageable even if yours is pinned.",
      it.count(it.figures.copies, "upload"), has_operators ? "" : "up to ",
      format_duration(it.figures.pauses), is_cast ? "change the tensor's type" : gathering, it.bytes());
  if (is_cast) {
    words.title = "Change the type on the GPU";
    words.change = "Write tensor.to(device).to(dtype) in place of tensor.to(device, dtype).";
    if (it.figures.widening > 1) {
      words.happened +=
          fmt::format(" By a sample, its values fit a type of 1/{} the size.", it.figures.widening);
    } else {
      words.change +=
          " The prediction moves the same bytes, so a narrower type on the host, such as uint8, saves more.";
    }
    words.if_not = "Convert the data once, ahead of the loop or in the DataLoader's workers.";
  } else {
    words.title = "Keep the tensor contiguous on the host";
    words.change =
        "Make the tensor contiguous, and of the type that it is sent as, where it is made: ahead of the loop "
        "or in the DataLoader's workers.";
    words.if_not = "If it is most of a larger tensor, move all of that and take the slice on the GPU.";
  }
  return words;
}

}  // namespace copyscope
