#include "gui/state/threads.h"

#include <QCoreApplication>
#include <QEvent>
#include <QThreadPool>
#include <atomic>
#include <utility>

namespace copyscope {

namespace {

/// An action on its way to another thread. Qt orders that itself, but with locks that TSan cannot see, so the
/// flag states the same order again.
class Parcel {
 public:
  explicit Parcel(std::function<void()> action) : action_(std::move(action)) { packed_.test_and_set(); }
  ~Parcel() { packed_.test(); }

  void open() {
    packed_.test();
    std::exchange(action_, nullptr)();
  }

 private:
  std::function<void()> action_;
  std::atomic_flag packed_;
};

struct ParcelEvent final : QEvent {
  explicit ParcelEvent(std::function<void()> action) : QEvent(User), parcel(std::move(action)) {}
  Parcel parcel;
};

/// Counts for the same reason as Parcel's flag.
std::atomic<int> parcels_in_pool;

struct ParcelRunnable final : QRunnable {
  explicit ParcelRunnable(std::function<void()> action) : parcel(std::move(action)) {
    parcels_in_pool.fetch_add(1, std::memory_order_relaxed);
  }
  void run() override {
    parcel.open();
    parcels_in_pool.fetch_sub(1, std::memory_order_release);
  }
  Parcel parcel;
};

/// Not Qt's global pool, which painting waits for.
QThreadPool& background_pool() {
  static QThreadPool* const pool = [] {
    // A job may only be waiting, for a worker or a disk, and must not hold up the others on a small machine.
    constexpr int fewest_threads = 4;
    auto* fresh = new QThreadPool(qApp);
    // Its jobs post to a child of the application, so they must end before it does.
    qAddPostRoutine([] {
      while (parcels_in_pool > 0) background_pool().waitForDone();
    });
    fresh->setMaxThreadCount(std::max(fresh->maxThreadCount(), fewest_threads));
    return fresh;
  }();
  return *pool;
}

}  // namespace

void Inbox::post(std::function<void()> action) {
  QCoreApplication::postEvent(this, new ParcelEvent(std::move(action)));
}

void Inbox::customEvent(QEvent* event) {
  static_cast<ParcelEvent*>(event)->parcel.open();
}

void run_in_background(std::function<std::function<void()>()> work) {
  static auto* const inbox = new Inbox(qApp);
  background_pool().start(new ParcelRunnable([work = std::move(work)] { inbox->post(work()); }));
}

}  // namespace copyscope
