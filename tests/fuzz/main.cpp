// libFuzzer's entry. tests/fuzz/run.sh starts it, with the reader's name in COPYSCOPE_FUZZ.
#include <cstdlib>

#include "tests/fuzz/readers.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const reader = std::getenv("COPYSCOPE_FUZZ");
  copyscope::feed_reader(reader == nullptr ? "" : reader, {data, size});
  return 0;
}
