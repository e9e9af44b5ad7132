// Vector clocks. Each stream and each host thread is an agent that counts its own operations, and knows how
// many of every other agent's are surely over. Two accesses race if the later one's agent does not know of
// the earlier.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/experiment/verify/access.h"
#include "engine/experiment/verify/plan_checks.h"
#include "profiling/base/range_map.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

using Clock = std::vector<std::uint32_t>;

void learn(Clock& clock, const Clock& from) {
  for (std::size_t i = 0; i < from.size(); ++i) clock[i] = std::max(clock[i], from[i]);
}

struct Touch {
  std::uint32_t agent = 0;
  std::uint32_t count = 0;  ///< 0 for none.
  std::uint16_t step = 0;
  std::uint32_t host = 0;  ///< The agent that issued it, and its count then.
  std::uint32_t issued = 0;
  bool operator==(const Touch&) const = default;
};

/// The last write to some bytes, and each agent's last read since.
struct History {
  Touch write;
  std::vector<Touch> reads;
  bool operator==(const History&) const = default;
};

class RaceFinder {
 public:
  explicit RaceFinder(const Plan& plan)
      : plan_(plan),
        clocks_(plan.streams.size() + plan.threads, Clock(plan.streams.size() + plan.threads)),
        events_(plan.events),
        histories_(plan.buffers.size()) {}

  std::vector<PlanFault> find() && {
    constexpr std::size_t most_reported = 3;
    for (std::size_t i = 0; i < plan_.ops.size() && faults_.size() < most_reported; ++i) follow(i);
    return std::move(faults_);
  }

 private:
  std::uint32_t host_of(const Op& op) const {
    return static_cast<std::uint32_t>(plan_.streams.size()) + op.thread;
  }

  void enqueue(const Op& op) {
    const PlanStream& own = plan_.streams[op.stream];
    learn(clocks_[op.stream], clocks_[host_of(op)]);
    for (std::size_t i = 0; i < plan_.streams.size() && own.kind != StreamKind::NonBlocking; ++i) {
      if (own.waits_for(plan_.streams[i])) learn(clocks_[op.stream], clocks_[i]);
    }
  }

  void follow(std::size_t index) {
    const Op& op = plan_.ops[index];
    Clock& host = clocks_[host_of(op)];
    const auto learn_from = [&](std::size_t first, std::size_t end) {
      for (; first < end; ++first) learn(host, clocks_[first]);
    };
    switch (op.kind) {
      case OpKind::Record:
        enqueue(op);
        events_[op.amount] = clocks_[op.stream];
        break;
      case OpKind::Wait: learn(clocks_[op.stream], events_[op.amount]); break;
      case OpKind::SyncEvent: learn(host, events_[op.amount]); break;
      case OpKind::SyncStream:
        enqueue(op);
        learn(host, clocks_[op.stream]);
        break;
      case OpKind::SyncDevice: learn_from(0, plan_.streams.size()); break;
      case OpKind::Join: learn_from(plan_.streams.size(), clocks_.size()); break;
      case OpKind::Fork: learn(clocks_[host_of(plan_.ops[index + 1])], host); break;
      case OpKind::Alloc: histories_[op.target] = RangeMap<History>(); [[fallthrough]];
      case OpKind::Free:
        // CUDA waits for the device before it frees its own memory, unless that is in stream order.
        if (const Memory memory = plan_.buffers[op.target].memory; memory == Memory::Pool) {
          enqueue(op);
          ++clocks_[op.stream][op.stream];
          touch({op.target, 0, op.bytes, true}, op.stream, op);
        } else if (op.kind == OpKind::Free && memory != Memory::Pageable) {
          learn_from(0, plan_.streams.size());
        }
        break;
      default: follow_work(op);
    }
  }

  void follow_work(const Op& op) {
    const std::uint32_t host = host_of(op);
    const bool copies = moves_bytes(op.kind) && op.kind != OpKind::HostCopy;
    if (!is_host_work(op.kind)) {
      enqueue(op);
      ++clocks_[op.stream][op.stream];
    }
    // A pageable upload has read its source when it returns. A copy into pageable memory has finished by
    // then.
    const bool from_pageable =
        copies && op.kind != OpKind::CopyBatch && plan_.buffers[op.source].memory == Memory::Pageable;
    const bool holds_host =
        op.kind == OpKind::CopyStaged || (op.kind == OpKind::CopyBare && !from_pageable) ||
        (copies &&
         (plan_.buffers[op.target].memory == Memory::Pageable || plan_.direction(op) == EventKind::HostCopy));
    ++clocks_[host][host];
    each_access(plan_, op, [&](const Access& access) {
      touch(access,
            is_host_work(op.kind) || (from_pageable && !access.writes && !holds_host) ? host : op.stream, op);
    });
    if (holds_host) learn(clocks_[host], clocks_[op.stream]);
  }

  void touch(const Access& access, std::uint32_t agent, const Op& op) {
    const Clock& clock = clocks_[agent];
    const Clock& host = clocks_[host_of(op)];
    const Touch own{agent, clock[agent], op.step, host_of(op), host[host_of(op)]};
    const auto check = [&](const Touch& earlier) {
      // A stream keeps the order of issue, but two host threads may issue in either order.
      if (earlier.count > clock[earlier.agent] || earlier.issued > host[earlier.host])
        report(earlier, own, access.buffer);
    };
    std::vector<std::tuple<Bytes, Bytes, History>> after_reading;
    histories_[access.buffer].each(access.from, access.to, [&](Bytes from, Bytes to, const History& history) {
      check(history.write);
      if (access.writes) {
        std::ranges::for_each(history.reads, check);
        return;
      }
      std::vector<Touch>& reads = std::get<History>(after_reading.emplace_back(from, to, history)).reads;
      std::erase_if(reads, [&](const Touch& read) { return read.count <= clock[read.agent]; });
      reads.push_back(own);
    });
    if (access.writes) histories_[access.buffer].assign(access.from, access.to, {own, {}});
    for (const auto& [from, to, history] : after_reading) histories_[access.buffer].assign(from, to, history);
  }

  void report(const Touch& earlier, const Touch& later, std::size_t buffer) {
    if (!reported_.insert(std::minmax(earlier.step, later.step)).second) return;
    const auto describe = [&](const Touch& touch) {
      const std::size_t streams = plan_.streams.size();
      const std::string step = in_quotes(plan_.step_labels[touch.step]);
      if (touch.agent == streams) return step + " on the host";
      if (touch.agent > streams) return fmt::format("{} on host thread {}", step, touch.agent - streams);
      return fmt::format("{} on stream {}{}", step, plan_.streams[touch.agent].name(),
                         touch.host > streams ? fmt::format(" from thread {}", touch.host - streams) : "");
    };
    faults_.push_back(
        {later.step, fmt::format("Nothing orders {} after {}, and they touch the same bytes of {}. Put a "
                                 "sync or an event between them.",
                                 describe(later), describe(earlier), in_quotes(plan_.buffers[buffer].name))});
  }

  const Plan& plan_;
  std::vector<Clock> clocks_;  ///< The streams', then the host threads'.
  std::vector<Clock> events_;
  std::vector<RangeMap<History>> histories_;
  std::set<std::pair<std::uint16_t, std::uint16_t>> reported_;
  std::vector<PlanFault> faults_;
};

}  // namespace

std::vector<PlanFault> find_races(const Plan& plan) {
  return RaceFinder(plan).find();
}

}  // namespace copyscope
