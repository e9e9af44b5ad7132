#include "profiling/formats/symbols.h"

#include <algorithm>
#include <filesystem>
#include <span>
#include <sstream>
#include <utility>

#include <boost/core/demangle.hpp>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>

namespace copyscope {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool is_users_file(const char* file) {
  return file != nullptr &&
         !has_any(file, {"/usr/include/", "/include/c++/", "/include/cuda", "/include/crt/", "/thrust/",
                         "/cub/", "/sysdeps/", "/csu/", "/nptl/", "tmpxft_"});
}

std::string last_part(const std::string& path) {
  return std::filesystem::path(path).filename();
}

std::shared_ptr<Dwfl> open_module(const std::string& path) {
  // Only what the file itself holds: the standard search could ask a server.
  static const Dwfl_Callbacks callbacks{
      .find_elf = dwfl_build_id_find_elf,
      .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                           char**) { return -1; },
      .section_address = dwfl_offline_section_address,
      .debuginfo_path = nullptr};
  std::shared_ptr<Dwfl> session(dwfl_begin(&callbacks), dwfl_end);
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    dwfl_report_elf(session.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session.get(), nullptr, nullptr);
  return session;
}

/// Walks out through inlined functions until a line is the user's.
std::string users_line(Dwfl_Module* module, Dwarf_Addr address) {
  int line = 0;
  const char* file =
      dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr, nullptr, nullptr);
  if (file == nullptr) return "";
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  using Scopes = std::unique_ptr<Dwarf_Die, decltype(&std::free)>;
  Dwarf_Die* found = nullptr;
  int count = dwarf_getscopes(unit, address - bias, &found);
  const Scopes innermost(std::exchange(found, nullptr), std::free);
  if (count > 0) count = dwarf_getscopes_die(innermost.get(), &found);
  const Scopes scopes(found, std::free);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  for (Dwarf_Die& scope : std::span(scopes.get(), std::max(0, count))) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine && dwarf_tag(&scope) != DW_TAG_subprogram) continue;
    if (const char* function = dwarf_diename(&scope);
        is_users_file(file) && function != nullptr && !has_any(function, {"operator()"}))
      return fmt::format("{}:{} in {}", last_part(file), line, function);
    if (is_users_file(file)) break;
    const auto number = [&](unsigned attribute) {
      Dwarf_Attribute value{};
      Dwarf_Word word = 0;
      dwarf_formudata(dwarf_attr(&scope, attribute, &value), &word);
      return word;
    };
    line = static_cast<int>(number(DW_AT_call_line));
    file = line == 0 ? nullptr : dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr);
  }
  return is_users_file(file) ? fmt::format("{}:{}", last_part(file), line) : "";
}

}  // namespace

Symbolizer::Location Symbolizer::locate(const std::string& module, std::uint64_t address) {
  std::shared_ptr<Dwfl>& session = modules_[module];
  if (!session) session = open_module(module);
  Dwfl_Module* code = dwfl_addrmodule(session.get(), address);
  if (code == nullptr) return {};
  const char* symbol = dwfl_module_addrname(code, address);
  const std::string function = symbol == nullptr ? "" : boost::core::demangle(symbol);
  return {users_line(code, address),
          function.substr(0, function.find('(', function.rfind("namespace)") + 1))};
}

std::string Symbolizer::call_site(std::string_view stack) {
  if (!stack.starts_with('\n')) return std::string(stack);
  std::istringstream frames{std::string(stack)};
  std::string fallback;
  std::uint64_t address = 0;
  bool in_runtime = true;
  for (std::string module; frames >> std::hex >> address && std::getline(frames.ignore(), module);) {
    if (has_any(last_part(module), {"libcopyscope", "libcupti", "libcuda", "libc.so", "libstdc++"})) continue;
    const Location location = locate(module, address);
    if (!location.line.empty()) return location.line;
    // A runtime that is linked in has no debug information, but its functions' names give it away.
    in_runtime =
        in_runtime && (location.function.starts_with("cuda") || has_any(location.function, {"cudart"}));
    if (!in_runtime && fallback.empty())
      fallback = location.function.empty() ? fmt::format("{}+{:#x}", last_part(module), address)
                                           : location.function + " in " + last_part(module);
  }
  return fallback;
}

}  // namespace copyscope
