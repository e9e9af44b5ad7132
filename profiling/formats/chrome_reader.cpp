#include "profiling/formats/chrome_reader.h"

#include <array>
#include <unordered_set>

#include <fmt/core.h>
#include <simdjson.h>

#include "profiling/base/text.h"
#include "profiling/formats/chrome_event.h"
#include "profiling/formats/copy_words.h"
#include "profiling/formats/json_batches.h"
#include "profiling/formats/python_frames.h"
#include "profiling/formats/xla_events.h"

namespace copyscope {
namespace {

namespace ondemand = simdjson::ondemand;

Token token_of(ondemand::value value) {
  Token token = value.raw_json_token();
  // Only white space can lie between a token and the next.
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

/// One with a wrong escape in it is kept as it is written.
std::string_view text_of(ondemand::value value) {
  const Token token = token_of(value);
  std::string_view plain;
  return token.find('\\') != Token::npos && value.get_string().get(plain) == simdjson::SUCCESS ? plain
                                                                                               : token;
}

constexpr std::array<std::pair<std::string_view, Token ChromeEvent::*>, 28> argument_tokens{{
    {"correlation", &ChromeEvent::correlation},
    {"device", &ChromeEvent::device},
    {"stream", &ChromeEvent::stream},
    {"bytes", &ChromeEvent::bytes},
    {"inDevice", &ChromeEvent::device},
    {"name", &ChromeEvent::label},
    {"wait_on_stream", &ChromeEvent::awaited_stream},
    {"wait_on_cuda_event_record_corr_id", &ChromeEvent::awaited_call},
    {"Collective name", &ChromeEvent::collective},
    {"Process Group Name", &ChromeEvent::group},
    {"Process Group Ranks", &ChromeEvent::group_ranks},
    {"Group size", &ChromeEvent::group_size},
    {"In msg nelems", &ChromeEvent::elements_in},
    {"Out msg nelems", &ChromeEvent::elements_out},
    {"dtype", &ChromeEvent::element_type},
    {"fromDevice", &ChromeEvent::from_device},
    {"toDevice", &ChromeEvent::to_device},
    {"correlation_id", &ChromeEvent::correlation},
    {"kernel_details", &ChromeEvent::kernel_details},
    {"memcpy_details", &ChromeEvent::copy_details},
    {"memset_details", &ChromeEvent::memset_details},
    {"copyscope process", &ChromeEvent::own_process},
    {"copyscope thread", &ChromeEvent::own_thread},
    {"copyscope copies", &ChromeEvent::copies},
    {"copyscope threads", &ChromeEvent::threads},
    {"copyscope link", &ChromeEvent::link},
    {"copyscope event", &ChromeEvent::cuda_event},
    {"copyscope facts", &ChromeEvent::facts},
}};

void read_arguments(ondemand::object arguments, ChromeEvent& event) {
  for (ondemand::field field : arguments) {
    const ondemand::raw_json_string key = field.key();
    if (key == "caused by") {
      event.step = text_of(field.value());
      continue;
    }
    for (const auto& [name, token] : argument_tokens) {
      if (key.raw()[0] != name.front() || !key.unsafe_is_equal(name)) continue;
      event.*token = text_of(field.value());
      break;
    }
  }
}

ChromeEvent read_event(ondemand::object object) {
  ChromeEvent event;
  for (ondemand::field field : object) {
    const ondemand::raw_json_string key = field.key();
    ondemand::value value = field.value();
    if (key == "name") {
      event.name = text_of(value);
    } else if (key == "args") {
      if (value.type() == ondemand::json_type::object) read_arguments(value.get_object(), event);
    } else if (Token* const token = key == "ph"    ? &event.phase
                                    : key == "cat" ? &event.category
                                    : key == "pid" ? &event.process
                                    : key == "tid" ? &event.thread
                                    : key == "ts"  ? &event.start
                                    : key == "dur" ? &event.duration
                                                   : nullptr) {
      *token = token_of(value);
    }
  }
  return event;
}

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
  return size == sizes.end() || elements < 0 || elements > tebibyte
             ? std::max(unknown_bytes, whole_number(given.bytes).value_or(unknown_bytes))
             : elements * size->second;
}

class ChromeReader {
 public:
  explicit ChromeReader(Import& import)
      : import_(import), builder_(import.builder), first_(builder_.size()), xla_(import) {}

