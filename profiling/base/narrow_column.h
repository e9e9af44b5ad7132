// A column of whole numbers that takes as few bits for each as it can, and is still read in a few
// instructions.
//
// Neighbours in a trace's columns are close to each other: times rise slowly, and few names are in use. So
// each block of values keeps its least value once, and for each value only the bits of its distance from it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

namespace copyscope {

/// Any number of threads may read it at once.
template <class Value>
class NarrowColumn {
 public:
  using value_type = Value;  // NOLINT(readability-identifier-naming)
  static constexpr std::size_t block_size = 2048;

  NarrowColumn() = default;
  explicit NarrowColumn(std::span<const Value> values) {
    make_room(values.size());
    fill(0, values);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  [[gnu::always_inline]] Value operator[](std::size_t index) const {
    return blocks_[index / block_size].at(index % block_size);
  }
  Value back() const { return (*this)[size_ - 1]; }
  /// Starts to load a value that will be read soon.
  void prefetch(std::size_t index) const {
    __builtin_prefetch(blocks_[index / block_size].address_of(index % block_size));
  }

  void push_back(Value value) {
    if (size_ >= room_) make_room_at_the_end();
    std::memcpy(blocks_.back().bytes.data() + size_++ % block_size * sizeof value, &value, sizeof value);
  }

  /// For a new column whose values all come through `fill`.
  void make_room(std::size_t size) {
    size_ = size;
    blocks_.resize((size + block_size - 1) / block_size);
  }
  /// Sets whole blocks, from the one that starts at `first`. Threads may fill different blocks at once.
  void fill(std::size_t first, std::span<const Value> values) {
    for (std::size_t done = 0; done < values.size(); done += block_size)
      blocks_[(first + done) / block_size] =
          Block(values.subspan(done, std::min(block_size, values.size() - done)));
  }

  std::vector<Value> to_vector() const {
    std::vector<Value> values(size_);
    for (std::size_t i = 0; i < size_; ++i) values[i] = (*this)[i];
    return values;
  }

  /// How many values, from the first on, `is_before` accepts. It must reject all the others.
  template <class Predicate>
  std::size_t partition_point(const Predicate& is_before) const {
    std::size_t count = 0;
    for (std::size_t range = size_; range > 0; range /= 2) {
      const std::size_t step = range - range / 2;
      if (is_before((*this)[count + step - 1])) count += step;
    }
    return count;
  }

  /// For each of some rising keys, how many values are below it. The values must rise too, from 0 or more.
  /// The searches go in step, so that their reads of memory are under way together.
  std::vector<std::uint32_t> count_below(std::span<const Value> keys) const {
    std::vector<std::uint32_t> counts(keys.size());
    if (empty() || keys.empty()) return counts;
    // Where few values lie among the keys, it is quicker to pass them all.
    constexpr std::size_t few_for_each_key = 4;
    std::size_t count = partition_point([&](Value value) { return value < keys.front(); });
    if (const std::size_t far = count + few_for_each_key * keys.size();
        far >= size_ || (*this)[far] >= keys.back()) {
      for (std::size_t i = 0; i < keys.size(); ++i) {
        while (count < size_ && (*this)[count] < keys[i]) ++count;
        counts[i] = static_cast<std::uint32_t>(count);
      }
      return counts;
    }
    // A key's block is the last one that starts below it, or else the first. The last block may be open, and
    // then does not know its least value.
    std::vector<const Block*> blocks(keys.size());
    const Block* block = blocks_.data();
    const Block* const last = &blocks_.back();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto starts_below = [&](const Block& each) {
        return (&each == last ? each.at(0) : static_cast<Value>(each.least)) < keys[i];
      };
      if (block != last && starts_below(block[1]))
        block = std::partition_point(block + 1, last + 1, starts_below) - 1;
      blocks[i] = block;
    }
    const std::size_t in_last = size_ - (blocks_.size() - 1) * block_size;
    for (std::size_t range = std::min(size_, block_size); range > 0; range /= 2) {
      const std::size_t step = range - range / 2;
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const std::size_t end = blocks[i] == last ? in_last : block_size;
        const std::size_t next = std::min(counts[i] + step, end);
        counts[i] += static_cast<std::uint32_t>((next - counts[i]) * (blocks[i]->at(next - 1) < keys[i]));
      }
    }
    for (std::size_t i = 0; i < keys.size(); ++i) counts[i] += (blocks[i] - blocks_.data()) * block_size;
    return counts;
  }

  bool operator==(const NarrowColumn& other) const { return to_vector() == other.to_vector(); }

