// An archive of a job's traces, as a folder for as long as they are being read.
#pragma once

#include "engine/app/use_cases/import_trace.h"
#include "profiling/base/files.h"

namespace copyscope {

class UnpackedJob {
 public:
  /// Throws an Error if the archive is past a limit, or has no traces.
  UnpackedJob(std::filesystem::path archive, const Task& task);

  /// Those of its top folder or, if that only leads to another, of the first that has any. Several
  /// folders side by side are taken for the nodes of one job.
  const FolderContents& traces() const { return traces_; }
  /// The message with the archive's name where it has that of the temporary folder.
  std::string in_users_terms(const std::string& message) const;

 private:
  std::filesystem::path archive_;
  TemporaryFolder folder_;
  FolderContents traces_;
};

}  // namespace copyscope
