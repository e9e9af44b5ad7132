#include <csignal>

#include <sqlite3.h>
#include <sys/resource.h>

#include "engine/app/report/json_report.h"
#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/open.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// Runs SQL as a user of sqlite3 would, and returns the last value that it selects.
std::string run_sql(const std::string& path, const char* sql) {
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  std::string value;
  const auto keep = [](void* out, int, char** values, char**) {
    return static_cast<std::string*>(out)->assign(values[0]), 0;
  };
  EXPECT_EQ(sqlite3_exec(database, sql, keep, &value, nullptr), SQLITE_OK);
  sqlite3_close(database);
  return value;
}

RC_GTEST_PROP(PackedTrace, UnpacksToTheSameTrace, (std::uint32_t seed)) {
  const Trace trace = random_trace(seed, 200);
  RC_ASSERT(unpack_trace(pack_trace(trace)) == trace);
}

TEST(PackedTrace, SpansBlocksAndNoticesDamage) {
  const Session session =
      simulated_session(with_buffers("{chunks: 512, steps: [{copy: {from: in, to: a}}]}"));
  PackedTrace packed = *session.run({}).trace;
  ASSERT_GT(packed.events, 2 * events_in_block);
  EXPECT_EQ(device_totals(unpack_trace(packed)), session.run({}).devices);
  packed.blocks[1].data.back() ^= 1;
  EXPECT_THAT(error_of([&] { unpack_trace(packed); }), HasSubstr("damaged"));
  packed.events = 1'000'000'000'000;
  EXPECT_THAT(error_of([&] { unpack_trace(packed); }), HasSubstr("missing"));
}

class SessionFile : public testing::Test {
 protected:
  void SetUp() override { save_session(session, path); }
  std::string complaint() const {
    return error_of([&] { load_session(path); });
  }

  Scratch scratch;
  std::string path = scratch / "größe's.copyscope";
  Session session = simulated_session(small_pipeline());
};

TEST_F(SessionFile, KeepsEverything) {
  session.sweeps.push_back(open_lesson(first_lesson).session.sweeps.at(0));
  session.sweeps[0].name = "'); DROP TABLE runs; --";
  session.sweeps[0].runs.push_back(
      {.name = "failed", .diagnostics = {{Severity::Error, "out-of-memory", "No room."}}});
  session.view = {{"run", "9"}};
  save_session(session, path);

  const Session loaded = load_session(path);
  EXPECT_EQ(json_report(loaded), json_report(session));
  EXPECT_EQ(loaded.experiment, session.experiment);
  EXPECT_EQ(loaded.first_to_show(), (RunIndex{1, 1}));
  for (std::size_t i = 0; i < 2; ++i) {
    const Sweep& sweep = loaded.sweeps.at(i);
    const Sweep& saved = session.sweeps[i];
    EXPECT_EQ(std::tie(sweep.name, sweep.experiment, sweep.device, sweep.profile, sweep.started,
                       sweep.planned_runs),
              std::tie(saved.name, saved.experiment, saved.device, saved.profile, saved.started,
                       saved.planned_runs));
    EXPECT_EQ(sweep.runs[2].parameters, saved.runs[2].parameters);
    EXPECT_EQ(sweep.runs[2].devices, saved.runs[2].devices);
    EXPECT_EQ(unpack_trace(*sweep.runs[2].trace), unpack_trace(*saved.runs[2].trace));
  }
}

TEST_F(SessionFile, IsOrdinaryTables) {
  EXPECT_EQ(run_sql(path, "SELECT name FROM runs ORDER BY median_ns LIMIT 1"),
            session.sweeps[0].runs[*session.sweeps[0].fastest()].name);
}

TEST_F(SessionFile, ANewerOneIsRefusedWithBothNumbers) {
  run_sql(path, "PRAGMA user_version = 7");
  EXPECT_THAT(complaint(), HasSubstr("format 7, and this Copyscope reads up to format 2"));
}

TEST_F(SessionFile, OtherFilesAreNamedForWhatTheyAre) {
  run_sql(path, "UPDATE samples SET time_ns = 1");
  EXPECT_THAT(complaint(), HasSubstr("'samples' is not as it was saved"));
  run_sql(path,
          "DROP TABLE session; CREATE VIEW session AS WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL SELECT x "
          "FROM r) SELECT x FROM r");
  EXPECT_THAT(complaint(), HasSubstr("damaged"));
  run_sql(path, "PRAGMA application_id = 1");
  EXPECT_THAT(complaint(), HasSubstr("an SQLite database, but not a Copyscope session"));
  path = scratch.write("empty.copyscope", "");
  EXPECT_THAT(complaint(), HasSubstr("is empty"));
}

TEST_F(SessionFile, DamageIsAnErrorOrHarmlessButNeverAWrongNumber) {
  const std::string bytes = file_text(path);
  const std::string truth = json_report(session);
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 97) {
    std::string damaged = bytes;
    damaged[at] ^= 0x10;
    const std::string outcome =
        error_of([&] { EXPECT_EQ(json_report(load_session_bytes(damaged, "file")), truth) << at; });
    refused += outcome == "no error" ? 0 : 1;
    EXPECT_NE(error_of([&] { load_session_bytes(std::string_view(bytes).substr(0, at), "file"); }),
              "no error")
        << "cut at " << at;
  }
  EXPECT_GT(refused, 50);
}

TEST_F(SessionFile, ASaveThatRunsOutOfRoomLeavesTheOldFile) {
  const std::string before = file_text(path);
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{8192, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = error_of([&] { save_session(session, path); });
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_THAT(message, HasSubstr("Cannot write"));
  EXPECT_EQ(file_text(path), before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

}  // namespace
}  // namespace copyscope
