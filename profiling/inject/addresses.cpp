#include "profiling/inject/addresses.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace copyscope {
namespace {

/// An optimizer's kernel is given hundreds of tensors, and the first say enough.
constexpr std::size_t most_addresses = 16;

void add_allocation(const DriverFunctions& driver, const void* address, Addresses& found) {
  const MemoryAt memory = found.size() < most_addresses ? memory_at(driver, address) : MemoryAt();
  if (memory.kind != MemoryAt::Kind::Host && std::ranges::count(found, memory.start) == 0)
    found.push_back(memory.start);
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

CUgraphNodeType type_of(const DriverFunctions& driver, CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  driver.node_type(node, &type);
  return type;
}

Addresses addresses_in_node(const DriverFunctions& driver, CUgraphNode node) {
  const CUgraphNodeType type = type_of(driver, node);
  if (CUDA_KERNEL_NODE_PARAMS kernel{};
      type == CU_GRAPH_NODE_TYPE_KERNEL && driver.kernel_node(node, &kernel) == CUDA_SUCCESS) {
    void* handle = kernel.func != nullptr ? static_cast<void*>(kernel.func) : kernel.kern;
    return addresses_in_arguments(driver, {.handle = handle, .arguments = kernel.kernelParams});
  }
  if (CUDA_MEMCPY3D copy{};
      type == CU_GRAPH_NODE_TYPE_MEMCPY && driver.copy_node(node, &copy) == CUDA_SUCCESS)
    return {std::bit_cast<const void*>(copy.srcDevice), std::bit_cast<const void*>(copy.dstDevice)};
  if (CUDA_MEMSET_NODE_PARAMS memset{};
      type == CU_GRAPH_NODE_TYPE_MEMSET && driver.memset_node(node, &memset) == CUDA_SUCCESS)
    return {std::bit_cast<const void*>(memset.dst)};
  return {};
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
    for (std::size_t at = 0; at + sizeof(void*) <= size && found.size() < most_addresses;
         at += sizeof(void*)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(launch.arguments[i]) + at, sizeof word);
      const auto* address = std::bit_cast<const void*>(word);
      if (word >= lowest && word < highest && std::ranges::count(found, address) == 0 &&
          memory_at(driver, address).kind != MemoryAt::Kind::Host)
        found.push_back(address);
    }
  }
  return found;
}

Addresses addresses_in_batch(const DriverFunctions& driver, const CallInProgress& batch) {
  Addresses found;
  for (const std::span<const void* const> side : {batch.batch_targets, batch.batch_sources}) {
    for (const void* address : side) add_allocation(driver, address, found);
  }
  return found;
}

GraphContent content_of_graph(const DriverFunctions& driver, void* graph) {
  constexpr std::int64_t most_nodes_read = 256;
  const auto is_hosts = [&](const void* address) {
    return memory_at(driver, address).kind != MemoryAt::Kind::Device;
  };
  GraphContent content;
  for (CUgraphNode node : nodes_of(driver, graph)) {
    const CUgraphNodeType type = type_of(driver, node);
    if (++content.nodes <= most_nodes_read) {
      for (const void* address : addresses_in_node(driver, node))
        add_allocation(driver, address, content.addresses);
    }
    content.may_transfer =
        content.may_transfer || type == CU_GRAPH_NODE_TYPE_GRAPH || type == CU_GRAPH_NODE_TYPE_CONDITIONAL ||
        (type == CU_GRAPH_NODE_TYPE_MEMCPY && std::ranges::any_of(addresses_in_node(driver, node), is_hosts));
  }
  return content;
}

}  // namespace copyscope
