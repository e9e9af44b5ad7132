// Drives the real window through random sequences of its own actions, while its jobs run. A crash, an
// exception, a warning from Qt or a broken invariant fails it, and the last lines of its output are the
// actions that led there.
//
// COPYSCOPE_RANDOM_SEED is the first seed, COPYSCOPE_RANDOM_WALKS the number of seeds, and
// COPYSCOPE_RANDOM_STEPS the length of each walk. A seed fixes the choices but not when jobs end, so a fault
// may take a few tries to recur.
#include <QApplication>

#include "tests/gui/random/walk.h"

namespace copyscope {
namespace {

int number_from(const char* variable, int otherwise) {
  return qEnvironmentVariableIsSet(variable) ? qEnvironmentVariableIntValue(variable) : otherwise;
}

TEST(RandomWalks, NeverBreakTheWindow) {
  const int first_seed = number_from("COPYSCOPE_RANDOM_SEED", 1);
  const int walks = number_from("COPYSCOPE_RANDOM_WALKS", 3);
  const int steps = number_from("COPYSCOPE_RANDOM_STEPS", 150);
  // With no worker there is no GPU, so every run is simulated, on any machine.
  const Scratch scratch;
  qputenv("COPYSCOPE_WORKER", (scratch / "no-worker").c_str());

  // What a walk reaches depends on the machine's speed, so more of them follow while a state is missing.
  constexpr int most_extra_walks = 15;
  States reached;
  const auto reached_all = [&] { return std::ranges::includes(reached, Watcher::wanted()); };
  for (int done = 0; done < walks || (!reached_all() && done < walks + most_extra_walks); ++done) {
    Walk walk(first_seed + done, reached);
    for (int step = 0; step < steps; ++step) {
      walk.step();
      ASSERT_FALSE(HasFailure()) << "with COPYSCOPE_RANDOM_SEED=" << first_seed + done;
    }
    std::cout << "Reached so far: " << testing::PrintToString(reached) << '\n';
  }
  // Chance may still leave out a rare state, but a walk that is stuck leaves out many.
  std::vector<std::string> missing;
  std::ranges::set_difference(Watcher::wanted(), reached, std::back_inserter(missing));
  EXPECT_THAT(missing, testing::SizeIs(testing::Le(2)));
}

}  // namespace
}  // namespace copyscope
