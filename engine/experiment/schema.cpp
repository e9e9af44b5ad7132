#include "engine/experiment/schema.h"

#include <algorithm>

#include "engine/experiment/limits.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

FieldSpec buffer_field(const char* name, const char* help) {
  return {name, FieldType::Buffer, help};
}

FieldSpec size_field(const char* name, const char* help, const char* absent = "") {
  return {name, FieldType::Size, help, absent, 1, limits::buffer_bytes};
}

FieldSpec choice_field(const char* name, const char* help, const std::vector<std::string>& choices) {
  return {
      .name = name, .type = FieldType::Choice, .help = help, .absent = choices.front(), .choices = choices};
}

FieldSpec stream_field() {
  return {"stream", FieldType::Count,   "The stream's number, from 0.", "the chunk's, or 0",
          0,        limits::streams - 1};
}

std::vector<StepSpec> make_step_specs() {
  const FieldSpec size =
      size_field("size", "How many bytes, from the start of the buffer or the chunk.", "all");
  return {
      {StepKind::Copy,
       "copy",
       "Copy from one buffer to another",
       false,
       "",
       {buffer_field("from", "The buffer to read."), buffer_field("to", "The buffer to write."), size,
        stream_field(),
        choice_field("blocking", "Whether the host waits until the copy is done.", {"false", "true"}),
        choice_field("method", "How the bytes are moved.", {"direct"})}},
      {StepKind::Kernel,
       "kernel",
       "Run a kernel on a buffer",
       false,
       "",
       {buffer_field("buffer", "The device buffer to work on."),
        {"rounds", FieldType::Count, "Multiply-adds for every 4 bytes.", "use duration", 0,
         limits::kernel_rounds},
        {"duration", FieldType::Duration, "A fixed time, in place of rounds. It changes no data.",
         "use rounds", 0, limits::kernel_duration},
        size,
        stream_field()}},
      {StepKind::Memset,
       "memset",
       "Fill a buffer with one byte",
       false,
       "buffer",
       {buffer_field("buffer", "The device buffer to fill."),
        {"value", FieldType::Count, "The byte, from 0 to 255.", "0", 0, 255},
        size,
        stream_field()}},
      {StepKind::Sync,
       "sync",
       "Make the host wait for the GPU",
       false,
       "for",
       {choice_field("for", "Wait for all the device's work, or for one stream's.", {"device", "stream"}),
        stream_field()}},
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
        {"streams", FieldType::Count, "How many streams the chunks take turns on.", "1", 1,
         limits::streams}}},
  };
}

template <class Spec>
const Spec* find_by_name(const std::vector<Spec>& specs, std::string_view name) {
  const auto found =
      std::ranges::find_if(specs, [&](const Spec& spec) { return same_name(spec.name, name); });
  return found == specs.end() ? nullptr : &*found;
}

}  // namespace

const std::vector<StepSpec>& step_specs() {
  static const std::vector<StepSpec> specs = make_step_specs();
  return specs;
}

const StepSpec& spec_of(StepKind kind) {
  return *std::ranges::find(step_specs(), kind, &StepSpec::kind);
}

const std::vector<FieldSpec>& buffer_fields() {
  static const std::vector<FieldSpec> specs{// In the order of Memory.
                                            {.name = "memory",
                                             .type = FieldType::Choice,
                                             .help = "Where the buffer lives.",
                                             .choices = {"pageable", "pinned", "device"}},
                                            size_field("size", "The buffer's size.")};
  return specs;
}

const StepSpec* find_step_spec(std::string_view name) {
  return find_by_name(step_specs(), name);
}

const FieldSpec* find_field_spec(const std::vector<FieldSpec>& specs, std::string_view name) {
  return find_by_name(specs, name);
}

}  // namespace copyscope
