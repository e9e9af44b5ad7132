#include "engine/app/session/packed_trace.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include <zstd.h>

#include "profiling/base/error.h"
#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

/// What a value is stored as a difference from. Unsigned, so that a damaged file cannot overflow anything.
enum class Base { Zero, Previous, Start, Position, Nothing };

Base base_of(std::string_view column) {
  if (column == "start" || column == "detail_event") return Base::Previous;
  if (column == "end") return Base::Start;
  if (column == "call") return Base::Position;
  return column == "chunk" ? Base::Nothing : Base::Zero;
}

/// Some values of a column. `starts` is needed for Base::Start alone.
struct Stretch {
  std::size_t first = 0;
  std::size_t count = 0;
  const NarrowColumn<Nanoseconds>* starts = nullptr;
};

std::string compress_block(const std::string& raw) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(raw.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), raw.data(), raw.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return packed.substr(0, size);
}

/// Small differences of either sign have zeros in their upper bytes. Like bytes are stored side by side, and
/// the upper ones only if some value needs them.
template <class Column>
std::string encode_column(const Column& column, Base base, const Stretch& stretch) {
  std::vector<std::uint64_t> zigzags(stretch.count);
  std::uint64_t used = 1;
  for (std::size_t i = 0; i < stretch.count; ++i) {
    const std::size_t id = stretch.first + i;
    auto value = static_cast<std::uint64_t>(column[id]);
    if (base == Base::Previous && i > 0) value -= static_cast<std::uint64_t>(column[id - 1]);
    if (base == Base::Start) value -= (*stretch.starts)[id];
    if (base == Base::Position) value = value == none ? 0 : value - id;
    if (base == Base::Nothing) value = static_cast<std::uint32_t>(value + 1);
    used |= zigzags[i] = value << 1U ^ -(value >> 63U);
  }
  std::string planes;
  for (unsigned shift = 0; shift < 64 && used >> shift != 0; shift += 8) {
    planes.resize(planes.size() + stretch.count);
    std::ranges::transform(zigzags, planes.end() - std::ssize(zigzags),
                           [shift](std::uint64_t each) { return static_cast<char>(each >> shift); });
  }
  return compress_block(planes);
}

template <class Value>
void fill_column(NarrowColumn<Value>& column, std::size_t first, std::span<const Value> values) {
  column.fill(first, values);
}
template <class Value>
void fill_column(std::vector<Value>& column, std::size_t first, std::span<const Value> values) {
  std::ranges::copy(values, &column[first]);
}

template <class Value>
void size_column(NarrowColumn<Value>& column, std::size_t size) {
  column.make_room(size);
}
template <class Value>
void size_column(std::vector<Value>& column, std::size_t size) {
  column.resize(size);
}

/// With no `data`, the values are zeros.
template <class Column>
void decode_column(const std::string* data, Column& column, Base base, const Stretch& stretch) {
  const std::size_t count = stretch.count;
  thread_local std::vector<std::uint8_t> planes(events_in_block * sizeof(std::uint64_t));
  const std::size_t size = data == nullptr ? 0
                                           : ZSTD_decompress(planes.data(), count * sizeof(std::uint64_t),
                                                             data->data(), data->size());
  if (data != nullptr && (ZSTD_isError(size) != 0 || size == 0 || size % count != 0))
    throw bad_input("This run's events are damaged: a block fails its checksum.");
  // A few values at a time stay in the fastest cache from one loop to the next.
  using Value = typename Column::value_type;
  constexpr std::size_t batch_size = NarrowColumn<Nanoseconds>::block_size;
  static_assert(events_in_block % batch_size == 0);
  std::array<std::uint64_t, batch_size> batch{};
  std::array<Value, batch_size> typed{};
  std::uint64_t previous = 0;
  for (std::size_t done = 0; done < count; done += batch.size()) {
    const std::span<std::uint64_t> values(batch.data(), std::min(batch.size(), count - done));
    const std::size_t first = stretch.first + done;
    batch.fill(0);
    for (std::size_t plane = 0; plane < size / count; ++plane) {
      const std::uint8_t* bytes = &planes[plane * count + done];
      for (std::size_t i = 0; i < values.size(); ++i) values[i] |= std::uint64_t{bytes[i]} << (8 * plane);
    }
    for (std::uint64_t& value : values)
      value = (value >> 1U ^ -(value & 1U)) - (base == Base::Nothing ? 1 : 0);
    for (std::size_t i = 0; base == Base::Previous && i < values.size(); ++i)
      previous = values[i] += previous;
    for (std::size_t i = 0; base == Base::Start && i < values.size(); ++i)
      values[i] += (*stretch.starts)[first + i];
    for (std::size_t i = 0; base == Base::Position && i < values.size(); ++i)
      values[i] = values[i] == 0 ? none : values[i] + first + i;
    std::ranges::transform(values, typed.begin(),
                           [](std::uint64_t value) { return static_cast<Value>(value); });
    fill_column<Value>(column, first, std::span(typed).first(values.size()));
  }
}

