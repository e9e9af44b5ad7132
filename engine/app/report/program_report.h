// A program's phases and its main loop, in words.
#pragma once

#include "engine/app/session/session.h"
#include "profiling/analysis/program_summary.h"

namespace copyscope {

/// A smaller copy spends more time on its fixed costs than on its bytes.
constexpr double tiny_copy = 32 * kibibyte;

/// The main loop, if the run has one that its verdict is about.
const Loop* headline_loop(const Run& run);
/// A copy of a program's run whose time and totals are those that its verdict is about: of its main loop
/// after the warm-up, or else of its work without CUDA's start-up. Any other run stays as it is.
Run focus_of(const Run& run);
/// "Each iteration takes 4.80 ms; 90% of it goes to pageable copies." The run must have a headline_loop.
std::string loop_verdict(const Run& run);
/// The share of a program's time that is the tracer's own work, if that is enough to mislead: "80%".
std::optional<std::string> tracer_share(const Run& run);

/// "Loop: 300 iterations", "CUDA's start-up"
std::string phase_title(const ProgramSummary& program, const Phase& phase);
/// "cudaMalloc: 3× in 2.10 ms, usually none"
std::string difference_text(const IterationDifference& difference);
/// A table of the phases, and what the slowest iteration did if it stands out.
std::string phase_report(const Run& run, const Structure& structure);

}  // namespace copyscope
