#include "engine/boost/hook.h"

#include "engine/boost/loader.h"

namespace copyscope::boosting {

void* Hook::target() const {
  if (known_target == nullptr) {
    // A driver that was loaded with RTLD_LOCAL, as Python loads it, is not in the search order.
    void* next = next_symbol(symbol);
    known_target = next != nullptr ? next : driver_symbol(symbol);
  }
  return known_target;
}

bool Hook::leads_to_driver() const {
  return target() == driver_symbol(symbol);
}

}  // namespace copyscope::boosting