/// Calls `work` for the values of each block, on all cores.
void each_block(std::int64_t values, const NarrowColumn<Nanoseconds>* starts, const Task& task,
                const std::function<void(const Stretch&)>& work) {
  parallel_for((values + events_in_block - 1) / events_in_block, [&](std::size_t block) {
    const std::size_t first = block * events_in_block;
    task.reach(ratio(static_cast<std::int64_t>(first), values));
    work({first, std::min<std::size_t>(events_in_block, values - first), starts});
  });
}

template <class Columns>
void pack_columns(const Columns& columns, std::int64_t values, const NarrowColumn<Nanoseconds>* starts,
                  PackedTrace& packed, const Task& task) {
  std::vector<std::vector<ColumnBlock>> blocks(values / events_in_block + 1);
  each_block(values, starts, task, [&](const Stretch& stretch) {
    Columns::each(
        [&](const char* name, const auto& column) {
          blocks[stretch.first / events_in_block].push_back({name, static_cast<std::int64_t>(stretch.first),
                                                             encode_column(column, base_of(name), stretch)});
        },
        columns);
  });
  for (auto& own : blocks) std::ranges::move(own, std::back_inserter(packed.blocks));
}

using BlockMap = std::map<std::pair<std::string_view, std::int64_t>, const std::string*>;

Error missing_events() {
  return bad_input("This run's events are damaged: some are missing.");
}

/// Before any memory is taken on a file's word, its first column must have a block of the right size for it
/// all.
void require_blocks(const char* column, std::int64_t values, const BlockMap& blocks) {
  if (values < 0 || values > most_events_in_trace) throw missing_events();
  for (std::int64_t first = 0; first < values; first += events_in_block) {
    const auto block = blocks.find({column, first});
    if (block == blocks.end()) throw missing_events();
    const auto size = ZSTD_getFrameContentSize(block->second->data(), block->second->size());
    if (size == ZSTD_CONTENTSIZE_ERROR ||
        size < static_cast<std::uint64_t>(std::min(events_in_block, values - first)))
      throw missing_events();
  }
}

template <class Columns>
void unpack_columns(Columns& columns, std::int64_t values, const NarrowColumn<Nanoseconds>* starts,
                    const BlockMap& blocks, const Task& task) {
  Columns::each([values](const char*, auto& column) { size_column(column, values); }, columns);
  each_block(values, starts, task, [&](const Stretch& stretch) {
    Columns::each(
        [&](const char* name, auto& column) {
          // A column that a file lacks altogether is all zeros, so a new one needs no migration.
          if (!blocks.contains({name, 0})) return decode_column(nullptr, column, Base::Zero, stretch);
          const auto block = blocks.find({name, stretch.first});
          if (block == blocks.end()) throw missing_events();
          decode_column(block->second, column, base_of(name), stretch);
        },
        columns);
  });
}

}  // namespace

PackedTrace pack_trace(const Trace& trace, const Task& task) {
  PackedTrace packed{trace.tables(), trace.size(), std::ssize(trace.details().event), {}};
  pack_columns(trace.columns(), packed.events, &trace.columns().start, packed, task.part(0, 0.9));
  pack_columns(trace.details(), packed.details, nullptr, packed, task.part(0.9, 1));
  return packed;
}

Trace unpack_trace(const PackedTrace& packed, const Task& task) {
  BlockMap blocks;
  for (const ColumnBlock& block : packed.blocks) blocks[{block.column, block.first_event}] = &block.data;
  EventColumns events;
  DetailColumns details;
  require_blocks("start", packed.events, blocks);
  require_blocks("detail_event", packed.details, blocks);
  unpack_columns(events, packed.events, &events.start, blocks, task.part(0, 0.9));
  unpack_columns(details, packed.details, nullptr, blocks, task.part(0.9, 1));
  return Trace(packed.tables, std::move(events), std::move(details));
}

}  // namespace copyscope
