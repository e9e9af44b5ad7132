// What bytes are, described and not stored. A Recipe stands for an endless row of bytes: a buffer's own
// pattern, one repeated word, or another row after some kernel rounds. So following a Plan costs a little for
// each operation and nothing for each byte; bytes are made only when they are compared.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

/// x → multiplier · x + increment, on 32 bits.
struct Affine {
  std::uint32_t multiplier = 1;
  std::uint32_t increment = 0;

  /// That many rounds of the kernel, in log time.
  static Affine rounds(std::int64_t count);
  Affine then(Affine next) const {
    return {next.multiplier * multiplier, (*this)(0) * next.multiplier + next.increment};
  }
  std::uint32_t operator()(std::uint32_t x) const { return multiplier * x + increment; }
  auto operator<=>(const Affine&) const = default;
};

/// The byte at position p is byte p + shift of a recipe's row.
struct Contents {
  std::uint32_t recipe = 0;
  Bytes shift = 0;
  auto operator<=>(const Contents&) const = default;
};

/// Makes and reads Contents. Equal descriptions compare equal, so neighbouring chunks merge.
class Recipes {
 public:
  /// Differs from one position to the next, and from one buffer to another.
  Contents pattern(std::uint32_t buffer);
  Contents repeated(std::uint32_t word);
  /// What a fresh allocation holds, and whatever is made from that. It cannot be generated.
  static constexpr Contents undefined{0xFFFFFFFF};
  static bool is_defined(Contents contents) { return contents.recipe != undefined.recipe; }
  /// `contents` with `change` applied to each word that starts at a multiple of 4.
  Contents changed(Contents contents, Affine change);

  /// The same text for the same bytes, in any Plan. `sources` says what each buffer's own pattern is called.
  /// Without `arithmetic` it says only where they come from.
  std::string describe(Contents contents, const std::vector<std::string>& sources, bool arithmetic) const;

  /// Any number of threads may call this at once.
  void generate(Contents contents, Bytes position, std::span<std::byte> out) const;

 private:
  enum class Form { Pattern, Repeated, Changed };
  struct Recipe {
    Form form = Form::Pattern;
    std::uint32_t seed = 0;
    Contents input{};  ///< With a shift from 0 to 3.
    Affine change{};
    auto operator<=>(const Recipe&) const = default;
  };

  std::uint32_t intern(const Recipe& recipe);

  std::vector<Recipe> recipes_;
  std::map<Recipe, std::uint32_t> numbers_;
};

}  // namespace copyscope
