#pragma once

#include "engine/experiment/format/plan.h"
#include "engine/experiment/format/points.h"
#include "engine/experiment/format/schema.h"

namespace copyscope {

/// The fields of one step or buffer at one point, as numbers: a quantity's amount, a choice's position or a
/// buffer's index. Mistakes go to `problems`, and leave the field out.
class FieldValues {
 public:
  struct Context {
    const Point& written;
    Point& used;  ///< Gets each value in the form that its field gives it.
    const std::vector<PlanBuffer>& buffers;
    std::vector<Problem>& problems;
  };

  /// `owner` starts the messages, as in "copy" or "Buffer 'work'".
  FieldValues(Context context, const Fields& fields, const std::vector<FieldSpec>& specs, Spot spot,
              std::string owner);

  bool valid() const { return valid_; }
  std::optional<std::int64_t> find(std::string_view name) const;
  /// 0 where it was left out.
  std::int64_t operator[](std::string_view name) const { return find(name).value_or(0); }
  /// The numbers of a list field; empty where it was left out.
  std::vector<std::int64_t> list(std::string_view name) const;
  /// The fields with their parameters filled in.
  const Fields& resolved() const { return resolved_; }

  /// Reports a mistake in `field`, or with "" in the fields as a whole.
  void reject(std::string_view field, const std::string& message);

 private:
  std::int64_t read(const FieldSpec& spec, const std::string& typed);
  Setting interpret(const FieldSpec& spec, const std::string& text, std::int64_t& value);

  Context context_;
  const Fields& fields_;
  Spot spot_;
  std::string owner_;
  std::vector<std::pair<std::string_view, std::int64_t>> values_;
  std::map<std::string_view, std::vector<std::int64_t>> lists_;
  Fields resolved_;
  bool valid_ = true;
};

}  // namespace copyscope
