#include "profiling/formats/symbols.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <regex>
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

struct UsersLine {
  std::filesystem::path file{};  ///< Empty with no debug information, or if no line is the user's.
  int line = 0;
  std::string function{};

  std::string text() const {
    return fmt::format("{}:{}{}", last_part(file), line, function.empty() ? "" : " in " + function);
  }
  std::string source() const {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) return "";
    std::ifstream input(file);
    std::string text;
    for (int i = 0; i < line; ++i) {
      if (!std::getline(input, text)) return "";
    }
    return text;
  }
};

/// Walks out through inlined functions until a line is the user's.
UsersLine users_line(Dwfl_Module* module, Dwarf_Addr address) {
  int line = 0;
  const char* file =
      dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr, nullptr, nullptr);
  if (file == nullptr) return {};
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
  Dwarf_Attribute folder_attribute{};
  const char* compiled_in = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &folder_attribute));
  const std::filesystem::path folder = compiled_in == nullptr ? "" : compiled_in;
  for (Dwarf_Die& scope : std::span(scopes.get(), std::max(0, count))) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine && dwarf_tag(&scope) != DW_TAG_subprogram) continue;
    if (const char* function = dwarf_diename(&scope);
        is_users_file(file) && function != nullptr && !has_any(function, {"operator()"}))
      return {folder / file, line, function};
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
  return is_users_file(file) ? UsersLine{folder / file, line} : UsersLine();
}

std::string function_at(Dwfl_Module* code, std::uint64_t address) {
  const char* symbol = code == nullptr ? nullptr : dwfl_module_addrname(code, address);
  return symbol == nullptr ? "" : without_parameters(boost::core::demangle(symbol));
}

}  // namespace

std::string without_parameters(const std::string& function) {
  std::size_t open = function.find('(');
  while (open != std::string::npos &&
         std::string_view(function).substr(open).starts_with("(anonymous namespace)"))
    open = function.find('(', open + 1);
  return function.substr(0, open);
}

bool is_library_frame(std::string_view file, std::string_view function) {
  constexpr std::array libraries{"libcopyscope", "libcupti", "libcuda.", "libcudart",   "libToolsInjection",
                                 "libcublas",    "libcudnn", "libcufft", "libcusparse", "libcusolver",
                                 "libnccl",      "libtorch", "libc10",   "libc.so",     "libstdc++"};
  constexpr std::array wrappers{"cuda", "__cuda", "libcudart", "thrust::", "cub::", "std::", "__device_stub"};
  // A template's name has its return type before it.
  const std::size_t space = function.substr(0, function.find('<')).rfind(' ');
  if (space != std::string_view::npos && !function.starts_with('(')) function.remove_prefix(space + 1);
  return std::ranges::any_of(libraries, [&](const char* each) { return file.starts_with(each); }) ||
         std::ranges::any_of(wrappers, [&](const char* each) { return function.starts_with(each); });
}

std::string allocated_variable(const std::string& source_line) {
  static const std::regex comment(R"(//.*|/\*.*?(\*/|$))");
  static const std::regex allocation(R"(cu\w*(?:Malloc|MemAlloc)\w*\s*\()");
  // The variable may come after casts, and may be a member or an element.
  static const std::regex first_argument(
      R"((?:\s|\(\s*\w[\w ]*\*[\s*]*\)|\w+_cast\s*<[^>]*>|\()*&[\s(]*((?:\w|\.|->|\[[\w +*-]*\])+)[\s)]*,)");
  constexpr std::size_t longest_line = 300;
  if (source_line.size() > longest_line) return "";
  const std::string line = std::regex_replace(source_line, comment, " ");
  const std::sregex_iterator call(line.begin(), line.end(), allocation);
  // Of two calls on one line, nothing says which this is.
  if (std::distance(call, std::sregex_iterator()) != 1) return "";
  std::smatch found;
  const std::string arguments = call->suffix();
  return std::regex_search(arguments, found, first_argument, std::regex_constants::match_continuous)
             ? found.str(1)
             : "";
}

Dwfl* Symbolizer::session_of(const std::string& module) {
  std::shared_ptr<Dwfl>& session = modules_[module];
  if (!session) session = open_module(module);
  return session.get();
}

