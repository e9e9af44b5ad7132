#include "engine/prediction/advice/replay_steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

namespace copyscope {
namespace {

std::string size_text(Bytes size) {
  return format_exact({Dimension::Size, size});
}

class StepWriter {
 public:
  StepWriter(const Replay& replay, BufferNeeds& buffers) : replay_(replay), buffers_(buffers) {
    std::set<StreamKind> kinds;
    for (const ReplayCall& call : replay.calls) {
      if (call.removed) continue;
      if (call.wait.kind == HostWait::Work && call.work.empty()) awaited_.insert(call.wait.work);
      for (const ReplayWork& work : call.work) {
        kinds.insert(replay.streams[work.stream].kind);
        awaited_.insert(work.after.begin(), work.after.end());
        largest_copy_ = std::max(largest_copy_, work.bytes);
      }
    }
    kinds_matter_ = kinds.contains(StreamKind::Legacy) && kinds.contains(StreamKind::Blocking);
  }

  std::vector<TimedStep> write() && {
    for (const ReplayCall& call : replay_.calls) {
      pause_ += call.pause - call.faults.time;
      if (call.prefetched > 0) {
        pause_ = std::max(0.0, pause_ - replay_.profile.memory.prefetch_back.at(call.prefetched));
        add({StepKind::Prefetch, managed(call.prefetched, {{"to", "host"}})});
        add({StepKind::Sync});
      }
      if (const Bytes touched = call.faults.bytes + call.prefetched; touched > 0)
        add({StepKind::Host, managed(touched, {{"rounds", "1"}})});
      if (call.removed) {
        if (call.hidden_work > 0) add_hidden(call.wait.stream, call.hidden_work);
        continue;
      }
      for (const ReplayWork& work : call.work) add_work(call, work);
      if (call.hidden_work > 0) add_hidden(call.wait.stream, call.hidden_work);
      if (add_allocation(call)) continue;
      add_wait(call);
      // A sync in which a pool gives back its memory takes the host's time too.
      if (replay_.is_sync(call) && call.tail > longest_latency) pause_ += call.tail;
    }
    return std::move(steps_);
  }

 private:
  std::string buffer(std::string name, const char* memory, Bytes size) {
    auto& [kind, room] = buffers_[name];
    kind = memory;
    room = std::max(room, size);
    return name;
  }

  Fields managed(Bytes size, std::vector<Field> fields) {
    fields.insert(fields.begin(),
                  {{"buffer", buffer("managed", "managed", size)}, {"size", size_text(size)}});
    return {std::move(fields)};
  }

  int number(int stream) {
    constexpr std::size_t most_streams = 16;
    return numbers_.try_emplace(stream, numbers_.size() % most_streams).first->second;
  }

  void add(Step step, double duration = 0) {
    steps_.push_back({std::move(step), std::exchange(pause_, 0), duration});
  }

  void add_in(int stream, Step step, double duration = 0) {
    const StreamKind kind = kinds_matter_ ? replay_.streams[stream].kind : StreamKind::NonBlocking;
    if (kind != StreamKind::Legacy && (number(stream) > 0 || step.kind == StepKind::Sync))
      step.fields.set("stream", std::to_string(number(stream)));
    if (kind != StreamKind::NonBlocking)
      step = {StepKind::Streams, {{{"kind", kind == StreamKind::Legacy ? "legacy" : "blocking"}}}, {step}};
    add(std::move(step), duration);
  }

  Step copy_step(const ReplayCall& call, const ReplayWork& work) {
    if (work.bytes <= 0)
      throw bad_input("The trace does not have the sizes of its copies, so they cannot be tried.");
    const bool up = work.kind == EventKind::Upload;
    std::vector<Field> shape{{"size", size_text(work.bytes)}};
    Bytes reach = work.bytes;
    if (call.event != none && replay_.is_pitched(call)) {
      const Bytes width = replay_.trace->detail(call.event, Detail::Width).value_or(0);
      if (width <= 0 || width > work.bytes)
        throw bad_input(
            "The trace does not have the shapes of its 2D and 3D copies. Record it with --arguments to try "
            "them.");
      const Bytes pitch = std::clamp(
          replay_.trace->detail(call.event, up ? Detail::SourcePitch : Detail::TargetPitch).value_or(0),
          width, width + gibibyte);
      shape = {{"method", "2d"},
               {"sizes", size_text(width)},
               {"count", std::to_string(work.bytes / width)},
               {"gap", size_text(pitch - width)}};
      reach = std::min(work.bytes / width, tebibyte / pitch) * pitch;
    }
    const char* memory = work.memory == MemoryKind::Pageable ? "pageable" : "pinned";
    const std::string host = buffer(fmt::format("{}{}{}", work.memory == MemoryKind::Pageable ? "pg_" : "",
                                                up ? "in" : "out", number(work.stream)),
                                    memory, reach);
    const std::string device =
        buffer(fmt::format("gpu_{}{}", up ? "in" : "out", number(work.stream)), "device", work.bytes);
    shape.insert(shape.begin(), {{"from", up ? host : device}, {"to", up ? device : host}});
    if (call.wait.kind == HostWait::OwnWork) shape.push_back({"blocking", "true"});
    return {StepKind::Copy, {std::move(shape)}};
  }

