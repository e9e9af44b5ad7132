// A Program's steps as code. It does with expressions what expand.cpp does with numbers, so loops stay loops.
#pragma once

#include <set>

#include "engine/experiment/code/listing.h"
#include "engine/experiment/format/program.h"

namespace copyscope {

struct StepCode {
  Listing body{};
  /// How many streams of each kind and priority it may use.
  std::map<PlanStream, int> streams{};
  int threads = 1;                     ///< Beside the main one, if the body mentions any.
  std::set<std::size_t> registered{};  ///< The buffers that steps pin.
  /// The threads and the slot size of each stager. Steps that ask for the same share one.
  std::vector<std::pair<int, Bytes>> stagers{};
};

StepCode step_code(const Program& program);

/// The array that holds the streams of that kind and priority.
std::string stream_array(const PlanStream& family);

}  // namespace copyscope
