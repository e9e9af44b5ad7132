#include "gui/state/recovery.h"

#include <QDir>
#include <QUuid>

#include "engine/app/session/session_file.h"

namespace copyscope {
namespace {

/// In the view state of a copy. It is never in a session that the user saves.
constexpr const char* path_key = "recovery_of";

// From a change to its copy, in milliseconds.
constexpr int shortest_delay = 1000;
constexpr int longest_delay = 30'000;

QDir recovery_folder() {
  const QString state = qEnvironmentVariable("XDG_STATE_HOME");
  return (state.isEmpty() ? QDir::homePath() + "/.local/state" : state) + "/copyscope/unsaved";
}

/// A lock counts for as long as its process lives, however long that is.
std::shared_ptr<QLockFile> try_to_lock(const QString& file) {
  auto lock = std::make_shared<QLockFile>(file + ".lock");
  lock->setStaleLockTime(0);
  return lock->tryLock(0) ? lock : nullptr;
}

}  // namespace

struct Recovery::Copy {
  Orphan held;
  ~Copy() { held.discard(); }
};

void Recovery::Orphan::discard() const {
  QFile::remove(file);
}

Recovery::Recovery(Document& document, std::function<Session()> snapshot)
    : document_(document), snapshot_(std::move(snapshot)) {
  timer_.setSingleShot(true);
  timer_.setInterval(shortest_delay);
  connect(&timer_, &QTimer::timeout, this, &Recovery::write);
  connect(&document, &Document::file_changed, this, [this] {
    if (!document_.modified()) copy_.reset();
    if (!timer_.isActive()) timer_.start();
  });
}

Recovery::~Recovery() = default;

void Recovery::write() {
  if (!document_.modified()) return;
  if (writer_.running()) return timer_.start();
  if (!copy_) {
    const QDir folder = recovery_folder();
    folder.mkpath(".");
    QFile::setPermissions(folder.path(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    copy_ = std::make_shared<Copy>();
    copy_->held.file = folder.filePath(QUuid::createUuid().toString(QUuid::Id128) + ".copyscope");
    copy_->held.lock = try_to_lock(copy_->held.file);
  }
  Session session = snapshot_();
  session.view[path_key] = document_.path().toStdString();
  writer_.start(
      [session = std::move(session), copy = copy_](const Task& task) {
        replace_file(copy->held.file.toStdString(), session_filler(session, task));
        return true;
      },
      // A large session is copied less often, so that writing it takes a tenth of the time at most.
      [this](bool /*written*/) {
        timer_.setInterval(
            static_cast<int>(std::clamp<qint64>(10 * writer_.milliseconds(), shortest_delay, longest_delay)));
      },
      [this](const QString& message) {
        on_error("Unsaved work cannot be copied, so a crash would lose it. " + message);
      });
}

std::vector<Recovery::Orphan> Recovery::find_orphans() {
  std::vector<Orphan> found;
  for (const QFileInfo& file :
       recovery_folder().entryInfoList({"*.copyscope"}, QDir::Files, QDir::Time | QDir::Reversed)) {
    if (std::shared_ptr<QLockFile> lock = try_to_lock(file.filePath()))
      found.push_back({file.filePath(), std::move(lock)});
  }
  return found;
}

Recovery::Work Recovery::read(const Orphan& orphan, const Task& task) {
  Work work{open_file({orphan.file.toStdString()}, task)};
  work.opened.kind = Opened::Kind::Recovered;
  work.path = QString::fromStdString(work.opened.session.view[path_key]);
  work.opened.session.view.erase(path_key);
  return work;
}

void Recovery::adopt(const Orphan& orphan) {
  copy_ = std::make_shared<Copy>();
  copy_->held = orphan;
}

}  // namespace copyscope
