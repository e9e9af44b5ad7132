#include "profiling/formats/chrome_reader.h"

#include <array>
#include <unordered_set>

#include <fmt/core.h>

#include "profiling/base/text.h"
#include "profiling/formats/chrome_header.h"
#include "profiling/formats/chrome_json.h"
#include "profiling/formats/copy_words.h"
#include "profiling/formats/json_batches.h"
#include "profiling/formats/python_frames.h"
#include "profiling/formats/xla_events.h"

namespace copyscope {
namespace {

namespace ondemand = simdjson::ondemand;

/// Any copy is an Upload here; its name gives its direction.
std::optional<EventKind> kind_in(Token category) {
  const std::string word = lower(category);
  if (word == "kernel" || word == "concurrent_kernel") return EventKind::Kernel;
  if (word == "gpu_memcpy" || word == "memcpy") return EventKind::Upload;
  if (word == "gpu_memset" || word == "memset") return EventKind::Memset;
  if (word.ends_with("runtime") || word.ends_with("driver")) return EventKind::Call;
  if (word == "cpu_op" || word == "operator" || word == "user_annotation") return EventKind::Range;
  if (word == "host_work") return EventKind::HostWork;
  return word == "overhead" ? std::optional(EventKind::Overhead) : std::nullopt;
}

/// From a name such as "Memcpy HtoD (Pageable -> Device)".
void describe_copy(Token name, Event& copy) {
  copy.kind = direction_in_name(name);
  if (const std::size_t arrow = name.find("->"); arrow != Token::npos) {
    copy.source = memory_in_name(name.substr(0, arrow));
    copy.target = memory_in_name(name.substr(arrow));
  }
}

Bytes stated_bytes(const ChromeEvent& given) {
  return std::max(unknown_bytes, whole_number(given.bytes).value_or(unknown_bytes));
}

/// The size of a collective's larger buffer, from its elements and PyTorch's name for their type.
Bytes collective_bytes(const ChromeEvent& given) {
  // A name that starts like another comes before it.
  constexpr std::array<std::pair<Token, Bytes>, 17> sizes{{{"Float8", 1},
                                                           {"Float4", 1},
                                                           {"Byte", 1},
                                                           {"Char", 1},
                                                           {"Bool", 1},
                                                           {"Half", 2},
                                                           {"BFloat16", 2},
                                                           {"Short", 2},
                                                           {"UInt16", 2},
                                                           {"Float", 4},
                                                           {"Int", 4},
                                                           {"UInt32", 4},
                                                           {"Double", 8},
                                                           {"Long", 8},
                                                           {"UInt64", 8},
                                                           {"ComplexFloat", 8},
                                                           {"ComplexDouble", 16}}};
  const auto* size = std::ranges::find_if(
      sizes, [&](const auto& each) { return given.element_type.starts_with(each.first); });
  const std::int64_t elements =
      std::max(whole_number(given.elements_in), whole_number(given.elements_out)).value_or(-1);
  if (size == sizes.end() || elements < 0 || elements > tebibyte) return stated_bytes(given);
  return elements * size->second;
}

class ChromeReader {
 public:
  explicit ChromeReader(Import& import)
      : import_(import), builder_(import.builder), first_(builder_.size()), xla_(import) {}

  void read_batch(std::string& batch, Bytes offset) {
    mend_utf8(batch);
    batch.reserve(batch.size() + simdjson::SIMDJSON_PADDING);
    position_ = offset;
    ondemand::document document = parser_.iterate(batch.data(), batch.size(), batch.capacity());
    for (ondemand::value each : document.get_array()) {
      position_ = offset + (each.raw_json_token().data() - batch.data());
      if (each.type() == ondemand::json_type::object) add(read_chrome_event(each.get_object()));
    }
  }

  /// Where in the file the event that was read last starts.
  Bytes position() const { return position_; }

  /// `header` is the document without its events.
  FileNotes finish(const std::string& header) {
    position_ = 0;
    const FileNotes notes = read_chrome_header(header, import_);
    xla_.finish();
    end_begun_events();
    // PyTorch writes 0 for a time that it did not get. That shows where all the other times are far from 0.
    constexpr Nanoseconds far_from_zero = 3600 * second;
    for (auto& [event, correlation] : at_zero_) {
      if (earliest_ > far_from_zero) event.end = -1;
      builder_.add(event, correlation);
    }
    for (const auto& [correlation, site] : frames_.sites())
      builder_.add_site(sole_process, correlation, site);
    const Nanoseconds base = notes.base_time.value_or(0);
    builder_.shift(builder_.since(first_), base);
    constexpr Nanoseconds largest_safe_base = Nanoseconds{1} << 62;
    if (earliest_) import_.note_time(*earliest_ + std::clamp<Nanoseconds>(base, 0, largest_safe_base));
    return notes;
  }

