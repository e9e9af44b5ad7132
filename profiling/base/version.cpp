#include "profiling/base/version.h"

namespace copyscope {

std::string_view version() {
  return COPYSCOPE_VERSION;
}

}  // namespace copyscope
