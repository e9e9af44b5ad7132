// What the judge needs to know of a whole program, read from the names and the memory in its trace.
#include <algorithm>

#include "engine/prediction/edits/legality.h"

namespace copyscope {

ProgramFacts facts_of(const Structure& structure) {
  const Trace& trace = structure.trace();
  ProgramFacts facts;
  bool allocates = false;
  bool pins = false;
  bool shares = false;
  for (const std::string& name : trace.tables().names) {
    const CallTraits traits = traits_of(name);
    facts.has_operators = facts.has_operators || name.starts_with("aten::");
    facts.pytorch = facts.pytorch || facts.has_operators || name.find("at::native::") != std::string::npos ||
                    name.find("2at6native") != std::string::npos;
    facts.has_partners = facts.has_partners || traits.kind == CallKind::Share || is_collective(name) ||
                         name.starts_with("MPI_");
    allocates = allocates || (traits.kind == CallKind::Allocate && traits.allocator != Allocator::Pool);
    pins = pins || traits.allocator == Allocator::Pinned || traits.allocator == Allocator::Registered;
    shares = shares || traits.allocator == Allocator::Managed || traits.kind == CallKind::MapHost;
  }
  const auto has_memory = [&](MemoryKind kind) {
    return std::ranges::count(trace.columns().source, kind) +
               std::ranges::count(trace.columns().target, kind) >
           0;
  };
  // Kernels can reach any pinned memory, though PyTorch's never do. A trace that lacks the allocations may
  // hide any kind. Managed variables are never allocated, and show only as they move.
  facts.host_reaches_memory = shares || has_memory(MemoryKind::Managed) ||
                              (!facts.pytorch && (pins || !allocates || has_memory(MemoryKind::Pinned)));
  if (!shares && !facts.pytorch) facts.chunks = chunk_evidence(structure, structure.lead());
  const auto is_rank = [](const auto& named) {
    return named.first.thread == none && named.second.starts_with("Rank");
  };
  const auto works = [](const ProcessStructure& each) { return each.gpu_time > 0; };
  // PyTorch orders its collectives on the GPU itself.
  facts.has_partners =
      !facts.pytorch && (facts.has_partners || std::ranges::count_if(structure.processes(), works) > 1 ||
                         std::ranges::any_of(trace.tables().host_names, is_rank));
  return facts;
}

}  // namespace copyscope
