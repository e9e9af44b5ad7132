// NVTX's payload extension has its own calls for ranges, which nest with the plain ones. Such a range has no
// name of its own: it carries a struct, whose layout the program has registered, and one field may be a
// message.
#pragma once

#include <cstdint>
#include <string_view>

struct nvtxDomainRegistration_st;

namespace copyscope {

/// What is done with plain ranges.
struct RangeHandlers {
  int (*push)(nvtxDomainRegistration_st* domain, std::string_view name);
  int (*pop)(nvtxDomainRegistration_st* domain);
  std::uint64_t (*start)(std::string_view name);
  void (*end)(std::uint64_t id);
};

/// `module` is an nvtxExtModuleInfo_t. Other extensions than that for payloads are left alone.
void install_payload_ranges(void* module, const RangeHandlers& handlers);

}  // namespace copyscope
