#include "engine/experiment/format/schema.h"

#include <algorithm>

#include "engine/experiment/format/limits.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

FieldSpec buffer_field(const char* name, const char* help, const char* absent = "") {
  return {name, FieldType::Buffer, help, absent};
}

FieldSpec size_field(const char* name, const char* help, const char* absent = "", Bytes least = 1) {
  return {name, FieldType::Size, help, absent, least, limits::buffer_bytes};
}

FieldSpec choice_field(const char* name, const char* help, const std::vector<std::string>& choices) {
  return {
      .name = name, .type = FieldType::Choice, .help = help, .absent = choices.front(), .choices = choices};
}

FieldSpec such_as(std::vector<std::string> examples, FieldSpec spec) {
  spec.examples = std::move(examples);
  return spec;
}

FieldSpec dimensions_field(const char* name, const char* help, const char* absent,
                           std::vector<std::string> examples) {
  return such_as(std::move(examples), {name, FieldType::Counts, help, absent, 0, limits::buffer_bytes});
}

FieldSpec rare(FieldSpec spec) {
  spec.rare = true;
  return spec;
}

FieldSpec rare_if(bool (*applies)(const Fields&), FieldSpec spec) {
  spec.applies = applies;
  return rare(std::move(spec));
}

/// A parameter may stand for any word.
bool may_be(const Fields& given, std::string_view field, std::initializer_list<std::string_view> words) {
  const std::string text = given.text(field);
  return text.starts_with('$') ||
         std::ranges::any_of(words, [&](std::string_view word) { return same_word(text, word); });
}

bool has_array(const Fields& given) {
  return given.find("array") != nullptr;
}
bool has_list(const Fields& given) {
  return given.find("sizes") != nullptr;
}
bool lacks_array(const Fields& given) {
  return !has_array(given);
}
bool lacks_list(const Fields& given) {
  return !has_list(given);
}
bool may_be_packed(const Fields& given) {
  return may_be(given, "method", {"packed"});
}
bool may_be_staged(const Fields& given) {
  return may_be(given, "method", {"staged"});
}
bool has_ring(const Fields& given) {
  return given.find("slots") != nullptr;
}
bool may_be_on_device(const Fields& given) {
  return may_be(given, "memory", {"device"});
}
bool may_be_placed(const Fields& given) {
  return may_be(given, "memory", {"pageable", "pinned", "registered", "mapped"});
}

const FieldSpec& stream_field() {
  static const FieldSpec spec{
      "stream", FieldType::Count,   "The stream's number, from 0.", "the chunk's, or 0",
      0,        limits::streams - 1};
  return spec;
}

FieldSpec part_field() {
  return size_field("size", "How many bytes, from the start of the buffer or the chunk.", "all");
}

FieldSpec offset_field(const char* name) {
  return rare(size_field(name, "Where in the buffer to start.", "0", 0));
}

std::vector<FieldSpec> copy_fields() {
  return {
      buffer_field("from", "The buffer to read."),
      buffer_field("to", "The buffer to write."),
      part_field(),
      stream_field(),
      choice_field("blocking", "Whether the host waits until the copy is done.", {"false", "true"}),
      // In the order of Method.
      choice_field(
          "method",
          "direct: a call for each contiguous piece. staged: through pinned slots, on several threads. "
          "kernel: by a kernel. "
          "For a box or a list: 2d, 3d, packed (gathered in 'via' first) or batch (cudaMemcpyBatchAsync).",
          {"direct", "staged", "kernel", "2d", "3d", "packed", "batch"}),
      offset_field("from_offset"),
      offset_field("to_offset"),
      rare(choice_field("slice",
                        "Inside chunks, which sides move on with the chunk. The others stay at their offset.",
                        {"both", "from", "to", "neither"})),
      rare_if(lacks_list,
              dimensions_field("array", "The dimensions of the host's array, fastest first, as in 100x100x3.",
                               "none", {"1024x1024", "100x100x100x3"})),
      rare_if(has_array,
              dimensions_field("box", "The part of the array to copy. On the other side it is packed.",
                               "none", {"512x512", "90x90x90x3"})),
      rare_if(has_array,
              dimensions_field("at", "The box's first corner.", "the origin", {"256x256", "5x5x5x0"})),
      rare_if(has_array, such_as({"1", "2", "4", "8"},
                                 size_field("element", "The size of one element of the array.", "4"))),
      rare_if(lacks_array,
              such_as({"3 KiB", "4 KiB, 1 MiB, 80 kB"},
                      {"sizes", FieldType::Sizes, "Pieces that lie one after another, as in 3 KiB, 1 MiB.",
                       "none", 1, limits::buffer_bytes})),
      rare_if(has_list, {"count", FieldType::Count, "How often the list of sizes repeats.", "1", 1,
                         limits::operations_in_run}),
      rare_if(
          has_list,
          size_field("gap", "The bytes between two pieces on the host. On the other side they are packed.",
                     "0", 0)),
      rare_if(may_be_packed, buffer_field("via", "For method packed: the host buffer to pack in.", "none")),
      rare_if(may_be_staged, {"threads", FieldType::Count, "For method staged: how many threads copy.",
                              "by the cores", 1, limits::staging_threads}),
      rare_if(may_be_staged, {"slot", FieldType::Size, "For method staged: the size of a pinned slot.",
                              "4 MiB", 4 * kibibyte, limits::staging_slot}),
  };
}

