// The log that the stand-in for CUDA keeps. A line is a call, and "#" marks the identity of an object.
#pragma once

#include <string>
#include <vector>

namespace stand_in {

struct CallLog {
  std::vector<std::string> lines{};
  std::string thread = "main";  ///< Only one thread runs at a time, and this is its name.
  int pass = 0;                 ///< From 1 while the steps run, and 0 around them.
  int objects = 0;

  /// Calls around the steps are left out, as only the state that they leave matters.
  void add(const std::string& call) {
    if (pass > 0) lines.push_back(thread + ": " + call);
  }
  /// For work that the first pass may do once and for all.
  void add_if_repeated(const std::string& call) {
    if (pass > 1) add(call);
  }
  /// For a call that CUDA would refuse, wherever it is made.
  void add_misuse(const std::string& what) { lines.push_back("misuse: " + what); }
  std::string new_name(const std::string& kind) { return kind + '#' + std::to_string(objects++); }
};

inline CallLog call_log;

}  // namespace stand_in
