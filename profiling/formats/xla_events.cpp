#include "profiling/formats/xla_events.h"

#include <set>

#include "profiling/base/text.h"
#include "profiling/formats/copy_words.h"

namespace copyscope {
namespace {

constexpr std::string_view xla_gpu = "/device:GPU:";
constexpr std::string_view xla_host = "/host:";
constexpr std::string_view xla_stream = "Stream #";

/// What follows `key` up to the next space, in text such as "kind_src:pinned kind_dst:device size:4".
Token xla_detail(Token details, Token key) {
  const std::size_t at = details.find(key);
  if (at == Token::npos) return {};
  details.remove_prefix(at + key.size());
  return details.substr(0, details.find(' '));
}

Bytes xla_bytes(Token details) {
  const Token size = xla_detail(details, "size:");
  return std::max(
      unknown_bytes,
      whole_number(size.empty() ? xla_detail(details, "num_bytes:") : size).value_or(unknown_bytes));
}

/// The product of a list such as "64,2,1".
double xla_extent(Token list) {
  double product = list.empty() ? 0 : 1;
  for (; !list.empty(); list.remove_prefix(std::min(list.size() - 1, list.find(',')) + 1))
    product *= static_cast<double>(whole_number(list).value_or(0));
  return product;
}

void describe_xla_copy(const ChromeEvent& given, Event& copy) {
  copy.kind = direction_in_name(given.name);
  copy.bytes = xla_bytes(given.copy_details);
  copy.source = memory_in_name(xla_detail(given.copy_details, "kind_src:"));
  copy.target = memory_in_name(xla_detail(given.copy_details, "kind_dst:"));
  if (copy.kind == EventKind::PeerCopy) copy.to_device = id_in(xla_detail(given.copy_details, "dest:"));
  // "MemcpyOther" states no direction, which then follows from the kinds of memory.
  const auto on_host = [](MemoryKind kind) {
    return kind == MemoryKind::Pageable || kind == MemoryKind::Pinned;
  };
  if (copy.kind != EventKind::DeviceCopy) return;
  if (on_host(copy.source)) {
    copy.kind = on_host(copy.target) ? EventKind::HostCopy : EventKind::Upload;
  } else if (on_host(copy.target)) {
    copy.kind = EventKind::Download;
  }
}

/// XLA traces the driver's calls, but names those that issue work after that work.
std::string xla_call_for(EventKind work, bool is_async) {
  const std::string ending = is_async ? "Async" : "";
  switch (work) {
    case EventKind::Kernel: return "cuLaunchKernel";
    case EventKind::Memset: return "cuMemset" + ending;
    case EventKind::Upload: return "cuMemcpyHtoD" + ending;
    case EventKind::Download: return "cuMemcpyDtoH" + ending;
    case EventKind::PeerCopy: return "cuMemcpyPeer" + ending;
    default: return "cuMemcpy" + ending;
  }
}

/// Whether a name is like "cuStreamSynchronize", and not like "custom-call" or "cudnn".
bool is_named_like_a_call(std::string_view name) {
  return std::ranges::any_of(std::array<std::string_view, 3>{"cu", "cuda", "hip"}, [&](std::string_view api) {
    return name.starts_with(api) && name.size() > api.size() && name[api.size()] >= 'A' &&
           name[api.size()] <= 'Z';
  });
}

}  // namespace

void XlaEvents::add(const ChromeEvent& given) {
  const Place place{id_in(given.process), id_in(given.thread)};
  if (given.phase == "M" && given.name == "process_name") place_names_[{place.process}] = given.label;
  if (given.phase == "M" && given.name == "thread_name" && place.thread != none)
    place_names_[place] = given.label;
  if (given.phase != "X") return;
  ++seen_;
  // Names that start with $ are the Python tracer's frames, which do not tell the user's code from a
  // library's.
  if (given.name.starts_with('$') || given.name == "<UNKNOWN>") return;
  require_room_for(std::ssize(held_) + 1);
  const std::optional<Nanoseconds> start = from_microseconds(given.start);
  const std::optional<Nanoseconds> duration = from_microseconds(given.duration);
  Event event{.start = start.value_or(0),
              .end = start && duration ? *start + *duration : start.value_or(0) - 1,
              .place = place,
              .name = import_.builder.intern(given.name),
              .kind = EventKind::Kernel};
  texts_.try_emplace(event.name, given.name);
  if (!given.kernel_details.empty()) {
    event.threads = narrow_threads(xla_extent(xla_detail(given.kernel_details, "grid:")) *
                                   xla_extent(xla_detail(given.kernel_details, "block:")));
  } else if (!given.copy_details.empty() || given.name.starts_with("Memcpy")) {
    describe_xla_copy(given, event);
  } else if (!given.memset_details.empty() || given.name == "Memset") {
    event.kind = EventKind::Memset;
    event.bytes = xla_bytes(given.memset_details);
    event.target = memory_in_name(xla_detail(given.memset_details, "kind:"));
  }
  const Token details = given.copy_details.empty() ? given.memset_details : given.copy_details;
  held_.push_back({event, static_cast<std::uint32_t>(whole_number(given.correlation).value_or(0)),
                   !details.empty() || !given.kernel_details.empty(), xla_detail(details, "async:") != "0"});
}

/// Each machine becomes one process. In a trace of several, the name of a process starts with its machine's.
std::uint32_t XlaEvents::process_of(const std::string& name) {
  const std::string machine = name.substr(0, std::min(name.find(xla_gpu), name.find(xla_host)));
  const auto [entry, added] = machines_.try_emplace(machine, machines_.size());
  if (added) import_.builder.identify({.process = entry->second}, trim(machine));
  return entry->second;
}

bool XlaEvents::add_work(Held held, std::uint32_t process, std::uint32_t device) {
  Event& work = held.event;
  const std::string& thread = place_names_[work.place];
  const bool in_stream = thread.starts_with(xla_stream);
  // Events such as MemoryAlloc stand on a stream too, and are no work.
  const bool is_work = held.has_details
                           ? in_stream || thread.empty()
                           : in_stream && held.correlation != 0 && !texts_[work.name].starts_with("Memory");
  if (!is_work) return false;
  work.place = {process, none, device,
                in_stream ? id_in(Token(thread).substr(xla_stream.size())) : work.place.thread};
  if (work.kind != EventKind::Kernel) work.name = 0;
  if (work.kind == EventKind::PeerCopy) work.from_device = device;
  import_.builder.add(work, held.correlation);
  return true;
}

void XlaEvents::add_to_host(const Held& held, std::uint32_t process, bool issued_work) {
  TraceBuilder& builder = import_.builder;
  Event event{.start = held.event.start,
              .end = held.event.end,
              .place = {process, held.event.place.thread},
              .name = held.event.name,
              .kind = EventKind::Range};
  const std::string& text = texts_[event.name];
  if (is_named_like_a_call(text) || issued_work) {
    const std::string call = is_named_like_a_call(text) ? plain_call_name(text.substr(0, text.find(' ')))
                                                        : xla_call_for(held.event.kind, held.is_async);
    event.name = builder.intern(call);
    event.kind = call_kind(call);
  }
  builder.add(event, held.correlation);
}

void XlaEvents::finish() {
  std::set<std::pair<std::uint32_t, std::uint32_t>> issued;
  for (const Held& held : held_) {
    const std::string& name = place_names_[{held.event.place.process}];
    const std::size_t at = name.find(xla_gpu);
    const std::uint32_t device =
        at == std::string::npos ? none : id_in(Token(name).substr(at + xla_gpu.size()));
    if (device == none || !add_work(held, process_of(name), device)) continue;
    issued.emplace(process_of(name), held.correlation);
    // With its machine's name before it, the name of a process is that of one physical GPU.
    if (at > 0) import_.builder.identify({.process = process_of(name), .device = device}, name);
  }
  has_work_ = !issued.empty();
  if (!has_work_) return;
  for (const Held& held : held_) {
    const std::string& name = place_names_[{held.event.place.process}];
    if (name.find(xla_host) == std::string::npos || held.event.place.thread == none) continue;
    const std::uint32_t process = process_of(name);
    add_to_host(held, process, held.correlation != 0 && issued.contains({process, held.correlation}));
  }
  for (const auto& [place, name] : place_names_) {
    const auto owner = place_names_.find({place.process});
    // The number after a slash only repeats the thread's id.
    if (place.thread != none && owner != place_names_.end() &&
        owner->second.find(xla_host) != std::string::npos)
      import_.builder.name_host(process_of(owner->second), place.thread, name.substr(0, name.find('/')));
  }
  constexpr std::int64_t most_that_xla_writes = 1'000'000;
  if (seen_ == most_that_xla_writes)
    import_.remark({Severity::Warning, "may-lack-records",
                    "The trace has a million events, which is where JAX and TensorFlow stop writing. Profile "
                    "fewer steps, or raise TF_PROFILER_TRACE_VIEWER_MAX_EVENTS."});
}

std::string XlaEvents::why_unread() const {
  const auto has = [&](std::string_view device) {
    return std::ranges::any_of(
        place_names_, [&](const auto& each) { return each.second.find(device) != std::string::npos; });
  };
  if (has_work_) return "";
  if (has("/device:TPU:")) return "taken on a TPU. Copyscope reads only the work of GPUs.";
  if (has("/stream:"))
    return "in the timeline format of TensorFlow 1, which Copyscope does not read. Record the program with "
           "`copyscope record`, or with Nsight Systems.";
  if (has(xla_gpu) || has("/host:CPU"))
    return "but has no GPU work: no kernel, copy or memset. The profiler needs a GPU, and must find CUPTI.";
  return "";
}

}  // namespace copyscope
