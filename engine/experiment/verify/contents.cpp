#include "engine/experiment/verify/contents.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "engine/experiment/format/plan.h"

namespace copyscope {
namespace {

/// All in 32 bits within a stretch of 2^32 words, so that it vectorizes.
void make_pattern(std::uint32_t buffer, std::int64_t first_word, std::span<std::uint32_t> words) {
  while (!words.empty()) {
    const auto low = static_cast<std::uint32_t>(first_word);
    const std::uint32_t salt = (buffer + 1) * 0x632BE5ABU + static_cast<std::uint32_t>(first_word >> 32U);
    const auto stretch = words.first(std::min<std::size_t>(words.size(), (std::size_t{1} << 32U) - low));
    constexpr std::uint32_t stride = 0x9E3779B1U;
    std::uint32_t position = low * stride;
    for (std::uint32_t& word : stretch) {
      const std::uint32_t x = (position ^ (position >> 15U)) + salt;
      word = x ^ (x << 9U) ^ (x << 20U);
      position += stride;
    }
    first_word += std::ssize(stretch);
    words = words.subspan(stretch.size());
  }
}

}  // namespace

Affine Affine::rounds(std::int64_t count) {
  Affine result;
  for (Affine power{round_multiplier, round_increment}; count > 0; count /= 2, power = power.then(power)) {
    if (count % 2 == 1) result = result.then(power);
  }
  return result;
}

std::uint32_t Recipes::intern(const Recipe& recipe) {
  const auto [entry, added] = numbers_.try_emplace(recipe, static_cast<std::uint32_t>(recipes_.size()));
  if (added) recipes_.push_back(recipe);
  return entry->second;
}

Contents Recipes::pattern(std::uint32_t buffer) {
  return {intern({Form::Pattern, buffer})};
}

Contents Recipes::repeated(std::uint32_t word) {
  return {intern({Form::Repeated, word})};
}

Contents Recipes::changed(Contents contents, Affine change) {
  if (!is_defined(contents)) return undefined;
  const Bytes misalignment = contents.shift & 3;
  const Bytes aligned_shift = contents.shift - misalignment;
  const Recipe input = recipes_[contents.recipe];
  if (misalignment == 0 && input.form == Form::Changed) {
    return {intern({Form::Changed, 0, input.input, input.change.then(change)}), aligned_shift};
  }
  return {intern({Form::Changed, 0, {contents.recipe, misalignment}, change}), aligned_shift};
}

std::string Recipes::describe(Contents contents, const std::vector<std::string>& sources,
                              bool arithmetic) const {
  if (!is_defined(contents)) return "undefined";
  std::string steps;
  const Recipe* recipe = &recipes_[contents.recipe];
  for (; recipe->form == Form::Changed; recipe = &recipes_[recipe->input.recipe]) {
    contents.shift += recipe->input.shift;
    if (arithmetic)
      steps +=
          fmt::format(" {} {} {}", recipe->change.multiplier, recipe->change.increment, recipe->input.shift);
  }
  return recipe->form == Form::Pattern
             ? fmt::format("{} at {}{}", sources[recipe->seed], contents.shift, steps)
             : fmt::format("{} at {}{}", recipe->seed, contents.shift & 3, steps);
}

void Recipes::generate(Contents contents, Bytes position, std::span<std::byte> out) const {
  // Each change reads up to 3 bytes ahead, so the row at the bottom must be a word longer for each.
  std::vector<const Recipe*> changes;
  const Recipe* bottom = &recipes_[contents.recipe];
  for (; bottom->form == Form::Changed; bottom = &recipes_[bottom->input.recipe]) changes.push_back(bottom);

  const Bytes start = position + contents.shift;
  const std::int64_t first_word = start >> 2U;
  thread_local std::vector<std::uint32_t> row;
  row.resize(out.size() / 4 + 2 + changes.size());
  std::uint32_t* words = row.data();
  const std::int64_t count = std::ssize(row);
  const std::uint32_t seed = bottom->seed;
  if (bottom->form == Form::Pattern) {
    make_pattern(seed, first_word, row);
  } else {
    std::fill_n(words, count, seed);
  }
  auto* bytes = reinterpret_cast<std::byte*>(words);
  for (; !changes.empty(); changes.pop_back()) {
    const Recipe& step = *changes.back();
    if (step.input.shift != 0) std::memmove(bytes, bytes + step.input.shift, 4 * count - step.input.shift);
    const Affine change = step.change;
    for (std::int64_t i = 0; i < count; ++i) words[i] = change(words[i]);
  }
  std::memcpy(out.data(), bytes + (start & 3), out.size());
}

}  // namespace copyscope
