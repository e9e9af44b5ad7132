// Work that outlives its window, and two windows on one file.
#include "gui/state/recovery.h"

#include <QDir>

#include "engine/app/process/child_process.h"
#include "engine/app/session/session_file.h"
#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

class Recovering : public Window {
 protected:
  static QStringList copies() {
    return QDir(qEnvironmentVariable("XDG_STATE_HOME") + "/copyscope/unsaved").entryList({"*.copyscope"});
  }

  /// Has another process do DISABLED_WorkAndBeKilled, and kills it.
  void lose_work(const std::string& file) {
    qputenv("COPYSCOPE_TEST_STATE", qgetenv("XDG_STATE_HOME"));
    qputenv("COPYSCOPE_TEST_FILE", file.c_str());
    const ChildProcess other({QCoreApplication::applicationFilePath().toStdString(),
                              "--gtest_also_run_disabled_tests", "--gtest_filter=*WorkAndBeKilled"});
    wait_for([] { return !copies().isEmpty(); });
    EXPECT_TRUE(Recovery::find_orphans().empty()) << "its window is alive";
  }

  void open_saved(const std::string& path) {
    save_session(open_lesson("pinned").session, path);
    window.document().reset(open_file({path}), QString::fromStdString(path));
  }
};

TEST_F(Recovering, DISABLED_WorkAndBeKilled) {
  qputenv("XDG_STATE_HOME", qgetenv("COPYSCOPE_TEST_STATE"));
  open_saved(qgetenv("COPYSCOPE_TEST_FILE").toStdString());
  type("experiment-name", "Nearly lost");
  QTest::qWait(120'000);
  FAIL() << "It was not killed";
}

TEST_F(Recovering, UnsavedWorkOutlivesAKill) {
  const std::string path = scratch / "mine.copyscope";
  lose_work(path);
  window.offer_recovery();
  EXPECT_THAT(answer(QMessageBox::Cancel), HasSubstr(path));
  wait_for([] { return !Recovery::find_orphans().empty(); });
  choose("recover");
  answer(QMessageBox::Save);
  wait_for([&] { return experiment().name == "Nearly lost"; });
  EXPECT_TRUE(window.isWindowModified());
  EXPECT_EQ(window.document().session().sweeps.at(0).runs.size(),
            load_session(path).sweeps.at(0).runs.size());
  EXPECT_EQ(copies().size(), 1) << "a second kill must not lose it either";
  choose("save");
  answer(QMessageBox::Discard);
  // Nobody knows what became of the file meanwhile, so what it holds is kept too.
  wait_for([&] { return text_of("status-message").find("mine.old.copyscope") != std::string::npos; });
  wait_for([] { return copies().isEmpty(); });
  EXPECT_THAT(load_session(path).experiment, HasSubstr("Nearly lost"));
  EXPECT_FALSE(load_session(path).view.contains("recovery_of"));
}

TEST_F(Recovering, WorkThatIsGivenUpIsNotOfferedAgain) {
  type("experiment-name", "Not wanted");
  wait_for([] { return !copies().isEmpty(); });
  choose("new");
  answer(QMessageBox::Discard);
  wait_for([] { return copies().isEmpty(); });
  EXPECT_TRUE(Recovery::find_orphans().empty());
}

TEST_F(Recovering, AFileThatAnotherWindowSavedIsNotReplacedUnasked) {
  const std::string path = scratch / "shared.copyscope";
  open_saved(path);
  MainWindow other({QString::fromStdString(path)});
  wait_for([&] { return !other.document().path().isEmpty(); });
  other.document().draft().edit("", [](Experiment& draft) { draft.name = "Theirs"; });
  other.findChild<QAction*>("save")->trigger();
  wait_for([&] { return !other.document().modified(); });

  type("experiment-name", "Mine");
  choose("save");
  EXPECT_THAT(answer(QMessageBox::Save), HasSubstr("another window"));
  name_file(scratch / "mine.copyscope");
  wait_for_file(scratch / "mine.copyscope");
  EXPECT_THAT(load_session(path).experiment, HasSubstr("Theirs"));
  EXPECT_THAT(load_session(scratch / "mine.copyscope").experiment, HasSubstr("Mine"));
}

}  // namespace
}  // namespace copyscope
