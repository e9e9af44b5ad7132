#include "profiling/analysis/call_sites.h"

#include <array>
#include <cmath>

#include "profiling/structure/coverage.h"

namespace copyscope {
namespace {

struct SiteTally {
  CallSite site;
  Union in_calls;
  Union involved;
};

/// On the filter's clock: when kernels ran, and when anything did.
std::array<TimeFilter, 2> gpu_time(const Trace& trace, const TimeFilter& filter, std::uint32_t process) {
  const EventColumns& events = trace.columns();
  IntervalSet kernels;
  IntervalSet busy;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_gpu_work(events.kind[id]) || (process != none && trace.place(id).process != process)) continue;
    const Interval time = filter.read({events.start[id], events.end[id]});
    busy.add(time);
    if (events.kind[id] == EventKind::Kernel) kernels.add(time);
  }
  return {TimeFilter(kernels), TimeFilter(busy)};
}

}  // namespace

std::vector<CallSite> rank_call_sites(const Trace& trace, const Scope& scope, Nanoseconds start_up,
                                      const Task& task, std::uint32_t process, const DataFlow* data) {
  const TimeFilter& filter = scope.filter();
  const EventColumns& events = trace.columns();
  const auto [kernels, busy] = gpu_time(trace, filter, process);
  std::map<std::pair<NameId, NameId>, SiteTally> tallies;
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    if (!is_call(events.kind[id]) && !is_copy(events.kind[id])) continue;
    const EventId call = is_call(events.kind[id]) ? id : events.call[id];
    const Interval whole{std::max(start_up, events.start[id]), std::max(start_up, events.end[id])};
    if (call == none || (process != none && trace.place(id).process != process)) continue;
    const CallTraits& traits = trace.traits(call);
    if (!(traits.copies() || traits.syncs() || traits.manages_memory()) || !scope.holds(trace, id)) continue;
    SiteTally& tally = tallies[{events.name[call], events.step[call]}];
    CallSite& site = tally.site;
    const Interval fresh = tally.involved.add(filter.read(whole));
    site.lost += fresh.length() - (traits.copies() ? kernels : busy).read(fresh).length();
    if (site.longest == none || whole.length() > events.end[site.longest] - events.start[site.longest])
      site.longest = id;
    if (id == call) {
      ++site.calls;
      site.host_time += tally.in_calls.add(filter.read(whole)).length();
      continue;
    }
    const Bytes bytes = std::max<Bytes>(0, events.bytes[id]);
    site.bytes += bytes;
    if (events.kind[id] != EventKind::Upload) continue;
    const auto repeat = static_cast<Repeat>(trace.detail(call, Detail::Repeated).value_or(0));
    const BufferUse* use = data == nullptr ? nullptr : data->transfer_of(call);
    if (use != nullptr && use->effect == UploadEffect::Unknown && !use->is_kept && repeat == Repeat()) {
      // It is taken to be like those of its habit that were compared.
      const UploadCounts& habit = data->habits()[use->habit].uploads;
      site.repeated_bytes +=
          std::llround(ratio(habit.unchanged(), habit.compared()) * static_cast<double>(bytes));
      site.resent_bytes += std::llround(ratio(habit.needless() - habit.unchanged(), habit.compared()) *
                                        static_cast<double>(bytes));
    }
    // Fresh memory that happens to hold the same bytes still needs its upload.
    if (use != nullptr && use->effect == UploadEffect::First && repeat >= Repeat::Changes) continue;
    if (use != nullptr && use->effect == UploadEffect::Resends) {
      site.resent_bytes += bytes;
      continue;
    }
    if (repeat == Repeat::InPlace || repeat == Repeat::Same) site.repeated_bytes += bytes;
    if (repeat == Repeat::Replaced || repeat == Repeat::Restores || repeat == Repeat::Returns)
      site.resent_bytes += bytes;
  }
  std::vector<CallSite> sites;
  sites.reserve(tallies.size());
  for (auto& [key, tally] : tallies) {
    tally.site.call = trace.text(key.first);
    tally.site.site = trace.text(key.second);
    sites.push_back(std::move(tally.site));
  }
  std::ranges::stable_sort(sites, std::greater(), &CallSite::lost);
  return sites;
}

std::vector<CallSite> rank_call_sites(const Structure& structure, const Task& task) {
  return rank_call_sites(structure.trace(), structure.scope(), structure.lead().start_up, task,
                         structure.ranks().size() > 1 ? structure.lead().process : none,
                         &structure.dependencies().data());
}

}  // namespace copyscope