  void add_hidden(int stream, double time) {
    add_in(stream, {StepKind::Kernel, {{{"buffer", buffer("work", "device", kibibyte)}}}}, time);
  }

  void add_work(const ReplayCall& call, const ReplayWork& work) {
    if (work.hidden > 0) add_hidden(work.stream, work.hidden);
    for (const WorkId before : work.after) {
      if (const auto event = events_.find(before);
          event != events_.end() && event->second.first != work.stream)
        add_in(work.stream, {StepKind::Wait, {{{"event", event->second.second}}}});
    }
    if (work.faults.bytes > 0)
      add_in(work.stream, {StepKind::Kernel, managed(work.faults.bytes, {{"rounds", "1"}})});
    if (work.event == none) {
      add_in(work.stream, {StepKind::Prefetch, managed(work.bytes, {})});
      return;
    }
    if (call.retimed && work.bytes == 0) {
      // All that is left of the copy is its wait.
      add_in(work.stream, {StepKind::Sync, {{{"for", "stream"}}}});
    } else if (is_transfer(work.kind)) {
      add_in(work.stream, copy_step(call, work));
    } else {
      Step kernel{StepKind::Kernel, {{{"buffer", buffer("work", "device", kibibyte)}}}};
      if (work.load > 0.5) kernel.fields.set("fills", "true");
      add_in(work.stream, std::move(kernel),
             std::max(1.0, work.duration - work.faults.time - replay_.profile.kernel.spin_extra));
    }
    if (!awaited_.contains(work.id)) return;
    events_[work.id] = {work.stream, fmt::format("done{}", number(work.stream))};
    add_in(work.stream, {StepKind::Record, {{{"event", events_[work.id].second}}}});
  }

  /// A pair of calls stands where the second was, as a loop's round must free what it allocates.
  bool add_allocation(const ReplayCall& call) {
    const CallTraits traits = replay_.traits(call);
    if (!traits.manages_memory() || traits.allocator == Allocator::Pool ||
        traits.allocator == Allocator::Virtual)
      return false;
    if (traits.kind == CallKind::Allocate) return true;
    // A free that a fix has left as only a wait is a sync.
    if (call.retimed) return false;
    const Bytes size =
        std::max<Bytes>(1, replay_.trace->detail(call.event, Detail::Size).value_or(largest_copy_));
    const bool registers = traits.allocator == Allocator::Registered;
    const char* memory = traits.allocator == Allocator::Pinned ? "pinned" : "device";
    if (registers) memory = "pageable";
    const Fields scratch{{{"buffer", buffer(fmt::format("{}_scratch", memory), memory, size)}}};
    add({registers ? StepKind::Register : StepKind::Alloc, scratch});
    add({registers ? StepKind::Unregister : StepKind::Free, scratch});
    return true;
  }

  void add_wait(const ReplayCall& call) {
    const auto event = events_.find(call.wait.work);
    if (call.wait.kind == HostWait::Device) {
      add({StepKind::Sync});
    } else if (call.wait.kind == HostWait::Stream) {
      add_in(call.wait.stream, {StepKind::Sync, {{{"for", "stream"}}}});
    } else if (call.wait.kind == HostWait::Work && call.work.empty() && event != events_.end()) {
      add({StepKind::Sync, {{{"event", event->second.second}}}});
    } else if (call.work.empty()) {
      pause_ += call.lead + call.tail;
    } else if (call.work.front().engine() == Engine::Compute) {
      // A launch with many arguments, or that loads its kernel, takes longer than ours.
      pause_ += std::max(0.0, call.lead + call.tail - replay_.profile.latency.launch_call);
    }
  }

  const Replay& replay_;
  BufferNeeds& buffers_;
  std::vector<TimedStep> steps_;
  std::set<WorkId> awaited_;
  std::map<WorkId, std::pair<int, std::string>> events_;  ///< The stream of awaited work, and its event.
  std::map<int, int> numbers_;
  Bytes largest_copy_ = 0;
  bool kinds_matter_ = false;
  double pause_ = 0;
};

}  // namespace

std::vector<TimedStep> steps_of_replay(const Replay& replay, BufferNeeds& buffers) {
  return StepWriter(replay, buffers).write();
}

}  // namespace copyscope
