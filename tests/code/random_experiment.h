#pragma once

#include <cstdint>
#include <string>

namespace copyscope {

/// The text of a valid experiment with one run, whose steps nest freely. They may race, and mean nothing.
std::string random_experiment(std::uint32_t seed);

}  // namespace copyscope
