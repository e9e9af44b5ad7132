// An experiment at one point of its sweep: every value is a number, and loops are still loops.
#pragma once

#include <limits>

#include "engine/experiment/format/plan.h"
#include "engine/experiment/format/points.h"

namespace copyscope {

/// Where one side of an action lies, inside `chunks`.
enum class Slicing {
  Fixed,   ///< At its offset, whatever the chunk.
  Follow,  ///< At the chunk's place in the buffer.
  Ring,    ///< In the chunk's slot.
};

constexpr std::int64_t all_chunks = std::numeric_limits<std::int64_t>::max();

struct Node {
  enum class Form { Action, Repeat, Chunks, Every, Streams, Graph, Thread };

  Form form = Form::Action;
  /// How many bytes of its buffers `chunks` must cover for it. 0 if none of them follows the chunk.
  Bytes extent = 0;
  Spot spot{};

  // An action. If neither side is sliced, `op.bytes` is its size.
  Op op{};
  Slicing source = Slicing::Fixed;
  Slicing target = Slicing::Fixed;
  std::optional<Bytes> size{};  ///< At most this much of the slice.
  std::optional<int> stream{};  ///< Its number, if it names one.
  bool blocking = false;

  // A block.
  std::int64_t times = 1;   ///< Repeat: how often. Every: on which rounds. Thread: its number.
  Bytes source_stride = 0;  ///< Repeat: what each round adds to its copies' offsets.
  Bytes target_stride = 0;
  Bytes chunk = 0;
  std::int64_t first = all_chunks;  ///< Chunks: it stops after this many.
  int streams = 0;                  ///< Chunks: 0 keeps the stream of the block around it.
  bool breadth_first = false;
  std::int64_t ring_slots = 0;
  Bytes halo = 0;
  PlanStream family{};  ///< Streams: the kind and priority of the streams inside.
  std::vector<Node> body{};

  bool sliced() const { return source != Slicing::Fixed || target != Slicing::Fixed; }
};

struct Program {
  Point point;  ///< With each value in the form that its use gives it: 4096 used as a size is 4 KiB.
  Plan frame;   ///< All but the operations and their streams.
  std::vector<Node> nodes;
  std::vector<Spot> step_spots;  ///< For each of the frame's step labels.
  bool expect_incomplete = false;
  bool is_reference = false;
};

/// Adds every mistake to `problems`; the result is of use only if there is none.
Program bind_program(const Experiment& experiment, Point point, std::vector<Problem>& problems);

}  // namespace copyscope
