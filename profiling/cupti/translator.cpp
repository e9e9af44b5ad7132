#include "profiling/cupti/translator.h"

#include <algorithm>
#include <span>

#include <boost/core/demangle.hpp>
#include <fmt/ranges.h>

#include "profiling/cupti/library.h"

namespace copyscope {
namespace {

EventKind copy_direction(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return EventKind::Upload;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return EventKind::Download;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return EventKind::HostCopy;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return EventKind::PeerCopy;
    default: return EventKind::DeviceCopy;
  }
}

MemoryKind memory_kind(std::uint16_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE: return MemoryKind::Pageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED: return MemoryKind::Pinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC: return MemoryKind::Device;
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY: return MemoryKind::Array;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC: return MemoryKind::Managed;
    default: return MemoryKind::Unknown;
  }
}

StreamOrder stream_order(CUpti_ActivityStreamFlag flag) {
  switch (flag) {
    case CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL: return StreamOrder::Legacy;
    case CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING: return StreamOrder::NonBlocking;
    default: return StreamOrder::Blocking;
  }
}

const char* overhead_name(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL: return "launch queue full";
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER: return "compiling a kernel";
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING: return "loading a kernel";
    default: return "tracing";
  }
}

template <class Activity>
const Activity& activity_as(const CUpti_Activity& activity) {
  return reinterpret_cast<const Activity&>(activity);
}

template <class Activity>
Record timed_record(const Activity& activity, Place place, EventKind kind) {
  return {.start = static_cast<Nanoseconds>(activity.start),
          .end = static_cast<Nanoseconds>(activity.end),
          .place = place,
          .correlation = activity.correlationId,
          .kind = kind};
}

}  // namespace

template <class Activity>
Record ActivityTranslator::gpu_record(const Activity& activity, EventKind kind) const {
  return timed_record(activity,
                      {.process = process_, .device = activity.deviceId, .stream = activity.streamId}, kind);
}

void ActivityTranslator::translate(const CUpti_Activity& activity) {
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = activity_as<CopyActivity>(activity);
      Record record = gpu_record(copy, copy_direction(copy.copyKind));
      record.bytes = static_cast<Bytes>(copy.bytes);
#if CUPTI_API_VERSION >= 26
      if (cupti_library().loaded_version >= cupti_with_batches)
        record.count = static_cast<std::uint32_t>(
            std::max<std::uint64_t>(1, activity_as<CUpti_ActivityMemcpy6>(activity).copyCount));
#endif
      record.source = memory_kind(copy.srcKind);
      record.target = memory_kind(copy.dstKind);
      emit(record);
      break;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = activity_as<CUpti_ActivityMemcpyPtoP4>(activity);
      Record record = gpu_record(copy, EventKind::PeerCopy);
      record.bytes = static_cast<Bytes>(copy.bytes);
      record.source = record.target = MemoryKind::Device;
      record.count = peer_ends(copy.srcDeviceId, copy.dstDeviceId);
      emit(record);
      break;
    }
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      add_migration(activity_as<MigrationActivity>(activity));
      break;
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& memset = activity_as<CUpti_ActivityMemset4>(activity);
      Record record = gpu_record(memset, EventKind::Memset);
      record.bytes = static_cast<Bytes>(memset.bytes);
      record.target = memory_kind(memset.memoryKind);
      emit(record);
      break;
    }
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto& kernel = activity_as<CUpti_ActivityKernel9>(activity);
      Record record = gpu_record(kernel, EventKind::Kernel);
      record.name = kernel_name(kernel.name);
      record.count = 1 + narrow_threads(1.0 * kernel.gridX * kernel.gridY * kernel.gridZ * kernel.blockX *
                                        kernel.blockY * kernel.blockZ);
      emit(record);
      break;
    }
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: {
      Record record = gpu_record(activity_as<CUpti_ActivityGraphTrace2>(activity), EventKind::Kernel);
      record.name = spool_.name(whole_graph);
      // CUPTI gives 0 for a time that it could not take.
      if (record.start != 0 && record.end >= record.start) {
        ++graphs_.launches;
        graphs_.time += record.end - record.start;
      }
      emit(record);
      break;
    }
    case CUPTI_ACTIVITY_KIND_MEMORY2: add_allocation(activity_as<AllocationActivity>(activity)); break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
      if (const auto& device = activity_as<CUpti_ActivityDevice5>(activity);
          device.name != nullptr && device.isCudaVisible != 0)
        spool_.add({.bytes = device.numMemcpyEngines,
                    .place = {.device = device.id},
                    .correlation = spool_.name(
                        fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(device.uuid.bytes)), ""))),
                    .name = spool_.name(device.name),
                    .type = RecordType::DeviceName});
      break;
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_RUNTIME: add_call(activity_as<CUpti_ActivityAPI>(activity)); break;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: add_wait(activity_as<WaitActivity>(activity)); break;
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT: {
      const auto& event = activity_as<EventActivity>(activity);
      add_link({CallLink::Type::Records,
                {.process = process_, .stream = event.streamId},
                event.correlationId,
                event.eventId},
               0);
      break;
    }
    case CUPTI_ACTIVITY_KIND_STREAM: {
      const auto& stream = activity_as<CUpti_ActivityStream>(activity);
      if (stream.flag != CUPTI_ACTIVITY_STREAM_CREATE_FLAG_UNKNOWN)
        add_stream(stream.streamId, stream_order(stream.flag));
      break;
    }
    case CUPTI_ACTIVITY_KIND_CONTEXT:
      add_stream(activity_as<ContextActivity>(activity).nullStreamId, StreamOrder::Legacy);
      break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD: add_overhead(activity_as<CUpti_ActivityOverhead3>(activity)); break;
    default: break;
  }
}

