#include "profiling/structure/chunks.h"

#include "profiling/base/range_map.h"

namespace copyscope {
namespace {

/// Judges one pass, whose calls each have one piece of work.
class PassCheck {
 public:
  PassCheck(const Trace& trace, const Dependencies& graph) : trace_(trace), graph_(graph) {}

  ChunkUse judge(const std::vector<std::vector<EventId>>& rounds) && {
    for (const bool of_copies : {true, false}) {
      for (std::uint32_t round = 0; round < rounds.size(); ++round) {
        for (const EventId call : rounds[round]) {
          if (is_transfer(kind_of(call)) != of_copies) continue;
          if (!(of_copies ? claim_bytes(call, round) : stays_in_round(call, round)))
            return ChunkUse::MayShare;
        }
      }
    }
    return shares_buffers_ ? ChunkUse::OwnParts : ChunkUse::OwnBuffers;
  }

 private:
  EventKind kind_of(EventId call) const { return trace_.columns().kind[graph_.first_work(call)]; }

  /// Returns false if another round has copied any of them, or has downloaded into this upload's source.
  bool claim_bytes(EventId call, std::uint32_t round) {
    const BufferUse* use = graph_.data().transfer_of(call);
    const bool uploads = kind_of(call) == EventKind::Upload;
    const auto on_device = trace_.detail(call, uploads ? Detail::TargetAddress : Detail::SourceAddress);
    const auto on_host = trace_.detail(call, uploads ? Detail::SourceAddress : Detail::TargetAddress);
    constexpr std::int64_t highest_address = std::int64_t{1} << 60;
    if (use == nullptr || use->buffer == none || !on_device || !on_host || *on_host > highest_address ||
        trace_.detail(call, Detail::Width) || trace_.is_pageable(graph_.first_work(call)))
      return false;
    bool is_free = true;
    const auto check = [&](Bytes, Bytes, std::uint32_t owner) {
      is_free = is_free && (owner == none || owner == round);
    };
    device_bytes_.each(*on_device, *on_device + use->bytes, check);
    device_bytes_.assign(*on_device, *on_device + use->bytes, round);
    if (uploads) {
      downloaded_.each(*on_host, *on_host + use->bytes, check);
    } else {
      downloaded_.assign(*on_host, *on_host + use->bytes, round);
    }
    if (first_copiers_.try_emplace(use->buffer, round).first->second != round) shares_buffers_ = true;
    return is_free;
  }

  bool stays_in_round(EventId call, std::uint32_t round) {
    const std::vector<std::int64_t> addresses = trace_.details(call, Detail::PointsAt);
    if (kind_of(call) != EventKind::Kernel || trace_.traits(call).kind != CallKind::Launch ||
        std::ssize(addresses) >= BufferShare::most_buffers)
      return false;
    // Each copied buffer that it is given must be given by an address within this round's bytes.
    std::ptrdiff_t own_addresses = 0;
    for (const std::int64_t address : addresses)
      device_bytes_.each(address, address + (address < INT64_MAX ? 1 : 0),
                         [&](Bytes, Bytes, std::uint32_t owner) { own_addresses += owner == round ? 1 : 0; });
    const auto other_buffers =
        std::ranges::count_if(graph_.data().uses_of(call),
                              [this](const BufferUse& use) { return !first_copiers_.contains(use.buffer); });
    // Such a buffer may hold pointers to other rounds' data.
    shares_buffers_ = shares_buffers_ || other_buffers > 0;
    // A kernel that is given none of its round's bytes finds them some other way, as through a table of
    // pointers.
    return own_addresses > 0 && own_addresses + other_buffers == std::ssize(addresses);
  }

  const Trace& trace_;
  const Dependencies& graph_;
  // For each byte or buffer, the round that copies it.
  RangeMap<std::uint32_t> device_bytes_{none};
  RangeMap<std::uint32_t> downloaded_{none};
  std::map<std::uint32_t, std::uint32_t> first_copiers_;
  bool shares_buffers_ = false;
};

/// Its place in a round.
int step_of(EventKind kind) {
  if (kind == EventKind::Upload) return 0;
  return kind == EventKind::Download ? 2 : 1;
}

}  // namespace

ChunkEvidence chunk_evidence(const Structure& structure, const ProcessStructure& process) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const Dependencies& graph = structure.dependencies();
  if (graph.data().uses().empty() || trace.tables().lost.total() > 0) return {};
  // A copy to no known buffer may put such pointers in a global variable.
  const bool has_other_targets =
      std::ranges::any_of(graph.data().uses(), [](const BufferUse& use) { return use.buffer == none; });
  ChunkEvidence evidence{has_other_targets ? ChunkUse::OwnParts : ChunkUse::OwnBuffers};
  std::vector<std::vector<EventId>> rounds;
  EventId last_call = none;
  bool is_simple = true;  // One thread issues the pass to one stream, and does nothing else meanwhile.
  bool was_interrupted = false;
  const auto end_pass = [&] {
    if (rounds.size() > 1) {
      const auto lacks_addresses = [&](EventId call) {
        return !trace.detail(call, Detail::TargetAddress) && !trace.detail(call, Detail::PointsAt);
      };
      evidence.unseen_rounds += static_cast<std::int64_t>(std::erase_if(
          rounds, [&](const auto& round) { return std::ranges::any_of(round, lacks_addresses); }));
      evidence.seen_rounds += rounds.size() > 1 ? std::ssize(rounds) : 0;
      evidence.use =
          std::min(evidence.use, is_simple ? PassCheck(trace, graph).judge(rounds) : ChunkUse::MayShare);
    }
    rounds.clear();
    is_simple = true;
  };
  for (const EventId call : process.calls) {
    const CallTraits& traits = trace.traits(call);
    const EventId work = graph.first_work(call);
    if (work != none) {
      const EventId last = rounds.empty() ? none : graph.first_work(last_call);
      if (last == none || step_of(events.kind[work]) < step_of(events.kind[last])) rounds.emplace_back();
      is_simple = is_simple && graph.next_work(work) == none &&
                  (last == none || (!was_interrupted && events.place[work] == events.place[last] &&
                                    trace.place(call).thread == trace.place(last_call).thread));
      rounds.back().push_back(last_call = call);
      was_interrupted = false;
    } else if (traits.kind != CallKind::Other && traits.kind != CallKind::Lookup &&
               traits.kind != CallKind::Handle) {
      was_interrupted = true;
    }
    const bool waits_for_all =
        work == none ? !rounds.empty() && graph.host_wait_of(call).last == graph.first_work(last_call)
                     : traits.copies() && !traits.is_async && is_transfer(events.kind[work]);
    if (waits_for_all) end_pass();
    if (evidence.use == ChunkUse::MayShare) return {};
  }
  end_pass();
  return evidence.seen_rounds > 0 ? evidence : ChunkEvidence();
}

}  // namespace copyscope
