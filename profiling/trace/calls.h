// What each call of CUDA's runtime, CUDA's driver and HIP does. Nothing else reads a meaning into a call's
// name.
#pragma once

#include <cstdint>
#include <string_view>

namespace copyscope {

enum class CallKind : std::uint8_t {
  Other,
  Launch,
  GraphLaunch,
  HostFunction,  ///< Puts a function of the host in a stream, which no trace shows as work.
  Copy,
  Prefetch,
  Set,
  Allocate,
  Free,
  SyncDevice,
  SyncStream,
  SyncEvent,
  RecordEvent,
  WaitEvent,    ///< Makes a stream wait, and not the host.
  Start,        ///< Starts the driver, or makes a device's context.
  Lookup,       ///< Asks something whose answer never changes, such as a device's properties.
  Handle,       ///< Creates or destroys a stream, an event, a texture or a module.
  ElapsedTime,  ///< Reads the time between two events, so the program times its work.
  Share,        ///< Lets another process reach device memory.
  MapHost,      ///< Gets the address by which kernels reach host memory.
};

/// What an Allocate or a Free call takes or gives back.
enum class Allocator : std::uint8_t { None, Device, Pinned, Registered, Managed, Pool, Virtual };

struct CallTraits {
  CallKind kind = CallKind::Other;
  Allocator allocator = Allocator::None;
  bool is_async = false;
  bool is_pitched = false;  ///< It is a 2D or 3D copy.
  /// It is cheap, changes nothing, and programs make it by the million. The recorder leaves these out.
  bool is_chatter = false;
  bool begins_capture = false;  ///< From it on, a stream's work is put in a graph and does not run.
  bool ends_capture = false;

  bool syncs() const { return kind >= CallKind::SyncDevice && kind <= CallKind::SyncEvent; }
  bool copies() const { return kind == CallKind::Copy || kind == CallKind::Prefetch; }
  bool manages_memory() const { return allocator != Allocator::None; }
  /// Whether CUDA makes it wait for all of the device's work. cudaFree does.
  bool waits_for_device() const {
    return kind == CallKind::SyncDevice ||
           (kind == CallKind::Free && allocator != Allocator::Pool && allocator != Allocator::Virtual);
  }
  /// Whether it holds the host by its nature, however briefly.
  bool blocks() const { return syncs() || (!is_async && (kind == CallKind::Copy || manages_memory())); }

  bool operator==(const CallTraits&) const = default;
};

/// `name` may have CUPTI's endings, as in "cudaMemcpyAsync_ptsz_v7000". A name of no GPU's API is Other.
CallTraits traits_of(std::string_view name);

}  // namespace copyscope
