#pragma once

#include <string>

namespace copyscope {

/// The calling thread's innermost line of Python that is not in an installed package, as in "train.py:16 in
/// step". Empty if the thread runs no Python, or if the interpreter stays busy for 20 ms.
///
/// The thread may hold a lock for which another waits with the interpreter's lock in hand. So where there are
/// others, it is a thread of ours that waits for the interpreter.
std::string current_python_line();

}  // namespace copyscope
