// The one judge of whether edits keep a program's results.
//
// Unless the trace shows otherwise, it takes these dependencies to exist:
// - After a wait that completes a download, or work on memory that the host can reach, the host reads the
//   result.
// - After a wait that completes an upload, the host refills the source.
// - Work that a wait or a stream ordered must stay ordered.
// - Time in a stream that the trace does not explain is work, of which nothing is known.
// An edit that drops one of them needs a fact that only the program's author has.
#pragma once

#include <set>

#include "engine/prediction/edits/edit.h"
#include "profiling/structure/chunks.h"

namespace copyscope {

/// Something that must be true of the program.
enum class Need : std::uint8_t {
  ResultCanWait,      ///< The host does not use what it downloaded before it issues more.
  SourceIsKept,       ///< The host does not refill an upload's source meanwhile.
  NoHostAccess,       ///< The kernels use no managed or mapped memory that the host touches meanwhile.
  NoOutsideReader,    ///< No other thread or process relies on the work being done.
  NoHiddenUse,        ///< The host does not rely on a graph or a host function whose work the trace lacks.
  TimingCanWait,      ///< The program can read its timers later.
  IndependentParts,   ///< Work in different streams, chunks or iterations does not need each other's results.
  DivisibleKernels,   ///< The kernels can work on a part of the data by itself.
  InputsKnownAhead,   ///< Later inputs do not depend on earlier results.
  LayoutCanChange,    ///< The data can lie side by side from the start.
  BufferCanBeReused,  ///< The data can be read straight into one buffer, a part at a time.
  SameLaunches,       ///< The same kernels run each time, with the same arguments.
  DeviceCopyUnchanged,  ///< No kernel changes what was uploaded.
  ChangesAreKnown,    ///< The program knows when the host changes the data, and no kernel does so in between.
  HostLeavesData,     ///< The host sends the data as it last sent or received them.
  HostSkipsResult,    ///< The host does nothing with a download but send it back.
  CastDoesNotShrink,  ///< The data take no more bytes before their cast than after it.
  SameAnswer,         ///< A call's earlier answer still serves.
  HostLeavesPages,    ///< The host need not touch the managed memory between kernels.
  LoaderLeavesGpu,    ///< The data can be loaded with no use of CUDA.
  KernelsStayInChunk,  ///< No kernel reaches the bytes of another round.
  RoundsAreAlike,      ///< The rounds whose addresses were not recorded keep as much apart as the others.
};

/// What the trace shows that rules an edit out.
enum class Refutation : std::uint8_t {
  FeedsNextUpload,  ///< A download lands where the next job's upload reads.
  ChangedOnDevice,  ///< The uploaded bytes are read back, so a kernel writes there.
};

/// What is known of a whole program, beyond the stretch that is replayed.
struct ProgramFacts {
  bool pytorch = false;
  /// The trace has PyTorch's operators as ranges, as its own profiler gives them.
  bool has_operators = false;
  bool host_reaches_memory = false;  ///< It has, or may have, memory that both kernels and the host use.
  bool loader_uses_gpu = false;      ///< Copies or kernels are issued within its DataLoader.
  bool has_partners = false;         ///< Other processes may use its results.
  ChunkEvidence chunks{};            ///< Of the lead process.
};

ProgramFacts facts_of(const Structure& structure);

/// Edits that have no needs and no refutation are checked.
struct Legality {
  std::set<Need> needs{};
  std::optional<Refutation> refutation{};

  void add(const Legality& other);
};

/// Of one replay, which must outlast it and stay as it is.
class Judge {
 public:
  Judge(const Replay& replay, const ProgramFacts& facts);

  Legality judge(const Edit& edit) const;
  Legality judge(const std::vector<Edit>& edits) const;

 private:
  /// What the GPU may still have had to do at some call, as far as the host's waits tell.
  struct Unfinished {
    bool download = false;
    bool upload = false;  ///< From memory that it reads when it runs. A pageable one is staged by its call.
    bool kernel = false;
    bool hidden = false;

    void add(const Unfinished& other);
  };

  struct CallState {
    Unfinished unfinished{};  ///< With the call's own work.
    bool is_timed = false;    ///< An event timer is read after this wait, before any more work is issued.
    bool unmaps = false;  ///< Memory is freed in the same place, by a call that does not wait for the GPU.
  };

  void follow_waits();
  void judge_dropped_wait(std::size_t call, bool keeps_order, Legality& result) const;
  bool uploads_before_next_kernel(std::size_t call) const;
  const UploadCounts& uploads_changed_with(const BufferUse& upload) const;
  void judge_skipped_upload(const ReplayCall& call, Legality& result) const;
  void judge_merge(const edit::Merge& merge, Legality& result) const;
  void judge_pipeline(const edit::Pipeline& pipeline, Legality& result) const;

  const Replay& replay_;
  ProgramFacts facts_;
  std::vector<CallState> states_;
  TimeFilter read_back_;  ///< The addresses on the device that downloads read.
  bool has_streams_ = false;
  bool has_threads_ = false;
};

}  // namespace copyscope
