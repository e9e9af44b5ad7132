// Whether the fixes may be applied in this process, on this thread and at this moment.
#pragma once

#include <cuda.h>

namespace copyscope::boosting {

enum class Fix { Staging, Reuse, Pool };

/// Returns the calling thread's context, or null. The library starts when this first finds one, so it does
/// nothing until cuInit has succeeded.
CUcontext start_if_in_context();

/// The same, but null also if the fix may not be applied now. Null means that the call must pass through.
CUcontext context_for(Fix fix);

/// This is false again in the child of a fork. The child has none of our threads, and one of them may have
/// held a lock, so nothing may be touched there.
bool has_started();

/// Applies no fix from now on. The reason is a literal that can follow "because".
void stand_aside(const char* reason);
/// Null unless the library stands aside.
const char* reason_to_stand_aside();

void note_context(CUcontext context);
/// Whether the program has made or used only one context so far.
bool has_one_context();

/// The number in COPYSCOPE_BOOST_THREADS, or 0.
int forced_threads();

/// One object for the process. It is never destroyed, because programs call CUDA while they exit.
template <class State>
State& lasting() {
  static auto* const state = new State;
  return *state;
}

}  // namespace copyscope::boosting