std::vector<StepSpec> action_specs() {
  const FieldSpec rounds{"rounds", FieldType::Count,     "Multiply-adds for every 4 bytes.", "none",
                         0,        limits::kernel_rounds};
  const FieldSpec duration{
      "duration", FieldType::Duration,    "A fixed time, in place of rounds. It changes no data.", "none",
      0,          limits::kernel_duration};
  const FieldSpec event{"event", FieldType::Text, "The event's name."};
  const FieldSpec owned = buffer_field("buffer", "The buffer.");
  const FieldSpec pool_stream = rare(stream_field());
  return {
      {StepKind::Copy, "copy", "Copy from one buffer to another", false, "", copy_fields()},
      {StepKind::Kernel,
       "kernel",
       "Run a kernel on a buffer",
       false,
       "",
       {buffer_field("buffer", "The device, mapped or managed buffer to work on."), rounds, duration,
        part_field(), stream_field(), offset_field("offset"),
        rare(choice_field("fills",
                          "Whether a kernel of a fixed time takes the whole GPU, and not one thread.",
                          {"false", "true"}))}},
      {StepKind::Memset,
       "memset",
       "Fill a buffer with one byte",
       false,
       "buffer",
       {buffer_field("buffer", "The device or managed buffer to fill."),
        {"value", FieldType::Count, "The byte, from 0 to 255.", "0", 0, 255},
        part_field(),
        stream_field(),
        offset_field("offset")}},
      {StepKind::Prefetch,
       "prefetch",
       "Move managed memory ahead of its use",
       false,
       "buffer",
       {buffer_field("buffer", "The managed buffer."),
        choice_field("to", "Where its pages go.", {"device", "host"}), part_field(), stream_field(),
        offset_field("offset")}},
      {StepKind::Host,
       "host",
       "Have the CPU copy, compute or be busy",
       false,
       "duration",
       {duration, buffer_field("from", "For a copy: the host buffer to read.", "none"),
        buffer_field("to", "For a copy: the host buffer to write.", "none"),
        buffer_field("buffer", "For the kernel's arithmetic: the host buffer to work on.", "none"), rounds,
        part_field(),
        rare(choice_field("slice", "Inside chunks, which sides of a copy move on with the chunk.",
                          {"both", "from", "to", "neither"}))}},
      {StepKind::Sync,
       "sync",
       "Make the host wait",
       false,
       "for",
       {choice_field("for", "Wait for all the device's work, a stream, an event, or the other host threads.",
                     {"device", "stream", "event", "threads"}),
        stream_field(),
        {"event", FieldType::Text, "The event's name.", "none"}}},
      {StepKind::Record, "record", "Record an event in a stream", false, "event", {event, stream_field()}},
      {StepKind::Wait, "wait", "Make a stream wait for an event", false, "event", {event, stream_field()}},
      {StepKind::Alloc,
       "alloc",
       "Allocate a buffer, inside the timing",
       false,
       "buffer",
       {owned, pool_stream}},
      {StepKind::Free, "free", "Free a buffer", false, "buffer", {owned, pool_stream}},
      {StepKind::Register, "register", "Pin a pageable buffer in place", false, "buffer", {owned}},
      {StepKind::Unregister, "unregister", "Unpin a registered buffer", false, "buffer", {owned}},
  };
}

