// Lines of source code that remember which step they are for.
#pragma once

#include "engine/experiment/format/problem.h"
#include "profiling/base/units.h"

namespace copyscope {

struct CodeLine {
  std::string text;
  StepPath step{};  ///< Empty for a line of no step.
};

struct Listing {
  std::vector<CodeLine> lines{};

  /// `text` may have several lines.
  void add(std::string_view text, const StepPath& step = {});
  void add(const Listing& other);
  /// `opening`, then `body` indented, then `closing`.
  void add_block(const std::string& opening, const Listing& body, const StepPath& step = {},
                 std::string_view closing = "}");
  /// Whether the identifier is in it as a whole word.
  bool mentions(std::string_view name) const;
  std::string text() const;
};

/// "4 * MiB", or "999".
std::string size_literal(Bytes bytes);
/// "a + b", leaving out what is empty or 0.
std::string sum_of(std::initializer_list<std::string> terms);

}  // namespace copyscope
