#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/calibrate_device.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/prediction/advice/trial.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(OnAGpu, CalibrationGivesAProfileThatReadsBack) {
  SKIP_WITHOUT_GPU();
  const DeviceProfile profile = calibrate_device(*choose_runner("0", {}, {}).runner, [](std::size_t) {}, {});
  EXPECT_EQ(read_profile(write_profile(profile), ""), profile);
  EXPECT_GT(profile.tracing.copy_call, 0);
}

TEST(OnAGpu, TheTrialOfAFindingVerifiesAndIsFaster) {
  SKIP_WITHOUT_GPU();
  for (const std::string name : {"forgotten-stream", "scratch-each-chunk", "one-field", "managed-grid"}) {
    const Session session = open_results({source_file("tests/data/planted/" + name + "-slow.copyscope")});
    const Advisor advisor =
        advise(session.sweeps[0], session.run({}), structure_of(session.run({}), {"work"}));
    const Trial trial = trial_of(advisor, {advisor.advice().findings.at(0).rule}, name);
    const Sweep sweep =
        run_sweep(require_valid(trial.experiment, name), *choose_runner("0", {}, {}).runner, {}, {});
    for (const copyscope::Run& run : sweep.runs) EXPECT_EQ(run.verified, true) << name << ' ' << run.name;
    EXPECT_LT(sweep.runs.at(1).time()->median, sweep.runs.at(0).time()->median) << name;
  }
}

}  // namespace
}  // namespace copyscope
