// An experiment as its author wrote it. Every value is still text, so that any of them can be "$name", and so
// that the composer can hold a mistake while it is being mended. schema.h says which fields there are.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

/// A line of the file, from 1; 0 where there is no file. It plays no part in comparisons.
struct Line {
  int number = 0;
  bool operator==(const Line& /*other*/) const { return true; }
};

/// The YAML comments that belong to one part of an experiment. Each starts with its '#'.
struct Comments {
  std::vector<std::string> above{};
  std::string beside{};
  std::vector<std::string> at_end{};  ///< Of a block or a section: inside it, below its last part.
  bool operator==(const Comments&) const = default;
};

struct Field {
  std::string name;
  std::string text;
  Line line{};
  bool operator==(const Field&) const = default;
};

/// The fields that were given; the others have their defaults.
struct Fields {
  std::vector<Field> given{};

  const Field* find(std::string_view name) const;
  /// Empty if the field was not given.
  std::string text(std::string_view name) const;
  /// Empty text removes the field.
  void set(std::string_view name, std::string_view text);
  bool operator==(const Fields&) const = default;
};

/// From `from` up to `to`, multiplying by `factor` or else adding `step`.
struct Range {
  std::string from{};
  std::string to{};
  std::string factor{};
  std::string step{};
  bool operator==(const Range&) const = default;
};

struct Parameter {
  std::string name;
  std::vector<std::string> values{};  ///< Empty where there is a range.
  std::optional<Range> range{};
  Line line{};
  Comments comments{};
  bool operator==(const Parameter&) const = default;
};

struct Buffer {
  std::string name;
  Fields fields{};
  Line line{};
  Comments comments{};
  bool operator==(const Buffer&) const = default;
};

enum class StepKind {
  Copy,
  Kernel,
  Memset,
  Prefetch,
  Host,
  Sync,
  Record,
  Wait,
  Alloc,
  Free,
  Register,
  Unregister,
  // Blocks:
  Repeat,
  Chunks,
  Every,
  Streams,
  Graph,
  Thread,
  Variant,
};

struct Step {
  StepKind kind = StepKind::Copy;
  Fields fields{};
  std::vector<Step> steps{};  ///< Of a block.
  Line line{};
  Comments comments{};
  bool operator==(const Step&) const = default;
};

/// Calls `visit(step, depth)` for each step of a list, and then for those inside it.
template <class Steps, class Visitor>
void each_step(Steps& steps, const Visitor& visit, std::size_t depth = 0) {
  for (auto& step : steps) {
    visit(step, depth);
    each_step(step.steps, visit, depth + 1);
  }
}

/// What a student must reach by changing the experiment, and what must stay as it is.
struct Exercise {
  Nanoseconds target = 0;
  std::string device{};  ///< A bundled or everyday profile's name or, for any real GPU, `real_gpu`.
  /// A fingerprint of what each of these buffers must hold at the end, by its name.
  std::map<std::string, std::string> results{};
  Nanoseconds kernel_time = 0;  ///< Of the kernels of a fixed duration, which change no data.
  Nanoseconds host_time = 0;    ///< For which the CPU is busy.

  static constexpr const char* real_gpu = "gpu";
  bool operator==(const Exercise&) const = default;
};

struct Experiment {
  std::string name{};
  std::string description{};
  std::vector<Parameter> parameters{};
  std::vector<Buffer> buffers{};
  std::vector<Step> steps{};
  Fields environment{};
  /// What the results show, with places for figures from the runs: see engine/app/report/explanation.h.
  std::string explanation{};
  std::optional<Exercise> exercise{};  ///< With one, the explanation is its answer.
  /// Of the sections that have any, by their keys. Those at the end of the file have the empty key.
  std::map<std::string, Comments> comments{};
  bool operator==(const Experiment&) const = default;
};

/// The explanation of an experiment that imitates a program's trace ends with this.
constexpr std::string_view imitation_mark = "It is not your program.";

/// A step's position in each list from the top down: {0, 2} is the third step of the first block.
using StepPath = std::vector<int>;

}  // namespace copyscope
