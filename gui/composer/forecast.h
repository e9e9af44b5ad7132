#pragma once

#include <QAbstractButton>
#include <QTimer>

#include "gui/state/run_control.h"
#include "gui/state/selection.h"

namespace copyscope {

/// The draft's simulated timeline in small, which follows each edit. It is of the point that is on show, or
/// else of the first. While it is pressed, the timeline is also stacked at full size under the run on show.
class Forecast : public QAbstractButton {
 public:
  Forecast(Draft& draft, Selection& selection, const RunControl& control);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  static constexpr std::size_t columns = 280;
  using Shares = std::array<std::array<double, columns>, 3>;
  struct Result {
    Sweep sweep;
    Shares shares{};  ///< How busy uploads, kernels and downloads are in each column.
  };

  static Result predict(const CheckedExperiment& checked, std::size_t point, const DeviceProfile& profile);
  void start();
  void show_result(std::optional<Result> result, const QString& words);
  void stack();

  Draft& draft_;
  Selection& selection_;
  const RunControl& control_;
  std::optional<Result> result_;
  bool stacking_ = false;
  QTimer pause_;
  Job job_;
};

}  // namespace copyscope
