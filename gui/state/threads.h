#pragma once

#include <QObject>
#include <functional>

namespace copyscope {

/// Runs what other threads post to it on its own thread, in order. What is left when it is destroyed is
/// dropped.
class Inbox : public QObject {
 public:
  using QObject::QObject;

  void post(std::function<void()> action);

 protected:
  void customEvent(QEvent* event) override;
};

/// Runs `work` on a pool's thread, and then what it returns on the window's. The application waits for it to
/// end.
void run_in_background(std::function<std::function<void()>()> work);

}  // namespace copyscope
