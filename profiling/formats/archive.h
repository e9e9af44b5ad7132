// Tar and zip archives, in which a job's traces are often passed on.
#pragma once

#include <filesystem>
#include <vector>

#include "profiling/base/task.h"
#include "profiling/base/units.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// Files, links and folders together.
constexpr std::int64_t most_entries_in_archive = 20'000;
constexpr Bytes most_unpacked_from_archive = 64 * gibibyte;

/// Whether it is a zip archive, or a tar archive that is plain or packed with gzip, bzip2, xz or zstd.
/// `start` is its first bytes.
bool is_archive(const std::filesystem::path& file, std::string_view start);

/// Writes the archive's plain files under `folder`, which must be new and private, and returns warnings on
/// what it left out. It makes no links, so nothing can land outside that folder. An archive that is cut short
/// is unpacked as far as it goes. Throws an Error past a limit.
std::vector<Diagnostic> unpack_archive(const std::filesystem::path& file, const std::filesystem::path& folder,
                                       const Task& task = {});

}  // namespace copyscope
