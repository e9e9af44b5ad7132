#include "engine/experiment/worker/allocation.h"

#include <cstdlib>
#include <utility>

#include <fmt/core.h>
#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>

#include "profiling/base/files.h"

namespace copyscope {

void* Allocation::map_placed_pages() const {
  if (const auto node = buffer_.numa_node;
      node && (numa_available() < 0 || numa_bitmask_isbitset(numa_all_nodes_ptr, *node) == 0)) {
    throw Refusal(
        "unsupported",
        fmt::format("This process cannot use NUMA node {}. `numactl --hardware` lists the nodes.", *node));
  }
  constexpr const char* huge_page_setting = "/sys/kernel/mm/transparent_hugepage/enabled";
  if (buffer_.huge_pages && (!std::filesystem::exists(huge_page_setting) ||
                             read_file(huge_page_setting, kibibyte).find("[never]") != std::string::npos)) {
    throw Refusal("unsupported", fmt::format("Transparent huge pages are switched off on this machine ({}).",
                                             huge_page_setting));
  }
  void* pages = mmap(nullptr, buffer_.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  if (buffer_.huge_pages) madvise(pages, buffer_.size, MADV_HUGEPAGE);
  if (buffer_.numa_node) numa_tonode_memory(pages, buffer_.size, *buffer_.numa_node);
  return pages;
}

void* Allocation::allocate_on_device() const {
  void* data = nullptr;
  if (!buffer_.on_peer) {
    check(cudaMalloc(&data, buffer_.size), "allocate device memory");
    return data;
  }
  int own = 0;
  int count = 0;
  check(cudaGetDevice(&own), "name its GPU");
  check(cudaGetDeviceCount(&count), "count the GPUs");
  if (count < 2) throw Refusal("unsupported", "A buffer is on a second GPU, and this machine has only one.");
  const int peer = (own + 1) % count;
  // Without peer access CUDA copies through the host, which is then what is measured.
  cudaDeviceEnablePeerAccess(peer, 0);
  check(cudaSetDevice(peer), "use the second GPU");
  const cudaError_t status = cudaMalloc(&data, buffer_.size);
  check(cudaSetDevice(own), "use the GPU");
  check(status, "allocate memory on the second GPU");
  return data;
}

void Allocation::acquire(cudaStream_t stream) {
  void* data = nullptr;
  const Bytes size = buffer_.size;
  const Memory memory = buffer_.memory;
  if (buffer_.from_system()) {
    data = buffer_.placed() ? map_placed_pages() : std::malloc(size);
  } else if (memory == Memory::Device) {
    data = allocate_on_device();
  } else if (memory == Memory::Pool) {
    check(cudaMallocAsync(&data, size, stream), "allocate from its pool");
  } else if (memory == Memory::Managed) {
    check(cudaMallocManaged(&data, size, cudaMemAttachGlobal), "allocate managed memory");
  } else {
    unsigned flags = cudaHostAllocDefault;
    if (memory == Memory::WriteCombined) flags = cudaHostAllocWriteCombined;
    if (memory == Memory::Mapped) flags = cudaHostAllocMapped;
    check(cudaHostAlloc(&data, size, flags), "pin host memory");
  }
  if (data == nullptr)
    throw out_of_memory(fmt::format("The host has no {} of memory left.", format_size(size)));
  data_ = static_cast<std::byte*>(data);
  if (buffer_.from_system() && buffer_.page_locked()) pin();
}

void Allocation::pin() {
  check(cudaHostRegister(data_, buffer_.size,
                         buffer_.memory == Memory::Mapped ? cudaHostRegisterMapped : cudaHostRegisterDefault),
        "register host memory");
  registered_ = true;
}

void Allocation::unpin() noexcept {
  if (std::exchange(registered_, false)) cudaHostUnregister(data_);
}

void Allocation::release(cudaStream_t stream) noexcept {
  if (data_ == nullptr) return;
  unpin();
  const Memory memory = buffer_.memory;
  if (buffer_.placed()) {
    munmap(data_, buffer_.size);
  } else if (buffer_.from_system()) {
    std::free(data_);
  } else if (memory == Memory::Pool) {
    cudaFreeAsync(data_, stream);
  } else if (buffer_.on_host()) {
    cudaFreeHost(data_);
  } else {
    cudaFree(data_);
  }
  data_ = nullptr;
}

bool Allocation::suits(const PlanBuffer& other) const {
  const auto traits = [](const PlanBuffer& each) {
    return std::tie(each.memory, each.size, each.numa_node, each.huge_pages, each.on_peer, each.transient,
                    each.used);
  };
  return traits(buffer_) == traits(other);
}

}  // namespace copyscope
