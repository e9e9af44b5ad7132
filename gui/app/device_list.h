#pragma once

#include "gui/state/run_control.h"
#include "gui/theme/widgets.h"

namespace copyscope {

/// This machine's GPUs, the user's remote ones and the simulated ones. Launchers are kept in the user's
/// settings, never in a session.
class DeviceList : public Dropdown {
 public:
  explicit DeviceList(RunControl& control);

 private:
  void fill();
  void choose();
  void ask_for_remote();

  RunControl& control_;
  std::vector<DeviceInfo> gpus_;
  /// The names of devices that were chosen but are in none of the lists, such as derived profiles.
  std::map<QString, QString> others_;
};

}  // namespace copyscope
