// The profiles that were measured here, one for each kind of GPU, under the user's cache folder.
#pragma once

#include <filesystem>

#include "engine/prediction/model/profile.h"

namespace copyscope {

std::filesystem::path cached_profile_path(std::string_view gpu_name);
/// Throws an Error.
void cache_profile(const DeviceProfile& profile);
/// One that cannot be read is as good as none: calibrating replaces it.
std::optional<DeviceProfile> cached_profile(std::string_view gpu_name);
/// As JSON for a session; empty if there is none.
std::string cached_profile_text(std::string_view gpu_name);
/// The cached profile of a GPU of that name, or else a bundled one.
std::optional<DeviceProfile> profile_of(std::string_view gpu_name);

}  // namespace copyscope
