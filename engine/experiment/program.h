// An experiment at one point of its sweep: every value is a number, and loops are still loops.
#pragma once

#include "engine/experiment/plan.h"
#include "engine/experiment/points.h"

namespace copyscope {

struct Node {
  enum class Form { Action, Repeat, Chunks };

  Form form = Form::Action;
  /// How many bytes of its buffers it covers, which is what `chunks` cuts into slices. 0 if it has no data.
  Bytes extent = 0;
  Spot spot{};

  // An action:
  Op op{};                      ///< Less what depends on the slice.
  std::optional<Bytes> size{};  ///< At most this much of the slice.
  bool has_stream = false;
  bool blocking = false;

  // A block:
  std::int64_t times = 1;
  Bytes chunk = 0;
  int streams = 0;  ///< 0 keeps the stream of the block around it.
  std::vector<Node> body{};
};

struct Program {
  Point point;  ///< With each value in the form that its use gives it: 4096 used as a size is 4 KiB.
  std::vector<PlanBuffer> buffers;
  std::vector<std::string> step_labels;
  std::vector<Node> nodes;
};

/// Adds every mistake to `problems`; the result is of use only if there is none.
Program bind_program(const Experiment& experiment, Point point, std::vector<Problem>& problems);

}  // namespace copyscope
