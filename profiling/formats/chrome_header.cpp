#include "profiling/formats/chrome_header.h"

#include "profiling/base/text.h"
#include "profiling/formats/chrome_json.h"

namespace copyscope {
namespace {

namespace ondemand = simdjson::ondemand;

void read_distributed_info(ondemand::object job, TraceBuilder& builder, FileNotes& notes) {
  if (std::int64_t rank = 0; job["rank"].get(rank) == simdjson::SUCCESS)
    builder.name_host(sole_process, none, rank_name(rank));
  if (std::int64_t ranks = 0; job["world_size"].get(ranks) == simdjson::SUCCESS) notes.ranks_in_job = ranks;
}

void read_device_names(ondemand::array devices, TraceBuilder& builder) {
  for (ondemand::value device : devices) {
    std::int64_t id = 0;
    if (std::string_view name;
        device["id"].get(id) == simdjson::SUCCESS && device["name"].get(name) == simdjson::SUCCESS)
      builder.name_device(static_cast<std::uint32_t>(id), name);
  }
}

void read_exported_warnings(ondemand::array warnings, Import& import) {
  for (ondemand::value warning : warnings) {
    const std::string code = printable(text_of(warning["code"]));
    import.remark({Severity::Warning, code, printable(text_of(warning["message"]))});
  }
}

void read_exported_stream_orders(ondemand::array streams, TraceBuilder& builder) {
  for (ondemand::value stream : streams) {
    const Place place{.process = exported_process(token_of(stream["process"])),
                      .stream = id_in(token_of(stream["stream"]))};
    const Token kind = token_of(stream["kind"]);
    for (int order = 0; order < stream_order_count; ++order) {
      if (kind == name_of(static_cast<StreamOrder>(order)))
        builder.order_stream(place, static_cast<StreamOrder>(order));
    }
  }
}

/// The names of processes, threads and streams. That of a process states its rank.
void read_exported_names(ondemand::array places, TraceBuilder& builder) {
  for (ondemand::value each : places) {
    const std::uint32_t process = exported_process(token_of(each["process"]));
    const std::uint32_t thread = id_in(token_of(each["thread"]));
    const std::uint32_t stream = id_in(token_of(each["stream"]));
    const std::string_view name = text_of(each["name"]);
    if (stream == none) {
      builder.name_host(process, thread, name);
    } else {
      builder.name_stream({.process = process, .stream = stream}, name);
    }
  }
}

}  // namespace

FileNotes read_chrome_header(std::string json, Import& import) {
  mend_utf8(json);
  const simdjson::padded_string padded(json);
  ondemand::parser parser;
  ondemand::document document = parser.iterate(padded);
  TraceBuilder& builder = import.builder;
  FileNotes notes;
  for (ondemand::field field : document.get_object()) {
    const ondemand::raw_json_string key = field.key();
    ondemand::value value = field.value();
    if (key == "baseTimeNanoseconds") notes.base_time = whole_number(token_of(value));
    if (key == "host_name") builder.identify({.process = sole_process}, token_of(value));
    if (key == "distributedInfo" && value.type() == ondemand::json_type::object)
      read_distributed_info(value.get_object(), builder, notes);
    if (key == "deviceProperties" && value.type() == ondemand::json_type::array)
      read_device_names(value.get_array(), builder);
    if (key == "copyscopeSource" && token_of(value) == "simulated") import.simulated = true;
    if (key == "copyscopeWarnings") read_exported_warnings(value.get_array(), import);
    if (key == "copyscopeStreams") read_exported_stream_orders(value.get_array(), builder);
    if (key == "copyscopeNames") read_exported_names(value.get_array(), builder);
    if (key == "copyscopeCopyEngines") import.note_copy_engines(whole_number(token_of(value)).value_or(0));
  }
  return notes;
}

}  // namespace copyscope
