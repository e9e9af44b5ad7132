#include "profiling/formats/python_frames.h"

#include <array>

#include <fmt/core.h>

namespace copyscope {

bool is_users_frame(std::string_view frame) {
  constexpr std::array plumbing{"torch/",       "triton/",  "contextlib.py", "functools.py",
                                "threading.py", "runpy.py", "enum.py"};
  return frame.find(".py(") != std::string_view::npos && frame.find("): ") != std::string_view::npos &&
         frame.find("/torch/") == std::string_view::npos &&
         std::ranges::none_of(plumbing, [&](const char* start) { return frame.starts_with(start); });
}

std::string frame_as_site(std::string_view frame) {
  const std::size_t line = frame.find(".py(") + 3;
  const std::size_t function = std::max(line + 1, frame.find("): "));
  // The folders can name the user.
  const std::size_t file = frame.rfind('/', line) + 1;
  return fmt::format("{}:{} in {}", frame.substr(file, line - file),
                     frame.substr(line + 1, function - line - 1),
                     frame.substr(std::min(frame.size(), function + 3)));
}

std::vector<std::pair<std::uint32_t, NameId>> PythonFrames::sites() {
  std::vector<std::pair<std::uint32_t, NameId>> found;
  for (auto& [number, thread] : threads_) {
    if (thread.frames.empty()) continue;
    std::ranges::stable_sort(thread.frames, {},
                             [](const Frame& each) { return std::pair(each.time.start, -each.time.end); });
    std::ranges::sort(thread.calls);
    std::vector<Frame> open;
    auto next = thread.frames.begin();
    for (const auto& [start, correlation] : thread.calls) {
      for (; next != thread.frames.end() && next->time.start <= start; ++next) open.push_back(*next);
      while (!open.empty() && open.back().time.end < start) open.pop_back();
      if (!open.empty()) found.emplace_back(correlation, open.back().site);
    }
  }
  return found;
}

}  // namespace copyscope
