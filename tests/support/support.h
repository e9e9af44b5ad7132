// What many tests need.
#pragma once

#include <filesystem>
#include <functional>

#include <gmock/gmock.h>

#include "engine/app/session/session.h"
#include "engine/experiment/format/check.h"
#include "profiling/base/files.h"

namespace copyscope {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A file of the project. COPYSCOPE_SOURCE overrides where it was built from.
std::filesystem::path source_file(const std::string& name);
/// A file that is not the project's own, under COPYSCOPE_SHARED; empty if it is not there.
std::filesystem::path shared_file(const std::string& name);
std::string file_text(const std::filesystem::path& path);

void save_session(const Session& session, const std::filesystem::path& path);

/// A new folder that is removed with this.
class Scratch : public TemporaryFolder {
 public:
  std::string operator/(const std::string& name) const { return path() / name; }
  /// Returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;
  /// An executable shell script.
  std::string script(const std::string& name, const std::string& lines) const;
  /// One that stands in for copyscope-worker, and replays tests/data/recorded with this mishap.
  std::string worker(const std::string& mishap) const;
};

/// The message of the Error that `action` throws; "no error" if it throws none.
std::string error_of(const std::function<void()>& action);

/// Throws if it has mistakes.
CheckedExperiment experiment_from(const std::string& yaml);
/// An experiment with these steps, on the 64 MiB buffers in and out (pinned), paged, and a and b (device).
std::string with_buffers(const std::string& steps);
/// Upload, kernel and download, in chunks of 1, 4 and 16 MiB on 1 and 4 streams.
std::string small_pipeline();
Session simulated_session(const std::string& yaml);

/// By how the build was configured, so that a part which is missing fails its tests and does not skip them.
bool built_with_cuda();

/// Why no GPU can be used; empty if one can.
const std::string& no_gpu_reason();

/// Up to `most` events of every kind, which overlap freely, on two devices, within 1000 ns.
Trace random_trace(std::uint32_t seed, int most);

}  // namespace copyscope

#define SKIP_WITHOUT_GPU() \
  if (!::copyscope::no_gpu_reason().empty()) GTEST_SKIP() << "No GPU: " << ::copyscope::no_gpu_reason()

#define SKIP_WITHOUT_CUDA() \
  if (!::copyscope::built_with_cuda()) GTEST_SKIP() << "Built without CUDA"