std::string operator_of_symbol(std::string_view mangled) {
  constexpr std::string_view space = "_ZN2at4_ops";
  if (!mangled.starts_with(space)) return "";
  std::size_t length = 0;
  const char* start = std::from_chars(mangled.begin() + space.size(), mangled.end(), length).ptr;
  const std::string_view rest(start, mangled.end());
  if (length >= rest.size() || !rest.substr(length).starts_with("4callE")) return "";
  // The name of an overload follows the operator's, and nearly always begins with a capital.
  static const std::regex overload("_[A-Z].*|(^to)_.*");
  return "aten::" + std::regex_replace(std::string(rest.substr(0, length)), overload, "$1");
}

const std::map<std::uint64_t, Symbolizer::TensorOperator>& Symbolizer::operators_in(
    const std::string& module) {
  const auto [entry, added] = operators_.try_emplace(module);
  // libdw would search all of the module's symbols for each frame, and there are hundreds of thousands.
  Dwfl_Module* code = added ? dwfl_addrmodule(session_of(module), 0) : nullptr;
  for (int i = code == nullptr ? 0 : dwfl_module_getsymtab(code); i-- > 0;) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* mangled = dwfl_module_getsym_info(code, i, &symbol, &start, nullptr, nullptr, nullptr);
    if (std::string name = operator_of_symbol(mangled == nullptr ? "" : mangled); !name.empty())
      entry->second[start + symbol.st_size] = {start, std::move(name)};
  }
  return entry->second;
}

NamedSite Symbolizer::python_site(std::string_view line, const std::vector<Frame>& frames) {
  std::string outermost;
  int copies = 0;
  for (const auto& [address, module] : frames) {
    if (last_part(module) != "libtorch_cpu.so") continue;
    const auto& operators = operators_in(module);
    const auto found = operators.upper_bound(address);
    if (found == operators.end() || address < found->second.start) continue;
    outermost = found->second.name;
    copies += outermost == "aten::copy_" ? 1 : 0;
  }
  // A copy that has to convert its source makes a temporary tensor, and calls itself to move that.
  return {.place = outermost.empty() ? std::string(line) : fmt::format("{} ({})", line, outermost),
          .converts = copies > 1};
}

NamedSite Symbolizer::native_site(const std::vector<Frame>& frames, bool of_runtime, bool allocates) {
  // The runtime's own function tells CUPTI of its call. Where the runtime is linked in, that is the first
  // frame in the program's file, even if the file has no symbols to say so.
  bool is_runtimes_frame = of_runtime;
  std::string fallback;
  for (const auto& [address, module] : frames) {
    const std::string file = last_part(module);
    if (has_any(file, {"libcopyscope", "libcupti", "libcuda.", "libc.so", "libstdc++"})) continue;
    if (std::exchange(is_runtimes_frame, false) || is_library_frame(file, "") ||
        has_any(module, {"-packages/"}))
      continue;
    Dwfl_Module* code = dwfl_addrmodule(session_of(module), address);
    if (const UsersLine found = code == nullptr ? UsersLine() : users_line(code, address);
        !found.file.empty())
      return {found.text(), allocates ? allocated_variable(found.source()) : ""};
    if (!fallback.empty()) continue;
    if (const std::string function = function_at(code, address); !is_library_frame(file, function))
      fallback =
          function.empty() ? fmt::format("{}+{:#x}", file, address) : fmt::format("{} in {}", function, file);
  }
  return {fallback};
}

NamedSite Symbolizer::call_site(std::string_view stack, bool allocates) {
  const std::string_view line = stack.substr(0, stack.find('\n'));
  stack.remove_prefix(line.size());
  constexpr std::string_view runtime = "\nruntime";
  const bool of_runtime = stack.starts_with(runtime);
  std::istringstream text{std::string(stack.substr(of_runtime ? runtime.size() : 0))};
  std::vector<Frame> frames;
  for (Frame frame; text >> std::hex >> frame.address && std::getline(text.ignore(), frame.module);)
    frames.push_back(frame);
  // A sanitizer has frames of its own before the recorder's.
  const auto is_ours = [](const Frame& frame) {
    return frame.module.find("libcopyscope") != std::string::npos;
  };
  if (const auto first = std::ranges::find_if(frames, is_ours); first != frames.end())
    frames.erase(frames.begin(), first);
  return line.empty() ? native_site(frames, of_runtime, allocates) : python_site(line, frames);
}

}  // namespace copyscope
