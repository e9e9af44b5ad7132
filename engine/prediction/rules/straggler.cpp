// A late rank is given the times of one that is on time. Between each two collectives that both take part in,
// the host's own time and the GPU's work are held against the other's, and what is over is taken out.
#include <set>
#include <utility>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

using WorkName = std::pair<EventKind, NameId>;

/// What a rank did on its way to one collective.
struct Leg {
  double host = 0;
  double work = 0;
  std::map<WorkName, std::vector<edit::Quicken>> pieces{};  ///< In order, each with all its duration.
  std::vector<std::pair<double, std::size_t>> pauses{};     ///< Each with the call after it.
  std::vector<std::size_t> calls{};
};

std::set<std::uint32_t> meetings_in(const Replay& replay) {
  std::set<std::uint32_t> meetings;
  for (const ReplayCall& call : replay.calls) {
    for (const ReplayWork& work : call.work) meetings.insert(work.meeting);
  }
  meetings.erase(none);
  return meetings;
}

/// By the meeting at which each ends. The last has `none`. No pause is counted before `reached`, and nothing
/// that lies outside the other's trace.
std::map<std::uint32_t, Leg> legs_of(const Replay& replay, Stage stage, Nanoseconds reached,
                                     const Replay& other) {
  const std::set<std::uint32_t> others_meetings = meetings_in(other);
  // A thread that never issues work, such as NCCL's watchdog, pauses all the time and holds nobody up.
  std::vector<bool> issues(replay.threads);
  for (const ReplayCall& call : replay.calls) issues[call.thread] = issues[call.thread] || !call.work.empty();
  std::map<std::uint32_t, Leg> legs;
  Leg leg;
  for (std::size_t i = 1; i < replay.calls.size(); ++i) {
    const ReplayCall& call = replay.calls[i];
    if (!issues[call.thread]) continue;
    const double pause = std::clamp(static_cast<double>(call.time.start - reached), 0.0, call.pause);
    reached = std::max(reached, call.time.end);
    if (call.stage != stage || call.warms_up || call.removed || !other.traced.holds(call.time.start))
      continue;
    leg.host += pause + call.lead + std::max(0.0, call.tail);
    leg.pauses.emplace_back(pause, i);
    leg.calls.push_back(i);
    std::uint32_t meeting = none;
    for (std::size_t piece = 0; piece < call.work.size(); ++piece) {
      const ReplayWork& work = call.work[piece];
      if (!work.communicates) {
        leg.work += work.duration;
        const NameId name = work.event == none ? 0 : replay.trace->columns().name[work.event];
        leg.pieces[{work.kind, name}].push_back({i, piece, work.duration});
      }
      if (others_meetings.contains(work.meeting)) meeting = std::min(meeting, work.meeting);
    }
    if (meeting != none) legs[meeting] = std::exchange(leg, {});
  }
  legs[none] = std::move(leg);
  return legs;
}

/// From the longest pauses first, and what they lack from the calls themselves.
void take_host_time(const Replay& replay, Leg& leg, double excess, std::vector<Edit>& edits) {
  std::ranges::sort(leg.pauses, std::greater());
  const auto own_time = [&](std::size_t i) {
    return replay.calls[i].lead + std::max(0.0, replay.calls[i].tail);
  };
  std::ranges::sort(leg.calls, std::greater(), own_time);
  auto pause = leg.pauses.begin();
  auto call = leg.calls.begin();
  while (excess > microsecond && pause != leg.pauses.end() && call != leg.calls.end()) {
    const bool is_pause = pause->first >= own_time(*call);
    const double saved = std::min(excess, is_pause ? pause->first : own_time(*call));
    if (is_pause) {
      edits.emplace_back(edit::ShortenPause{pause++->second, saved});
    } else {
      edits.emplace_back(edit::Cheapen{*call++, saved});
    }
    excess -= saved;
  }
}

/// From the kernels and copies that most exceed their counterparts on the other rank, so that the finding
/// points at those. The counterpart of the third kernel of a name is the third of that name.
void take_work_time(const Leg& leg, const Leg& usual, double excess, std::vector<Edit>& edits) {
  std::vector<edit::Quicken> longer;
  for (const auto& [name, pieces] : leg.pieces) {
    const auto others = usual.pieces.find(name);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      longer.push_back(pieces[i]);
      if (others != usual.pieces.end() && i < others->second.size())
        longer.back().saved -= others->second[i].saved;
    }
  }
  std::ranges::stable_sort(longer, std::greater(), &edit::Quicken::saved);
  // The last twentieth is noise, and is given to those that were found.
  double found = 0;
  std::size_t count = 0;
  while (count < longer.size() && longer[count].saved > 0 && found < 0.95 * excess)
    found += longer[count++].saved;
  for (std::size_t i = 0; i < count && excess > microsecond; ++i)
    edits.emplace_back(edit::Quicken{longer[i].call, longer[i].work, longer[i].saved * excess / found});
}

}  // namespace

std::vector<Candidate> detect_straggler(const RuleInput& search) {
  if (search.punctual == nullptr || search.is_one_off) return {};
  // Where the late rank's trace begins long after the others', the time before it is no pause of its host.
  const Nanoseconds start = std::max(search.punctual->stretch.start, search.punctual->traced.start);
  std::map<std::uint32_t, Leg> legs =
      legs_of(search.replay, search.stage, std::max(start, search.replay.stretch.start), *search.punctual);
  const std::map<std::uint32_t, Leg> usual = legs_of(*search.punctual, search.stage, start, search.replay);
  std::erase_if(legs, [&](const auto& each) { return !usual.contains(each.first); });
  // Where it is quicker on one leg and slower on another, only the balance is its own to gain.
  const auto share_to_take = [&](double Leg::* time) {
    double balance = 0;
    double over = 0;
    for (const auto& [meeting, leg] : legs) {
      balance += leg.*time - usual.at(meeting).*time;
      over += std::max(0.0, leg.*time - usual.at(meeting).*time);
    }
    return balance > 0 ? balance / over : 0;
  };
  const double of_host = share_to_take(&Leg::host);
  const double of_work = share_to_take(&Leg::work);
  Candidate catch_up{Form::CatchUp};
  for (auto& [meeting, leg] : legs) {
    take_host_time(search.replay, leg, of_host * (leg.host - usual.at(meeting).host), catch_up.edits);
    take_work_time(leg, usual.at(meeting), of_work * (leg.work - usual.at(meeting).work), catch_up.edits);
  }
  return {catch_up};
}

}  // namespace copyscope
