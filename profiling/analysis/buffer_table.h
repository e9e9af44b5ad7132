// Each buffer's traffic, and its life in one iteration.
#pragma once

#include <set>

#include "profiling/structure/structure.h"

namespace copyscope {

/// What is done with a buffer once, or several times in a row.
struct LifeStep {
  BufferRole role = BufferRole::Kernel;
  UploadEffect effect = UploadEffect::Unknown;  ///< Of an upload.
  std::string kernel{};                         ///< Its name, for a kernel.
  std::int64_t count = 1;
  KernelEffect kernel_effect = KernelEffect::Unknown;  ///< As that kernel was seen to have on this buffer.

  bool operator==(const LifeStep&) const = default;
};

struct BufferTotals {
  std::string name{};
  std::string site{};    ///< Where it was allocated. Empty if that is unknown.
  std::string memory{};  ///< "device", "pool" or "managed"
  Bytes bytes = 0;
  std::int64_t allocations = 1;
  // These are unknown if the copies' addresses were not recorded.
  std::optional<Bytes> uploaded{};
  std::optional<Bytes> downloaded{};
  /// The uploads that were not compared with their target are taken to be like those that were. It is unknown
  /// if some could have been, and none was.
  std::optional<Bytes> needless{};
  bool is_guessed = false;  ///< Some of its traffic is its share of a line that serves several buffers.
  std::int64_t compared = 0;
  std::int64_t uncompared = 0;  ///< Uploads that are not the first to their place.
  std::vector<LifeStep> life{};

  // What its events are found by.
  std::uint32_t buffer = none;  ///< Of a program, its position in the DataFlow.
  std::set<NameId> steps{};     ///< Of an experiment.

  /// Adds to `life`. A life that is too long to read is cut.
  void add_step(const LifeStep& step);
};

struct BufferTable {
  std::vector<BufferTotals>
      rows{};  ///< The most needless bytes first, then the most traffic, then the largest.
  bool is_of_an_iteration = false;  ///< The lives are of a typical iteration, and not of the whole.
  bool has_joint_uploads = false;   ///< Some uploads are part of a batch or a graph.
  Bytes in_no_row = 0;              ///< Of uploads and downloads whose buffers are unknown.

  bool has_traffic() const { return !rows.empty() && rows.front().uploaded; }
  void sort();
};

/// Of the subject and, in a job, of its lead rank.
BufferTable buffer_table(const Structure& structure);

/// The copies, memsets and kernels that use it, in order of start.
std::vector<EventId> events_of(const BufferTotals& row, const Trace& trace, const Dependencies& graph);

}  // namespace copyscope
