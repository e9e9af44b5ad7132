#include "profiling/analysis/buffer_table.h"

#include <cmath>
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
  Bytes compared_bytes = 0;
  Bytes uncompared_bytes = 0;

  void add(const BufferUse& use) {
    if (use.role == BufferRole::Download || use.role == BufferRole::JointDownload) downloaded += use.bytes;
    if (use.role != BufferRole::Upload && use.role != BufferRole::JointUpload) return;
    uploaded += use.bytes;
    if (is_needless(use.effect)) needless += use.bytes;
    if (use.effect == UploadEffect::First || (use.effect == UploadEffect::Unknown && use.is_kept)) return;
    ++(use.effect == UploadEffect::Unknown ? uncompared : compared);
    (use.effect == UploadEffect::Unknown ? uncompared_bytes : compared_bytes) += use.bytes;
  }

  Bytes likely_needless() const {
    return needless + std::llround(ratio(needless, compared_bytes) * static_cast<double>(uncompared_bytes));
  }
};

/// For each buffer and kernel's name. A kernel that changed a buffer even once changes it.
std::map<std::pair<std::uint32_t, NameId>, KernelEffect> kernel_effects(const Trace& trace,
                                                                        const Dependencies& graph) {
  std::map<std::pair<std::uint32_t, NameId>, KernelEffect> effects;
  for (const BufferUse& use : graph.data().uses()) {
    if (use.kernel_effect == KernelEffect::Unknown) continue;
    KernelEffect& known = effects[{use.buffer, trace.columns().name[graph.first_work(use.call)]}];
    known = std::max(known, use.kernel_effect);
  }
  return effects;
}

/// The iteration of a process's main loop in which a call was made. Nothing outside the loop, and 0 where
/// there is no loop.
std::optional<std::int64_t> iteration_of(const ProcessStructure& process, Nanoseconds time) {
  if (process.loops.empty()) return 0;
  const std::vector<Nanoseconds>& starts = process.loops.front().issued;
  if (time < starts.front() || time >= starts.back()) return std::nullopt;
  return std::ranges::upper_bound(starts, time) - starts.begin() - 1;
}

/// Of the iterations that use a buffer, keeps the life in the one of which most was seen, and of those in the
/// one nearest to the typical.
class LifeChooser {
 public:
  /// The iterations must come in order.
  void add(std::int64_t iteration, std::int64_t typical, const LifeStep& step) {
    if (iteration != iteration_) finish_iteration();
    iteration_ = iteration;
    // Only a look shows a kernel, and only a comparison what an upload does.
    if (std::ranges::none_of(latest_.life, [&](const LifeStep& each) {
          return each.role == step.role && each.kernel == step.kernel;
        }))
      rank_.first += step.effect > UploadEffect::First || step.role >= BufferRole::Kernel ? 1 : 0;
    rank_.second = -std::abs(iteration - typical);
    latest_.add_step(step);
  }

  std::vector<LifeStep> chosen() && {
    finish_iteration();
    return std::move(best_);
  }

 private:
  void finish_iteration() {
    if (!latest_.life.empty() && (best_.empty() || rank_ > best_rank_))
      std::tie(best_, best_rank_) = std::pair(latest_.life, rank_);
    latest_.life.clear();
    rank_ = {};
  }

  std::int64_t iteration_ = -1;
  BufferTotals latest_;
  std::pair<int, std::int64_t> rank_;
  std::vector<LifeStep> best_;
  std::pair<int, std::int64_t> best_rank_;
};

}  // namespace

void BufferTotals::add_step(const LifeStep& step) {
  constexpr std::size_t longest_life = 40;
  if (!life.empty() &&
      life.back() == LifeStep{step.role, step.effect, step.kernel, life.back().count, step.kernel_effect} &&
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
  std::vector<LifeChooser> lives(table.rows.size());
  const auto typical = static_cast<std::int64_t>(lead.loops.empty() ? 0 : lead.loops.front().typical());
  const auto effects = kernel_effects(trace, graph);
  for (const BufferUse& use : flow.uses()) {
    const EventId work = graph.first_work(use.call);
    if (use.buffer == none || row_of[use.buffer] == none || work == none ||
        !structure.scope().holds(trace, work))
      continue;
    const std::size_t row = row_of[use.buffer];
    traffic[row].add(use);
    table.has_joint_uploads = table.has_joint_uploads || use.role == BufferRole::JointUpload;
    table.rows[row].is_guessed = table.rows[row].is_guessed || use.is_guessed;
    const std::optional<std::int64_t> iteration = iteration_of(lead, trace.columns().start[use.call]);
    if (!iteration) continue;
    LifeStep step{use.role, use.effect};
    if (const NameId kernel = trace.columns().name[work]; use.role == BufferRole::Kernel) {
      step.kernel = trace.text(kernel);
      if (const auto seen = effects.find({use.buffer, kernel}); seen != effects.end())
        step.kernel_effect = seen->second;
    }
    lives[row].add(*iteration, typical, step);
  }
  for (std::size_t i = 0; i < traffic.size() && !flow.uses().empty(); ++i) {
    BufferTotals& row = table.rows[i];
    row.uploaded = traffic[i].uploaded;
    row.downloaded = traffic[i].downloaded;
    row.compared = traffic[i].compared;
    row.uncompared = traffic[i].uncompared;
    row.life = std::move(lives[i]).chosen();
    if (traffic[i].compared > 0 || traffic[i].uncompared == 0) row.needless = traffic[i].likely_needless();
  }
  for (EventId id = 0; id < trace.size() && !flow.uses().empty(); ++id) {
    const EventId call = trace.columns().call[id];
    if (is_transfer(trace.columns().kind[id]) && call != none && trace.place(id).process == lead.process &&
        flow.uses_of(call).empty() && structure.scope().holds(trace, id))
      table.in_no_row += std::max<Bytes>(0, trace.columns().bytes[id]);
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