  void read_batch(std::string& batch, Bytes offset) {
    // PyTorch now and then writes a name from freed memory, which must not cost the whole trace.
    if (!simdjson::validate_utf8(batch))
      std::ranges::replace_if(batch, [](unsigned char byte) { return byte > 0x7F; }, '?');
    batch.reserve(batch.size() + simdjson::SIMDJSON_PADDING);
    position_ = offset;
    ondemand::document document = parser_.iterate(batch.data(), batch.size(), batch.capacity());
    for (ondemand::value each : document.get_array()) {
      position_ = offset + (each.raw_json_token().data() - batch.data());
      if (each.type() == ondemand::json_type::object) add(read_event(each.get_object()));
    }
  }

  /// Where in the file the event that was read last starts.
  Bytes position() const { return position_; }

  FileNotes read_rest(const std::string& rest) {
    position_ = 0;
    const simdjson::padded_string padded(rest);
    ondemand::document document = parser_.iterate(padded);
    FileNotes notes;
    std::optional<Nanoseconds>& base = notes.base_time;
    for (ondemand::field field : document.get_object()) {
      const ondemand::raw_json_string key = field.key();
      ondemand::value value = field.value();
      if (key == "baseTimeNanoseconds") base = whole_number(token_of(value));
      if (key == "copyscopeSource") import_.simulated = import_.simulated || token_of(value) == "simulated";
      if (key == "distributedInfo" && value.type() == ondemand::json_type::object)
        read_rank(value.get_object(), notes);
      if (key == "host_name") builder_.identify({.process = process("")}, token_of(value));
      if (key == "copyscopeWarnings") read_warnings(value.get_array());
      if (key == "deviceProperties" && value.type() == ondemand::json_type::array)
        name_devices(value.get_array());
      if (key == "copyscopeStreams") order_streams(value.get_array());
      if (key == "copyscopeNames") name_places(value.get_array());
      if (key == "copyscopeCopyEngines") import_.note_copy_engines(whole_number(token_of(value)).value_or(0));
    }
    xla_.finish();
    // Where the clock is far from 0, that is how PyTorch writes a time that it did not get.
    for (auto& [event, correlation] : at_zero_) {
      if (earliest_ > 3600 * second) event.end = -1;
      builder_.add(event, correlation);
    }
    for (const auto& [correlation, site] : frames_.sites()) builder_.add_site(process(""), correlation, site);
    builder_.shift(builder_.since(first_), base.value_or(0));
    if (earliest_)
      import_.note_time(*earliest_ + std::clamp<Nanoseconds>(base.value_or(0), 0, Nanoseconds{1} << 62));
    return notes;
  }

  /// As XlaEvents::why_unread. Another tool's trace may have threads with names like XLA's.
  std::string why_xla_is_unread() const { return saw_categories_ ? "" : xla_.why_unread(); }
  bool saw_events() const { return saw_events_; }

 private:
  void read_rank(ondemand::object job, FileNotes& notes) {
    if (std::int64_t rank = 0; job["rank"].get(rank) == simdjson::SUCCESS)
      builder_.name_host(process(""), none, rank_name(rank));
    if (std::int64_t ranks = 0; job["world_size"].get(ranks) == simdjson::SUCCESS) notes.ranks_in_job = ranks;
  }

  void read_warnings(ondemand::array warnings) {
    for (ondemand::value warning : warnings) {
      const std::string code = printable(text_of(warning["code"]));
      import_.remark({Severity::Warning, code, printable(text_of(warning["message"]))});
    }
  }

  void name_devices(ondemand::array devices) {
    for (ondemand::value device : devices) {
      std::int64_t id = 0;
      if (std::string_view name;
          device["id"].get(id) == simdjson::SUCCESS && device["name"].get(name) == simdjson::SUCCESS)
        builder_.name_device(static_cast<std::uint32_t>(id), name);
    }
  }

  void order_streams(ondemand::array streams) {
    for (ondemand::value stream : streams) {
      const Place place{.process = process(token_of(stream["process"])),
                        .stream = id_in(token_of(stream["stream"]))};
      const Token kind = token_of(stream["kind"]);
      for (int order = 0; order < stream_order_count; ++order) {
        if (kind == name_of(static_cast<StreamOrder>(order)))
          builder_.order_stream(place, static_cast<StreamOrder>(order));
      }
    }
  }

