// The one source of chance in a random walk, and the record of what the walk did.
#pragma once

#include <QString>
#include <iostream>
#include <random>

namespace copyscope {

class Dice {
 public:
  explicit Dice(int seed) : seed_(seed), engine_(seed) {}

  /// From 0 to `count` - 1.
  int below(std::int64_t count) { return static_cast<int>(engine_() % std::max<std::int64_t>(1, count)); }
  bool one_in(int count) { return below(count) == 0; }
  /// The list must not be empty.
  template <class List>
  auto among(const List& list) {
    return *std::next(std::begin(list), below(std::ssize(list)));
  }

  /// Prints an action before it is done. A crash or a hang leaves no chance to print it afterwards, and ctest
  /// shows the output only of a test that fails.
  void tell(const QString& action) {
    std::cout << "seed " << seed_ << ", action " << ++told_ << ": " << action.toStdString() << '\n'
              << std::flush;
  }

 private:
  int seed_;
  std::mt19937 engine_;
  int told_ = 0;
};

}  // namespace copyscope
