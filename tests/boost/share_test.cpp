#include "engine/staging/share.h"

#include <fstream>
#include <map>

#include <gtest/gtest.h>

#include "profiling/base/files.h"

namespace copyscope::staging {
namespace {

class BoostShare : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text << '\n';
  }
  Share share() {
    return share_of({.cores = 64,
                     .cores_in_affinity = affinity,
                     .memory = 256 * gibibyte,
                     .root = root.path(),
                     .variable = [this](const char* name) {
                       return variables.contains(name) ? variables[name].c_str() : nullptr;
                     }});
  }

  TemporaryFolder root;
  int affinity = 64;
  std::map<std::string, std::string> variables;
};

TEST_F(BoostShare, TheTightestCgroupCountsWhereverItIs) {
  EXPECT_EQ(share().cores, 64);
  write("proc/self/cgroup", "0::/job/step");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000");
  write("sys/fs/cgroup/job/step/memory.max", "max");
  EXPECT_EQ(share().cores, 64);
  EXPECT_EQ(share().memory, 256 * gibibyte);
  write("sys/fs/cgroup/job/step/cpuset.cpus.effective", "0-7,12,16-17");
  EXPECT_EQ(share().cores, 11);
  write("sys/fs/cgroup/job/cpu.max", "450000 100000");
  write("sys/fs/cgroup/job/memory.max", std::to_string(8 * gibibyte));
  EXPECT_EQ(share().cores, 4);
  EXPECT_EQ(share().memory, 8 * gibibyte);
  write("sys/fs/cgroup/cpu.max", "50000 100000");
  EXPECT_EQ(share().cores, 1);
}

TEST_F(BoostShare, ReadsTheFirstVersionOfCgroupsInAContainer) {
  write("proc/self/cgroup", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(share().cores, 64);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "600000");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", std::to_string(gibibyte));
  EXPECT_EQ(share().cores, 6);
  EXPECT_EQ(share().memory, gibibyte);
}

TEST_F(BoostShare, RanksDivideTheMachineButNotTheirOwnAffinity) {
  variables["SLURM_STEP_TASKS_PER_NODE"] = "4(x2),3";
  EXPECT_EQ(share().cores, 16);
  variables["LOCAL_WORLD_SIZE"] = "8";
  EXPECT_EQ(share().cores, 8);
  EXPECT_EQ(share().memory, 32 * gibibyte);
  affinity = 6;
  EXPECT_EQ(share().cores, 6);
  variables = {{"LOCAL_WORLD_SIZE", "nonsense"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "1000"}};
  EXPECT_EQ(share().cores, 1);
}

}  // namespace
}  // namespace copyscope::staging
