#include "engine/experiment/verify/expected_data.h"

#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

struct Piece {
  Bytes from = 0;
  Bytes to = 0;
  Contents contents;
};

std::vector<Piece> pieces_of(const RangeMap<Contents>& buffer, Bytes from, Bytes to) {
  std::vector<Piece> pieces;
  buffer.each(from, to,
              [&](Bytes start, Bytes end, Contents contents) { pieces.push_back({start, end, contents}); });
  return pieces;
}

/// Calls `work(offset, size)` for parts small enough to stay in a core's cache.
template <class Work>
void in_parallel_parts(std::size_t size, const Work& work) {
  constexpr std::size_t part = 256 * kibibyte;
  parallel_for((size + part - 1) / part,
               [&](std::size_t i) { work(static_cast<Bytes>(i * part), std::min(part, size - i * part)); });
}

}  // namespace

ExpectedData::ExpectedData(std::size_t buffers) {
  for (std::uint32_t buffer = 0; buffer < buffers; ++buffer) {
    before_.push_back(recipes_.pattern(buffer));
    after_.emplace_back(before_.back());
  }
}

void ExpectedData::apply(const Plan& plan) {
  for (const Op& op : plan.ops) apply(plan, op);
}

void ExpectedData::apply(const Plan& plan, const Op& op) {
  if (moves_bytes(op.kind))
    plan.each_piece(op, [&](Bytes from, Bytes to, Bytes bytes) { copy(op, from, to, bytes); });
  if (op.kind == OpKind::Kernel || op.kind == OpKind::HostKernel) run_kernel(op);
  if (op.kind == OpKind::Alloc) after_[op.target].assign(0, op.bytes, Recipes::undefined);
  if (op.kind == OpKind::Memset) {
    after_[op.target].assign(op.target_offset, op.target_offset + op.bytes,
                             recipes_.repeated(static_cast<std::uint32_t>(op.amount) * 0x01010101U));
  }
}

bool ExpectedData::changes_nothing(const Plan& plan, const Op& copy) const {
  bool same = true;
  plan.each_piece(copy, [&](Bytes source, Bytes target, Bytes bytes) {
    if (!same) return;
    const Bytes distance = target - source;
    after_[copy.source].each(source, source + bytes, [&](Bytes from, Bytes to, Contents sent) {
      after_[copy.target].each(from + distance, to + distance, [&](Bytes, Bytes, Contents held) {
        same = same && Recipes::is_defined(sent) && held == Contents{sent.recipe, sent.shift - distance};
      });
    });
  });
  return same;
}

void ExpectedData::copy(const Op& op, Bytes source_offset, Bytes target_offset, Bytes bytes) {
  const Bytes distance = target_offset - source_offset;
  for (const Piece& piece : pieces_of(after_[op.source], source_offset, source_offset + bytes)) {
    after_[op.target].assign(piece.from + distance, piece.to + distance,
                             {piece.contents.recipe, piece.contents.shift - distance});
  }
}

void ExpectedData::run_kernel(const Op& op) {
  const Affine change = Affine::rounds(op.amount);
  const Words words = words_within(op.target_offset, op.bytes);
  RangeMap<Contents>& buffer = after_[op.target];
  Bytes done = 4 * words.first;
  for (const Piece& piece : pieces_of(buffer, done, done + 4 * words.count)) {
    if (const Bytes whole_words_end = piece.to / 4 * 4; whole_words_end > done) {
      buffer.assign(done, whole_words_end, recipes_.changed(piece.contents, change));
      done = whole_words_end;
    }
    // A word that is made of several pieces is worked out in full.
    if (piece.to > done) {
      std::array<std::byte, 4> word{};
      after(op.target, done, word);
      buffer.assign(done, done + 4,
                    is_defined(op.target, done, 4)
                        ? recipes_.repeated(change(std::bit_cast<std::uint32_t>(word)))
                        : Recipes::undefined);
      done += 4;
    }
  }
}

void ExpectedData::before(std::size_t buffer, Bytes offset, std::span<std::byte> out) const {
  recipes_.generate(before_[buffer], offset, out);
}

void ExpectedData::after(std::size_t buffer, Bytes offset, std::span<std::byte> out) const {
  after_[buffer].each(offset, offset + std::ssize(out), [&](Bytes from, Bytes to, Contents contents) {
    if (Recipes::is_defined(contents))
      recipes_.generate(contents, from, out.subspan(from - offset, to - from));
  });
}

bool ExpectedData::is_defined(std::size_t buffer, Bytes offset, Bytes bytes) const {
  bool all = true;
  after_[buffer].each(offset, offset + bytes,
                      [&](Bytes, Bytes, Contents contents) { all = all && Recipes::is_defined(contents); });
  return all;
}

std::string ExpectedData::describe(std::size_t buffer, Bytes bytes, const std::vector<std::string>& sources,
                                   bool arithmetic) const {
  std::string text;
  std::string last;
  after_[buffer].each(0, bytes, [&](Bytes from, Bytes /*to*/, Contents contents) {
    const std::string piece = recipes_.describe(contents, sources, arithmetic);
    if (std::exchange(last, piece) != piece)
      text.append(std::to_string(from)).append(": ").append(piece) += '\n';
  });
  return text + std::to_string(bytes);
}

void Mismatch::merge(const Mismatch& other) {
  if (other.count == 0) return;
  first = count == 0 ? other.first : std::min(first, other.first);
  count += other.count;
}

Mismatch compare_with_expected(const ExpectedData& expected, std::size_t buffer, Bytes offset,
                               std::span<const std::byte> actual) {
  Mismatch all;
  std::mutex mutex;
  in_parallel_parts(actual.size(), [&](Bytes start, std::size_t size) {
    thread_local std::vector<std::byte> wanted;
    wanted.resize(size);
    const std::span<const std::byte> found = actual.subspan(start, size);
    if (!expected.is_defined(buffer, offset + start, std::ssize(found)))
      wanted.assign(found.begin(), found.end());
    expected.after(buffer, offset + start, wanted);
    if (std::memcmp(wanted.data(), found.data(), size) == 0) return;
    Mismatch part;
    for (Bytes i = 0; i < std::ssize(found); ++i) {
      if (wanted[i] != found[i]) part.merge({1, offset + start + i});
    }
    const std::scoped_lock lock(mutex);
    all.merge(part);
  });
  return all;
}

void fill_with_pattern(const ExpectedData& expected, std::size_t buffer, Bytes offset,
                       std::span<std::byte> out) {
  in_parallel_parts(out.size(), [&](Bytes start, std::size_t size) {
    expected.before(buffer, offset + start, out.subspan(start, size));
  });
}

}  // namespace copyscope
