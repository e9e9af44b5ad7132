// Which buffers a program has, what each copy and kernel does with them, and which uploads are needless. It
// rests on what the recorder saw: all allocations, and the addresses and bytes of a sample or of every call.
#pragma once

#include <span>

#include "profiling/trace/trace.h"

namespace copyscope {

/// Memory on the device, or managed memory. What one place in the program allocates again and again, at one
/// size and after freeing the last, is one buffer.
struct DeviceBuffer {
  /// The program's own where that is known, and otherwise "buffer". Those of one name in one process are told
  /// apart by the order of their allocations, as in "layers[i] (2nd)".
  std::string name{};
  std::uint32_t process = 0;
  NameId site = 0;
  Bytes bytes = 0;
  Allocator allocator = Allocator::Device;
  std::int64_t allocations = 0;
};

enum class BufferRole : std::uint8_t {
  Upload,
  Download,
  /// These two are part of a batch or a graph. Their bytes are known, but not where in the buffer they lie.
  JointUpload,
  JointDownload,
  CopiedFrom,
  CopiedTo,
  Set,
  Kernel,
  Graph
};

/// Whether a buffer held other bytes after a kernel than before it.
enum class KernelEffect : std::uint8_t { Unknown, Keeps, Changes };

/// What an upload does to its target.
enum class UploadEffect : std::uint8_t {
  Unknown,
  First,      ///< Some of its target has not been copied to or from since it was allocated, so it is needed.
  Changes,    ///< It brings new bytes.
  RoundTrip,  ///< It changes nothing, and sends back what was downloaded from there.
  Repeats,    ///< It changes nothing, and sends what was uploaded there before.
  Restores,   ///< It sends the same as the last upload there, which the GPU has overwritten since.
  Returns,    ///< It sends what was downloaded earlier, and is not in its target.
  Resends,    ///< It sends what its line sent last, to another place or to memory that was freed since.
};
constexpr std::size_t upload_effect_count = 8;

/// Whether the bytes were on the GPU already, or could have been kept there.
constexpr bool is_needless(UploadEffect effect) {
  return effect >= UploadEffect::RoundTrip;
}

struct BufferUse {
  EventId call = none;
  std::uint32_t buffer = none;  ///< `none` if the trace lacks the allocation.
  std::uint32_t habit = none;   ///< Of an upload.
  BufferRole role = BufferRole::Kernel;
  UploadEffect effect = UploadEffect::Unknown;
  bool is_kept = false;     ///< It is an upload that any change to its habit keeps; see UploadHabit.
  bool comes_back = false;  ///< It is a download whose bytes a RoundTrip sends back.
  bool is_guessed = false;  ///< Its address was not recorded, and its line serves other buffers too.
  KernelEffect kernel_effect = KernelEffect::Unknown;
  Bytes bytes = 0;  ///< That a copy or a memset moves.
};

/// How many uploads had each effect.
struct UploadCounts {
  std::array<std::int64_t, upload_effect_count> counts{};
  bool only_restore = true;  ///< Each sends just what the one before it, of its own habit, sent there.

  void add(const UploadCounts& other);
  std::int64_t count(UploadEffect effect) const { return counts.at(static_cast<std::size_t>(effect)); }
  std::int64_t unchanged() const { return count(UploadEffect::RoundTrip) + count(UploadEffect::Repeats); }
  std::int64_t needless() const {
    return unchanged() + count(UploadEffect::Restores) + count(UploadEffect::Returns) +
           count(UploadEffect::Resends);
  }
  std::int64_t all() const { return compared() + count(UploadEffect::Unknown); }
  std::int64_t compared() const {
    return needless() + count(UploadEffect::Changes) + count(UploadEffect::First);
  }
};

/// All the uploads of one line of the program to one buffer, throughout the trace. A change to the source
/// code changes all of them, so advice must hold for all.
///
/// An upload opens a part of the buffer if the habit has sent nothing to any of its bytes since the
/// allocation. Such uploads are kept, unless not one of them changed anything.
struct UploadHabit {
  NameId site = 0;
  std::uint32_t buffer = none;
  std::size_t openings = 0;
  bool keeps_openings = true;
  UploadCounts uploads{};  ///< Of those that are not kept.
  UploadCounts of_line{};  ///< The same for all the buffers that its line sends to.
  /// Its sources serve no other habit, and no download lands there.
  bool has_own_sources = true;
  EventId download = none;  ///< A call whose bytes one of them sends back.

  /// What its uploads are taken to be like. A framework's allocator gives a line one buffer after another, so
  /// a sample may have missed this one.
  const UploadCounts& sample() const { return uploads.compared() > 0 || site == 0 ? uploads : of_line; }
};

/// Immutable, so any thread may read it.
class DataFlow {
 public:
  explicit DataFlow(const Trace& trace);

  /// In order of their first allocation.
  const std::vector<DeviceBuffer>& buffers() const { return buffers_; }
  /// In order of call.
  const std::vector<BufferUse>& uses() const { return uses_; }
  std::span<const BufferUse> uses_of(EventId call) const;
  /// Null unless the call is an upload or a download whose buffer is known.
  const BufferUse* transfer_of(EventId call) const;
  const std::vector<UploadHabit>& habits() const { return habits_; }
  /// Whether some uploads have no address, and so may belong to any habit.
  bool lacks_addresses() const { return lacks_addresses_; }

 private:
  friend class DataWalk;

  std::vector<DeviceBuffer> buffers_;
  std::vector<BufferUse> uses_;
  std::vector<UploadHabit> habits_;
  bool lacks_addresses_ = false;
};

}  // namespace copyscope
