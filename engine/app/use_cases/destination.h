// The one rule for every file that a user names as an output, on the command line or in the window:
//
// - An input is never overwritten, and neither is a file of another kind.
// - An old file that may hold someone's work is added to, or kept under another name.
// - Two writers lose nothing: the one that comes second adds its runs, or takes another name.
#pragma once

#include "engine/app/session/session.h"
#include "profiling/base/files.h"

namespace copyscope {

enum class OutputKind { Session, Experiment, Profile, ChromeTrace, Table, Code, Png, Svg, Pdf, Page };

/// By the ending of its name, in which .json is a Chrome trace.
std::optional<OutputKind> output_kind_of(const std::filesystem::path& path);

/// What became of a write.
struct Written {
  std::filesystem::path path;
  std::string notice{};  ///< Sentences for the user if a file was kept, or the name is not the one asked for.

  /// The path, and then the notice.
  std::string summary() const { return path.string() + (notice.empty() ? "" : ". " + notice); }
};

/// Make it before the work starts, so that a wrong name is refused at once, and write to it afterwards.
class Destination {
 public:
  /// `inputs` are the files and folders that the command reads. Throws an Error that says why the file is
  /// left alone or cannot be written.
  Destination(std::filesystem::path path, OutputKind kind, const std::vector<std::string>& inputs = {});
  /// For a session that the user gave no name: STEM.copyscope, or else STEM-2.copyscope and so on.
  static Destination named_after(const std::string& stem);
  /// A session or, if `output` is a folder, this rank's file in it. Under a launcher every rank is given the
  /// same name, which is then a folder's unless it has the ending of a file that we write.
  static Destination of_recording(const std::filesystem::path& output,
                                  const std::vector<std::string>& inputs);
  /// For saving a session to the file that it was opened from, which then had this stamp.
  static Destination over_own_file(std::filesystem::path path, FileStamp known);

  const std::filesystem::path& path() const { return path_; }
  /// Whether it is a session that the command also reads. Results are then added to it.
  bool is_an_input() const { return mode_ == Mode::Add; }

  /// These throw an Error, and then leave any old file as it was.
  Written write(const FileFiller& fill) const;
  Written save(const Session& session, const Task& task = {}) const;
  /// As `save`, for results that exist nowhere else. No signal interrupts it, and its task must not be
  /// cancelled. If it fails, it tries the folder for temporary files, and the Error names that copy.
  Written save_results(const Session& results, const Task& task = {}) const;

 private:
  enum class Mode { Replace, Add, FreeName, OwnFile };

  Destination(std::filesystem::path path, Mode mode, FileStamp known);
  Written add(const Session& results, const Task& task) const;
  /// The caller holds the file's lock.
  bool holds_work(const std::filesystem::path& replacement) const;

  std::filesystem::path path_;
  OutputKind kind_;
  Mode mode_ = Mode::Replace;
  FileStamp before_;
};

}  // namespace copyscope
