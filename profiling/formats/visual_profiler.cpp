#include "profiling/formats/visual_profiler.h"

#include <fstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/beast/core/detail/base64.hpp>
#include <fmt/core.h>

#include "profiling/base/files.h"
#include "profiling/formats/gzip_file.h"
#include "profiling/formats/profiler_database.h"
#include "profiling/formats/unpacking_limit.h"

namespace copyscope {
namespace {

/// It stops at the first letter that is not base64.
std::string from_base64(std::string text) {
  namespace base64 = boost::beast::detail::base64;
  std::erase_if(text, [](char letter) { return letter == '\n' || letter == '\r' || letter == ' '; });
  std::string bytes(text.size(), '\0');
  bytes.resize(base64::decode(bytes.data(), text.data(), text.size()).first);
  return bytes;
}

/// Returns whether the database was cut short. Its errors name `session`, which is the file that the user
/// knows.
bool read_packed_database(const std::filesystem::path& session, const std::string& packed, Import& import,
                          const Task& task) {
  const TemporaryFolder folder;
  const std::filesystem::path gzipped = folder.path() / "packed";
  const std::filesystem::path database = folder.path() / "database";
  text_filler(packed)(gzipped);
  GzipFile input(gzipped);
  text_filler([&](std::ostream& out) {
    std::string block(mebibyte, '\0');
    while (const std::size_t size = input.read(block)) {
      task.reach(0.0);
      if (input.unpacked_position() > most_unpacked_from(std::ssize(packed)))
        throw bad_input(fmt::format("{} unpacks to over {} times its size.", session.string(), most_growth));
      out.write(block.data(), static_cast<std::streamsize>(size));
    }
  })(database);
  if (input.state() == GzipFile::State::Damaged)
    throw bad_input(
        fmt::format("{} is damaged: its timeline cannot be unpacked. Copy it again.", session.string()));
  try {
    return read_profiler_database(database, import, task).cut_short ||
           input.state() == GzipFile::State::CutShort;
  } catch (const LimitPassed&) {
    throw;
  } catch (const Error& error) {
    throw bad_input(boost::replace_all_copy(std::string(error.what()), database.string(), session.string()));
  }
}

}  // namespace

bool is_visual_profiler_session(std::string_view start) {
  constexpr std::size_t first_lines = 1024;
  constexpr std::size_t byte_order_mark_size = 3;
  const std::string_view head = start.substr(0, first_lines);
  return head.find("<?xml") <= byte_order_mark_size && head.find("<session ") != std::string_view::npos &&
         head.find(" hscale=") != std::string_view::npos;
}

FileNotes read_visual_profiler_session(const std::filesystem::path& file, Import& import, const Task& task) {
  std::ifstream xml(file, std::ios::binary);
  FileNotes notes;
  bool in_timeline = false;
  int databases = 0;
  std::string packed;
  const auto read_database = [&] {
    notes.cut_short = read_packed_database(file, packed, import, task) || notes.cut_short;
    packed.clear();
    ++databases;
  };
  // XML escapes every "<" that does not start a tag, so each piece is one tag and the text after it.
  for (std::string piece; std::getline(xml, piece, '<') && !piece.starts_with("/timelinepdm>");) {
    constexpr std::string_view split = "split>";
    in_timeline = in_timeline || piece.starts_with("timelinepdm>");
    if (in_timeline && piece.starts_with(split)) packed += from_base64(piece.substr(split.size()));
    if (piece.starts_with("/pdm>") && !packed.empty()) read_database();
  }
  notes.cut_short = notes.cut_short || xml.eof();
  if (!packed.empty()) read_database();
  if (databases == 0)
    throw bad_input(
        fmt::format("{} is a session of the Visual Profiler with no timeline in it. Generate the "
                    "timeline there and save it again, or profile with `nvprof -o FILE`.",
                    file.string()));
  return notes;
}

}  // namespace copyscope
