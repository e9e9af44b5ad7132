// The .copyscope file, whose format docs/session-format.md gives.
#pragma once

#include <filesystem>

#include "engine/app/session/session.h"
#include "profiling/base/files.h"

namespace copyscope {

constexpr std::string_view session_ending = ".copyscope";

/// Writes the file. The session must outlive what this returns.
FileFiller session_filler(const Session& session, const Task& task = {});
std::string session_bytes(const Session& session);

/// These throw an Error that says whether the file is of another kind, too new, or damaged.
Session load_session(const std::filesystem::path& path, const Task& task = {});
Session load_session_bytes(std::string_view bytes, std::string_view name);

/// Whether the first bytes of a file are a session's.
bool has_session_header(std::string_view start);

}  // namespace copyscope
