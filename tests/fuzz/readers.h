// Our readers, each fed any bytes, with what the product then does to the result. Only an Error may stop one.
#pragma once

#include <string_view>

namespace copyscope {

/// `reader` is a folder's name in tests/data/fuzz, such as experiment, chrome or nvprof.
void feed_reader(std::string_view reader, std::string_view bytes);

}  // namespace copyscope
