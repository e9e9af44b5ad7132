// From the fields of a step that is not a block to its Node. For bind_program only.
#pragma once

#include "engine/experiment/format/field_values.h"
#include "engine/experiment/format/program.h"

namespace copyscope {

/// The blocks that a step is in.
struct Surroundings {
  Bytes chunk = 0;  ///< Of the innermost `chunks`; 0 outside them.
  std::int64_t ring_slots = 0;
  Bytes halo = 0;
  bool in_loop = false;
  bool in_graph = false;
  bool in_thread = false;
};

/// What the steps ask of a buffer that was given no size.
struct SizeNeed {
  bool is_open = false;  ///< It has no size of its own, so nothing that is too large for it is a mistake.
  Bytes least = 0;
  /// The room in the targets that all of it is copied to. That is its size if no step needs any.
  Bytes to_fill = 0;
};

/// One step while it is being bound. Mistakes go to `values`.
struct ActionBinder {
  FieldValues& values;
  Surroundings around;
  Plan& frame;
  std::vector<std::string>& event_names;
  Node& node;
  std::vector<SizeNeed>& needs;  ///< For each buffer.

  void bind(StepKind kind);

  /// The buffer that a field names, which now counts as used.
  PlanBuffer& buffer(std::string_view field, std::uint16_t& index);
  /// Where a side in this buffer lies. `follows` says whether the step asks it to move on with the chunk.
  Slicing slicing_in(const PlanBuffer& side, bool follows) const;
  /// Rejects `field` unless the side fits its buffer.
  void require_room(const PlanBuffer& side, Slicing slicing, Bytes offset, Bytes bytes,
                    std::string_view field);
  /// Rejects each of `fields` that was given.
  void forbid(std::initializer_list<const char*> fields, const std::string& reason);

 private:
  void bind_kernel();
  void bind_host_work();
  void bind_lifetime(OpKind kind);
  void bind_sync();
  PlanBuffer& bind_target();
  void bind_event(bool records);
};

/// In bind_copy.cpp. `by_cpu` is for a host step's copy.
void bind_copy(ActionBinder& step, bool by_cpu);

}  // namespace copyscope
