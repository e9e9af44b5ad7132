#include "tests/code/plan_log.h"

#include <algorithm>
#include <set>
#include <span>

#include <fmt/core.h>

#include "engine/experiment/format/expand.h"
#include "engine/staging/stager.h"
#include "tests/stand_ins/cuda/cuda_runtime.h"
#include "tests/stand_ins/cuda/host.h"

namespace copyscope {
namespace {

std::string memory_name(const PlanBuffer& buffer) {
  if (buffer.placed()) return "pages";
  if (buffer.on_peer) return "peer";
  switch (buffer.memory) {
    case Memory::Pageable:
    case Memory::Registered: return "heap";
    case Memory::Pinned: return "pinned";
    case Memory::Device: return "device";
    case Memory::WriteCombined: return "write-combined";
    case Memory::Mapped: return "mapped";
    case Memory::Managed: return "managed";
    case Memory::Pool: return "pool";
  }
  return "";
}

std::string huge_pages_of(const PlanBuffer& buffer) {
  return buffer.huge_pages ? ", huge" : "";
}

std::string node_of(const PlanBuffer& buffer) {
  return buffer.numa_node ? fmt::format(", on node {}", *buffer.numa_node) : "";
}

/// How its allocation pins it, if CUDA does not allocate it.
std::string registration_of(const PlanBuffer& buffer) {
  if (!buffer.from_system() || !buffer.page_locked()) return "";
  return buffer.memory == Memory::Mapped ? ", registered and mapped" : ", registered";
}

std::string launch_text(const std::string& call, std::int64_t items) {
  return fmt::format("{} in {} blocks of 256", call, std::max<std::int64_t>(1, (items + 255) / 256));
}

/// Steps that stage with the same threads and slots share them.
struct Staging {
  int threads = 0;
  Bytes slot = 0;

  StagerSettings settings() const {
    return {.threads = threads > 0 ? threads : staging_threads_for(stand_in::allowed_cores),
            .slot_bytes = slot};
  }
  std::string name(const char* kind, int number = 0) const {
    return fmt::format("{}#staging-{}-{}-{}", kind, threads, slot, number);
  }
  bool operator==(const Staging&) const = default;
};

void find_stagings(const std::vector<Node>& nodes, std::vector<Staging>& found) {
  for (const Node& node : nodes) {
    const Staging staging{node.op.helpers, node.op.amount};
    if (node.op.kind == OpKind::CopyStaged && std::ranges::count(found, staging) == 0)
      found.push_back(staging);
    find_stagings(node.body, found);
  }
}

class PlanLogger {
 public:
  explicit PlanLogger(const Program& program) : plan_(expand(program)), allocations_(plan_.buffers.size()) {
    find_stagings(program.nodes, stagings_);
    for (int pass = 1; pass <= stand_in::passes; ++pass) {
      start_pass(pass);
      for (std::size_t i = 0; i < plan_.ops.size(); ++i) {
        const Op& op = plan_.ops[i];
        thread_ = op.thread == 0 ? "main" : fmt::format("thread#{}", op.thread);
        if (op.thread != 0) busy_threads_.insert(op.thread);
        add_op(op);
        if (op.kind != OpKind::Graph) continue;
        add_nodes(std::span(plan_.ops).subspan(i + 1, op.amount));
        i += op.amount;
      }
      thread_ = "main";
      join();
    }
  }

  std::vector<std::string> take() && { return std::move(lines_); }

 private:
  void add(const std::string& call) { lines_.push_back(thread_ + ": " + call); }

  std::string buffer(std::size_t index) const {
    return fmt::format("buffer#{}-{}", index, allocations_[index]);
  }
  std::string address(std::size_t index, Bytes offset) const {
    return fmt::format("{}+{}", buffer(index), offset);
  }

  std::string on_stream(const Op& op) const {
    const PlanStream& stream = plan_.streams[op.stream];
    if (stream.kind == StreamKind::Legacy) return " on the legacy stream";
    if (stream.kind == StreamKind::PerThread) return " on the thread's stream";
    return fmt::format(" on {}{}blocking-stream#{}", stream.high_priority ? "urgent-" : "",
                       stream.kind == StreamKind::Blocking ? "" : "non-", stream.number);
  }

