#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// A `node` of -1 is any NUMA node.
char* allocate_placed(long bytes, int node, bool huge_pages) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages == MAP_FAILED ? cudaErrorMemoryAllocation : cudaSuccess);
  if (huge_pages && madvise(pages, bytes, MADV_HUGEPAGE) != 0) std::perror("No huge pages");
  if (node >= 0) {
    std::vector<unsigned long> nodes(node / 64 + 2);
    nodes[node / 64] = 1UL << node % 64;
    if (syscall(SYS_mbind, pages, bytes, MPOL_BIND, nodes.data(), node + 2L, 0) != 0)
      std::perror("Not bound");
  }
  return static_cast<char*>(pages);
}
