#include "engine/prediction/replay/partners.h"

#include <set>

namespace copyscope {
namespace {

/// The call of a process that launched its kernel in a meeting, or `none`.
EventId launch_in(const Trace& trace, const Meeting& meeting, std::uint32_t process) {
  const auto own =
      std::ranges::find(meeting.kernels, process, [&](EventId id) { return trace.place(id).process; });
  return own == meeting.kernels.end() ? none : trace.columns().call[*own];
}

}  // namespace

Partner::Partner(const Structure& structure, const ProcessStructure& process)
    : structure_(&structure), process_(&process) {
  const Trace& trace = structure.trace();
  const auto position = [&](const ProcessStructure& of, EventId call) {
    return static_cast<std::ptrdiff_t>(of.calls_before(trace, trace.columns().start[call] + 1)) - 1;
  };
  const ProcessStructure& lead = structure.lead();
  for (const Meeting& meeting : structure.dependencies().collectives().meetings()) {
    const EventId leads = launch_in(trace, meeting, lead.process);
    const EventId own = leads == none ? none : launch_in(trace, meeting, process.process);
    if (own != none) calls_.emplace_back(position(lead, leads), position(process, own));
  }
  std::ranges::sort(calls_);
  const Collectives& collectives = structure.dependencies().collectives();
  traced_ = collectives.traced(process.process);
  begins_earlier_ = traced_.start < collectives.traced(lead.process).start;
  ends_later_ = traced_.end > collectives.traced(lead.process).end;
}

Interval Partner::matching(Interval leads) const {
  const Nanoseconds start = leads.start < traced_.start ? leads.start : moment(leads.start);
  return {start, std::max(start, leads.end < traced_.start ? leads.end : moment(leads.end))};
}

Nanoseconds Partner::moment(Nanoseconds leads) const {
  const Trace& trace = structure_->trace();
  const EventColumns& events = trace.columns();
  const ProcessStructure& lead = structure_->lead();
  const std::vector<EventId>& own = process_->calls;
  if (leads <= lead.reach.start && !begins_earlier_) return process_->reach.start;
  const auto made = static_cast<std::ptrdiff_t>(lead.calls_before(trace, leads));
  const bool is_at_end = made == std::ssize(lead.calls);
  if (is_at_end && !ends_later_) return process_->reach.end + 1;
  if (calls_.empty()) return leads;
  // It is as many calls past the last collective as the lead is, but never past the next.
  const auto next = std::ranges::lower_bound(calls_, made, {}, [](const auto& each) { return each.first; });
  const auto& [lead_call, own_call] = next == calls_.begin() ? *next : *std::prev(next);
  const std::ptrdiff_t position = std::max<std::ptrdiff_t>(
      0, std::min(own_call + made - lead_call, next == calls_.end() ? std::ssize(own) : next->second));
  if (position >= std::ssize(own)) return process_->reach.end + 1;
  const Nanoseconds start = events.start[own[position]];
  const Nanoseconds before = position == 0 ? process_->reach.start : events.end[own[position - 1]];
  if (is_at_end) return std::min(start, before);
  return std::min(start, std::max(before, start - (events.start[lead.calls[made]] - leads)));
}

std::vector<Partner> partners_of_lead(const Structure& structure) {
  const Trace& trace = structure.trace();
  std::set<std::uint32_t> met;
  for (const Meeting& meeting : structure.dependencies().collectives().meetings()) {
    if (launch_in(trace, meeting, structure.lead().process) == none) continue;
    for (const EventId kernel : meeting.kernels) met.insert(trace.place(kernel).process);
  }
  met.erase(structure.lead().process);
  std::vector<std::size_t> ranks;
  for (std::size_t i = 0; i < structure.ranks().size(); ++i) {
    if (met.erase(structure.ranks()[i].process) > 0) ranks.push_back(i);
  }
  if (ranks.empty()) return {};
  const std::vector<Lateness>& lateness = structure.lateness();
  std::ranges::stable_sort(ranks, {}, [&](std::size_t i) { return lateness[i].behind; });
  // A rank whose trace lacks some iterations cannot show how long those should take.
  const auto partial =
      std::ranges::stable_partition(ranks, [&](std::size_t i) { return !lateness[i].is_partial; });
  const std::size_t choices = partial.size() == ranks.size() ? ranks.size() : ranks.size() - partial.size();
  std::swap(ranks.front(), ranks[(choices - 1) / 2]);
  std::ranges::stable_sort(ranks.begin() + 1, ranks.end(), std::greater(),
                           [&](std::size_t i) { return std::pair(lateness[i].held_up, lateness[i].behind); });
  ranks.resize(std::min(ranks.size(), most_played_together - 1));
  std::vector<Partner> partners;
  for (const std::size_t i : ranks) {
    const auto process =
        std::ranges::find(structure.processes(), structure.ranks()[i].process, &ProcessStructure::process);
    if (process->has_work) partners.emplace_back(structure, *process);
  }
  return partners;
}

}  // namespace copyscope