void ActivityTranslator::emit(Record record) {
  for (Nanoseconds* time : {&record.start, &record.end}) {
    if (*time != 0) *time += time_shift_;
  }
  if (wanted_ && wanted_(record)) spool_.add(record);
}

void ActivityTranslator::add_allocation(const AllocationActivity& memory) {
  for (const auto& [key, value] :
       {std::pair{Detail::Size, memory.bytes}, {Detail::TargetAddress, memory.address}}) {
    Record record = detail_record(process_, memory.correlationId, key, static_cast<std::int64_t>(value));
    record.start = static_cast<Nanoseconds>(memory.timestamp);
    emit(record);
  }
}

void ActivityTranslator::add_migration(const MigrationActivity& counter) {
  EventKind kind{};
  switch (counter.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD: kind = EventKind::Upload; break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH: kind = EventKind::Download; break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD: kind = EventKind::PeerCopy; break;
    default: return;
  }
  emit({.start = static_cast<Nanoseconds>(counter.start),
        .end = static_cast<Nanoseconds>(counter.end),
        .bytes = static_cast<Bytes>(counter.value),
        .place = {.process = process_, .device = kind == EventKind::Download ? counter.srcId : counter.dstId},
        .count = kind == EventKind::PeerCopy ? peer_ends(counter.srcId, counter.dstId) : 1,
        .kind = kind,
        .source = MemoryKind::Managed,
        .target = MemoryKind::Managed});
}

void ActivityTranslator::add_call(const CUpti_ActivityAPI& call) {
  const bool of_driver = call.kind == CUPTI_ACTIVITY_KIND_DRIVER;
  const auto [name, added] = call_names_.try_emplace(2 * call.cbid + (of_driver ? 1 : 0));
  if (added) {
    const char* text = "unknown call";
    cupti_library().callback_name(of_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                                  call.cbid, &text);
    name->second = spool_.name(plain_call_name(text));
  }
  Record record = timed_record(call, {.process = process_, .thread = call.threadId}, EventKind::Call);
  record.name = name->second;
  emit(record);
}

void ActivityTranslator::add_link(const CallLink& link, std::uint64_t time) {
  emit({.start = static_cast<Nanoseconds>(time),
        .place = link.stream,
        .correlation = link.correlation,
        .name = link.cuda_event,
        .count = static_cast<std::uint32_t>(link.type),
        .type = RecordType::Link});
}

void ActivityTranslator::add_wait(const WaitActivity& wait) {
  const bool stream_waits = wait.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT;
  const bool has_stream = stream_waits || wait.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE;
  const bool has_event = stream_waits || wait.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE;
  add_link({stream_waits ? CallLink::Type::StreamWaits : CallLink::Type::HostWaits,
            {.process = process_, .stream = has_stream ? wait.streamId : none},
            wait.correlationId,
            has_event ? wait.cudaEventId : none},
           wait.start);
}

void ActivityTranslator::add_stream(std::uint32_t stream, StreamOrder order) {
  spool_.add({.place = {.process = process_, .stream = stream},
              .count = static_cast<std::uint32_t>(order),
              .type = RecordType::Order});
}

void ActivityTranslator::add_overhead(const CUpti_ActivityOverhead3& overhead) {
  if (overhead.objectKind != CUPTI_ACTIVITY_OBJECT_THREAD || overhead.start == 0 ||
      overhead.end < overhead.start)
    return;
  Record record = timed_record(overhead, {.process = process_, .thread = overhead.objectId.pt.threadId},
                               EventKind::Overhead);
  record.name = spool_.name(overhead_name(overhead.overheadKind));
  emit(record);
}

std::uint32_t ActivityTranslator::kernel_name(const char* mangled) {
  if (mangled == nullptr) return 0;
  auto found = kernel_names_.find(mangled);
  if (found == kernel_names_.end())
    found = kernel_names_.emplace(mangled, spool_.name(boost::core::demangle(mangled))).first;
  return found->second;
}

}  // namespace copyscope
