#include "profiling/inject/addresses.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "profiling/trace/event.h"

namespace copyscope {
namespace {

constexpr std::size_t most_addresses = BufferShare::most_buffers;

void add_buffer(const MemoryAt& memory, Bytes uploaded, Bytes downloaded, GivenBuffers& found) {
  if (memory.kind == MemoryAt::Kind::Host || memory.start == nullptr) return;
  auto own = std::ranges::lower_bound(found, memory.start, {}, &GivenBuffer::start);
  if (own == found.end() || own->start != memory.start) {
    if (found.size() == most_addresses) return;
    own = found.insert(own, {memory.start});
  }
  own->uploaded += uploaded;
  own->downloaded += downloaded;
}

void add_copy(const MemoryAt& to, const MemoryAt& from, std::size_t size, GivenBuffers& found) {
  const auto bytes = static_cast<Bytes>(size);
  add_buffer(to, from.kind == MemoryAt::Kind::Host ? bytes : 0, 0, found);
  add_buffer(from, 0, to.kind == MemoryAt::Kind::Host ? bytes : 0, found);
}

/// The type says which address counts, and the other may hold anything. An array is on the device, and has no
/// address.
MemoryAt end_of_copy(const DriverFunctions& driver, CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return {.kind = MemoryAt::Kind::Device};
  return memory_at(driver, type == CU_MEMORYTYPE_HOST ? host : std::bit_cast<const void*>(device));
}

std::vector<CUgraphNode> nodes_of(const DriverFunctions& driver, void* graph) {
  std::size_t count = 0;
  if (driver.graph_nodes == nullptr ||
      driver.graph_nodes(static_cast<CUgraph>(graph), nullptr, &count) != CUDA_SUCCESS)
    return {};
  std::vector<CUgraphNode> nodes(count);
  if (count > 0 && driver.graph_nodes(static_cast<CUgraph>(graph), nodes.data(), &count) != CUDA_SUCCESS)
    return {};
  return nodes;
}

void add_kernel_node(const DriverFunctions& driver, CUgraphNode node, GraphContent& content) {
  constexpr std::int64_t most_nodes_read = 256;
  CUDA_KERNEL_NODE_PARAMS kernel{};
  if (content.nodes > most_nodes_read || driver.kernel_node(node, &kernel) != CUDA_SUCCESS) return;
  void* handle = kernel.func != nullptr ? static_cast<void*>(kernel.func) : kernel.kern;
  for (const void* address :
       addresses_in_arguments(driver, {.handle = handle, .arguments = kernel.kernelParams}))
    add_buffer(memory_at(driver, address), 0, 0, content.buffers);
}

void add_copy_node(const DriverFunctions& driver, CUgraphNode node, GraphContent& content) {
  CUDA_MEMCPY3D copy{};
  if (driver.copy_node(node, &copy) != CUDA_SUCCESS) return;
  const MemoryAt to = end_of_copy(driver, copy.dstMemoryType, copy.dstHost, copy.dstDevice);
  const MemoryAt from = end_of_copy(driver, copy.srcMemoryType, copy.srcHost, copy.srcDevice);
  add_copy(to, from, copy.WidthInBytes * copy.Height * copy.Depth, content.buffers);
  if (to.kind != MemoryAt::Kind::Device || from.kind != MemoryAt::Kind::Device) content.may_transfer = true;
}

void add_memset_node(const DriverFunctions& driver, CUgraphNode node, GraphContent& content) {
  if (CUDA_MEMSET_NODE_PARAMS memset{}; driver.memset_node(node, &memset) == CUDA_SUCCESS)
    add_buffer(memory_at(driver, std::bit_cast<const void*>(memset.dst)), 0, 0, content.buffers);
}

void add_node(const DriverFunctions& driver, CUgraphNode node, GraphContent& content) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  driver.node_type(node, &type);
  ++content.nodes;
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: add_kernel_node(driver, node, content); break;
    case CU_GRAPH_NODE_TYPE_MEMCPY: add_copy_node(driver, node, content); break;
    case CU_GRAPH_NODE_TYPE_MEMSET: add_memset_node(driver, node, content); break;
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: content.may_transfer = true; break;
    default: break;
  }
}

}  // namespace

Addresses addresses_in_arguments(const DriverFunctions& driver, const CallInProgress& launch) {
  // Sizes lie below this range, and nearly all floating-point numbers above it.
  constexpr std::uint64_t lowest = std::uint64_t{1} << 32U;
  constexpr std::uint64_t highest = std::uint64_t{1} << 57U;
  Addresses found;
  if (launch.arguments == nullptr || driver.kernel_parameter == nullptr ||
      driver.function_parameter == nullptr)
    return found;
  std::size_t offset = 0;
  std::size_t size = 0;
  // A launch takes either kind of handle, and each of these two functions refuses the other kind.
  const auto parameter = driver.kernel_parameter(launch.handle, 0, &offset, &size) == CUDA_SUCCESS
                             ? driver.kernel_parameter
                             : driver.function_parameter;
  for (std::size_t i = 0; parameter(launch.handle, i, &offset, &size) == CUDA_SUCCESS; ++i) {
    // The program must get the driver's answer to this mistake, and no crash of ours.
    if (launch.arguments[i] == nullptr) break;
    for (std::size_t at = 0; at + sizeof(void*) <= size && found.size() < most_addresses;
         at += sizeof(void*)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(launch.arguments[i]) + at, sizeof word);
      const auto* address = std::bit_cast<const void*>(word);
      if (word < lowest || word >= highest || std::ranges::count(found, address) > 0) continue;
      if (const MemoryAt memory = memory_at(driver, address);
          memory.kind != MemoryAt::Kind::Host || memory.is_pinned)
        found.push_back(address);
    }
  }
  return found;
}

GivenBuffers buffers_of_batch(const DriverFunctions& driver, const CallInProgress& batch) {
  GivenBuffers found;
  for (std::size_t i = 0; i < batch.batch_sizes.size(); ++i)
    add_copy(memory_at(driver, batch.batch_targets[i]), memory_at(driver, batch.batch_sources[i]),
             batch.batch_sizes[i], found);
  return found;
}

GraphContent content_of_graph(const DriverFunctions& driver, void* graph) {
  GraphContent content;
  for (CUgraphNode node : nodes_of(driver, graph)) add_node(driver, node, content);
  return content;
}

}  // namespace copyscope
