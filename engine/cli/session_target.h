#pragma once

#include <filesystem>

namespace copyscope {

/// Throws an Error unless a session can be saved there. A slip such as `-o pipeline.yaml` must not cost the
/// user their experiment, nor `-o profile.sqlite` their trace.
void require_session_target(const std::filesystem::path& output);

}  // namespace copyscope
