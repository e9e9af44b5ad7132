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

void SpoolReader::read(const Record& record) {
  switch (record.type) {
    case RecordType::Event:
      if (record.start <= 0 || record.end <= 0) {
        builder_.add_lost({.untimed = 1});
        break;
      }
      builder_.add({.start = record.start,
                    .end = record.end,
                    .bytes = record.bytes,
                    .place = record.place,
                    .name = name_in_trace(record.name),
                    .merged = record.count - 1,
                    .kind = record.kind,
                    .source = record.source,
                    .target = record.target},
                   record.correlation);
      break;
    case RecordType::Link:
      builder_.add_link(
          {static_cast<CallLink::Type>(record.count), record.place, record.correlation, record.name});
      break;
    case RecordType::Order:
      if (record.count < stream_order_count)
        stream_orders_[record.place] = static_cast<StreamOrder>(record.count);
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
    case RecordType::DeviceName: builder_.name_device(record.place.device, names_[record.name]); break;
  }
}

Trace SpoolReader::take_trace() {
  names_in_trace_.clear();
  for (const auto& [stream, order] : stream_orders_) builder_.order_stream(stream, order);
  return std::exchange(builder_, {}).finish();
}

}  // namespace copyscope