  /// Each pass starts with only the lasting buffers, whatever the one before it left.
  void start_pass(int pass) {
    add(fmt::format("pass {}", pass));
    for (const auto& [name, value] : plan_.environment) add(fmt::format("{} is {}", name, value));
    if (std::ranges::any_of(plan_.buffers,
                            [](const PlanBuffer& each) { return each.used && each.memory == Memory::Pool; }))
      add("the pool keeps its memory");
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
      const PlanBuffer& own = plan_.buffers[i];
      if (!own.used || own.transient) continue;
      add(fmt::format("holds {}, {} bytes of {}{}{}{}{}", buffer(i), own.size, memory_name(own),
                      huge_pages_of(own), node_of(own), registration_of(own),
                      own.on_device() ? "" : ", paged in"));
    }
    for (const Staging& each : stagings_)
      add(fmt::format("holds {}, {} bytes of pinned", each.name("buffer"), each.settings().ring_bytes()));
  }

  const char* direction_text(const Op& op) const {
    const std::optional<EventKind> way = plan_.stated_direction(op);
    if (!way || op.kind == OpKind::CopyBatch) return "by address";
    if (way == EventKind::Upload) return "up";
    if (way == EventKind::Download) return "down";
    return way == EventKind::HostCopy ? "on the host" : "on the device";
  }

  std::string copy_text(const char* form, const Op& op) const {
    std::string text = fmt::format("{} {}", form, direction_text(op));
    plan_.each_piece(op, [&](Bytes from, Bytes to, Bytes bytes) {
      text +=
          fmt::format(", {} bytes from {} to {}", bytes, address(op.source, from), address(op.target, to));
    });
    return text;
  }

  /// For the operations that a graph can hold.
  std::string gpu_work(const Op& op) const {
    const auto target = [&] { return address(op.target, op.target_offset); };
    if (op.kind == OpKind::Memset)
      return fmt::format("set {} bytes at {} to {}", op.bytes, target(), op.amount);
    if (op.kind == OpKind::Spin) {
      return fmt::format("spin({}) in {} blocks of {}", op.amount,
                         op.helpers > 0 ? stand_in::blocks_that_fill : 1, op.helpers > 0 ? 256 : 1);
    }
    if (op.kind == OpKind::Kernel) {
      const Words words = words_within(op.target_offset, op.bytes);
      return launch_text(fmt::format("multiply_add({}, {}, {}, {}, {})", address(op.target, 4 * words.first),
                                     words.count, op.amount, round_multiplier, round_increment),
                         words.count);
    }
    if (op.kind == OpKind::CopyKernel) {
      const bool aligned = op.source_offset % 16 == 0 && op.target_offset % 16 == 0;
      return launch_text(
          fmt::format("copy_bytes({}, {}, {}, {})", target(), address(op.source, op.source_offset),
                      aligned ? op.bytes / 16 : 0, op.bytes),
          op.bytes / 16);
    }
    if (op.shape == 0) return copy_text("copy", op);
    return copy_text(plan_.shapes[op.shape].axes[1].stride == 0 ? "2D copy" : "3D copy", op);
  }

  void add_op(const Op& op) {
    const auto target = [&] { return address(op.target, op.target_offset); };
    const std::string stream = on_stream(op);
    switch (op.kind) {
      case OpKind::Copy:
      case OpKind::CopyKernel:
      case OpKind::Kernel:
      case OpKind::Memset:
      case OpKind::Spin: return add(gpu_work(op) + stream);
      case OpKind::CopyBare: return add(copy_text("blocking copy", op) + stream);
      case OpKind::CopyBatch: return add(copy_text("batch", op) + stream);
      case OpKind::CopyStaged: return add_staged_copy(op);
      case OpKind::HostCopy:
        return plan_.each_piece(op, [&](Bytes from, Bytes to, Bytes bytes) {
          add_memcpy(address(op.source, from), address(op.target, to), bytes);
        });
      case OpKind::HostKernel:
        return add(fmt::format("work on {} bytes at {} for {} rounds", op.bytes, target(), op.amount));
      case OpKind::Prefetch:
        return add(fmt::format("prefetch {} bytes at {} to {}{}", op.bytes, target(),
                               op.amount == 1 ? "the host" : "GPU 0", stream));
      case OpKind::Alloc: return add_allocation(op);
      case OpKind::Free: return add_release(op);
      case OpKind::Register: return add("pin " + buffer(op.target) + ", registered");
      case OpKind::Unregister: return add("unpin " + buffer(op.target));
      case OpKind::HostSpin: return add(fmt::format("spin for {} ns", op.amount));
      case OpKind::Record: return add(fmt::format("record event#{}{}", op.amount, stream));
      case OpKind::Wait: return add(fmt::format("wait for event#{}{}", op.amount, stream));
      case OpKind::SyncEvent: return add(fmt::format("sync event#{}", op.amount));
      case OpKind::SyncStream: return add("sync" + stream);
      case OpKind::SyncDevice: return add("sync the device");
      case OpKind::Graph: return add("launch a graph" + stream);
      // In lock step, the place of a thread's calls among the main thread's shows where they were handed
      // over.
      case OpKind::Fork: return;
      case OpKind::Join: return join();
    }
  }

