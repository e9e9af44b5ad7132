#include "tests/code/host_build.h"

#include <array>
#include <cstdlib>
#include <set>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <fmt/ranges.h>

#include "tests/stand_ins/cuda/host.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

using Rewrite = std::pair<std::string_view, std::string_view>;

constexpr auto logged_names = std::to_array<Rewrite>({
    {"__global__ ", ""},
    {">>>(", ")("},
    {"class HostThread {", "class HostThread : public stand_in::LockStepThread {"},
    {"class Stager {", "class Stager : public stand_in::LoggedStager<StagerLink> {"},
    {"std::printf(", "stand_in::print_time("},
    {"setenv(", "stand_in::set_variable("},
    {"sched_getaffinity(", "stand_in::get_affinity("},
    {"std::malloc(", "stand_in::allocate("},
    {"std::free(", "stand_in::release("},
    {"mmap(", "stand_in::map_pages("},
    {"munmap(", "stand_in::unmap_pages("},
    {"madvise(", "stand_in::advise("},
    {"syscall(SYS_mbind, ", "stand_in::bind_pages("},
    {"std::memset(", "stand_in::fill("},
    {"std::memcpy(", "stand_in::copy("},
});

/// The definitions that start so get these bodies, as their own need a GPU, real memory or real time.
constexpr auto logged_bodies = std::to_array<Rewrite>({
    {"__global__ ", ""},
    {"class HostThread {", ""},
    {"class Stager {", "using LoggedStager::LoggedStager;"},
    {"long time_passes(", "return stand_in::time_passes(steps, reset);"},
    {"void work_on_host(", "stand_in::work(data, bytes, rounds);"},
    {"void spin_on_host(", "stand_in::spin(nanoseconds);"},
});

std::string line_for_host(std::string line) {
  if (const std::size_t brackets = line.find("<<<"); brackets != std::string::npos) {
    const std::size_t start = line.rfind(' ', brackets) + 1;
    line.replace(start, brackets + 3 - start,
                 fmt::format(R"(stand_in::launch("{0}", {0}, )", line.substr(start, brackets - start)));
  }
  for (const auto& [name, logged] : logged_names) {
    if (const std::size_t at = line.find(name); at != std::string::npos)
      line.replace(at, name.size(), logged);
  }
  return line + '\n';
}

/// Its includes go to `includes`, each with its condition, since they cannot be in a namespace.
std::string program_for_host(const Listing& program, std::set<std::string>& includes) {
  std::string text;
  bool in_replaced_body = false;
  std::string_view last;
  for (const CodeLine& line : program.lines) {
    const std::string_view above = std::exchange(last, line.text);
    in_replaced_body = in_replaced_body && !line.text.starts_with('}');
    if (line.text.starts_with("#include")) {
      includes.insert(above.starts_with("#if") ? fmt::format("{}\n{}\n#endif", above, line.text) : line.text);
    } else if (!in_replaced_body) {
      text += line_for_host(line.text);
      for (const auto& [opening, body] : logged_bodies) {
        if (!line.text.starts_with(opening)) continue;
        text += body;
        in_replaced_body = true;
      }
    }
  }
  return text;
}

std::string library_source(const std::vector<Listing>& programs) {
  std::set<std::string> includes{"#include <host.h>"};
  std::string definitions;
  std::string mains;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    definitions += fmt::format("namespace program{} {{\n{}}}\n", i, program_for_host(programs[i], includes));
    mains += fmt::format("program{}::main, ", i);
  }
  return fmt::format("{}\nnamespace {{\n{}}}\nint (*programs[])() = {{{}}};\n", fmt::join(includes, "\n"),
                     definitions, mains);
}

}  // namespace

std::vector<std::vector<std::string>> run_on_stand_in(const std::vector<Listing>& programs) {
  const Scratch scratch;
  const std::string library = scratch / "programs.so";
  // C++17 is what nvcc takes by default.
  const std::string command = fmt::format("'{}' -std=c++17 -O0 -shared -fPIC -I '{}' -o '{}' '{}'",
                                          COPYSCOPE_CXX, source_file("tests/stand_ins/cuda").string(),
                                          library, scratch.write("all.cpp", library_source(programs)));
  if (std::system(command.c_str()) != 0) throw std::runtime_error("The generated code does not compile.");
  // The library finds the stand-in in this program. It stays loaded, as its threads stand until the end.
  void* loaded = dlopen(library.c_str(), RTLD_NOW);
  if (loaded == nullptr) throw std::runtime_error(dlerror());
  auto* const mains = static_cast<int (**)()>(dlsym(loaded, "programs"));
  std::vector<std::vector<std::string>> logs;
  logs.reserve(programs.size());
  for (std::size_t i = 0; i < programs.size(); ++i) logs.push_back(stand_in::log_of(mains[i]));
  return logs;
}

}  // namespace copyscope
