#include "engine/experiment/code/buffer_code.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/experiment/code/listing.h"

namespace copyscope {

std::string buffer_identifier(const Plan& frame, std::size_t buffer) {
  const PlanBuffer& own = frame.buffers[buffer];
  std::string name = own.name;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter > 0x7F || std::isalnum(letter) == 0; }, '_');
  char side = own.on_device() ? 'd' : 'h';
  if (own.memory == Memory::Managed) side = 'm';
  // Names such as a-b and a_b would become one, so a name that was changed gets the buffer's number.
  return fmt::format("{}{}_{}", side, name == own.name ? "" : std::to_string(buffer), name);
}

std::string allocation_code(const Plan& frame, std::size_t buffer, const std::string& stream) {
  const PlanBuffer& own = frame.buffers[buffer];
  const std::string name = buffer_identifier(frame, buffer);
  const std::string size = size_literal(own.size);
  if (own.from_system()) {
    std::string code = own.placed() ? fmt::format("{} = allocate_placed({}, {}, {});", name, size,
                                                  own.numa_node.value_or(-1), own.huge_pages)
                                    : fmt::format("{} = allocate_pageable({});", name, size);
    if (own.page_locked())
      code += fmt::format("\nCHECK(cudaHostRegister({}, {}, cudaHostRegister{}));", name, size,
                          own.memory == Memory::Mapped ? "Mapped" : "Default");
    return code;
  }
  if (own.on_peer) return fmt::format("{} = allocate_on_peer({});", name, size);
  switch (own.memory) {
    case Memory::Device: return fmt::format("CHECK(cudaMalloc(&{}, {}));", name, size);
    case Memory::Pool: return fmt::format("CHECK(cudaMallocAsync(&{}, {}, {}));", name, size, stream);
    case Memory::Managed: return fmt::format("CHECK(cudaMallocManaged(&{}, {}));", name, size);
    case Memory::Pinned: return fmt::format("CHECK(cudaMallocHost(&{}, {}));", name, size);
    default:
      return fmt::format("CHECK(cudaHostAlloc(&{}, {}, cudaHostAlloc{}));", name, size,
                         own.memory == Memory::Mapped ? "Mapped" : "WriteCombined");
  }
}

std::string release_code(const Plan& frame, std::size_t buffer, const std::string& stream) {
  const PlanBuffer& own = frame.buffers[buffer];
  const std::string name = buffer_identifier(frame, buffer);
  std::string code =
      own.from_system() && own.page_locked() ? fmt::format("CHECK(cudaHostUnregister({}));\n", name) : "";
  if (own.placed()) {
    code += fmt::format("munmap({}, {});", name, size_literal(own.size));
  } else if (own.from_system()) {
    code += fmt::format("std::free({});", name);
  } else if (own.memory == Memory::Pool) {
    code += fmt::format("CHECK(cudaFreeAsync({}, {}));", name, stream);
  } else {
    code += fmt::format("CHECK(cudaFree{}({}));", own.on_host() ? "Host" : "", name);
  }
  return fmt::format("{}\n{} = nullptr;", code, name);
}

}  // namespace copyscope
