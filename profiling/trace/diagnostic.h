#pragma once

#include <string>

namespace copyscope {

enum class Severity { Note, Warning, Error };
constexpr int severity_count = 3;

/// Something that a reader of a result must know to trust it.
struct Diagnostic {
  Severity severity = Severity::Note;
  std::string code;  ///< Stable, for scripts: "out-of-memory", "wrong-data".
  std::string message;

  bool operator==(const Diagnostic&) const = default;
};

inline std::string_view name_of(Severity severity) {
  if (severity == Severity::Note) return "note";
  return severity == Severity::Warning ? "warning" : "error";
}

}  // namespace copyscope
