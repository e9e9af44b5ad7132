#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "profiling/trace/trace.h"

namespace copyscope {

/// From `time` until its next mark, a host thread was issuing this step of an experiment.
struct StepMark {
  Nanoseconds time = 0;
  std::uint32_t thread = 0;
  NameId step = 0;
  std::uint32_t chunk = none;
  NameId stream = 0;  ///< What to call the stream that its work turns up on.
};

/// What a call has to do with a stream or a CUDA event, beyond issuing work.
struct CallLink {
  enum class Type : std::uint8_t { HostWaits, StreamWaits, Records };

  Type type = Type::HostWaits;
  Place stream{};  ///< With no stream, the host waits for the event or else for the device.
  std::uint32_t correlation = 0;
  std::uint32_t cuda_event = none;
};

/// Events that were added to a builder one after another, such as those of one file.
struct EventSpan {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// Adds its number to the name of each process that shares its name. The children of a rank inherit its name.
void tell_processes_apart(TraceTables& tables);

/// Where every source of events ends. It takes them in any order and on any clock, and joins them up.
///
/// A correlation id ties a call to what it caused. It is unique within a process; 0 means unknown.
class TraceBuilder {
 public:
  NameId intern(std::string_view name);
  /// For a source that knows about how many events it has. Growing in steps needs twice the memory.
  void reserve(std::size_t events);

  /// An event that ends before it starts is counted as lost. Throws an Error past the limit of events.
  void add(const Event& event, std::uint32_t correlation);
  void add_link(const CallLink& link) { links_.push_back(link); }
  /// To the call with this correlation id.
  void add_detail(std::uint32_t process, std::uint32_t correlation, Detail key, std::int64_t value);
  /// Sets the step of that call, and so of its work.
  void add_site(std::uint32_t process, std::uint32_t correlation, NameId site);
  /// The marks of one thread must come in order.
  void add_mark(const StepMark& mark);
  void add_lost(LostRecords lost);

  void name_device(std::uint32_t device, std::string_view name);
  void name_stream(Place stream, std::string_view name);
  void order_stream(Place stream, StreamOrder order);
  /// Names a thread or, with none, a process.
  void name_host(std::uint32_t process, std::uint32_t thread, std::string_view name);
  /// Says which physical GPU a process's device is, by its UUID in 32 small hex digits or else by its machine
  /// and bus. With no device, it says which machine the process ran on. Only a hash is kept, as such names
  /// can give the user away.
  void identify(Place gpu_or_process, std::string_view identity);

  std::size_t size() const { return events_.start.size(); }
  /// The events that were added since `size` was `first`.
  EventSpan since(std::size_t first) const { return {first, size() - first}; }
  void shift(EventSpan span, Nanoseconds by);
  Nanoseconds earliest_start(EventSpan span) const;
  Nanoseconds latest_end(EventSpan span) const;

  /// Makes the trace cover at least this stretch, such as a pass from its first step until the device is
  /// idle.
  void cover(Nanoseconds start, Nanoseconds end);

  Trace finish() &&;

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };
  struct Fact {
    std::uint64_t owner = 0;  ///< An event or, until the calls are joined, a process and a correlation id.
    Detail key = Detail::Merged;
    std::int64_t value = 0;

    auto operator<=>(const Fact&) const = default;
  };

  std::uint32_t intern(const Place& place);
  void sort_by_start();
  void index_calls();
  EventId find_call(std::uint64_t key);
  void join_calls();
  void join_links();
  void apply_marks();
  void name_collectives();
  DetailColumns take_details();

  TraceTables tables_;
  EditableEvents events_;  ///< Until join_calls, the `call` column holds correlation ids.
  std::unordered_map<std::string, NameId, TextHash, std::equal_to<>> name_ids_{{"", 0}};
  std::map<Place, std::uint32_t> place_ids_;
  std::vector<CallLink> links_;
  std::vector<Fact> facts_;
  std::vector<Fact> call_facts_;
  std::vector<std::pair<std::uint64_t, NameId>> sites_;
  std::vector<std::pair<std::uint64_t, EventId>> calls_;  ///< By process and correlation id.
  std::array<std::size_t, 256> last_found_{};  ///< Positions in that, by the last byte of a process.
  std::map<std::uint32_t, std::vector<StepMark>> marks_;
  std::optional<std::pair<Nanoseconds, Nanoseconds>> covered_;
};

}  // namespace copyscope
