// The steps and fields of the experiment format, each described once. The reader, the writer, the checks and
// the composer's forms are all driven by these tables.
#pragma once

#include <cstdint>
#include <limits>

#include "engine/experiment/format/experiment.h"

namespace copyscope {

enum class FieldType {
  Size,
  Count,
  Duration,
  Choice,
  Buffer,
  Text,
  Sizes,   ///< "3 KiB, 1 MiB"
  Counts,  ///< "90x90x3"
};

struct FieldSpec {
  std::string name;
  FieldType type = FieldType::Count;
  std::string help{};
  /// What leaving it out means, in a word or two. Empty for a field that must be given.
  std::string absent{};
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  /// A choice's value is its position here, and the first is the default.
  std::vector<std::string> choices{};
  /// The composer shows it only on request, or once it has a value.
  bool rare = false;
  /// Whether it has any use beside the fields that are given. The composer offers it only then.
  bool (*applies)(const Fields& given) = nullptr;
  /// Values that show its form, which the composer offers.
  std::vector<std::string> examples{};

  bool required() const { return absent.empty(); }
};

struct StepSpec {
  StepKind kind = StepKind::Copy;
  std::string name;
  std::string summary;
  bool is_block = false;
  /// The field that a bare value stands for, as in `repeat: 10`. May be empty.
  std::string shorthand{};
  std::vector<FieldSpec> fields{};
};

const std::vector<StepSpec>& step_specs();
const StepSpec& spec_of(StepKind kind);
const std::vector<FieldSpec>& buffer_fields();
/// The variables that an experiment may set. A file must not be able to set any that loads code.
const std::vector<FieldSpec>& environment_fields();

/// Null if there is none of that name, in any letter case.
const StepSpec* find_step_spec(std::string_view name);
const FieldSpec* find_field_spec(const std::vector<FieldSpec>& specs, std::string_view name);

/// The `name` members of any list.
template <class List>
std::vector<std::string> names_of(const List& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const auto& item : list) names.push_back(item.name);
  return names;
}

}  // namespace copyscope
