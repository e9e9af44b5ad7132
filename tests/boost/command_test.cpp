// `copyscope boost` as a script would call it.
#include "tests/boost/shell.h"

namespace copyscope {
namespace {

using CliBoost = BoostShell;

class CliBoostWithLibrary : public BoostShell {
 protected:
  void SetUp() override {
    if (!TESTS_HAVE_CUDA) GTEST_SKIP() << "Built without CUDA";
  }
};

TEST_F(CliBoost, NeedsAProgram) {
  EXPECT_EQ(shell(R"("$BIN/copyscope" boost)"), 2);
  EXPECT_THAT(err, HasSubstr("Name a program"));
}

TEST_F(CliBoost, NamesThePartThatIsMissing) {
  EXPECT_EQ(shell(R"(cp "$BIN/copyscope" alone && ./alone boost -- echo ran)"), 3);
  EXPECT_EQ(out, "");
  EXPECT_THAT(err,
              HasSubstr(TESTS_HAVE_CUDA ? "libcopyscope-boost.so is missing" : "without the CUDA Toolkit"));
}

TEST_F(CliBoostWithLibrary, LeavesTheProgramItsInputOutputArgumentsAndExitCode) {
  EXPECT_EQ(
      shell(R"(echo in | "$BIN/copyscope" boost -- sh -c 'cat; echo "$@" >&2; exit 7' sh '[1,2]' -- --help)"),
      7);
  EXPECT_EQ(out, "in\n");
  EXPECT_EQ(err, "[1,2] -- --help\n");
  EXPECT_EQ(shell(R"("$BIN/copyscope" boost echo -n words)"), 0);
  EXPECT_EQ(out, "words");
}

TEST_F(CliBoostWithLibrary, LeavesTheProgramItsSignals) {
  // The last seven digits are the signals up to 28. The C library has higher ones for its own use.
  const std::string masks = R"(sed -nE 's/^(SigIgn|SigBlk).*(.{7})$/\1 \2/p' /proc/self/status)";
  for (const std::string ignoring : {"", "trap '' INT HUP TERM XFSZ; "}) {
    shell(ignoring + masks);
    const std::string plain = out;
    shell(std::string(ignoring).append(R"("$BIN/copyscope" boost -- )").append(masks));
    EXPECT_THAT(out, AllOf(HasSubstr("SigIgn"), plain));
  }
  shell(R"("$BIN/copyscope" boost -- sh -c 'kill -USR1 $$'; kill -l $?)");
  EXPECT_EQ(out, "USR1\n");
}

TEST_F(CliBoostWithLibrary, CoversChildProcessesAndKeepsWhatIsPreloaded) {
  ASSERT_EQ(
      shell(R"(ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 "$BIN/copyscope" boost -- )"
            R"(sh -c 'echo "$LD_PRELOAD"; "$BIN/driver-program" runtime legacy allocation-loop; true')"),
      0);
  EXPECT_THAT(out, testing::StartsWith("libm.so.6:/"));
  EXPECT_THAT(err, HasSubstr("Reused 8 device allocations"));
}

TEST_F(CliBoostWithLibrary, WorksFromAFolderWithASpaceAndRefusesOneWithAColon) {
  const std::string boost = R"(/copyscope' boost -- "$BIN/driver-program" runtime legacy allocation-loop)";
  ASSERT_EQ(shell(R"(mkdir 'a b' && cp "$BIN/copyscope" "$BIN/libcopyscope-boost.so" 'a b' && 'a b)" + boost),
            0);
  EXPECT_THAT(err, AllOf(HasSubstr("Reused 8 device allocations"), Not(HasSubstr("LD_PRELOAD"))));
  EXPECT_EQ(shell("mv 'a b' a:b && 'a:b" + boost), 1);
  EXPECT_THAT(err, HasSubstr("has a colon"));
}

TEST_F(CliBoostWithLibrary, SaysWhyAProgramDidNotStart) {
  EXPECT_EQ(shell(R"(touch mine && "$BIN/copyscope" boost -- mine)"), 2);
  EXPECT_THAT(err, AllOf(HasSubstr("could not be started"), HasSubstr("write ./mine")));
}

}  // namespace
}  // namespace copyscope
