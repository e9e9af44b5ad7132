#include "profiling/analysis/buffer_table.h"

#include <limits>
#include <utility>

namespace copyscope {
namespace {

const char* memory_of(Allocator allocator) {
  if (allocator == Allocator::Managed) return "managed";
  return allocator == Allocator::Pool ? "pool" : "device";
}

/// Sums over one buffer's uses.
struct BufferTraffic {
  Bytes uploaded = 0;
  Bytes downloaded = 0;
  Bytes needless = 0;
  std::int64_t compared = 0;
  std::int64_t uncompared = 0;

  void add(const BufferUse& use) {
    if (use.role == BufferRole::Download) downloaded += use.bytes;
    if (use.role != BufferRole::Upload) return;
    uploaded += use.bytes;
    if (is_needless(use.effect)) needless += use.bytes;
    if (use.effect != UploadEffect::First) ++(use.effect == UploadEffect::Unknown ? uncompared : compared);
  }
};

/// Tells how far from the typical iteration of a process's main loop a moment lies. A buffer's life is that
/// of the nearest iteration which uses it, as each may use another buffer.
class IterationDistance {
 public:
  explicit IterationDistance(const ProcessStructure& process)
      : loop_(process.loops.empty() ? nullptr : process.loops.data()),
        typical_(loop_ == nullptr ? 0 : static_cast<std::int64_t>(loop_->typical())) {}

  /// It differs for each iteration. Nothing outside the loop, and 0 where there is no loop.
  std::optional<std::int64_t> of(Nanoseconds time) const {
    if (loop_ == nullptr) return 0;
    const std::vector<Nanoseconds>& starts = loop_->issued;
    if (time < starts.front() || time >= starts.back()) return std::nullopt;
    const std::int64_t after = std::ranges::upper_bound(starts, time) - starts.begin() - 1 - typical_;
    return after >= 0 ? 2 * after : 1 - 2 * after;
  }

 private:
  const Loop* loop_;
  std::int64_t typical_;
};

}  // namespace

void BufferTotals::add_step(const LifeStep& step) {
  constexpr std::size_t longest_life = 40;
  if (!life.empty() && life.back() == LifeStep{step.role, step.effect, step.kernel, life.back().count} &&
      life.size() < longest_life) {
    life.back().count += step.count;
  } else if (life.size() < longest_life) {
    life.push_back(step);
  }
}

void BufferTable::sort() {
  std::ranges::stable_sort(rows, std::greater(), [](const BufferTotals& row) {
    return std::tuple(row.needless.value_or(0), row.uploaded.value_or(0) + row.downloaded.value_or(0),
                      row.bytes);
  });
}

BufferTable buffer_table(const Structure& structure) {
  const Trace& trace = structure.trace();
  const Dependencies& graph = structure.dependencies();
  const DataFlow& flow = graph.data();
  const ProcessStructure& lead = structure.lead();
  BufferTable table{.is_of_an_iteration = !lead.loops.empty()};
  std::vector<std::size_t> row_of(flow.buffers().size(), none);
  for (std::uint32_t i = 0; i < row_of.size(); ++i) {
    const DeviceBuffer& buffer = flow.buffers()[i];
    if (buffer.process != lead.process) continue;
    row_of[i] = table.rows.size();
    table.rows.push_back({.name = buffer.name,
                          .site = trace.text(buffer.site),
                          .memory = memory_of(buffer.allocator),
                          .bytes = buffer.bytes,
                          .allocations = buffer.allocations,
                          .buffer = i});
  }
  std::vector<BufferTraffic> traffic(table.rows.size());
  const IterationDistance distances(lead);
  std::vector<std::int64_t> nearest(table.rows.size(), std::numeric_limits<std::int64_t>::max());
  for (const BufferUse& use : flow.uses()) {
    const EventId work = graph.first_work(use.call);
    if (use.buffer == none || row_of[use.buffer] == none || work == none ||
        !structure.scope().holds(trace, work))
      continue;
    const std::size_t row = row_of[use.buffer];
    traffic[row].add(use);
    const std::optional<std::int64_t> distance = distances.of(trace.columns().start[use.call]);
    if (!distance || *distance > nearest[row]) continue;
    if (std::exchange(nearest[row], *distance) != *distance) table.rows[row].life.clear();
    table.rows[row].add_step(
        {use.role, use.effect, use.role == BufferRole::Kernel ? trace.text(trace.columns().name[work]) : ""});
  }
  for (std::size_t i = 0; i < traffic.size() && !flow.uses().empty(); ++i) {
    BufferTotals& row = table.rows[i];
    row.uploaded = traffic[i].uploaded;
    row.downloaded = traffic[i].downloaded;
    row.uncompared = traffic[i].uncompared;
    if (traffic[i].compared > 0 || traffic[i].uncompared == 0) row.needless = traffic[i].needless;
  }
  table.sort();
  return table;
}

std::vector<EventId> events_of(const BufferTotals& row, const Trace& trace, const Dependencies& graph) {
  std::vector<EventId> found;
  for (EventId id = 0; id < trace.size() && !row.steps.empty(); ++id) {
    if (is_gpu_work(trace.columns().kind[id]) && row.steps.contains(trace.columns().step[id]))
      found.push_back(id);
  }
  for (const BufferUse& use : graph.data().uses()) {
    if (use.buffer != row.buffer || row.buffer == none) continue;
    for (EventId work = graph.first_work(use.call); work != none; work = graph.next_work(work))
      found.push_back(work);
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace copyscope
