#include "engine/app/use_cases/profile_cache.h"

#include <algorithm>
#include <cstdlib>

#include "profiling/base/error.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

std::filesystem::path cached_profile_path(std::string_view gpu_name) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  std::string name = lower(gpu_name);
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  const std::filesystem::path folder = cache != nullptr && *cache != 0
                                           ? cache
                                           : std::filesystem::path(home == nullptr ? "." : home) / ".cache";
  return folder / "copyscope" / (name + ".json");
}

void cache_profile(const DeviceProfile& profile) {
  const std::filesystem::path path = cached_profile_path(profile.device.name);
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  replace_file(path, text_filler(write_profile(profile)));
}

std::optional<DeviceProfile> cached_profile(std::string_view gpu_name) {
  try {
    return read_profile(read_file(cached_profile_path(gpu_name), mebibyte), "");
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string cached_profile_text(std::string_view gpu_name) {
  const std::optional<DeviceProfile> profile = cached_profile(gpu_name);
  return profile ? write_profile(*profile) : "";
}

std::optional<DeviceProfile> profile_of(std::string_view gpu_name) {
  if (std::optional<DeviceProfile> own = cached_profile(gpu_name)) return own;
  for (const std::string& name : bundled_profile_names()) {
    if (DeviceProfile bundled = load_profile(name); same_name(bundled.device.name, gpu_name)) return bundled;
  }
  return std::nullopt;
}

}  // namespace copyscope
