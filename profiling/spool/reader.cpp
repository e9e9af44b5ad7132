#include "profiling/spool/reader.h"

#include <cstring>
#include <utility>

namespace copyscope {

void SpoolReader::read(const Block& block) {
  const std::string& payload = block.payload;
  if (std::uint32_t number = 0; block.type == BlockType::Name && payload.size() >= sizeof number) {
    std::memcpy(&number, payload.data(), sizeof number);
    names_[number] = payload.substr(sizeof number);
  } else if (block.type == BlockType::Records) {
    Record record;
    for (std::size_t at = 0; at + sizeof record <= payload.size(); at += sizeof record) {
      std::memcpy(&record, &payload[at], sizeof record);
      read(record);
    }
  }
}

NameId SpoolReader::name_in_trace(std::uint32_t name) {
  const auto [entry, added] = names_in_trace_.try_emplace(name);
  if (added) entry->second = builder_.intern(names_[name]);
  return entry->second;
}

void SpoolReader::add_event(const Record& record) {
  if (record.start <= 0 || record.end <= 0 || static_cast<int>(record.kind) >= event_kind_count) {
    builder_.add_lost({.untimed = 1});
    return;
  }
  latest_ = std::max(latest_, record.end);
  Event event{.start = record.start,
              .end = record.end,
              .bytes = record.bytes,
              .place = record.place,
              .name = name_in_trace(record.name),
              .kind = record.kind,
              .source = record.source,
              .target = record.target};
  if (record.kind == EventKind::Kernel) {
    event.threads = record.count - 1;
  } else if (record.kind == EventKind::PeerCopy && record.count >= peer_ends(0, 0)) {
    event.from_device = (record.count >> 16U) - 1;
    event.to_device = (record.count & 0xFFFFU) - 1;
  } else {
    event.merged = record.count - 1;
  }
  builder_.add(event, record.correlation);
}

void SpoolReader::read_of_program(const Record& record) {
  const std::uint32_t process = record.place.process;
  switch (record.type) {
    case RecordType::RangeBegin: open_ranges_[record.correlation] = record; break;
    case RecordType::RangeEnd:
      open_ranges_.erase(record.correlation);
      add_event(record);
      break;
    case RecordType::CallDetail:
      builder_.add_detail(process, record.correlation, static_cast<Detail>(record.count), record.bytes);
      break;
    case RecordType::Site: {
      const auto [site, added] = sites_.try_emplace(record.name);
      if (added && is_of_program()) {
        const NamedSite named = name_site_(names_[record.name], record.count == 1);
        site->second = {builder_.intern(named.place), builder_.intern(named.variable), named.converts};
      }
      const auto [place, variable, converts] = site->second;
      builder_.add_site(process, record.correlation, place);
      if (variable != 0) builder_.add_detail(process, record.correlation, Detail::Variable, variable);
      if (converts) builder_.add_detail(process, record.correlation, Detail::Converted, 1);
      break;
    }
    case RecordType::HostName: builder_.name_host(process, record.place.thread, names_[record.name]); break;
    case RecordType::StreamName: builder_.name_stream(record.place, names_[record.name]); break;
    case RecordType::Machine: builder_.identify({.process = process}, names_[record.name]); break;
    case RecordType::Status: statuses_[static_cast<ProcessStatus>(record.count)] = names_[record.name]; break;
    default: break;
  }
}

void SpoolReader::end_open_ranges() {
  for (auto& [id, range] : std::exchange(open_ranges_, {})) {
    range.end = std::max(range.start, latest_);
    add_event(range);
  }
}

void SpoolReader::read(Record record) {
  if (is_of_program() && !process_) process_ = record.place.process;
  record.place.process = process_.value_or(record.place.process);
  switch (record.type) {
    case RecordType::Event: add_event(record); break;
    case RecordType::Link:
      builder_.add_link(
          {static_cast<CallLink::Type>(record.count), record.place, record.correlation, record.name});
      break;
    case RecordType::Order:
      if (record.count >= stream_order_count) break;
      builder_.order_stream(record.place,
                            stream_orders_[record.place] = static_cast<StreamOrder>(record.count));
      break;
    case RecordType::StepMark:
      builder_.add_mark({record.start, record.place.thread, name_in_trace(record.name), record.count,
                         name_in_trace(record.correlation)});
      break;
    case RecordType::Restart:
      builder_ = {};
      names_in_trace_.clear();
      break;
    case RecordType::Cover: builder_.cover(record.start, record.end); break;
    case RecordType::Dropped: builder_.add_lost({.dropped = record.count}); break;
    case RecordType::DeviceName:
      builder_.name_device(record.place.device, names_[record.name]);
      if (is_of_program()) builder_.identify(record.place, names_[record.correlation]);
      copy_engines_ = record.bytes;
      break;
    default: read_of_program(record);
  }
}

Trace SpoolReader::take_trace() {
  names_in_trace_.clear();
  for (const auto& [stream, order] : stream_orders_) builder_.order_stream(stream, order);
  return std::exchange(builder_, {}).finish();
}

}  // namespace copyscope