  /// The names that our own exports give to processes, threads and streams. That of a process states its
  /// rank.
  void name_places(ondemand::array places) {
    for (ondemand::value each : places) {
      const std::uint32_t own = process(token_of(each["process"]));
      const std::uint32_t thread = id_in(token_of(each["thread"]));
      const std::uint32_t stream = id_in(token_of(each["stream"]));
      const std::string_view name = text_of(each["name"]);
      if (stream == none) {
        builder_.name_host(own, thread, name);
      } else {
        builder_.name_stream({.process = own, .stream = stream}, name);
      }
    }
  }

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

  /// A file is of one process, unless we wrote it: the pid of GPU work is only its device.
  static std::uint32_t process(Token own) {
    return static_cast<std::uint32_t>(whole_number(own).value_or(0));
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
      if (event->start > 0) earliest_ = std::min(earliest_.value_or(event->start), event->start);
      const auto correlation = static_cast<std::uint32_t>(whole_number(given.correlation).value_or(0));
      if (is_call(event->kind)) {
        add_own_facts(given, event->place.process, correlation);
        if (event->step == 0) frames_.add_call(event->place.thread, event->start, correlation);
      }
      if (constexpr std::size_t most_kept = 1'000'000; event->start == 0 && at_zero_.size() < most_kept) {
        at_zero_.emplace_back(*event, correlation);
      } else {
        builder_.add(*event, correlation);
      }
    }
  }

  /// All but its times.
  std::optional<Event> describe(const ChromeEvent& given) {
    const std::optional<EventKind> kind = kind_in(given.category);
    if (!kind) return std::nullopt;
    saw_categories_ = true;
    Event event{.place = {process(given.own_process)},
                .kind = *kind == EventKind::Call ? call_kind(given.name) : *kind};
    if (!given.step.empty()) event.step = builder_.intern(given.step);
    if (*kind == EventKind::Upload) describe_copy(given.name, event);
    if (!is_gpu_work(event.kind) || event.kind == EventKind::Kernel)
      event.name = builder_.intern(*kind == EventKind::Call ? plain_call_name(given.name) : given.name);
    if (!is_gpu_work(event.kind)) {
      event.place.thread = thread(given.own_thread.empty() ? given.thread : given.own_thread);
      return event;
    }
    if (event.kind != EventKind::Kernel)
      event.bytes = std::max(unknown_bytes, whole_number(given.bytes).value_or(unknown_bytes));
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
    std::vector<std::pair<std::optional<Event>, std::uint32_t>>& open =
        open_[std::string(given.process) + ' ' + std::string(given.thread)];
    const Nanoseconds time = from_microseconds(given.start).value_or(0);
    if (given.phase == "B") {
      constexpr std::size_t deepest = 10'000;
      if (open.size() >= deepest) return;
      open.emplace_back(describe(given), whole_number(given.correlation).value_or(0));
      if (open.back().first) open.back().first->start = time;
    } else if (!open.empty()) {
      if (std::optional<Event>& event = open.back().first) {
        event->end = time;
        builder_.add(*event, open.back().second);
      }
      open.pop_back();
    }
  }

  /// The call that recorded an event stands for the event.
  void add_link(const ChromeEvent& given) {
    const std::uint32_t own = process(given.own_process);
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
  std::optional<Nanoseconds> earliest_;
  std::vector<std::pair<Event, std::uint32_t>> at_zero_;
  std::unordered_set<std::uint64_t> records_;  ///< The process and the call of each event that was awaited.
  std::map<std::string, std::uint32_t> named_threads_;
  std::map<std::string, std::vector<std::pair<std::optional<Event>, std::uint32_t>>> open_;
};

}  // namespace

FileNotes read_chrome_trace(const std::filesystem::path& file, Import& import, const Task& task) {
  ChromeReader reader(import);
  try {
    const RestOfTrace rest = read_event_batches(
        file, [&](std::string& batch, Bytes offset) { reader.read_batch(batch, offset); }, task);
    FileNotes notes = reader.read_rest(rest.json);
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
