#pragma once

#include <filesystem>
#include <string_view>

namespace copyscope {

/// Random bytes would only ever meet SQLite's own checks, or a session's checksums. So each twelve of them
/// are taken as an edit of one row, and the checksums are then made right.
void edit_database(const std::filesystem::path& file, std::string_view edits);

}  // namespace copyscope
