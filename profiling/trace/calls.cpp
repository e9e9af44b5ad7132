#include "profiling/trace/calls.h"

#include <algorithm>
#include <array>

namespace copyscope {
namespace {

struct CallRow {
  std::string_view word;
  CallKind kind = CallKind::Other;
  Allocator allocator = Allocator::None;
};

/// The first row whose word is in a name decides. The three APIs use the same words, and so do the versions
/// and variants of one call.
constexpr auto call_table = std::to_array<CallRow>({
    {"GraphLaunch", CallKind::GraphLaunch},
    // Calls that build a graph are named after the work that they describe, and do none of it.
    {"Graph"},
    {"Params"},
    {"LaunchHostFunc", CallKind::HostFunction},
    {"AddCallback", CallKind::HostFunction},
    {"Launch", CallKind::Launch},
    {"Memcpy", CallKind::Copy},
    {"Prefetch", CallKind::Prefetch},
    {"Memset", CallKind::Set},
    {"StreamSynchronize", CallKind::SyncStream},
    {"EventSynchronize", CallKind::SyncEvent},
    {"Synchronize", CallKind::SyncDevice},
    {"EventRecord", CallKind::RecordEvent},
    {"WaitEvent", CallKind::WaitEvent},
    {"ElapsedTime", CallKind::ElapsedTime},
    {"Ipc", CallKind::Share},
    {"ShareableHandle", CallKind::Share},
    {"HostGetDevicePointer", CallKind::MapHost},
    {"GetDeviceProperties", CallKind::Lookup},
    {"Get"},
    {"HostRegister", CallKind::Allocate, Allocator::Registered},
    {"HostUnregister", CallKind::Free, Allocator::Registered},
    {"FreeHost", CallKind::Free, Allocator::Pinned},
    {"HostFree", CallKind::Free, Allocator::Pinned},
    {"FreeAsync", CallKind::Free, Allocator::Pool},
    {"AddressFree", CallKind::Free, Allocator::Virtual},
    {"MemUnmap", CallKind::Free, Allocator::Virtual},
    {"MemRelease", CallKind::Free, Allocator::Virtual},
    {"Free", CallKind::Free, Allocator::Device},
    {"AddressReserve", CallKind::Allocate, Allocator::Virtual},
    {"MemCreate", CallKind::Allocate, Allocator::Virtual},
    {"MemMap", CallKind::Allocate, Allocator::Virtual},
    {"MemSetAccess", CallKind::Allocate, Allocator::Virtual},
    {"llocManaged", CallKind::Allocate, Allocator::Managed},
    {"llocHost", CallKind::Allocate, Allocator::Pinned},
    {"HostAlloc", CallKind::Allocate, Allocator::Pinned},
    {"HostMalloc", CallKind::Allocate, Allocator::Pinned},
    {"llocAsync", CallKind::Allocate, Allocator::Pool},
    {"llocFromPool", CallKind::Allocate, Allocator::Pool},
    {"Malloc", CallKind::Allocate, Allocator::Device},
    {"MemAlloc", CallKind::Allocate, Allocator::Device},
    {"Init", CallKind::Start},
    {"CtxCreate", CallKind::Start},
    {"CtxRetain", CallKind::Start},
    {"SetDevice", CallKind::Start},
    {"Create", CallKind::Handle},
    {"Destroy", CallKind::Handle},
    {"ModuleLoad", CallKind::Handle},
    {"ModuleUnload", CallKind::Handle},
    {"LibraryLoad", CallKind::Handle},
    {"LibraryUnload", CallKind::Handle},
});

constexpr auto chatter_words = std::to_array<std::string_view>(
    {"Get", "Peek", "Query", "IsCapturing", "CallConfiguration", "Occupancy", "SetAttribute", "SetCurrent",
     "PushCurrent", "PopCurrent", "CaptureMode", "TotalMem"});

}  // namespace

CallTraits traits_of(std::string_view name) {
  while (name.starts_with('_')) name.remove_prefix(1);
  if (!name.starts_with("cu") && !name.starts_with("hip")) return {};
  name = name.substr(0, name.find('_'));
  const auto has = [name](std::string_view word) { return name.find(word) != std::string_view::npos; };
  const auto* const row = std::ranges::find_if(call_table, has, &CallRow::word);
  CallTraits traits = row == call_table.end() ? CallTraits() : CallTraits{row->kind, row->allocator};
  traits.is_async = has("Async");
  traits.is_pitched = traits.kind == CallKind::Copy && (has("Memcpy2D") || has("Memcpy3D"));
  traits.begins_capture = has("BeginCapture");
  traits.ends_capture = has("EndCapture");
  // Asking how much memory is free can take a millisecond.
  traits.is_chatter =
      traits.kind == CallKind::Other && std::ranges::any_of(chatter_words, has) && !has("MemGetInfo");
  return traits;
}

}  // namespace copyscope
