#include "profiling/inject/stacks.h"

#include <array>
#include <filesystem>
#include <optional>
#include <span>

#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <xxhash.h>

#include "profiling/inject/python_line.h"

namespace copyscope {
namespace {

struct ModulePlace {
  std::uintptr_t address = 0;  ///< In the process, and then within the module.
  std::optional<std::string> name{};
};

/// dladdr would also search the module's symbols, which takes a millisecond in PyTorch's.
int find_module(dl_phdr_info* module, std::size_t /*size*/, void* wanted) {
  auto& place = *static_cast<ModulePlace*>(wanted);
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || place.address - module->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
      continue;
    place = {place.address - module->dlpi_addr, module->dlpi_name};
    return 1;
  }
  return 0;
}

}  // namespace

StackTaker::StackTaker(SpoolWriter& spool) : spool_(spool) {
  // Its first use loads a library, which is better done here than inside a CUDA call.
  std::array<void*, 1> frame{};
  backtrace(frame.data(), frame.size());
}

std::string StackTaker::describe(const void* frame) {
  // A return address is just past its call.
  ModulePlace place{reinterpret_cast<std::uintptr_t>(frame) - 1};
  dl_iterate_phdr(find_module, &place);
  if (!place.name) return "";
  const std::scoped_lock lock(mutex_);
  const auto [path, added] = paths_.try_emplace(*place.name);
  if (std::error_code no_path; added)
    path->second = std::filesystem::canonical(place.name->empty() ? "/proc/self/exe" : *place.name, no_path);
  return fmt::format("\n{:x} {}", place.address, path->second);
}

StackTaker::Stack StackTaker::take(const CallInProgress& call) {
  constexpr std::size_t most_known = 1 << 16;
  std::string text = current_python_line();
  const bool is_of_python = !text.empty();
  // PyTorch's operator lies far out. Unwinding that far takes 50 µs, so a line of Python is unwound only once
  // for each kind and size of call.
  std::array<void*, 80> frames{};
  std::span taken(frames.data(), is_of_python ? 0 : backtrace(frames.data(), frames.size() / 2));
  const std::uint64_t hash =
      is_of_python
          ? XXH3_64bits_withSeed(text.data(), text.size(), call.bytes << 8U | static_cast<int>(call.does))
          : XXH3_64bits(std::as_bytes(taken).data(), taken.size_bytes());
  if (const std::scoped_lock lock(mutex_); known_.contains(hash)) return {known_[hash], is_of_python};
  if (is_of_python) taken = std::span(frames.data(), backtrace(frames.data(), frames.size()));
  if (call.of_runtime) text += "\nruntime";
  for (const void* frame : taken) text += describe(frame);
  const std::uint32_t name = spool_.name(text);
  const std::scoped_lock lock(mutex_);
  if (known_.size() >= most_known) known_.clear();
  return {known_[hash] = name, is_of_python};
}

}  // namespace copyscope
