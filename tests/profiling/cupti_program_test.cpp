// The injected library inside a program, on the stand-in for CUPTI.
#include "tests/support/command.h"

namespace copyscope {
namespace {

class InjectedRecorder : public Command {
 protected:
  int record(const std::string& scene, const std::string& options = "") {
    return copyscope("record -o s.copyscope " + options + " -- " +
                     shell_word(sibling_program("stand-in-program").string()) + ' ' + scene);
  }
};

TEST_F(InjectedRecorder, IgnoresTheCallsOfAForkedChild) {
  ASSERT_EQ(record("fork"), 0) << err;
  ASSERT_EQ(copyscope("report s.copyscope --json"), 0) << err;
  EXPECT_EQ(runs()[0]["devices"][0]["copies"], 2);
}

TEST_F(InjectedRecorder, LetsAProgramRunOnIfNoThreadCanBeStarted) {
  EXPECT_EQ(record("no-threads"), 0) << err;
  EXPECT_EQ(out, "ran on");
}

TEST_F(InjectedRecorder, TracesTheNodesOfAGraphInAWindow) {
  record("graph-window");
  EXPECT_THAT(out, HasSubstr("nnuw")) << err;
}

TEST_F(InjectedRecorder, OpensNoWindowOfNodesWhileNothingIsRecorded) {
  record("graph-window", "--range missing");
  EXPECT_EQ(out, "wwwwww") << err;
}

TEST_F(InjectedRecorder, NeverTracesAsAWholeAGraphThatWasMadeDuringAWindow) {
  record("graph-made-in-window");
  EXPECT_EQ(out, "n") << err;
}

}  // namespace
}  // namespace copyscope
