#pragma once

#include <string>

namespace copyscope {

/// The calling thread's innermost line of Python that is not in an installed package, as in "train.py:16 in
/// step". Empty if the thread runs no Python, or if the interpreter stays busy for 20 ms.
///
/// Taking the interpreter's lock could deadlock: its holder may be waiting for a lock that the caller holds.
/// So if Python has other threads, a thread of ours takes the lock and reads the line.
std::string current_python_line();

}  // namespace copyscope
