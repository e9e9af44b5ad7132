#include "engine/session/packed_trace.h"

#include <algorithm>
#include <memory>

#include <zstd.h>

#include "profiling/base/error.h"
#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

constexpr std::size_t value_size = sizeof(std::uint64_t);

/// What a value is stored as a difference from. Unsigned, so that a damaged file cannot overflow anything.
enum class Base { Zero, Previous, Start, Position };

Base base_of(std::string_view column) {
  if (column == "start") return Base::Previous;
  if (column == "end") return Base::Start;
  return column == "call" ? Base::Position : Base::Zero;
}

std::string compress_block(const std::string& raw) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(raw.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), raw.data(), raw.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return packed.substr(0, size);
}

/// Small differences of either sign have zeros in their upper bytes, and those are stored side by side.
template <class Value>
std::string encode_column(const std::vector<Value>& column, Base base, const EventColumns& events,
                          std::size_t first, std::size_t count) {
  std::string planes(count * value_size, '\0');
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t id = first + i;
    auto value = static_cast<std::uint64_t>(column[id]);
    if (base == Base::Previous && i > 0) value -= events.start[id - 1];
    if (base == Base::Start) value -= events.start[id];
    if (base == Base::Position) value = value == none ? 0 : value - id;
    const std::uint64_t zigzag = value << 1U ^ -(value >> 63U);
    for (std::size_t plane = 0; plane < value_size; ++plane)
      planes[plane * count + i] = static_cast<char>(zigzag >> (8 * plane));
  }
  return compress_block(planes);
}

template <class Value>
void decode_column(const std::string& data, std::vector<Value>& column, Base base, const EventColumns& events,
                   std::size_t first, std::size_t count) {
  std::vector<std::uint8_t> planes(count * value_size);
  if (ZSTD_decompress(planes.data(), planes.size(), data.data(), data.size()) != planes.size()) {
    throw bad_input("This run's events are damaged: a block fails its checksum.");
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t id = first + i;
    std::uint64_t zigzag = 0;
    for (std::size_t plane = 0; plane < value_size; ++plane)
      zigzag |= std::uint64_t{planes[plane * count + i]} << (8 * plane);
    std::uint64_t value = zigzag >> 1U ^ -(zigzag & 1U);
    if (base == Base::Previous && i > 0) value += events.start[id - 1];
    if (base == Base::Start) value += events.start[id];
    if (base == Base::Position) value = value == 0 ? none : value + id;
    column[id] = static_cast<Value>(value);
  }
}

/// Calls `work(first, count)` for the events of each block, on all cores.
template <class Work>
void each_block(std::int64_t events, const Work& work) {
  parallel_for((events + events_in_block - 1) / events_in_block, [&](std::size_t block) {
    const auto first = static_cast<std::int64_t>(block) * events_in_block;
    work(first, std::min(events_in_block, events - first));
  });
}

}  // namespace

PackedTrace pack_trace(const Trace& trace) {
  PackedTrace packed{trace.tables(), trace.size(), {}};
  std::vector<std::vector<ColumnBlock>> blocks(packed.events / events_in_block + 1);
  each_block(packed.events, [&](std::int64_t first, std::int64_t count) {
    EventColumns::each(trace.columns(), [&](const char* name, const auto& column) {
      blocks[first / events_in_block].push_back(
          {name, first, encode_column(column, base_of(name), trace.columns(), first, count)});
    });
  });
  for (auto& columns : blocks) std::ranges::move(columns, std::back_inserter(packed.blocks));
  return packed;
}

Trace unpack_trace(const PackedTrace& packed) {
  std::map<std::pair<std::string_view, std::int64_t>, const std::string*> blocks;
  for (const ColumnBlock& block : packed.blocks) blocks[{block.column, block.first_event}] = &block.data;
  const auto missing = [] { return bad_input("This run's events are damaged: some are missing."); };
  if (packed.events < 0 ||
      packed.events > std::min(most_events_in_trace, std::ssize(blocks) * events_in_block))
    throw missing();

  EventColumns events;
  EventColumns::each(events, [&](const char*, auto& column) { column.resize(packed.events); });
  each_block(packed.events, [&](std::int64_t first, std::int64_t count) {
    EventColumns::each(events, [&](const char* name, auto& column) {
      const auto block = blocks.find({name, first});
      // A column that a file lacks altogether is all zeros, so a new one needs no migration.
      if (!blocks.contains({name, 0})) return;
      if (block == blocks.end()) throw missing();
      decode_column(*block->second, column, base_of(name), events, first, count);
    });
  });
  return Trace(packed.tables, std::move(events));
}

}  // namespace copyscope
