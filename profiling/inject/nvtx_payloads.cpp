#include "profiling/inject/nvtx_payloads.h"

// Older toolkits lack the extension's header. Built with one of those, the recorder leaves such ranges out.
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtPayload.h>
#endif

#ifdef NVTX3EXT_CBID_nvtxRangePushPayload
#include <atomic>
#include <cstring>
#include <span>
#include <string>

#define NVTX_EXT_TYPES_GUARD
#include <nvtx3/nvtxDetail/nvtxExtTypes.h>

namespace copyscope {
namespace {

/// What we keep of a registered layout. They form a list that only grows, so reading it needs no lock.
struct PayloadSchema {
  nvtxDomainHandle_t domain = nullptr;
  std::uint64_t id = 0;
  std::string name;
  std::size_t message_offset = 0;
  std::size_t message_size = 0;  ///< 0 if it has no message that we can find.
  bool message_is_pointer = false;
  const PayloadSchema* next = nullptr;
};

std::atomic<const PayloadSchema*> payload_schemas = nullptr;
std::atomic<std::uint64_t> next_schema_id = NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START;
RangeHandlers range_handlers{};
/// The size and alignment of each type in the program. The first entry's size is the length of the table.
const nvtxPayloadEntryTypeInfo_t* payload_types = nullptr;

/// An entry with no offset of its own lies where a C compiler would put it.
void find_message(const nvtxPayloadSchemaAttr_t& given, PayloadSchema& schema) {
  const std::size_t count =
      (given.fieldMask & NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES) != 0 ? given.numEntries : SIZE_MAX;
  const bool is_packed =
      (given.fieldMask & NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT) != 0 && given.packAlign > 0;
  std::size_t offset = 0;
  for (std::size_t i = 0; i < count && given.entries[i].type != NVTX_PAYLOAD_ENTRY_TYPE_INVALID; ++i) {
    const nvtxPayloadSchemaEntry_t& entry = given.entries[i];
    const bool is_text =
        entry.type == NVTX_PAYLOAD_ENTRY_TYPE_CSTRING || entry.type == NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8;
    const bool is_handle = entry.type == NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE;
    const std::uint64_t array = entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_IS_ARRAY;
    const bool is_pointer = (entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_POINTER) != 0 || is_handle ||
                            (is_text && entry.arrayOrUnionDetail == 0 && array == 0);
    std::size_t size = sizeof(void*);
    std::size_t alignment = alignof(void*);
    if (!is_pointer) {
      if (array > NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE ||
          (!is_text && entry.type >= payload_types[0].size))
        return;
      size = (is_text ? 1 : payload_types[entry.type].size) *
             (is_text || array != 0 ? entry.arrayOrUnionDetail : 1);
      alignment = is_text ? 1 : payload_types[entry.type].align;
    }
    if (size == 0 || alignment == 0) return;
    if (is_packed) alignment = std::min(alignment, given.packAlign);
    offset = entry.offset != 0 ? entry.offset : (offset + alignment - 1) / alignment * alignment;
    if ((is_text || is_handle) && (entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE) != 0) {
      schema.message_offset = offset;
      schema.message_size = size;
      schema.message_is_pointer = is_pointer;
      return;
    }
    offset += size;
  }
}

std::uint64_t register_schema(nvtxDomainHandle_t domain, const nvtxPayloadSchemaAttr_t* given) {
  if (given == nullptr) return 0;
  const auto has = [&](std::uint64_t field) { return (given->fieldMask & field) != 0; };
  auto* schema = new PayloadSchema{
      domain,
      has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID) && given->schemaId != 0 ? given->schemaId
                                                                            : next_schema_id++,
      has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME) && given->name != nullptr ? given->name : ""};
  if (has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES) && given->entries != nullptr) find_message(*given, *schema);
  schema->next = payload_schemas;
  while (!payload_schemas.compare_exchange_weak(schema->next, schema)) {
  }
  return schema->id;
}

std::string_view message_in(const nvtxPayloadData_t& data, const PayloadSchema& schema) {
  if (data.payload == nullptr || schema.message_size == 0 ||
      schema.message_offset + schema.message_size > data.size)
    return {};
  const char* text = static_cast<const char*>(data.payload) + schema.message_offset;
  if (!schema.message_is_pointer) return {text, strnlen(text, schema.message_size)};
  // A registered string's handle points to our copy of it.
  const char* copy = nullptr;
  std::memcpy(static_cast<void*>(&copy), text, sizeof(const char*));
  return copy == nullptr ? "" : copy;
}

/// Its message, or else the name of its layout.
std::string_view name_of_payloads(nvtxDomainHandle_t domain, const nvtxPayloadData_t* payloads,
                                  std::size_t count) {
  std::string_view name = "a range with a payload";
  for (const nvtxPayloadData_t& data : std::span(payloads, payloads == nullptr ? 0 : count)) {
    const PayloadSchema* schema = payload_schemas;
    while (schema != nullptr && (schema->domain != domain || schema->id != data.schemaId))
      schema = schema->next;
    if (schema == nullptr) continue;
    if (const std::string_view message = message_in(data, *schema); !message.empty()) return message;
    if (!schema->name.empty()) name = schema->name;
  }
  return name;
}

}  // namespace

void install_payload_ranges(void* module, const RangeHandlers& handlers) {
  using Domain = nvtxDomainHandle_t;
  using Payloads = const nvtxPayloadData_t*;
  const auto& info = *static_cast<const nvtxExtModuleInfo_t*>(module);
  if (info.moduleId != NVTX_EXT_PAYLOAD_MODULEID || info.compatId != NVTX_EXT_PAYLOAD_COMPATID ||
      info.segmentsCount == 0 || info.extInfo == nullptr)
    return;
  range_handlers = handlers;
  // The table is copied, because the library that it lies in may be unloaded.
  const auto* types = static_cast<const nvtxPayloadEntryTypeInfo_t*>(info.extInfo);
  auto* copy = new nvtxPayloadEntryTypeInfo_t[types[0].size + 1];
  std::memcpy(copy, types, std::max<std::size_t>(1, types[0].size) * sizeof *types);
  payload_types = copy;

  const auto set = [&](std::size_t slot, auto* function) {
    if (slot < info.segments[0].slotCount)
      info.segments[0].functionSlots[slot] = reinterpret_cast<std::intptr_t>(function);
  };
  set(NVTX3EXT_CBID_nvtxPayloadSchemaRegister, register_schema);
  set(
      NVTX3EXT_CBID_nvtxRangePushPayload, +[](Domain domain, Payloads payloads, std::size_t count) {
        return range_handlers.push(domain, name_of_payloads(domain, payloads, count));
      });
  set(
      NVTX3EXT_CBID_nvtxRangePopPayload,
      +[](Domain domain, Payloads, std::size_t) { return range_handlers.pop(domain); });
  set(
      NVTX3EXT_CBID_nvtxRangeStartPayload, +[](Domain domain, Payloads payloads, std::size_t count) {
        return range_handlers.start(name_of_payloads(domain, payloads, count));
      });
  set(
      NVTX3EXT_CBID_nvtxRangeEndPayload,
      +[](Domain, nvtxRangeId_t id, Payloads, std::size_t) { range_handlers.end(id); });
}

}  // namespace copyscope
#else
void copyscope::install_payload_ranges(void* /*module*/, const RangeHandlers& /*handlers*/) {}
#endif
