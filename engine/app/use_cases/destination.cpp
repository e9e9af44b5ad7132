#include "engine/app/use_cases/destination.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/app/report/table_csv.h"
#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/app/use_cases/import_trace.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"
#include "profiling/inject/settings.h"

namespace copyscope {
namespace {

namespace fs = std::filesystem;

bool has_text(std::string_view start, std::string_view text) {
  return start.find(text) != std::string_view::npos;
}

/// One that a person typed has comments or a layout of its own, which writing it again would not give.
bool is_our_experiment(std::string_view text) {
  try {
    return write_experiment(read_experiment(std::string(text), "")) == text;
  } catch (const Error&) {
    return false;
  }
}

struct OutputFormat {
  std::string_view ending;
  const char* what;
  bool (*is_one)(std::string_view start);
};

/// In the order of OutputKind.
constexpr std::array output_formats{
    OutputFormat{session_ending, "a session", has_session_header},
    OutputFormat{".yaml", "an experiment as Copyscope writes them", is_our_experiment},
    OutputFormat{"", "a device profile",
                 [](std::string_view start) {
                   return has_text(start, "\"measured_on\"") && !has_text(start, "\"traceEvents\"") &&
                          !has_session_header(start);
                 }},
    OutputFormat{".json", "a trace that Copyscope exported",
                 [](std::string_view start) { return start.starts_with('{') && is_our_chrome_trace(start); }},
    OutputFormat{".csv", "a table that Copyscope exported",
                 [](std::string_view start) {
                   return start.starts_with("run,name,source,") || is_table_csv(start) ||
                          (start.starts_with("event,") && has_text(start, ",issued_by"));
                 }},
    OutputFormat{
        ".cu", "code that Copyscope wrote",
        [](std::string_view start) { return start.starts_with("//") && has_text(start, code_signature); }},
    OutputFormat{".png", "a PNG picture",
                 [](std::string_view start) { return start.starts_with("\x89PNG"); }},
    OutputFormat{".svg", "an SVG picture",
                 [](std::string_view start) { return start.starts_with('<') && has_text(start, "<svg"); }},
    OutputFormat{".pdf", "a PDF document", [](std::string_view start) { return start.starts_with("%PDF"); }},
    OutputFormat{".html", "a page that Copyscope exported",
                 [](std::string_view start) {
                   return start.starts_with("<!doctype html>") &&
                          has_text(start, R"(name="generator" content="Copyscope)");
                 }},
};

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool is_among_inputs(const fs::path& path, const std::vector<std::string>& inputs) {
  const auto is_it = [&](const fs::path& file) { return is_same_file(file, path); };
  return std::ranges::any_of(inputs, [&](const std::string& input) {
    std::error_code ignored;
    return fs::is_directory(input, ignored) ? std::ranges::any_of(traces_of_job(input).files, is_it)
                                            : is_it(input);
  });
}

/// `path` with `tag` before its ending and, from the second on, a number: a.old.yaml, a.old-2.yaml.
fs::path numbered_name(const fs::path& path, std::string_view tag, int number) {
  return path.parent_path() / fmt::format("{}{}{}{}", path.stem().string(), tag,
                                          number > 1 ? fmt::format("-{}", number) : "",
                                          path.extension().string());
}

/// Another process may take it before the caller does.
fs::path first_free_name(const fs::path& wanted, std::string_view tag = "") {
  for (int number = 1;; ++number) {
    fs::path name = numbered_name(wanted, tag, number);
    if (!fs::exists(fs::symlink_status(name))) return name;
  }
}

fs::path publish_under_free_name(PendingFile& pending, const fs::path& wanted) {
  for (;;) {
    fs::path name = first_free_name(wanted);
    // Between our creating the file and locking it, a writer that was given this name may have used it.
    if (const FileLock lock(name); lock.claimed() && stamp_of(name) == FileStamp()) {
      pending.publish_as(name);
      return name;
    }
  }
}

/// It is copied, and not renamed, so that its own name is never free for another writer.
fs::path keep_copy(const fs::path& path) {
  for (;;) {
    fs::path kept = first_free_name(path, ".old");
    std::error_code error;
    if (fs::copy_file(path, kept, error)) return kept;
    if (error == std::errc::file_exists) continue;
    std::error_code ignored;
    fs::remove(kept, ignored);
    throw bad_input(fmt::format("Cannot write {}: the old file could not be kept as {}: {}.", path.string(),
                                kept.string(), error.message()));
  }
}

/// Only a single simulation, which was never saved from the window, can be made again at no cost.
bool session_holds_work(const fs::path& path) {
  try {
    const Session old = load_session(path);
    return old.sweeps.size() != 1 || old.sweeps.front().source != Source::Simulated || !old.view.empty() ||
           std::ranges::any_of(old.sweeps.front().runs,
                               [](const Run& run) { return run.markup != Markup(); });
  } catch (const Error&) {
    return true;  // It is damaged, or from a newer Copyscope.
  }
}

}  // namespace

std::optional<OutputKind> output_kind_of(const fs::path& path) {
  std::string ending = file_ending(path);
  if (ending == ".yml") ending = ".yaml";
  if (ending == ".htm") ending = ".html";
  const auto* found = std::ranges::find(output_formats, ending, &OutputFormat::ending);
  if (ending.empty() || found == output_formats.end()) return std::nullopt;
  return static_cast<OutputKind>(found - output_formats.begin());
}

Destination::Destination(fs::path path, OutputKind kind, const std::vector<std::string>& inputs)
    : path_(std::move(path)), kind_(kind), before_(stamp_of(path_)) {
  require_writable(path_);
  const OutputFormat& format = output_formats.at(static_cast<std::size_t>(kind));
  if (std::error_code ignored; fs::is_regular_file(path_, ignored)) {
    const bool is_same_kind = format.is_one(read_file_start(path_, limits::file_size + 1));
    if (is_among_inputs(path_, inputs)) {
      if (kind != OutputKind::Session || !is_same_kind)
        throw bad_input(
            fmt::format("{} is being read, so it is left alone. Name another file.", path_.string()));
      mode_ = Mode::Add;
    }
    if (!is_same_kind && before_ != FileStamp())
      throw bad_input(
          fmt::format("{} exists and is not {}, so it is left alone. Name another file, or remove it.",
                      path_.string(), format.what));
  }
  if (kind == OutputKind::Session && output_kind_of(path_).value_or(kind) != kind)
    throw bad_input(
        fmt::format("This writes a session, so name a .copyscope file. For {}, use `copyscope export` on it.",
                    file_ending(path_)));
}

Destination Destination::named_after(const std::string& stem) {
  return {stem + std::string(session_ending), Mode::FreeName, {}};
}

Destination Destination::of_recording(const fs::path& output, const std::vector<std::string>& inputs) {
  const std::string rank = inject_variable::launchers_rank();
  std::error_code error;
  // Another rank may make the folder at any moment, so one look must decide.
  const fs::file_status found = fs::status(output, error);
  if (output.has_filename() && !fs::is_directory(found) &&
      (rank.empty() || output_kind_of(output) || fs::exists(found)))
    return {output, OutputKind::Session, inputs};
  if (fs::create_directories(output, error); error && !fs::is_directory(output))
    throw bad_input(fmt::format("Cannot make the folder {}: {}.", output.string(), error.message()));
  if (rank.empty()) return named_after(output / node_file_stem);
  return {output / fmt::format("{}{}{}", rank_file_stem, rank, session_ending), OutputKind::Session};
}

Destination Destination::over_own_file(fs::path path, FileStamp known) {
  return {std::move(path), Mode::OwnFile, known};
}

Destination::Destination(fs::path path, Mode mode, FileStamp known)
    : path_(std::move(path)), kind_(OutputKind::Session), mode_(mode), before_(known) {
  require_writable(mode == Mode::FreeName ? first_free_name(path_) : path_);
}

bool Destination::holds_work(const fs::path& replacement) const {
  if (mode_ == Mode::OwnFile) return false;
  if (kind_ == OutputKind::Session) return session_holds_work(path_);
  // People edit these two kinds, and an edit leaves no sign.
  return (kind_ == OutputKind::Experiment || kind_ == OutputKind::Code) &&
         read_file_start(path_, stamp_of(path_).size) !=
             read_file_start(replacement, stamp_of(replacement).size);
}

Written Destination::write(const FileFiller& fill) const {
  PendingFile pending(mode_ == Mode::FreeName ? first_free_name(path_) : path_, fill);
  const InterruptsHeld held;
  if (mode_ == Mode::FreeName) return {publish_under_free_name(pending, path_)};

  const FileLock lock(path_);
  const FileStamp now = stamp_of(path_);
  if (now != FileStamp() && now != before_) {
    const fs::path other =
        publish_under_free_name(pending, fs::is_symlink(path_) ? fs::canonical(path_) : path_);
    return {other, fmt::format("Something else wrote {} meanwhile, so this is saved as {}.", path_.string(),
                               other.string())};
  }
  Written written{path_};
  if (now != FileStamp() && holds_work(pending.path()))
    written.notice = fmt::format("The old {} is kept as {}.", path_.string(), keep_copy(path_).string());
  pending.publish_as(path_);
  return written;
}

Written Destination::add(const Session& results, const Task& task) const {
  const InterruptsHeld held;
  const FileLock lock(path_);
  Session all = load_session(path_, task.part(0, 0.5));
  // An experiment that was edited and never run is stored nowhere else, so it stays.
  if (all.experiment.empty() || std::ranges::count(all.sweeps, all.experiment, &Sweep::experiment) > 0)
    all.experiment = results.experiment;
  all.sweeps.insert(all.sweeps.end(), results.sweeps.begin(), results.sweeps.end());
  for (const char* key : {"run", "compare", "range"}) all.view.erase(key);
  all.view.insert(results.view.begin(), results.view.end());
  replace_file(path_, session_filler(all, task.part(0.5, 1)));
  return {path_, fmt::format("The earlier runs in {} are kept.", path_.string())};
}

Written Destination::save(const Session& session, const Task& task) const {
  return mode_ == Mode::Add ? add(session, task) : write(session_filler(session, task));
}

Written Destination::save_results(const Session& results, const Task& task) const {
  const InterruptsHeld held;
  try {
    return save(results, task);
  } catch (const Error& error) {
    fs::path rescued;
    try {
      TemporaryFolder folder;
      rescued = folder.path() / path_.filename();
      replace_file(rescued, session_filler(results));
      folder.keep();
    } catch (const std::exception&) {
      throw Error(error);
    }
    throw Error(error.failure(),
                fmt::format("{}\nThe results are kept in {}.", error.what(), rescued.string()));
  }
}

}  // namespace copyscope
