// The changes that a rule can propose for a replay. A rule only names them. One function applies them, and
// one judges whether they keep the program's results (legality.h). Calls are named by their positions.
#pragma once

#include <variant>

#include "engine/prediction/replay/replay.h"

namespace copyscope {
namespace edit {

/// A pageable copy's host memory is pinned.
struct Pin {
  /// An asynchronous call waits for a pageable copy, and returns at once from a pinned one.
  enum class Wait : std::uint8_t {
    Kept,    ///< A sync follows the call.
    Shared,  ///< The host waits before it next writes to the upload's source, which a later call does anyway.
    Dropped,  ///< The host goes on.
  };

  std::size_t call = 0;
  Wait wait = Wait::Kept;
  bool reuses_buffer = false;  ///< Data that crosses once goes through one small pinned buffer.
};

/// Copies, and the syncs between them, become one copy in the place of `kept`.
struct Merge {
  std::vector<std::size_t> calls{};
  std::size_t kept = 0;
  bool packs = true;             ///< The host gathers the pieces first, unless they lie side by side.
  bool crosses_kernels = false;  ///< Kernels ran between the copies.
};

/// The many copies of one call, such as a graph's launch, become one.
struct MergeWithinCall {
  std::size_t call = 0;
};

/// A 2D or 3D copy becomes a contiguous one.
struct Flatten {
  std::size_t call = 0;
  bool gathers = true;  ///< The host gathers the rows first. If not, its layout changes.
};

/// The host does not wait: a sync goes, and a blocking copy becomes an asynchronous one.
struct DropWait {
  std::size_t call = 0;
  bool keeps_order = true;  ///< Events order the streams that the wait did.
};

/// A small download, and the wait for it, are left out.
struct SkipReadBack {
  std::size_t call = 0;
};

/// An upload is left out, as its target has its bytes. A wait that it gave for earlier work stays.
struct SkipUpload {
  std::size_t call = 0;
};

/// The same for a download whose bytes only went back to the GPU.
struct SkipDownload {
  std::size_t call = 0;
};

/// An upload becomes a copy from a second buffer on the device.
struct CopyOnDevice {
  std::size_t call = 0;
};

/// An allocation or a free is left out.
struct ReuseMemory {
  std::size_t call = 0;
  bool keeps_wait = true;  ///< A sync stands where cudaFree waited for the device.
  double saved = 0;        ///< Of the host's time in it.
  double first_touch = 0;  ///< And of its pause before the next call, in which it touched the new pages.
};

/// A call takes less of the host's time, beyond any wait.
struct Cheapen {
  std::size_t call = 0;
  double saved = 0;
  bool is_left_out = false;  ///< Its answer, or what it made, is kept from an earlier call.
};

/// A call's work goes to another stream.
struct MoveWork {
  std::size_t call = 0;
  int stream = 0;
};

/// Each thread's part of these calls goes to a stream of its own.
struct PartThreads {
  std::vector<std::size_t> calls{};
};

/// Uploads, then kernels, then downloads, with the waits among and after them.
struct Job {
  std::vector<std::size_t> calls{};
  int kernels = 0;
  Bytes bytes = 0;
  bool ends_pass = false;  ///< The host still waits for all streams after it.
};

/// The jobs of one stream are spread over several.
struct Pipeline {
  enum class Way : std::uint8_t {
    Deal,       ///< Each job goes whole to the next stream.
    Split,      ///< Each job is cut into chunks, which are dealt.
    SendAhead,  ///< Only the uploads move, to a second stream and one job earlier.
    ByEngine,   ///< Uploads, kernels and downloads each get a stream. They keep their order and their waits.
  };

  std::vector<Job> jobs{};
  int stream = 0;
  Way way = Way::Deal;
};

/// The host's own time before a call gets shorter.
struct ShortenPause {
  std::size_t call = 0;
  double saved = 0;
  bool by_workers = false;  ///< That work moves to the processes of PyTorch's DataLoader.
};

/// The host no longer casts or gathers an upload's data first.
struct DropConversion {
  std::size_t call = 0;
  ShortenPause pause{};    ///< The one that held the conversion.
  bool is_cast = true;     ///< The GPU does it after the upload.
  int widening = 1;        ///< The upload becomes this many times smaller.
  ShortenPause release{};  ///< The one in which the temporary tensor is freed.
};

/// A row of launches becomes the launch of one graph.
struct JoinGraph {
  std::vector<std::size_t> calls{};
};

/// The managed pages that a call's kernels, or the host before it, fault on move in one piece.
struct Prefetch {
  std::size_t call = 0;
  double kernel_time = 0;  ///< Of the same kernel with no faults, or 0 if that is unknown.
  bool stays = false;      ///< The pages stay on the GPU, and do not move at all.
};

/// A call's copies take this long.
struct Retime {
  std::size_t call = 0;
  double duration = 0;
};

/// One piece of a call's work takes less time.
struct Quicken {
  std::size_t call = 0;
  std::size_t work = 0;
  double saved = 0;
};

/// A call's large copies move half as much.
struct HalveBytes {
  std::size_t call = 0;
};

}  // namespace edit

using Edit = std::variant<edit::Pin, edit::Merge, edit::MergeWithinCall, edit::Flatten, edit::DropWait,
                          edit::SkipReadBack, edit::SkipUpload, edit::SkipDownload, edit::CopyOnDevice,
                          edit::DropConversion, edit::ReuseMemory, edit::Cheapen, edit::MoveWork,
                          edit::PartThreads, edit::Pipeline, edit::ShortenPause, edit::JoinGraph,
                          edit::Prefetch, edit::Retime, edit::Quicken, edit::HalveBytes>;

/// A copy of up to this size is a value that the host looks at, and no bulk data.
constexpr Bytes scalar_copy = 4 * kibibyte;
/// From this size, a copy's time is nearly all its bytes, so it shows the speed of the link.
constexpr Bytes large_copy = mebibyte;
constexpr int pipeline_streams = 4;

/// The calls that an edit touches, in order.
std::vector<std::size_t> calls_of(const Edit& edit);

/// Each edit counts what it costs itself: packing, extra calls and events.
void apply_edits(Replay& replay, const std::vector<Edit>& edits);

/// Whether the host sides of these lone transfers are known to follow each other with no gaps.
bool lie_side_by_side(const Replay& replay, const std::vector<std::size_t>& calls);

/// Whether a later call waits for this lone upload before the host has had the time to refill its source, and
/// before any other stream is given work.
bool is_awaited_before_refill(const Replay& replay, std::size_t upload);

}  // namespace copyscope