  void add_memcpy(const std::string& from, const std::string& to, Bytes bytes) {
    add(fmt::format("memcpy, {} bytes from {} to {}", bytes, from, to));
  }

  /// A graph's records and waits only fork and join its branches, so a node follows the last on its branch.
  void add_nodes(std::span<const Op> body) {
    std::map<int, std::string> last_on_branch;
    int node = 0;
    for (const Op& op : body) {
      if (op.kind == OpKind::Record || op.kind == OpKind::Wait) continue;
      add(fmt::format("node {} after [{}]: {}", node, last_on_branch[op.stream], gpu_work(op)));
      last_on_branch[op.stream] = std::to_string(node++);
    }
  }

  void add_allocation(const Op& op) {
    const PlanBuffer& own = plan_.buffers[op.target];
    ++allocations_[op.target];
    const std::string name = buffer(op.target);
    add(fmt::format("allocate {}, {} bytes of {}{}", name, own.size, memory_name(own),
                    own.memory == Memory::Pool ? on_stream(op) : ""));
    if (own.huge_pages) add("place " + name + huge_pages_of(own));
    if (own.numa_node) add("place " + name + node_of(own));
    if (!registration_of(own).empty()) add("pin " + name + registration_of(own));
  }

  void add_release(const Op& op) {
    const PlanBuffer& own = plan_.buffers[op.target];
    if (!registration_of(own).empty()) add("unpin " + buffer(op.target));
    add("free " + buffer(op.target) + (own.memory == Memory::Pool ? on_stream(op) : ""));
  }

  /// These are the calls of a stream's stager, when the LoggedStager drives it.
  void add_staged_copy(const Op& op) {
    const Staging staging{op.helpers, op.amount};
    const bool upload = plan_.direction(op) == EventKind::Upload;
    const char* way = upload ? "up" : "down";
    const std::string stream = " on " + staging.name("non-blocking-stream");
    const auto source = [&](Bytes offset) { return address(op.source, op.source_offset + offset); };
    const auto target = [&](Bytes offset) { return address(op.target, op.target_offset + offset); };
    add("sync" + on_stream(op));
    add(fmt::format("stage {} bytes at {} {} through {}+0 in slots of {} on {} threads", op.bytes,
                    upload ? source(0) : target(0), way, staging.name("buffer"), staging.slot,
                    staging.settings().threads));
    for (const int half : {0, 1}) {
      const Bytes offset = half * (op.bytes / 2);
      const std::string slot = fmt::format("{}+{}", staging.name("buffer"), half);
      add(fmt::format("copy {}, {} bytes from {} to {}{}", way, half == 0 ? op.bytes / 2 : op.bytes - offset,
                      upload ? slot : source(offset), upload ? target(offset) : slot, stream));
      add("record " + staging.name("event", half) + stream);
    }
    add("query " + staging.name("event", 1));
  }

  void join() {
    for (const int thread : busy_threads_) add(fmt::format("join thread#{}", thread));
    busy_threads_.clear();
  }

  Plan plan_;
  std::vector<int> allocations_;  ///< How often steps have allocated each buffer.
  std::vector<Staging> stagings_;
  std::set<int> busy_threads_;
  std::string thread_ = "main";
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> plan_log(const Program& program) {
  return PlanLogger(program).take();
}

}  // namespace copyscope