  /// As XlaEvents::why_unread. Another tool's trace may have threads with names like XLA's.
  std::string why_xla_is_unread() const { return saw_categories_ ? "" : xla_.why_unread(); }
  bool saw_events() const { return saw_events_; }

 private:
  /// An event of the phase B, until its E comes. It is empty for a kind of event that we do not read.
  struct BegunEvent {
    std::optional<Event> event;
    std::uint32_t correlation = 0;
  };

  /// What our own exports say of a call, in place of PyTorch's separate events for syncs.
  void add_own_facts(const ChromeEvent& given, std::uint32_t own, std::uint32_t correlation) {
    if (const std::uint32_t link = id_in(given.link);
        link <= static_cast<std::uint32_t>(CallLink::Type::Records))
      builder_.add_link({static_cast<CallLink::Type>(link),
                         {.process = own, .stream = id_in(given.stream)},
                         correlation,
                         id_in(given.cuda_event)});
    for (Token facts = given.facts; !facts.empty();
         facts.remove_prefix(std::min(facts.size() - 1, facts.find(' ')) + 1)) {
      const std::optional<std::int64_t> value = whole_number(facts.substr(facts.find('=') + 1));
      if (const std::uint32_t key = id_in(facts);
          value && key < detail_count && is_argument(static_cast<Detail>(key)))
        builder_.add_detail(own, correlation, static_cast<Detail>(key), *value);
    }
  }

  std::uint32_t thread(Token name) {
    if (const std::uint32_t number = id_in(name); number != none) return number;
    return named_threads_.try_emplace(std::string(name), named_threads_.size() + 1).first->second;
  }

  void add(const ChromeEvent& given) {
    saw_events_ = saw_events_ || !given.phase.empty();
    if (given.category.empty()) xla_.add(given);
    if (given.phase == "B" || given.phase == "E") add_half(given);
    if (given.phase != "X") return;
    if (given.category == "cuda_sync") add_link(given);
    const std::optional<Nanoseconds> start = from_microseconds(given.start);
    const std::optional<Nanoseconds> duration = from_microseconds(given.duration);
    if (given.category == "python_function" && start && duration && is_users_frame(given.name))
      frames_.add_frame(thread(given.thread), {*start, *start + *duration},
                        builder_.intern(frame_as_site(given.name)));
    if (given.category == "copyscope_run" && start && duration && first_ == 0)
      builder_.cover(*start, *start + *duration);
    if (std::optional<Event> event = describe(given)) {
      event->start = start.value_or(0);
      event->end = start && duration ? *start + *duration : event->start - 1;
      const auto correlation = static_cast<std::uint32_t>(whole_number(given.correlation).value_or(0));
      if (is_call(event->kind)) add_own_facts(given, event->place.process, correlation);
      add_timed(*event, correlation);
    }
  }

  void add_timed(const Event& event, std::uint32_t correlation) {
    constexpr std::size_t most_held_back = 1'000'000;
    if (event.start > 0) earliest_ = std::min(earliest_.value_or(event.start), event.start);
    if (is_call(event.kind) && event.step == 0)
      frames_.add_call(event.place.thread, event.start, correlation);
    if (event.start == 0 && at_zero_.size() < most_held_back) {
      at_zero_.emplace_back(event, correlation);
    } else {
      builder_.add(event, correlation);
    }
  }

  /// All but its times.
  std::optional<Event> describe(const ChromeEvent& given) {
    const std::optional<EventKind> kind = kind_in(given.category);
    if (!kind) return std::nullopt;
    saw_categories_ = true;
    Event event{.place = {exported_process(given.own_process)},
                .kind = *kind == EventKind::Call ? call_kind(given.name) : *kind};
    if (!given.step.empty()) event.step = builder_.intern(given.step);
    if (*kind == EventKind::Upload) describe_copy(given.name, event);
    if (!is_gpu_work(event.kind) || event.kind == EventKind::Kernel)
      event.name = builder_.intern(*kind == EventKind::Call ? plain_call_name(given.name) : given.name);
    if (!is_gpu_work(event.kind)) {
      event.place.thread = thread(given.own_thread.empty() ? given.thread : given.own_thread);
      return event;
    }
    if (event.kind != EventKind::Kernel) event.bytes = stated_bytes(given);
    if (event.kind == EventKind::Kernel && is_collective(given.name)) {
      event.bytes = collective_bytes(given);
      event.collective = builder_.intern(given.collective);
      event.group = builder_.intern(trim(fmt::format("{} {}", given.group, given.group_ranks)));
      event.group_size = static_cast<std::uint32_t>(whole_number(given.group_size).value_or(0));
    }
    set_peer_ends(event, id_in(given.from_device), id_in(given.to_device));
    event.merged = static_cast<std::uint32_t>(whole_number(given.copies).value_or(1) - 1);
    event.threads = static_cast<std::uint32_t>(whole_number(given.threads).value_or(0));
    event.place.device = static_cast<std::uint32_t>(
        whole_number(given.device.empty() ? given.process : given.device).value_or(0));
    // Old files have the stream only as a thread such as "stream 7".
    event.place.stream =
        id_in(given.stream.empty() ? given.thread.substr(given.thread.rfind(' ') + 1) : given.stream);
    return event;
  }