 private:
  using Word = std::uint64_t;
  static constexpr std::size_t word_bits = 64;
  /// All bits set stand for "none" or "unknown", which would otherwise widen every block that has one.
  static constexpr auto missing = static_cast<Value>(-1);
  static_assert(std::endian::native == std::endian::little);

  struct Block {
    Block() = default;
    explicit Block(std::span<const Value> values) {
      Value lowest = std::numeric_limits<Value>::max();
      Value highest = std::numeric_limits<Value>::min();
      bool has_missing = false;
      for (const Value value : values) {
        has_missing = has_missing || value == missing;
        lowest = value == missing ? lowest : std::min(lowest, value);
        highest = value == missing ? highest : std::max(highest, value);
      }
      if (lowest > highest) lowest = highest = missing;
      least = static_cast<Word>(lowest);
      const Word farthest = static_cast<Word>(highest) - least;
      // If it lies outside the others, the missing value takes the distance after theirs.
      const bool has_own_code = has_missing && static_cast<Word>(missing) - least > farthest;
      code_of_missing = has_own_code ? farthest + 1 : 0;
      coded_value = has_own_code ? static_cast<Word>(missing) : least;
      set_width(std::bit_width(has_own_code ? code_of_missing : farthest), values.size());
      if (width > 0) pack(values, has_own_code);
    }

    const std::byte* address_of(std::size_t position) const { return bytes.data() + position * width / 8; }
    [[gnu::always_inline]] Value at(std::size_t position) const {
      Word word = 0;
      std::memcpy(&word, address_of(position), sizeof word);
      word = word >> (position * width % 8) & mask;
      return static_cast<Value>(word == code_of_missing ? coded_value : least + word);
    }
    void pack(std::span<const Value> values, bool has_own_code) {
      // These copies can stay in registers, though bytes are written that might be anything.
      const Word base = least;
      const Word code = has_own_code ? code_of_missing : static_cast<Word>(missing) - base;
      const std::size_t bits = width;
      std::byte* next = bytes.data();
      Word pending = 0;  // The bits from `next` on, of which `used` are set.
      std::size_t used = 0;
      for (const Value value : values) {
        pending |= (value == missing ? code : static_cast<Word>(value) - base) << used;
        std::memcpy(next, &pending, sizeof pending);
        used += bits;
        next += used / 8;
        pending = used == word_bits ? 0 : pending >> (used / 8 * 8);
        used %= 8;
      }
    }
    std::vector<Value> values(std::size_t count) const {
      std::vector<Value> all(count);
      for (std::size_t i = 0; i < count; ++i) all[i] = at(i);
      return all;
    }

    /// A value is read as the word that starts at its first byte. So the last one has room for a word, and
    /// one that might reach past its word takes all of it.
    void set_width(std::size_t bits, std::size_t count) {
      width = bits > word_bits - 7 ? word_bits : bits;
      mask = width == word_bits ? ~Word{0} : (Word{1} << width) - 1;
      bytes = std::vector<std::byte>(count * width / 8 + sizeof(Word));
    }
    /// Keeps its first `count` values at their full width, with room for `room` in all.
    void reopen(std::size_t count, std::size_t room) {
      const std::vector<Value> kept = values(count);
      least = code_of_missing = coded_value = 0;
      set_width(8 * sizeof(Value), room);
      std::ranges::copy(std::as_bytes(std::span(kept)), bytes.begin());
    }

    std::vector<std::byte> bytes;
    Word least = 0;
    /// This distance stands for `coded_value`. A block that needs no such code has 0 stand for `least`.
    Word code_of_missing = 0;
    Word coded_value = 0;
    Word mask = 0;
    std::size_t width = 0;  ///< In bits.
  };

  /// Narrows the last block once it is full, and leaves one that is open for more.
  [[gnu::noinline]] void make_room_at_the_end() {
    const std::size_t position = size_ % block_size;
    if (position == 0) {
      if (size_ > 0 && room_ == size_) {
        std::array<Value, block_size> full{};
        std::memcpy(full.data(), blocks_.back().bytes.data(), sizeof full);
        blocks_.back() = Block(full);
      }
      blocks_.emplace_back();
    }
    // Most columns of a timeline with thousands of tracks stay short.
    const std::size_t room = std::min(block_size, 4 * size_ + 4);
    blocks_.back().reopen(position, room);
    room_ = size_ - position + room;
  }

  std::vector<Block> blocks_;
  std::size_t size_ = 0;
  std::size_t room_ = 0;  ///< The size up to which the last block is open.
};

}  // namespace copyscope