std::vector<StepSpec> block_specs() {
  return {
      {StepKind::Repeat,
       "repeat",
       "Repeat some steps",
       true,
       "times",
       {{"times", FieldType::Count, "How often the steps run."}}},
      {StepKind::Chunks,
       "chunks",
       "Do some steps chunk by chunk",
       true,
       "size",
       {size_field("size", "The size of a chunk. The last may be short."),
        {"streams", FieldType::Count, "How many streams the chunks take turns on.", "1", 1, limits::streams},
        rare(choice_field(
            "order",
            "Issue all steps for one chunk and then the next, or one step for all chunks and then the next.",
            {"depth-first", "breadth-first"})),
        rare({"first", FieldType::Count, "Stop after this many chunks.", "all", 1}),
        rare({"slots", FieldType::Count,
              "Treat the device buffers as a ring of this many slots, which the chunks reuse.", "no ring", 1,
              limits::operations_in_run}),
        rare_if(has_ring,
                size_field("halo", "With slots: bytes on either side of a chunk that are uploaded with it.",
                           "0", 0))}},
      {StepKind::Every,
       "every",
       "Do some steps on every Nth round",
       true,
       "rounds",
       {{"rounds", FieldType::Count, "N: the steps run on rounds N, 2N, … of the loop around them.", "", 1}}},
      {StepKind::Streams,
       "streams",
       "Use another kind of stream for some steps",
       true,
       "kind",
       // In the order of StreamKind.
       {choice_field("kind",
                     "Blocking and per-thread streams wait for the legacy default stream, and hold it up.",
                     {"non-blocking", "blocking", "legacy", "per-thread"}),
        choice_field("priority", "High priority lets a stream's kernels overtake others.",
                     {"normal", "high"})}},
      {StepKind::Graph, "graph", "Launch some steps as a CUDA graph", true, "", {}},
      {StepKind::Thread,
       "thread",
       "Issue some steps from another host thread",
       true,
       "number",
       {{"number", FieldType::Count, "The thread, from 1. The main thread goes on at once.", "1", 1,
         limits::host_threads}}},
      {StepKind::Variant,
       "variant",
       "Add one of several ways, to be ranked",
       true,
       "name",
       {{"name", FieldType::Text,
         "What the variant is called. Each is run by itself, with the steps outside all variants."},
        choice_field(
            "expect",
            "Say incomplete if it skips data on purpose. It is then shown as wrong, but does not fail.",
            {"complete", "incomplete"}),
        choice_field("role", "A reference does another job than the rest, so it is shown but not ranked.",
                     {"ranked", "reference"})}},
  };
}

template <class Spec>
const Spec* find_by_name(const std::vector<Spec>& specs, std::string_view name) {
  const auto found =
      std::ranges::find_if(specs, [&](const Spec& spec) { return same_word(spec.name, name); });
  return found == specs.end() ? nullptr : &*found;
}

}  // namespace

const std::vector<StepSpec>& step_specs() {
  static const std::vector<StepSpec> specs = [] {
    std::vector<StepSpec> all = action_specs();
    std::ranges::copy(block_specs(), std::back_inserter(all));
    return all;
  }();
  return specs;
}

const StepSpec& spec_of(StepKind kind) {
  return *std::ranges::find(step_specs(), kind, &StepSpec::kind);
}

const std::vector<FieldSpec>& buffer_fields() {
  static const std::vector<FieldSpec> specs{
      // In the order of Memory.
      {.name = "memory",
       .type = FieldType::Choice,
       .help = "Where the buffer lives.",
       .choices = {"pageable", "pinned", "device", "write-combined", "registered", "mapped", "managed",
                   "pool"}},
      size_field("size", "The buffer's size. Left empty, it is as large as the steps need.", "to fit"),
      rare_if(may_be_placed, {"numa", FieldType::Count, "The NUMA node of a host buffer.", "any", 0, 1023}),
      rare_if(may_be_placed,
              choice_field("huge_pages", "Whether a host buffer asks for transparent huge pages.",
                           {"false", "true"})),
      rare_if(may_be_on_device,
              choice_field("gpu", "A device buffer may be on the GPU after the run's own, for peer copies.",
                           {"own", "second"}))};
  return specs;
}

const std::vector<FieldSpec>& environment_fields() {
  static const std::vector<FieldSpec> specs{
      rare({"CUDA_DEVICE_MAX_CONNECTIONS", FieldType::Count,
            "Hardware queues. Streams beyond this many share them.", "8", 1, 32}),
      rare({"CUDA_DEVICE_MAX_COPY_CONNECTIONS", FieldType::Count, "Hardware queues for copies.", "same", 1,
            32}),
      rare({"CUDA_LAUNCH_BLOCKING", FieldType::Count, "With 1, the host waits for every kernel.", "0", 0, 1}),
      rare(choice_field("CUDA_SCALE_LAUNCH_QUEUES", "How much work can be queued before a call waits.",
                        {"1x", "0.25x", "0.5x", "2x", "4x"}))};
  return specs;
}

const StepSpec* find_step_spec(std::string_view name) {
  return find_by_name(step_specs(), name);
}

const FieldSpec* find_field_spec(const std::vector<FieldSpec>& specs, std::string_view name) {
  return find_by_name(specs, name);
}

}  // namespace copyscope