  /// The format also lets an event be written as its beginning and its end.
  void add_half(const ChromeEvent& given) {
    std::vector<BegunEvent>& open = begun_[std::string(given.process) + ' ' + std::string(given.thread)];
    const Nanoseconds time = from_microseconds(given.start).value_or(0);
    if (given.phase == "B") {
      require_room_for(std::ssize(open) + 1);
      open.push_back(
          {describe(given), static_cast<std::uint32_t>(whole_number(given.correlation).value_or(0))});
      if (open.back().event) open.back().event->start = time;
    } else if (!open.empty()) {
      if (std::optional<Event>& event = open.back().event) {
        event->end = time;
        add_timed(*event, open.back().correlation);
      }
      open.pop_back();
    }
  }

  /// A range with no end was still open when the capture stopped. Any other such event is counted as lost.
  void end_begun_events() {
    Nanoseconds last_end = builder_.latest_end(builder_.since(first_));
    for (const auto& [event, correlation] : at_zero_) last_end = std::max(last_end, event.end);
    for (auto& [thread, open] : begun_) {
      for (auto& [event, correlation] : open) {
        if (!event) continue;
        event->end = event->kind == EventKind::Range ? std::max(last_end, event->start) : event->start - 1;
        add_timed(*event, correlation);
      }
    }
  }

  /// The call that recorded an event stands for the event.
  void add_link(const ChromeEvent& given) {
    const std::uint32_t own = exported_process(given.own_process);
    const std::uint32_t record = id_in(given.awaited_call);
    if (record != none && records_.insert(std::uint64_t{own} << 32U | record).second)
      builder_.add_link(
          {CallLink::Type::Records, {.process = own, .stream = id_in(given.awaited_stream)}, record, record});
    builder_.add_link(
        {given.name == "Stream Wait Event" ? CallLink::Type::StreamWaits : CallLink::Type::HostWaits,
         {.process = own, .stream = id_in(given.stream)},
         id_in(given.correlation),
         record});
  }

  Import& import_;
  TraceBuilder& builder_;
  std::size_t first_;
  XlaEvents xla_;
  ondemand::parser parser_;
  PythonFrames frames_;
  Bytes position_ = 0;
  bool saw_events_ = false;
  bool saw_categories_ = false;
  std::optional<Nanoseconds> earliest_;  ///< The first start after 0.
  std::vector<std::pair<Event, std::uint32_t>>
      at_zero_;                                ///< The events that start at 0, with their correlation ids.
  std::unordered_set<std::uint64_t> records_;  ///< The process and the call of each event that was awaited.
  std::map<std::string, std::uint32_t> named_threads_;
  std::map<std::string, std::vector<BegunEvent>> begun_;  ///< A stack for each pid and tid.
};

}  // namespace

FileNotes read_chrome_trace(const std::filesystem::path& file, Import& import, const Task& task) {
  ChromeReader reader(import);
  try {
    const RestOfTrace rest = read_event_batches(
        file, [&](std::string& batch, Bytes offset) { reader.read_batch(batch, offset); }, task);
    FileNotes notes = reader.finish(rest.json);
    notes.cut_short = rest.cut_short;
    if (rest.json == "{}" && !reader.saw_events() && !rest.cut_short)
      throw bad_input(
          fmt::format("{} is JSON, but not a Chrome trace: its list holds no events.", file.string()));
    if (const std::string why = reader.why_xla_is_unread(); !why.empty() && !rest.cut_short)
      throw bad_input(fmt::format("{} is a trace of JAX or TensorFlow, {}", file.string(), why));
    return notes;
  } catch (const simdjson::simdjson_error& error) {
    const std::string where =
        reader.position() > 0
            ? fmt::format("in the event at line {} (byte {}), or just after it",
                          format_count(line_at(file, reader.position())), format_count(reader.position()))
            : "outside its list of events";
    throw bad_input(
        fmt::format("{} is damaged: its JSON cannot be read {}. {}", file.string(), where, error.what()));
  }
}

}  // namespace copyscope
